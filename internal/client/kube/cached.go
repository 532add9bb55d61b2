package kube

import (
	"context"
	"net/http"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/watch"
)

// WithCache returns a client whose Get and List go through a cache, and whose MergePatch updates it.
func (c Client) WithCache(cache *watch.Cache) Client {
	c.cache = cache
	return c
}

// WithSharedWatch makes a cache watch the kind in all namespaces, so that one watch serves every cluster's objects.
func (r Resource[T]) WithSharedWatch() Resource[T] {
	r.sharesWatch = true
	return r
}

func (r collection) kind() string {
	return path.Join(r.client.prefix, r.resource.Group, r.resource.Version, r.resource.Resource)
}

func (r collection) describe(options metav1.ListOptions) string {
	parts := []string{r.kind(), r.namespace, options.LabelSelector, options.FieldSelector}
	return strings.TrimSpace(strings.Join(parts, " "))
}

func (r collection) hasNamespaceOf(meta watch.Meta) bool {
	return r.namespace == metav1.NamespaceAll || meta.Namespace == r.namespace
}

func (r Resource[T]) getCached(ctx context.Context, name string) (T, error) {
	all := metav1.ListOptions{}
	selects := func(meta watch.Meta) bool { return meta.Name == name && r.hasNamespaceOf(meta) }
	direct := func(ctx context.Context) (watch.Item[T], error) {
		return call[watch.Item[T]](ctx, r.collection, http.MethodGet, []string{name}, nil, nil)
	}
	read, err := watch.Get(r.describe(all)+"/"+name, r.Source(all), selects, direct).From(ctx, r.client.cache)
	return read.Items[0].Object, err
}

func (r Resource[T]) listCached(ctx context.Context, options metav1.ListOptions) ([]T, error) {
	selector, err := labels.Parse(options.LabelSelector)
	if err != nil {
		selector = labels.Nothing() // The server refuses the list.
	}
	selects := func(meta watch.Meta) bool { return r.hasNamespaceOf(meta) && selector.Matches(labels.Set(meta.Labels)) }
	direct := func(ctx context.Context) (listed watch.Objects[T], err error) {
		err = eachPage(ctx, r.collection, options, acceptJSON, func(read page[watch.Item[T]]) error {
			listed.Items, listed.Version = append(listed.Items, read.Items...), read.Metadata.ResourceVersion
			return nil
		})
		return listed, err
	}
	read := watch.List(r.describe(options), r.Source(options), selects, !r.sharesWatch, direct)
	listed, err := read.From(ctx, r.client.cache)
	return listed.Values(), err
}
