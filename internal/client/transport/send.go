package transport

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/hashicorp/go-retryablehttp"
)

// Call holds what only the API's own client knows about a request.
type Call struct {
	// Read consumes a successful response. An error fails that attempt, so the retries also cover a body
	// that breaks off or that another server sent.
	Read func(*http.Response) error
	// Token, if set, is sent instead of the API token.
	Token string
	// Downstream marks a request that goes through a cluster's tunnel.
	Downstream bool
	// IsUnserved, if set, is asked about a 404 that lacks the API's error format. True makes it a NotFound.
	IsUnserved func(context.Context) bool
	// StoresNothing marks a POST that is only a question, such as a dry run. ShareReads treats it as a read.
	StoresNothing bool
}

// Send makes a request, with retries. Every failure is an *Error.
func (c *Client) Send(request *http.Request, call Call) error {
	request = c.prepare(request, call)
	repeatable, err := retryablehttp.FromRequest(request)
	if err != nil {
		return c.NoResponse(request, err)
	}
	if shared := sharedReadsOf(request.Context()); shared != nil {
		return shared.send(c, repeatable, call)
	}
	return c.sendWithRetries(repeatable, call)
}

// prepare returns a copy of a request that is ready to send.
func (c *Client) prepare(request *http.Request, call Call) *http.Request {
	request = request.Clone(markDownstream(request.Context(), call.Downstream))
	if token := cmp.Or(call.Token, c.token); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if c.userAgent != "" {
		request.Header.Set("User-Agent", c.userAgent)
	}
	return request
}

func (c *Client) sendWithRetries(repeatable *retryablehttp.Request, call Call) error {
	request := repeatable.Request
	attempts := attempts{client: c, request: request, call: call}
	retrier := retryablehttp.Client{
		HTTPClient:   c.once,
		RetryMax:     readRetries,
		RetryWaitMin: c.retryWait,
		RetryWaitMax: maxRetryPause,
		Backoff:      retryPause,
		CheckRetry:   attempts.checkRetry,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	_, err := retrier.Do(repeatable) //nolint:bodyclose // checkRetry has closed it.
	switch {
	case attempts.failure == nil:
		return nil
	case err != nil && request.Context().Err() != nil:
		return c.NoResponse(request, request.Context().Err())
	default:
		return attempts.failure
	}
}

// attempts is the state of one request across its retries.
type attempts struct {
	client  *Client
	request *http.Request
	call    Call
	// failure is that of the last attempt, or nil.
	failure *Error
}

// checkRetry consumes the outcome of one attempt, and says whether to make another.
func (a *attempts) checkRetry(ctx context.Context, response *http.Response, err error) (retry bool, _ error) {
	wasDenied := a.failure != nil && a.failure.isDenial()
	key := a.request.Method + " " + a.client.PathOf(a.request)
	if a.failure = a.outcome(response, err); a.failure == nil {
		a.client.denied.Delete(key)
		return false, nil
	}
	isPlainNotFound := a.failure.Status == http.StatusNotFound && a.failure.foreign
	if isPlainNotFound && a.call.IsUnserved != nil && a.call.IsUnserved(ctx) {
		a.failure.Code = codeNotFound
		a.failure.foreign = false
	}
	switch {
	case ctx.Err() != nil:
		return false, nil
	case a.failure.isDenial():
		// A denial is confirmed once: callers skip what they may not read, and a Rancher that is starting
		// denies requests that it will allow later.
		if wasDenied {
			a.client.denied.Store(key, true)
		}
		_, confirmed := a.client.denied.Load(key)
		return !confirmed, nil
	case a.request.Method != http.MethodGet:
		return false, nil
	case errors.Is(a.failure.Cause, context.DeadlineExceeded),
		a.failure.Status == http.StatusInternalServerError && a.call.Downstream:
		// Both have already hung for half a minute. The caller's own loop tries again.
		return false, nil
	case err != nil:
		return retryablehttp.DefaultRetryPolicy(ctx, nil, err)
	default:
		return a.failure.Retryable(), nil
	}
}

func (a *attempts) outcome(response *http.Response, err error) *Error {
	if err != nil {
		if wrapper, ok := errors.AsType[*url.Error](err); ok {
			err = wrapper.Err
		}
		return a.client.NoResponse(a.request, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return a.client.readError(a.request, response)
	}
	if err := a.call.Read(response); err != nil {
		return a.client.BadResponse(a.request, err)
	}
	return nil
}
