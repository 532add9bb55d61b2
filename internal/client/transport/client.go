// Package transport sends every request to Rancher and to Kubernetes. It holds the limits, the retries and the
// one error type, and it keeps the token out of messages.
//
// Test a failure with IsGone, IsForbidden, IsTransient and the like. Unlike client-go's and Norman's own tests,
// they tell the API's errors from those of an ingress or a sign-in page.
package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

const defaultRetryWait = 500 * time.Millisecond

// Config says how to reach one server.
type Config struct {
	// Origin is the server's URL, with no slash at the end.
	Origin  string
	Network http.RoundTripper
	// Token is Rancher's API token. It is empty where Network adds the credentials.
	Token     string
	UserAgent string
	// RetryWait is the first pause before a retry. Each later one is twice as long.
	RetryWait time.Duration
	// RequestsPerSecond is zero for no limit.
	RequestsPerSecond int
	// Direct marks a Kubernetes API server that is reached without Rancher. Errors then name other settings.
	Direct bool
}

// Client sends requests to one server, and follows no redirect.
// Reads are retried. A write is repeated only after a 401 or a 403: after any other failure it may have been applied.
type Client struct {
	origin    string
	token     string
	userAgent string
	retryWait time.Duration
	direct    bool
	limiter   *limiter
	// once makes one attempt at a request.
	once *http.Client
	// denied has the requests, by method and path, that were refused twice in a row and have not succeeded since.
	denied sync.Map
}

// New makes no request.
func New(config Config) *Client {
	if config.Token != "" {
		text.HideSecret(config.Token[strings.LastIndex(config.Token, ":")+1:])
	}
	limiter := newLimiter(config.Network, config.RequestsPerSecond)
	return &Client{
		origin:    config.Origin,
		token:     config.Token,
		userAgent: config.UserAgent,
		retryWait: cmp.Or(config.RetryWait, defaultRetryWait),
		direct:    config.Direct,
		limiter:   limiter,
		once: &http.Client{
			Transport:     limiter,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Origin returns the server's URL.
func (c *Client) Origin() string { return c.origin }

// ServerTime estimates the server's clock from its latest responses, to within a second or two.
func (c *Client) ServerTime() time.Time { return time.Now().Add(c.limiter.clock.offset()) }

// PathOf returns a request's URL without the origin and the query.
func (c *Client) PathOf(request *http.Request) string {
	path, _, _ := strings.Cut(strings.TrimPrefix(request.URL.String(), c.origin), "?")
	return path
}

// BadResponse is the error for a successful response whose body cannot be used.
func (c *Client) BadResponse(request *http.Request, cause error) *Error {
	return c.NoResponse(request, fmt.Errorf("reading the response: %w", cause))
}

// NoResponse is the error for a request that got no response.
func (c *Client) NoResponse(request *http.Request, cause error) *Error {
	message := cause.Error()
	if errors.Is(cause, context.DeadlineExceeded) && request.Context().Err() == nil {
		message = fmt.Sprintf("timed out: no answer within %s", requestTimeout)
	}
	return &Error{
		Method:  request.Method,
		Path:    c.PathOf(request),
		Message: text.Clean(message),
		Cause:   cause,
		direct:  c.direct,
	}
}
