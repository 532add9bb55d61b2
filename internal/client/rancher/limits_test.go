package rancher_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/fakehttp"
)

func clientAtRate(t *testing.T, perSecond int, network fakehttp.Network) *rancher.Client {
	t.Helper()
	client, err := rancher.New(rancher.Config{
		URL: origin, Token: "token-abcde:" + secret, Transport: network, RequestsPerSecond: perSecond,
	})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestClient_HungTunnels_LeaveSlotsForTheLocalCluster(t *testing.T) {
	for perSecond, want := range map[int][2]int32{
		10: {28, 4}, transport.DefaultRequestsPerSecond: {28, 4}, 256: {56, 8}, 10000: {112, 16}, 0: {112, 16},
	} {
		synctest.Test(t, func(t *testing.T) {
			var tunnelled, local atomic.Int32
			client := clientAtRate(t, perSecond, func(request *http.Request) (*http.Response, error) {
				if strings.Contains(request.URL.Path, "/local/") {
					local.Add(1)
				} else {
					tunnelled.Add(1)
				}
				<-request.Context().Done()
				return nil, request.Context().Err()
			})
			ctx, cancel := context.WithCancel(t.Context())
			var callers sync.WaitGroup
			for _, id := range []string{"c-m-hung", "local"} {
				for range 150 {
					callers.Go(func() { _, _ = client.Kube(id).Version(ctx) })
				}
				time.Sleep(20 * time.Second)
			}
			if got := [2]int32{tunnelled.Load(), local.Load()}; got != want {
				t.Errorf("at %d a second, %v requests went through tunnels and to the local cluster, want %v",
					perSecond, got, want)
			}
			cancel()
			callers.Wait()
		})
	}
}

func TestClient_429_DelaysEveryCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		client := clientOf(t, func(request *http.Request) (*http.Response, error) {
			if request.Method == http.MethodDelete {
				return fakehttp.Reply(http.StatusTooManyRequests, "{}", "Retry-After", "7")
			}
			return fakehttp.Reply(http.StatusOK, `{"gitVersion":"v1.30.4"}`)
		})
		if err := client.Local().Namespaces().Delete(t.Context(), "a"); err == nil {
			t.Fatal("the 429 was no error")
		}
		if _, err := client.Local().Version(t.Context()); err != nil || time.Since(began) != 7*time.Second {
			t.Errorf("the next request ended after %s of virtual time: %v", time.Since(began), err)
		}
	})
}

func TestClient_HungServer_EndsWithTheContextOrTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var inFlight atomic.Int32
		client := clientAtRate(t, transport.DefaultRequestsPerSecond, func(request *http.Request) (*http.Response, error) {
			inFlight.Add(1)
			defer inFlight.Add(-1)
			<-request.Context().Done()
			return nil, request.Context().Err()
		})
		ctx, cancel := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		for range 100 {
			callers.Go(func() {
				if _, err := client.Clusters(ctx); !errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
			})
		}
		synctest.Wait()
		if inFlight.Load() != 32 {
			t.Errorf("%d requests are in flight", inFlight.Load())
		}
		cancel()
		callers.Wait()
		_, err := client.Clusters(t.Context())
		if !transport.IsTransient(err) || !strings.Contains(err.Error(), "no answer within 45s") {
			t.Errorf("got %v", err)
		}
	})
}

func TestClient_OversizedOrEndlessResponse_NamesTheLimit(t *testing.T) {
	var page atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "bomb"):
			w.Header().Set("Content-Encoding", "gzip")
			packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			spaces := []byte(strings.Repeat(" ", 1<<20))
			for range 70 {
				_, _ = packer.Write(spaces)
			}
			_ = packer.Close()
		case strings.HasSuffix(r.URL.Path, "endless"):
			fmt.Fprintf(w, `{"kind":"List","metadata":{"continue":"%d"}}`, page.Add(1))
		case strings.HasSuffix(r.URL.Path, "loop"):
			fmt.Fprint(w, `{"kind":"List","metadata":{"continue":"again"}}`)
		case strings.HasSuffix(r.URL.Path, "deep"):
			fmt.Fprint(w, strings.Repeat("[", 20000))
		default:
			fmt.Fprint(w, "<html>Sign in</html>")
		}
	}))
	defer server.Close()
	client, err := rancher.New(rancher.Config{URL: server.URL, Token: "a:b", RetryWait: time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"bomb":    "larger than 64 MiB",
		"endless": "more than 2000 pages",
		"loop":    "repeats a page",
		"deep":    "exceeded max depth",
		"page":    "is not JSON",
	} {
		resource := kube.For[struct{}](client.Local(), corev1.SchemeGroupVersion.WithResource(name), "")
		if _, err := resource.List(t.Context(), metav1.ListOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}
