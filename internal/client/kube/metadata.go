package kube

import (
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// GetMetadata is Get for the metadata alone. The server leaves out the rest, so a Secret's data is never sent.
func (r Resource[T]) GetMetadata(ctx context.Context, name string) (metav1.ObjectMeta, error) {
	const accept = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1, application/json"
	object, err := call[metav1.PartialObjectMetadata](ctx, r.collection, http.MethodGet, []string{name}, nil,
		func(request *rest.Request) { request.SetHeader("Accept", accept) })
	return object.ObjectMeta, err
}
