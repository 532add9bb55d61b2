package kube

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/json"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/watch"
)

// Source returns the watch of the objects that the options select.
func (r collection) Source(options metav1.ListOptions) watch.Source {
	if r.sharesWatch {
		r.namespace, options = metav1.NamespaceAll, metav1.ListOptions{}
	}
	return watch.Source{
		IsShared:       r.sharesWatch,
		Key:            r.describe(options),
		Kind:           r.kind(),
		CurrentVersion: r.currentVersion,
		Watch: func(ctx context.Context, version string, timeout time.Duration) (apiwatch.Interface, error) {
			options := options
			options.ResourceVersion, options.TimeoutSeconds = version, new(int64(timeout.Seconds()))
			return r.watch(ctx, options)
		},
	}
}

// currentVersion costs the same however many objects there are.
func (r collection) currentVersion(ctx context.Context) (string, error) {
	first, err := readPage[struct{}](ctx, r, metav1.ListOptions{Limit: 1}, acceptMetadata)
	return first.Metadata.ResourceVersion, err
}

func (r collection) watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	r.client.streams = true
	request, err := r.request(http.MethodGet)
	if err != nil {
		return nil, err
	}
	options.Watch, options.AllowWatchBookmarks = true, true
	withOptions(request, &options)
	// client-go would log a server's text as it came.
	watcher, err := request.Watch(logr.NewContext(ctx, logr.Discard()))
	if failure, ok := errors.AsType[*transport.Error](err); ok {
		return nil, failure
	}
	return watcher, err
}

func (c Client) openStream(request *http.Request) (*http.Response, error) {
	response, err := c.transport.OpenStream(request, transport.Call{Downstream: c.downstream})
	if failure, ok := errors.AsType[*transport.Error](err); ok && failure.Status == 0 {
		// client-go answers a broken connection with a watch that has no events, which would look connected.
		return nil, errNoConnection
	}
	return response, err
}

var errNoConnection = errors.New("no response")

// eventDecoding makes client-go deliver each watched object as JSON, to be decoded only if it is wanted.
type eventDecoding struct{ runtime.ClientNegotiator }

func (eventDecoding) StreamDecoder(
	string, map[string]string,
) (runtime.Decoder, runtime.Serializer, runtime.Framer, error) {
	return objectDecoder{}, lineDecoder{}, json.Framer, nil
}

type lineDecoder struct{}

func (lineDecoder) Decode(
	line []byte, _ *schema.GroupVersionKind, into runtime.Object,
) (runtime.Object, *schema.GroupVersionKind, error) {
	return into, nil, utiljson.Unmarshal(line, into)
}

func (lineDecoder) Encode(runtime.Object, io.Writer) error { return errors.ErrUnsupported }

func (lineDecoder) Identifier() runtime.Identifier { return "json" }

type objectDecoder struct{}

func (objectDecoder) Decode(
	encoded []byte, _ *schema.GroupVersionKind, _ runtime.Object,
) (runtime.Object, *schema.GroupVersionKind, error) {
	return &runtime.Unknown{Raw: encoded}, nil, nil
}
