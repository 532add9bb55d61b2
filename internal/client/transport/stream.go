package transport

import (
	"context"
	"net/http"
)

type streamKey struct{}

func isStream(ctx context.Context) bool { return ctx.Value(streamKey{}) == true }

// OpenStream makes one attempt at a request whose body goes on, as a watch's does. The caller closes the body.
// Every failure is an *Error.
func (c *Client) OpenStream(request *http.Request, call Call) (*http.Response, error) {
	request = c.prepare(request.WithContext(context.WithValue(request.Context(), streamKey{}, true)), call)
	response, err := c.limiter.RoundTrip(request)
	if err != nil {
		return nil, c.NoResponse(request, err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, c.readError(request, response)
	}
	return response, nil
}
