package transport

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	// sharedFor keeps a slow pass of checks from judging by an early response.
	sharedFor = 5 * time.Second
	// maxSharedBytes leaves out the pages of long lists, which callers take care not to keep.
	maxSharedBytes = 256 << 10
)

// ShareReads returns a function that marks contexts. Under any of them, a read that has just been answered is not
// made again. It is for checks that look at the same objects: never base a write or a wait on such a read.
func ShareReads() func(context.Context) context.Context {
	shared := &sharedReads{reads: map[readKey]*sharedRead{}}
	return func(ctx context.Context) context.Context { return context.WithValue(ctx, sharedReadsKey{}, shared) }
}

// Unshared returns a context under which every read is made, whatever marks ctx.
func Unshared(ctx context.Context) context.Context {
	return context.WithValue(ctx, sharedReadsKey{}, (*sharedReads)(nil))
}

type sharedReadsKey struct{}

func sharedReadsOf(ctx context.Context) *sharedReads {
	shared, _ := ctx.Value(sharedReadsKey{}).(*sharedReads)
	return shared
}

type sharedReads struct {
	mutex sync.Mutex
	reads map[readKey]*sharedRead
}

type readKey struct{ url, accept, token, body string }

type sharedRead struct {
	sentAt time.Time
	done   chan struct{}
	// Once done is closed, response and body are set after a success, and gone after a NotFound.
	response *http.Response
	body     []byte
	gone     error
}

func (s *sharedReads) send(c *Client, request *retryablehttp.Request, call Call) error {
	body, err := request.BodyBytes()
	if err != nil || request.Method != http.MethodGet && !call.StoresNothing {
		return c.sendWithRetries(request, call)
	}
	read, isFirst := s.join(readKey{request.URL.String(), request.Header.Get("Accept"), call.Token, string(body)})
	if isFirst {
		defer close(read.done)
		consume := call.Read
		call.Read = func(response *http.Response) error { return read.consumeAndKeep(response, consume) }
		if err = c.sendWithRetries(request, call); IsGone(err) {
			read.gone = err
		}
		return err
	}

	select {
	case <-read.done:
	case <-request.Context().Done():
		return c.NoResponse(request.Request, request.Context().Err())
	}
	if read.gone != nil {
		return read.gone
	}
	if read.response != nil && consumeWithBody(*read.response, bytes.NewReader(read.body), call.Read) == nil {
		return nil
	}
	return c.sendWithRetries(request, call)
}

func (s *sharedReads) join(key readKey) (read *sharedRead, isFirst bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if read = s.reads[key]; read != nil && time.Since(read.sentAt) < sharedFor {
		return read, false
	}
	read = &sharedRead{sentAt: time.Now(), done: make(chan struct{})}
	s.reads[key] = read
	return read, true
}

// consumeAndKeep keeps a response that is small, once consume has accepted it.
func (r *sharedRead) consumeAndKeep(response *http.Response, consume func(*http.Response) error) error {
	start, err := io.ReadAll(io.LimitReader(response.Body, maxSharedBytes))
	if err == nil {
		err = consumeWithBody(*response, io.MultiReader(bytes.NewReader(start), response.Body), consume)
	}
	if err == nil && len(start) < maxSharedBytes {
		r.response, r.body = response, start
	}
	return err
}

func consumeWithBody(response http.Response, body io.Reader, consume func(*http.Response) error) error {
	response.Body = io.NopCloser(body)
	return consume(&response)
}
