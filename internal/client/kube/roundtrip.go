package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
)

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// RoundTrip gives this package's retries and checks to a library that has client-go clients of its own, as Helm does.
// Such a library expects the API server's errors as responses.
func (c Client) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.send(request, c.checkShape)
	if failure, ok := errors.AsType[*transport.Error](err); ok && failure.APIResponse() != nil {
		return failure.APIResponse(), nil
	}
	return response, err
}

// sendOwn sends a request of this package's.
func (c Client) sendOwn(request *http.Request) (*http.Response, error) {
	if c.streams {
		return c.openStream(request)
	}
	return c.send(request, func(request *http.Request, body []byte) error {
		if isPageRequest(request) && transport.IsLargeObject(body) {
			return nil // readPage checks it.
		}
		return c.checkShape(request, body)
	})
}

func isPageRequest(request *http.Request) bool { return request.URL.Query().Has("limit") }

// send returns only a complete, successful response of the API server. Anything else is an error, so that
// client-go never takes an ingress's 404 for NotFound.
func (c Client) send(request *http.Request, check func(*http.Request, []byte) error) (*http.Response, error) {
	var complete http.Response
	err := c.sendAndRead(request, func(response *http.Response) error {
		body, err := io.ReadAll(response.Body)
		if err != nil {
			return err
		}
		complete = *response
		complete.Body = io.NopCloser(bytes.NewReader(body))
		if strings.Contains(response.Header.Get("Content-Type"), "protobuf") {
			return nil
		}
		return check(request, body)
	})
	if err != nil {
		return nil, err
	}
	return &complete, nil
}

func (c Client) sendAndRead(request *http.Request, read func(*http.Response) error) error {
	sent := request
	// For its own cluster, Rancher from 2.15 redirects these two to addresses outside its proxy.
	if path := c.apiPath(request); c.prefix != "" && !c.downstream && (path == "/api" || path == "/apis") {
		sent = request.Clone(request.Context())
		sent.URL.Path, sent.URL.RawPath = request.URL.Path+"/", ""
	}
	return c.transport.Send(sent, transport.Call{
		Read:       read,
		Downstream: c.downstream,
		IsUnserved: func(ctx context.Context) bool { return c.isUnserved(ctx, c.apiPath(request)) },
		StoresNothing: request.Method == http.MethodPost &&
			(request.URL.Query().Has("dryRun") || strings.HasSuffix(request.URL.Path, "accessreviews")),
	})
}

// apiPath returns a request's path on the API server.
func (c Client) apiPath(request *http.Request) string {
	prefix := url.URL{Path: c.prefix}
	return strings.TrimPrefix(c.transport.PathOf(request), prefix.EscapedPath())
}

// envelope has the fields that show a response to be the API server's.
type envelope struct {
	Kind       string          `json:"kind"`
	APIVersion string          `json:"apiVersion"`
	GitVersion string          `json:"gitVersion"`
	Status     json.RawMessage `json:"status"`
	Paths      *struct{}       `json:"paths"`
}

// checkShape refuses a body that is not the API server's. Any JSON object decodes into a struct without an error,
// so a gateway's would otherwise be read as an empty object or list.
func (c Client) checkShape(request *http.Request, body []byte) error {
	var fields envelope
	if err := c.transport.DecodeEnvelope(body, &fields); err != nil {
		return err
	}
	if !fields.fits(request, c.apiPath(request)) {
		return c.transport.ForeignJSON(body)
	}
	return nil
}

func (e envelope) fits(request *http.Request, path string) bool {
	switch {
	case path == "/version":
		return e.GitVersion != ""
	case strings.HasPrefix(path, "/openapi/"):
		return e.Paths != nil
	case isPageRequest(request):
		return isListKind(e.Kind)
	case e.Kind == "Status":
		return request.Method != http.MethodGet && string(e.Status) == `"`+metav1.StatusSuccess+`"`
	default:
		// Some responses of discovery have no apiVersion.
		return e.Kind != "" && (e.APIVersion != "" || strings.HasPrefix(e.Kind, "API"))
	}
}
