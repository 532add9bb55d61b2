// Package kube is one cluster's Kubernetes API, reached through Rancher's proxy or directly. It runs client-go
// on package transport, so every failed request is a *transport.Error.
//
// Every kind goes through client-go's REST client, not through its generated or dynamic clients. Those wrap errors
// in a *url.Error, repeat requests on their own, and cannot decode into a small struct.
//
//	cluster := rancherClient.Kube(clusterID) // or rancherClient.Local(), or kube.Direct(...)
//
//	// Built-in kinds have the types of k8s.io/api.
//	deployment, err := cluster.Deployments("cattle-system").Get(ctx, "rancher")
//	if transport.IsGone(err) { ... }
//	err = cluster.Pods(metav1.NamespaceAll).Each(ctx, kube.WithLabel("app", "rancher"), func(pod corev1.Pod) error {
//		...
//	})
//
//	// Any other kind is read into a struct that has only the fields that are needed.
//	charts := kube.For[helmChart](cluster, rancher.HelmV1.WithResource("helmcharts"), "kube-system")
//	chart, err := charts.Get(ctx, "traefik")
//	ifUnchanged := kube.PatchOptions{ResourceVersion: chart.Metadata.ResourceVersion}
//	_, err = charts.MergePatch(ctx, "traefik", patch, ifUnchanged)
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/watch"
)

// acceptJSON also allows the plain text of metrics and logs. client-go would otherwise prefer protobuf.
const acceptJSON = "application/json, */*"

// Client is one cluster's API. It holds no connection of its own, so it costs nothing to make or copy.
type Client struct {
	transport *transport.Client
	// prefix is the path of the cluster in Rancher's proxy, or empty.
	prefix     string
	downstream bool
	// cache may be nil.
	cache *watch.Cache
	// streams is set for one request that is a watch.
	streams bool
}

// ThroughProxy returns the API that Rancher serves under prefix. A downstream cluster is reached through a tunnel.
func ThroughProxy(rancher *transport.Client, prefix string, downstream bool) Client {
	return Client{transport: rancher, prefix: prefix, downstream: downstream}
}

// Direct returns an API server that is reached without Rancher. The network adds the credentials.
func Direct(host string, network http.RoundTripper, retryWait time.Duration) Client {
	return Client{transport: transport.New(transport.Config{
		Origin:    strings.TrimRight(host, "/"),
		Network:   network,
		RetryWait: retryWait,
		Direct:    true,
	})}
}

// URL returns the address that a kubeconfig would have.
func (c Client) URL() string { return c.transport.Origin() + c.prefix }

// ServerTime estimates the clock of Rancher, or of an API server that is reached directly.
func (c Client) ServerTime() time.Time { return c.transport.ServerTime() }

// request starts a client-go request. It has no rate limiter and no retries, since the transport has both, and
// client-go would repeat a write after a Retry-After.
func (c Client) request(method string) *rest.Request {
	base, err := url.Parse(c.transport.Origin())
	if err != nil {
		base = &url.URL{} // The request then fails for lack of a host.
	}
	// The prefix stays escaped, because client-go would resolve a ".." in it.
	base.Path += c.prefix + "/"
	content := rest.ClientContentConfig{
		AcceptContentTypes: acceptJSON,
		ContentType:        runtime.ContentTypeJSON,
		Negotiator:         eventDecoding{},
	}
	httpClient := &http.Client{Transport: roundTripperFunc(c.sendOwn)}
	return rest.NewRequestWithClient(base, "", content, httpClient).Verb(method).MaxRetries(0)
}

// do sends a request and decodes the response. It returns the zero value with an error.
func do[T any](ctx context.Context, c Client, method string, request *rest.Request) (T, error) {
	var decoded, zero T
	body, err := request.DoRaw(ctx)
	// This drops the *url.Error that http.Client puts around the transport's.
	if failure, ok := errors.AsType[*transport.Error](err); ok {
		return zero, failure
	}
	if err != nil {
		// client-go sends nothing once the context has ended.
		return zero, c.transport.NoResponse(asHTTP(ctx, method, request), err)
	}
	if err := json.Unmarshal(body, &decoded); err != nil {
		return zero, c.transport.BadResponse(asHTTP(ctx, method, request), err)
	}
	return decoded, nil
}

// asHTTP returns as much of a request as an error names.
func asHTTP(ctx context.Context, method string, request *rest.Request) *http.Request {
	return (&http.Request{Method: method, URL: request.URL()}).WithContext(ctx)
}

func encode(object any) ([]byte, error) {
	body, err := json.Marshal(object)
	if err != nil {
		return nil, fmt.Errorf("encoding the request: %w", err)
	}
	return body, nil
}
