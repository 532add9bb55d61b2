package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/time/rate"
)

const (
	// fewestInFlight is how many requests one client may have open at once, at the default rate or below.
	fewestInFlight = 32
	// MaxInFlight is that number with no limit on the rate.
	MaxInFlight = 128
	// requestTimeout is longer than the 30 s for which the proxy holds a request to a disconnected cluster.
	requestTimeout   = 45 * time.Second
	maxResponseBytes = 64 << 20
	maxPages         = 2000
	readRetries      = 3
	maxRetryPause    = time.Minute
)

// ErrLimit marks a response or a list that is larger than any real Rancher's.
var ErrLimit = errors.New("limit exceeded")

// limiter bounds the rate of requests, the number that are open, and the time and size of each response.
type limiter struct {
	network http.RoundTripper
	rate    *rate.Limiter
	// A request through a tunnel takes one of each.
	slots       chan struct{}
	tunnelSlots chan struct{}
	// pausedUntil, in Unix nanoseconds, delays every request after a 429.
	pausedUntil atomic.Int64
	clock       serverClock
}

// newLimiter allows enough open requests to reach the rate while each takes a quarter of a second.
func newLimiter(network http.RoundTripper, perSecond int) *limiter {
	inFlight := MaxInFlight
	if perSecond > 0 {
		inFlight = min(max(perSecond/4, fewestInFlight), MaxInFlight)
	}
	return &limiter{
		network: network, rate: newRateLimit(perSecond), slots: make(chan struct{}, inFlight),
		// The rest is for locks and journals, while requests to disconnected clusters hang.
		tunnelSlots: make(chan struct{}, inFlight*7/8),
	}
}

func (l *limiter) RoundTrip(request *http.Request) (*http.Response, error) {
	free, err := l.acquire(request.Context())
	if err != nil {
		return nil, err
	}
	ctx, cancel, onResponse := withTimeLimit(request.Context())
	defer onResponse()
	release := sync.OnceFunc(func() {
		cancel()
		free()
	})
	response, err := l.network.RoundTrip(request.WithContext(ctx))
	if err != nil {
		release()
		return nil, err
	}
	// The proxy passes on a downstream cluster's own Date.
	if !isDownstream(ctx) {
		l.clock.record(response)
	}
	if response.StatusCode == http.StatusTooManyRequests {
		l.pausedUntil.Store(time.Now().Add(retryPause(time.Second, maxRetryPause, 0, response)).UnixNano())
	}
	response.Body = &boundedBody{body: response.Body, left: maxResponseBytes, release: release}
	return response, nil
}

// withTimeLimit limits a whole request, or for a stream the wait for its response.
func withTimeLimit(parent context.Context) (ctx context.Context, cancel, onResponse func()) {
	if !isStream(parent) {
		ctx, cancel = context.WithTimeout(parent, requestTimeout)
		return ctx, cancel, func() {}
	}
	ctx, cancel = context.WithCancel(parent)
	timer := time.AfterFunc(requestTimeout, cancel)
	return ctx, cancel, func() { timer.Stop() }
}

func (l *limiter) acquire(ctx context.Context) (free func(), err error) {
	if pause := time.Until(time.Unix(0, l.pausedUntil.Load())); pause > 0 {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if err := awaitTurn(ctx, l.rate); err != nil {
		return nil, err
	}
	switch {
	case isStream(ctx):
		// It would keep its slot for as long as a hop takes.
		return func() {}, nil
	case isDownstream(ctx):
		return takeSlots(ctx, l.tunnelSlots, l.slots)
	default:
		return takeSlots(ctx, l.slots)
	}
}

// takeSlots takes a slot in each of the pools, or in none.
func takeSlots(ctx context.Context, pools ...chan struct{}) (free func(), err error) {
	taken := 0
	free = func() {
		for _, pool := range pools[:taken] {
			<-pool
		}
	}
	for _, pool := range pools {
		select {
		case pool <- struct{}{}:
			taken++
		case <-ctx.Done():
			free()
			return nil, ctx.Err()
		}
	}
	return free, nil
}

// boundedBody counts bytes after decompression, so it also stops a gzip bomb.
type boundedBody struct {
	body    io.ReadCloser
	left    int
	release func()
}

func (b *boundedBody) Read(buffer []byte) (int, error) {
	n, err := b.body.Read(buffer)
	if b.left -= n; b.left < 0 {
		return n, fmt.Errorf("%w: the response is larger than %d MiB", ErrLimit, maxResponseBytes>>20)
	}
	return n, err
}

func (b *boundedBody) Close() error {
	defer b.release()
	return b.body.Close()
}

func retryPause(first, most time.Duration, attempt int, response *http.Response) time.Duration {
	return min(retryablehttp.DefaultBackoff(first, most, attempt, response), most)
}

type downstreamKey struct{}

// markDownstream notes in the context whether a request goes through a cluster's tunnel.
func markDownstream(ctx context.Context, downstream bool) context.Context {
	return context.WithValue(ctx, downstreamKey{}, downstream)
}

func isDownstream(ctx context.Context) bool { return ctx.Value(downstreamKey{}) == true }
