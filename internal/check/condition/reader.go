package condition

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
)

const (
	// maxTested limits a list whose objects are tested one by one, and maxKept one that is held in memory.
	maxTested = 10_000
	maxKept   = 1_000
	// pageSize is below the client's, because whole objects are decoded.
	pageSize = 250
)

var errTooWide = errors.New("the hazard does not say which to read")

// reader reads objects for the hazards of one cluster. What does not exist, or is not served, has no objects.
type reader struct {
	finder  *Finder
	cluster Cluster
	cache   check.Cache
}

// each visits the selected objects, and keeps no list.
func (r *reader) each(ctx context.Context, selector catalog.Selector, visit func(catalog.Object) error) error {
	if selector.Verb() == "list" {
		return r.read(ctx, selector, maxTested, visit)
	}
	objects, err := r.all(ctx, selector)
	if err != nil || len(objects) == 0 {
		return err
	}
	return visit(objects[0])
}

// all returns the selected objects, which it reads once.
func (r *reader) all(ctx context.Context, selector catalog.Selector) ([]catalog.Object, error) {
	if selector.IsOwnCluster() {
		return check.Once(&r.cache, fmt.Sprint(selector.Resource), func() ([]catalog.Object, error) {
			return r.ownCluster(ctx, selector)
		})
	}
	_, cache := r.api(selector)
	return check.Once(cache, fmt.Sprintf("%+v", selector), func() ([]catalog.Object, error) {
		return r.collect(ctx, selector)
	})
}

func (r *reader) collect(ctx context.Context, selector catalog.Selector) ([]catalog.Object, error) {
	var objects []catalog.Object
	err := r.read(ctx, selector, maxKept, func(object catalog.Object) error {
		objects = append(objects, object)
		return nil
	})
	return objects, err
}

func (r *reader) api(selector catalog.Selector) (kube.Client, *check.Cache) {
	if selector.In == catalog.InLocal {
		return r.finder.Client.Local(), &r.finder.local
	}
	return r.finder.Client.Kube(r.cluster.ID), &r.cache
}

// ownCluster reads the object that Rancher keeps for the cluster.
func (r *reader) ownCluster(ctx context.Context, selector catalog.Selector) ([]catalog.Object, error) {
	own := catalog.Selector{In: catalog.InLocal, Resource: selector.Resource, Kind: selector.Kind, Name: r.cluster.ID}
	if selector.Resource.GroupResource() == catalog.ManagementClusters {
		return r.collect(ctx, own)
	}
	// The provisioning object has the cluster's id as its name if Rancher made it from the management object.
	for _, name := range []string{r.cluster.Name, r.cluster.ID} {
		own.Namespace, own.Name = r.cluster.Namespace, name
		if own.Namespace == "" {
			break
		}
		objects, err := r.collect(ctx, own)
		if err != nil || len(objects) > 0 && objects[0].Text("status", "clusterName") == r.cluster.ID {
			return objects, err
		}
	}
	return nil, nil
}

// read asks discovery after a 404, so that an irregular plural or a missing namespace is not taken for no objects.
func (r *reader) read(
	ctx context.Context, selector catalog.Selector, limit int, visit func(catalog.Object) error,
) error {
	if err := r.cluster.unreachable(); err != nil && selector.In == catalog.InCluster {
		return err
	}
	api, cache := r.api(selector)
	err := request(ctx, api, selector, limit, visit)
	if !transport.IsGone(err) {
		return err
	}
	// Only a resource that is served under that path names the object in its error.
	if selector.Namespace != "" && selector.Name != "" && strings.Contains(err.Error(), strconv.Quote(selector.Name)) {
		return nil
	}
	groupVersion := selector.Resource.GroupVersion()
	// Without discovery, the 404 stands.
	served, _ := check.Once(cache, groupVersion.String(), func() ([]metav1.APIResource, error) {
		return api.Resources(ctx, groupVersion)
	})
	for _, resource := range served {
		if !strings.EqualFold(resource.Kind, selector.Kind) || strings.Contains(resource.Name, "/") {
			continue
		}
		if resource.Namespaced && selector.Name != "" && selector.Namespace == "" {
			return fmt.Errorf("each namespace can have a %s %s, and %w", selector.Kind, selector.Name, errTooWide)
		}
		corrected := selector
		corrected.Resource.Resource = resource.Name
		if !resource.Namespaced {
			corrected.Namespace = ""
		}
		if corrected == selector {
			break
		}
		if err := request(ctx, api, corrected, limit, visit); !transport.IsGone(err) {
			return err
		}
	}
	return nil
}

func request(
	ctx context.Context, api kube.Client, selector catalog.Selector, limit int, visit func(catalog.Object) error,
) error {
	resource := kube.For[catalog.Object](api, selector.Resource, selector.Namespace)
	if selector.Name != "" {
		object, err := resource.Get(ctx, selector.Name)
		if err != nil {
			return err
		}
		return visit(object)
	}
	count := 0
	options := metav1.ListOptions{LabelSelector: selector.Labels, Limit: pageSize}
	return resource.Each(ctx, options, func(object catalog.Object) error {
		if count++; count > limit {
			return fmt.Errorf("there are over %d %s, and %w", limit, selector.Resource.Resource, errTooWide)
		}
		return visit(object)
	})
}
