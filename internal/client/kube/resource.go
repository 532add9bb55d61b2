package kube

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

// Resource is the objects of one kind in one namespace, decoded as T.
type Resource[T any] struct{ collection }

// collection is a Resource without its type.
type collection struct {
	client    Client
	resource  schema.GroupVersionResource
	namespace string
	// sharesWatch is set by WithSharedWatch.
	sharesWatch bool
}

// For returns a resource of any kind. T is any type that encoding/json can decode the object into.
// The namespace is empty for a kind that has none, and for a list across all namespaces.
func For[T any](client Client, resource schema.GroupVersionResource, namespace string) Resource[T] {
	return Resource[T]{collection{client: client, resource: resource, namespace: namespace}}
}

// As returns the same resource, decoded as another type: kube.As[smallNode](cluster.Nodes()).
func As[T, From any](from Resource[From]) Resource[T] {
	return Resource[T](from)
}

// Get reads one object.
func (r Resource[T]) Get(ctx context.Context, name string) (T, error) {
	if r.client.cache != nil {
		return r.getCached(ctx, name)
	}
	return call[T](ctx, r.collection, http.MethodGet, []string{name}, nil, nil)
}

// Create adds an object, and returns it as it was stored. A custom resource needs its apiVersion and kind.
func (r Resource[T]) Create(ctx context.Context, object T) (T, error) {
	return call[T](ctx, r.collection, http.MethodPost, nil, object, nil)
}

// DryRunCreate sends an object through validation and admission, and stores nothing.
func (r Resource[T]) DryRunCreate(ctx context.Context, object T) (T, error) {
	return call[T](ctx, r.collection, http.MethodPost, nil, object, func(request *rest.Request) {
		withOptions(request, &metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	})
}

// Update replaces an object. Its resourceVersion, if set, is a precondition.
func (r Resource[T]) Update(ctx context.Context, name string, object T) (T, error) {
	return call[T](ctx, r.collection, http.MethodPut, []string{name}, object, nil)
}

// Delete removes an object.
func (r Resource[T]) Delete(ctx context.Context, name string) error {
	// The response is the object or a Status.
	_, err := call[struct{}](ctx, r.collection, http.MethodDelete, []string{name}, nil, nil)
	return err
}

// DeleteWithDependents is Delete for a kind, such as Job, whose pods would otherwise stay.
func (r Resource[T]) DeleteWithDependents(ctx context.Context, name string) error {
	_, err := call[struct{}](ctx, r.collection, http.MethodDelete, []string{name}, nil, func(request *rest.Request) {
		request.Param("propagationPolicy", string(metav1.DeletePropagationBackground))
	})
	return err
}

// call makes one request. The target is empty, a name, or a name and a subresource. body and adjust may be nil.
func call[T any](
	ctx context.Context, r collection, method string, target []string, body any, adjust func(*rest.Request),
) (T, error) {
	var zero T
	request, err := r.request(method, target...)
	if err != nil {
		return zero, err
	}
	if body != nil {
		encoded, err := encode(body)
		if err != nil {
			return zero, err
		}
		request.SetHeader("Content-Type", "application/json").Body(encoded)
	}
	if adjust != nil {
		adjust(request)
	}
	return do[T](ctx, r.client, method, request)
}

func (r collection) request(method string, target ...string) (*rest.Request, error) {
	root := rootOf(r.resource.GroupVersion())
	names := slices.Clone(root)
	if r.namespace != "" {
		names = append(names, "namespaces", r.namespace)
	}
	names = slices.Concat(names, []string{r.resource.Resource}, target)
	if err := checkNames(method, r.client.prefix, names); err != nil {
		return nil, err
	}
	request := r.client.request(method).
		AbsPath(root...).
		NamespaceIfScoped(r.namespace, r.namespace != "").
		Resource(r.resource.Resource)
	if len(target) > 0 {
		request.Name(target[0]).SubResource(target[1:]...)
	}
	return request, nil
}

// checkNames answers NotFound, with no request, for a name that no object can have. Names come from servers and
// users, and one such as ".." or "a/b" would lead to another path.
func checkNames(method, prefix string, segments []string) error {
	for _, name := range segments {
		if name != "" && len(rest.IsValidPathSegmentName(name)) == 0 {
			continue
		}
		return &transport.Error{
			Method:  method,
			Path:    text.Clean(prefix + "/" + strings.Join(segments, "/")),
			Status:  http.StatusNotFound,
			Code:    string(metav1.StatusReasonNotFound),
			Message: text.Clean(fmt.Sprintf("%q is not a valid name", name)),
		}
	}
	return nil
}

// withOptions adds ListOptions, PatchOptions or the like to the query.
func withOptions(request *rest.Request, options runtime.Object) {
	request.SpecificallyVersionedParams(options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}
