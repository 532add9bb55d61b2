package simulator

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"testing/iotest"
	"time"
)

// These faults simulate a misbehaving gateway in front of a server.
func init() {
	registerReplyFault("foreign_json", nil, func(f *fault, _ *request) *reply {
		return jsonReply(cmp.Or(f.Status, http.StatusOK), Object{"message": f.textOr("Please sign in")})
	})
	registerReplyFault("no_route", nil, func(*fault, *request) *reply { return pageNotFound() })
	registerFault("cut_body", faultType{intercept: func(_ *fault, _ *request, serve func() *reply) *reply {
		answer := *serve()
		answer.cut = len(answer.body) > 0 || answer.isStream()
		return &answer
	}})
	for name, sign := range map[string]int{"date_ahead": 1, "date_behind": -1} {
		registerFault(name, faultType{intercept: func(f *fault, _ *request, serve func() *reply) *reply {
			answer, header := *serve(), http.Header{}
			maps.Copy(header, answer.header)
			offset := time.Duration(sign) * cmp.Or(f.Delay, time.Hour)
			header.Set("Date", f.sim.clock().Add(offset).UTC().Format(http.TimeFormat))
			answer.header = header
			return &answer
		}})
	}
}

func (r *reply) isStream() bool { return r.watch != nil || r.relayed != nil }

// open returns the body as the client reads it.
func (r *reply) open(ctx context.Context) io.ReadCloser {
	switch {
	case r.cut:
		return io.NopCloser(io.MultiReader(bytes.NewReader(r.body[:len(r.body)/2]), iotest.ErrReader(io.ErrUnexpectedEOF)))
	case r.watch != nil:
		return r.watch.open(ctx)
	case r.relayed != nil:
		return r.relayed
	}
	return io.NopCloser(bytes.NewReader(r.body))
}

// FaultyTransport is [Simulator.Transport] with a fault that affects every request sent through it, including those
// to the Docker engine and the chart repository. It lets a test choose which request fails.
func (s *Simulator) FaultyTransport(spec Fault) (http.RoundTripper, error) {
	if err := spec.normalize(false); err != nil {
		return nil, err
	}
	kind := faultTypes[spec.Type]
	if kind.intercept == nil || kind.applies != nil {
		return nil, fmt.Errorf("%s is not a fault that can apply to every request", spec.Type)
	}
	return faultyTransport{&fault{Fault: spec, kind: kind, sim: s}}, nil
}

type faultyTransport struct{ fault *fault }

func (t faultyTransport) RoundTrip(in *http.Request) (*http.Response, error) {
	s := t.fault.sim
	r := &request{method: in.Method, path: in.URL.Path, query: in.URL.Query(), header: in.Header}
	answer := t.fault.kind.intercept(t.fault, r, func() *reply {
		response, err := s.Transport().RoundTrip(in)
		if err != nil {
			return &reply{broken: err}
		}
		if r.isWatch() && response.StatusCode == http.StatusOK {
			context.AfterFunc(in.Context(), func() { _ = response.Body.Close() }) // The fault may drop this reply.
			return &reply{status: response.StatusCode, header: response.Header, relayed: response.Body}
		}
		body, err := io.ReadAll(response.Body)
		return &reply{
			status: response.StatusCode, header: response.Header, body: body, broken: errors.Join(err, response.Body.Close()),
		}
	})
	if err := cmp.Or(sleep(in.Context(), answer.delay), answer.broken); err != nil {
		return nil, err
	}
	return s.responseOf(in, answer), nil
}
