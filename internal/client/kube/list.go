package kube

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/background"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
)

const (
	defaultPageSize = 500
	acceptMetadata  = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json"
)

// WithLabel selects the objects that have one label. No real label value contains a selector's operators,
// so those are replaced and then match nothing.
func WithLabel(key, value string) metav1.ListOptions {
	operators := strings.NewReplacer(",", "_", "=", "_", "!", "_", "(", "_", ")", "_", "<", "_", ">", "_", " ", "_")
	return metav1.ListOptions{LabelSelector: key + "=" + operators.Replace(value)}
}

// List reads a whole list. With an error, it returns the items of the pages before.
func (r Resource[T]) List(ctx context.Context, options metav1.ListOptions) ([]T, error) {
	if r.client.cache != nil {
		return r.listCached(ctx, options)
	}
	var all []T
	err := r.Each(ctx, options, func(item T) error {
		all = append(all, item)
		return nil
	})
	return all, err
}

// Each visits every item of a list, and holds one page at a time. options.Limit sets the size of a page.
func (r Resource[T]) Each(ctx context.Context, options metav1.ListOptions, visit func(T) error) error {
	return r.each(ctx, options, acceptJSON, visit)
}

// List is a list whose first page has been asked for.
type List[T any] struct {
	collection
	options metav1.ListOptions
	first   *background.Read[page[T]]
}

// StartList is for reading several lists in one round trip, and visiting them in order. Call Each or Stop.
func (r Resource[T]) StartList(ctx context.Context, options metav1.ListOptions) List[T] {
	options.Limit = cmp.Or(options.Limit, defaultPageSize)
	first := background.Start(ctx, func(ctx context.Context) (page[T], error) {
		return readPage[T](ctx, r.collection, options, acceptJSON)
	})
	return List[T]{collection: r.collection, options: options, first: first}
}

// Each is as in Resource.
func (l List[T]) Each(ctx context.Context, visit func(T) error) error {
	return followPages(ctx, l.collection, visitItems(visit), func(cursor string) (page[T], error) {
		if l.options.Continue = cursor; cursor == "" {
			return l.first.Wait()
		}
		return readPage[T](ctx, l.collection, l.options, acceptJSON)
	})
}

// Stop cancels the request, unless it has ended.
func (l List[T]) Stop() { l.first.Stop() }

// EachMetadata is Each for the metadata alone. The server leaves out the rest, so a Secret's data is never sent.
func (r Resource[T]) EachMetadata(
	ctx context.Context, options metav1.ListOptions, visit func(metav1.ObjectMeta) error,
) error {
	return As[metav1.PartialObjectMetadata](r).each(ctx, options, acceptMetadata,
		func(item metav1.PartialObjectMetadata) error { return visit(item.ObjectMeta) })
}

type page[T any] struct {
	Kind     string          `json:"kind"`
	Metadata metav1.ListMeta `json:"metadata"`
	Items    []T             `json:"items"`
}

func isListKind(kind string) bool { return strings.HasSuffix(kind, "List") }

func (r Resource[T]) each(ctx context.Context, options metav1.ListOptions, accept string, visit func(T) error) error {
	return eachPage(ctx, r.collection, options, accept, visitItems(visit))
}

func visitItems[T any](visit func(T) error) func(page[T]) error {
	return func(read page[T]) error {
		for _, item := range read.Items {
			if err := visit(item); err != nil {
				return err
			}
		}
		return nil
	}
}

func eachPage[T any](
	ctx context.Context, r collection, options metav1.ListOptions, accept string, visit func(page[T]) error,
) error {
	options.Limit = cmp.Or(options.Limit, defaultPageSize)
	return followPages(ctx, r, visit, func(cursor string) (page[T], error) {
		options.Continue = cursor
		return readPage[T](ctx, r, options, accept)
	})
}

// followPages does not use client-go's pager, which fetches ahead of the visitor and has no limit on the pages.
func followPages[T any](
	ctx context.Context, r collection, visit func(page[T]) error, readAt func(cursor string) (page[T], error),
) error {
	first, err := r.request(http.MethodGet)
	if err != nil {
		return err
	}
	path := r.client.transport.PathOf(asHTTP(ctx, http.MethodGet, first))
	return transport.EachPage(path, func(cursor string) (string, error) {
		read, err := readAt(cursor)
		if err != nil {
			return "", err
		}
		return read.Metadata.Continue, visit(read)
	})
}

func readPage[T any](ctx context.Context, r collection, options metav1.ListOptions, accept string) (page[T], error) {
	request, err := r.request(http.MethodGet)
	if err != nil {
		return page[T]{}, err
	}
	withOptions(request, &options)
	request.SetHeader("Accept", accept)
	read, err := do[page[T]](ctx, r.client, http.MethodGet, request)
	if err == nil && !isListKind(read.Kind) {
		err = r.client.transport.WrongShape(r.client.transport.PathOf(asHTTP(ctx, http.MethodGet, request)))
	}
	return read, err
}
