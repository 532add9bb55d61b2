package addon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/workload"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/helmrelease"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
)

var errNotServed = errors.New("the API server does not serve this kind in this version")

// reader makes the requests of one inspection. Those that several add-ons need are made once.
type reader struct {
	api      kube.Client
	ignored  workload.IgnoredNodes
	releases *helmrelease.Cache
	cache    check.Cache
}

// latestRevision is zero if the add-on has no release.
func (r *reader) latestRevision(ctx context.Context, chart chart) (helmrelease.Revision, error) {
	namespace := chart.releaseNamespace()
	revisions, err := check.Once(&r.cache, namespace, func() ([]helmrelease.Revision, error) {
		return helmrelease.Latest(ctx, r.api, namespace)
	})
	for _, revision := range revisions {
		if revision.Name == chart.Metadata.Name {
			return revision, nil
		}
	}
	return helmrelease.Revision{}, err
}

// discover finds the resource under which the API server serves a kind.
func (r *reader) discover(
	ctx context.Context, apiVersion, kind string,
) (resource schema.GroupVersionResource, namespaced bool, _ error) {
	groupVersion, err := schema.ParseGroupVersion(apiVersion)
	if err != nil {
		return resource, false, fmt.Errorf("%s: %w", apiVersion, errNotServed)
	}
	if groupVersion == appsv1.SchemeGroupVersion && slices.Contains(workloadKinds, kind) {
		return groupVersion.WithResource(strings.ToLower(kind) + "s"), true, nil
	}
	resources, err := check.Once(&r.cache, apiVersion, func() ([]metav1.APIResource, error) {
		return r.api.Resources(ctx, groupVersion)
	})
	if err != nil && !transport.IsNotFound(err) {
		return resource, false, err
	}
	for _, served := range resources {
		if isSubresource := strings.Contains(served.Name, "/"); served.Kind == kind && !isSubresource {
			return groupVersion.WithResource(served.Name), served.Namespaced, nil
		}
	}
	return resource, false, fmt.Errorf("%s: %w", apiVersion, errNotServed)
}
