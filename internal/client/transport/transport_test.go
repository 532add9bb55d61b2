package transport_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/fakehttp"
)

type server struct {
	*transport.Client
	requests atomic.Int64
}

// newServer answers /gone with 404, /denied with 403, /large with a megabyte, and anything else with its path.
func newServer(perSecond int) *server {
	s := &server{}
	answer := func(request *http.Request) (*http.Response, error) {
		s.requests.Add(1)
		switch path := request.URL.Path; path {
		case "/gone":
			return fakehttp.Reply(http.StatusNotFound, `{"kind": "Status", "reason": "NotFound"}`)
		case "/denied":
			return fakehttp.Reply(http.StatusForbidden, `{"kind": "Status", "reason": "Forbidden"}`)
		case "/large":
			return fakehttp.Reply(http.StatusOK, strings.Repeat("x", 1<<20))
		default:
			return fakehttp.Reply(http.StatusOK, path)
		}
	}
	s.Client = transport.New(transport.Config{Network: fakehttp.Network(answer), RequestsPerSecond: perSecond})
	return s
}

func (s *server) send(ctx context.Context, method, path string) (body string, err error) {
	request, err := http.NewRequestWithContext(ctx, method, "https://rancher.invalid"+path, nil)
	if err != nil {
		return "", err
	}
	err = s.Send(request, transport.Call{Read: func(response *http.Response) error {
		read, err := io.ReadAll(response.Body)
		body = string(read)
		return err
	}})
	return body, err
}

// flood sends requests all at once, and returns a function that waits for them.
func (s *server) flood(ctx context.Context, requests int) (wait func()) {
	var all sync.WaitGroup
	for range requests {
		all.Go(func() { _, _ = s.send(ctx, http.MethodGet, "/") })
	}
	synctest.Wait()
	return all.Wait
}

func TestRateLimit_Flood_IsSpreadOverTime(t *testing.T) {
	for perSecond, want := range map[int]time.Duration{0: 0, 10: 9 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			s, began := newServer(perSecond), time.Now()
			s.flood(t.Context(), 100)()
			if took := time.Since(began).Round(time.Second); took != want || s.requests.Load() != 100 {
				t.Errorf("at %d a second, %d requests took %s", perSecond, s.requests.Load(), took)
			}
		})
	}
}

func TestRateLimit_LongQueue_FailsNoRequestAndHoldsNoUrgentOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := newServer(1), time.Now()
		defer s.flood(t.Context(), 100)()
		if _, err := s.send(transport.Urgent(t.Context()), http.MethodPut, "/"); err != nil || time.Since(began) > 0 {
			t.Errorf("the urgent request took %s: %v", time.Since(began), err)
		}
		brief, cancel := context.WithTimeout(t.Context(), 8*time.Second)
		defer cancel()
		if _, err := s.send(brief, http.MethodGet, "/"); err != nil || time.Since(began) != 2*time.Second {
			t.Errorf("the request with a time limit took %s: %v", time.Since(began), err)
		}
	})
}

func TestShareReads_SameRequestAgain_IsSentOnlyIfItMustBe(t *testing.T) {
	for name, c := range map[string]struct {
		method, path string
		pause        time.Duration
		wantRequests int64
	}{
		"a read":           {http.MethodGet, "/object", 0, 1},
		"what is gone":     {http.MethodGet, "/gone", 0, 1},
		"a later read":     {http.MethodGet, "/object", 5 * time.Second, 2},
		"a large response": {http.MethodGet, "/large", 0, 2},
		"a write":          {http.MethodPost, "/object", 0, 2},
		// The first denial is confirmed by a second request.
		"a failure": {http.MethodGet, "/denied", 0, 3},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, ctx := newServer(0), transport.ShareReads()(t.Context())
				first, firstErr := s.send(ctx, c.method, c.path)
				time.Sleep(c.pause)
				second, secondErr := s.send(ctx, c.method, c.path)
				if first != second || (firstErr == nil) != (secondErr == nil) || s.requests.Load() != c.wantRequests {
					t.Errorf("%d requests gave %.20q (%v) and %.20q (%v)", s.requests.Load(), first, firstErr, second, secondErr)
				}
			})
		})
	}
}

func TestOpenStream_ManyForAnHour_HoldUpNothingAndStayOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var contexts []context.Context
		record := func(request *http.Request) (*http.Response, error) {
			contexts = append(contexts, request.Context())
			return fakehttp.Reply(http.StatusOK, "")
		}
		client := transport.New(transport.Config{Network: fakehttp.Network(record)})
		for range 2 * transport.MaxInFlight {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://rancher.invalid", nil)
			response, err := client.OpenStream(request, transport.Call{Downstream: true})
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
		}
		time.Sleep(time.Hour)
		if err := contexts[0].Err(); err != nil {
			t.Error(err)
		}
	})
}
