package simulator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// The addresses that [Simulator.Transport] answers at. None of them resolves.
const (
	// URL is Rancher's. Any host other than the two below reaches Rancher too.
	URL = "https://rancher.invalid"
	// KubernetesURL is the local cluster's own API server, which stays up while Rancher is down.
	KubernetesURL = "https://" + kubernetesHost
	// DockerHost is the engine's, for a Rancher installed with Docker.
	DockerHost = "tcp://" + dockerHost

	kubernetesHost = "kubernetes.invalid"
	dockerHost     = "docker.invalid:2375"
	maxRequestBody = 3 << 20 // the limit of kube-apiserver
)

// request is a client's request, read whole.
type request struct {
	method, path string
	query        url.Values
	header       http.Header
	body         []byte
	base         string // the scheme and host that the client used
	token        *token // nil unless it is valid
	direct       bool   // sent to the local API server, not to Rancher
}

func (r *request) writes() bool { return r.method != http.MethodGet && r.method != http.MethodHead }

// refuse formats an error for the API that the request was sent to.
func (r *request) refuse(e *apiError) *reply {
	switch {
	case strings.HasPrefix(r.path, "/v3"):
		return e.norman()
	case strings.HasPrefix(r.path, "/v1"):
		return e.steve()
	}
	return e.kubernetes()
}

func (s *Simulator) exchange(in *http.Request, direct bool) (*reply, error) {
	r := &request{
		method: in.Method, path: in.URL.Path, query: in.URL.Query(), header: in.Header,
		base: "https://" + in.Host, direct: direct,
	}
	if in.Host == "" {
		r.base = "https://" + in.URL.Host
	}
	if in.TLS == nil && in.URL.Scheme != "https" {
		r.base = "http" + strings.TrimPrefix(r.base, "https")
	}
	if in.Body != nil {
		body, err := io.ReadAll(io.LimitReader(in.Body, maxRequestBody+1))
		if err = errors.Join(err, in.Body.Close()); err != nil {
			return nil, err
		}
		r.body = body
	}
	if len(r.body) > maxRequestBody {
		return r.refuse(&apiError{
			http.StatusRequestEntityTooLarge, "RequestEntityTooLarge",
			"Request entity too large: limit is " + strconv.Itoa(maxRequestBody),
		}), nil
	}
	if answer := serveAppCharts(r.base + r.path); answer != nil {
		return answer, nil
	}
	if file, ok := strings.CutPrefix(r.path, ChartRepository+"/"); ok {
		return s.serveCharts(file), nil
	}
	if strings.HasPrefix(r.path, "/sim/") {
		return s.control(r), nil
	}
	if err := sleep(in.Context(), s.scenario.Latency); err != nil {
		return nil, err
	}
	answer := s.answer(r)
	if err := sleep(in.Context(), answer.delay); err != nil {
		return nil, err
	}
	return answer, answer.broken
}

func sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (s *Simulator) answer(r *request) *reply {
	defer s.lock()()
	before := s.revision
	r.token = s.authenticate(r)
	var answer *reply
	switch {
	case r.direct:
		answer = s.intercept(r, func() *reply { return s.serveDirect(r) })
	case !s.rancher.up:
		answer = s.outage()
	default:
		answer = s.intercept(r, func() *reply { return s.route(r) })
	}
	s.report.count(r)
	s.report.Bytes += len(answer.body)
	if s.revision != before {
		s.report.Mutations++
	}
	return answer
}

func (s *Simulator) route(r *request) *reply {
	if answer := s.servePublic(r); answer != nil {
		return answer
	}
	serve := s.handlerFor(r.path)
	switch {
	case serve == nil:
		return pageNotFound()
	case r.token == nil || !r.token.reaches(r.path):
		return unauthenticated(r)
	}
	return serve(s, r)
}

func (s *Simulator) handlerFor(path string) func(*Simulator, *request) *reply {
	for _, each := range routes {
		if strings.HasPrefix(path, each.prefix) {
			return each.serve
		}
	}
	switch root, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/"); root {
	case "k8s":
		return (*Simulator).serveProxy
	case "v3":
		return (*Simulator).serveNorman
	case "v1":
		return (*Simulator).serveSteve
	}
	return nil
}

// servePublic answers the paths that need no token, and returns nil for others.
func (s *Simulator) servePublic(r *request) *reply {
	switch {
	case r.path == "/ping":
		return textReply(http.StatusOK, "pong")
	case r.path == "/v3/connect/agent":
		return s.connectAgent(r)
	case r.path == "/healthz":
		return textReply(http.StatusOK, "ok")
	case r.path == "/rancherversion" && s.rancher.version.atLeast(7, 0):
		return textReply(http.StatusOK, string(encode(Object{
			"Version": s.answeringVersion().String(), "GitCommit": digest(s.rancher.version.String(), 10),
			"RancherPrime": strconv.FormatBool(s.isPrime()),
		})))
	case r.path == "/v1-rke2-release/releases":
		return s.releaseList(r, "rke2")
	case r.path == "/v1-k3s-release/releases":
		return s.releaseList(r, "k3s")
	case strings.HasPrefix(r.path, "/v3-public/"):
		return notServed("logins: use its token").norman()
	case strings.HasPrefix(r.path, "/dashboard"):
		return typedReply(http.StatusOK, "text/html; charset=utf-8",
			[]byte("<!doctype html><html><head><title>Rancher</title></head><body></body></html>"))
	}
	return nil
}

// ServeHTTP serves Rancher's APIs, and the simulator's own under /sim/.
func (s *Simulator) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.serveHTTP(w, r, false) }

func (s *Simulator) serveHTTP(w http.ResponseWriter, r *http.Request, direct bool) {
	answer, err := s.exchange(r, direct)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), s.headerOf(answer))
	if answer.cut {
		// The server closes a connection on which less was written than this promises.
		w.Header().Set("Content-Length", strconv.Itoa(len(answer.body)))
	}
	w.WriteHeader(answer.status)
	body := answer.open(r.Context())
	defer body.Close()
	if answer.watch == nil {
		_, _ = io.Copy(w, body) // An error means that the client has disconnected.
		return
	}
	stream := flushingWriter{w}
	_ = stream.flush() // The next write reports an error.
	if _, err := io.Copy(stream, body); err != nil {
		panic(http.ErrAbortHandler)
	}
}

// flushingWriter sends each line of a watch at once.
type flushingWriter struct{ http.ResponseWriter }

func (w flushingWriter) Write(line []byte) (int, error) {
	n, err := w.ResponseWriter.Write(line)
	return n, errors.Join(err, w.flush())
}

func (w flushingWriter) flush() error { return http.NewResponseController(w.ResponseWriter).Flush() }

func (s *Simulator) headerOf(answer *reply) http.Header {
	header := http.Header{"Date": {s.clock().UTC().Format(http.TimeFormat)}}
	maps.Copy(header, answer.header)
	return header
}

// Transport reaches the simulator in memory, at [URL], [KubernetesURL] and [DockerHost].
func (s *Simulator) Transport() http.RoundTripper { return transport{s} }

type transport struct{ sim *Simulator }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host == dockerHost {
		return t.toDocker(r)
	}
	answer, err := t.sim.exchange(r, r.URL.Host == kubernetesHost)
	if err != nil {
		return nil, err
	}
	return t.sim.responseOf(r, answer), nil
}

func (s *Simulator) responseOf(r *http.Request, answer *reply) *http.Response {
	length := int64(len(answer.body))
	if answer.isStream() {
		length = -1
	}
	return &http.Response{
		Status: fmt.Sprintf("%d %s", answer.status, http.StatusText(answer.status)), StatusCode: answer.status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Request: r, Header: s.headerOf(answer),
		Body: answer.open(r.Context()), ContentLength: length,
	}
}

func (t transport) toDocker(r *http.Request) (*http.Response, error) {
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	if t.sim.docker == nil {
		return nil, errRefused
	}
	served := r.Clone(r.Context())
	if served.Body == nil {
		served.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	t.sim.docker.ServeHTTP(recorder, served)
	if err := errors.Join(served.Body.Close(), r.Context().Err()); err != nil {
		return nil, err
	}
	response := recorder.Result()
	response.Request = r
	return response, nil
}
