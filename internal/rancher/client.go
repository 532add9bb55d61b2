package rancher

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

// Client talks to one origin and to no other: it follows no redirect and no link.
// Reads are retried. Writes never are, since one that failed may have landed.
type Client struct {
	origin, token, userAgent string
	limiter                  *limiter
	reads                    http.RoundTripper
	direct                   bool
}

// New checks the configuration. It makes no request.
func New(config Config) (*Client, error) {
	origin, urlErr := normalizeURL(config.URL)
	token, tokenErr := normalizeToken(config.Token)
	network, tlsErr := config.network()
	if err := errors.Join(urlErr, tokenErr, tlsErr); err != nil {
		return nil, err
	}
	client := newClient(origin, network, config.RetryWait)
	client.token, client.userAgent = token, config.UserAgent
	return client, nil
}

func newClient(origin string, network http.RoundTripper, retryWait time.Duration) *Client {
	limiter := &limiter{network: network, slots: make(chan struct{}, maxInFlight), tunnelSlots: make(chan struct{}, maxTunnelled)}
	once := &http.Client{
		Transport:     limiter,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Client{origin: origin, limiter: limiter, reads: retrying(once, cmp.Or(retryWait, 500*time.Millisecond))}
}

// URL returns the server's address.
func (c *Client) URL() string { return c.origin }

// Path fills each %s of a path with a name, escaped so that it stays one segment.
func Path(format string, names ...string) string {
	escaped := make([]any, len(names))
	for i, name := range names {
		escaped[i] = url.PathEscape(name)
		if strings.Trim(name, ".") == "" {
			// No object has such a name, and a server would read it as a step up or as the collection.
			escaped[i] = "%20" + name
		}
	}
	return fmt.Sprintf(format, escaped...)
}

func withQuery(path string, query url.Values) string {
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// send returns a successful response, or an *Error.
func (c *Client) send(request *http.Request) (*http.Response, error) {
	request = request.Clone(markDownstream(request.Context(), c.pathOf(request)))
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if c.userAgent != "" {
		request.Header.Set("User-Agent", c.userAgent)
	}
	request.Header.Set("Accept", accepted(request.Context()))
	transport := http.RoundTripper(c.limiter)
	if request.Method == http.MethodGet {
		transport = c.reads
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, c.noAnswer(request, err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	failure := &Error{Method: request.Method, Path: c.pathOf(request), Status: response.StatusCode, direct: c.direct}
	failure.Code, failure.Message = describeBody([]byte(c.redact(string(body))))
	if location := response.Header.Get("Location"); location != "" {
		failure.Message = fmt.Sprintf("redirected to %s, which is not followed; if Rancher is there, put that in api_url", text.Clean(c.redact(location)))
	}
	return nil, failure
}

func (c *Client) pathOf(request *http.Request) string {
	path, _, _ := strings.Cut(strings.TrimPrefix(request.URL.String(), c.origin), "?")
	return path
}

func (c *Client) noAnswer(request *http.Request, cause error) *Error {
	message := cause.Error()
	if errors.Is(cause, context.DeadlineExceeded) && request.Context().Err() == nil {
		message = fmt.Sprintf("timed out: no answer within %s", requestTimeout)
	}
	return &Error{Method: request.Method, Path: c.pathOf(request), Message: text.Clean(c.redact(message)), Cause: cause, direct: c.direct}
}

// redact removes the token's secret from words that a server or a proxy may have echoed it in.
func (c *Client) redact(words string) string {
	const shortestSecret = 6
	secret := c.token[strings.LastIndex(c.token, ":")+1:]
	if len(secret) < shortestSecret {
		return words
	}
	return strings.ReplaceAll(words, secret, "(secret)")
}

// exchange returns the JSON body of a successful response, which may be empty.
func (c *Client) exchange(request *http.Request) ([]byte, error) {
	response, err := c.send(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var body bytes.Buffer
	if _, err := body.ReadFrom(response.Body); err != nil {
		return nil, c.noAnswer(request, err)
	}
	if start := bytes.TrimSpace(body.Bytes()); len(start) > 0 && start[0] != '{' && start[0] != '[' {
		return nil, c.noAnswer(request, errors.New("the answer is not JSON: api_url may not be a Rancher server, or a proxy or sign-in page answered in its place"))
	}
	return body.Bytes(), nil
}

func (c *Client) call(ctx context.Context, method, path, contentType string, body, out any) error {
	var payload io.Reader
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return fmt.Errorf("encoding the body of %s %s: %w", method, path, err)
		}
		payload = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.origin+path, payload)
	if err != nil {
		return fmt.Errorf("building %s %s: %w", method, path, err)
	}
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	answer, err := c.exchange(request)
	if err != nil {
		return err
	}
	return c.decode(request, answer, out)
}

func (c *Client) decode(request *http.Request, answer []byte, out any) error {
	if out == nil {
		return nil
	}
	if err := json.Unmarshal(answer, out); err != nil {
		return c.noAnswer(request, fmt.Errorf("reading the answer: %w", err))
	}
	return nil
}

// pages asks for one page after another, until fetch gives no cursor.
func pages(path string, fetch func(cursor string) (next string, err error)) error {
	seen := map[string]bool{}
	for cursor := ""; ; {
		next, err := fetch(cursor)
		if err != nil || next == "" {
			return err
		}
		if seen[next] || len(seen)+1 >= maxPages {
			cause := fmt.Errorf("%w: the list repeats a page or has more than %d pages", ErrLimit, maxPages)
			return &Error{Method: http.MethodGet, Path: path, Message: cause.Error(), Cause: cause}
		}
		seen[next], cursor = true, next
	}
}
