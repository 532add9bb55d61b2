package inventory

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/watch"
)

// These are the reads of Reread that are not of a Kubernetes object, and what keeps each up to date in a cache.

// readManagement reads /v3, which has no watch. That of the object behind it says when to read again.
func readManagement(ctx context.Context, client *rancher.Client, id string) (rancher.Cluster, error) {
	clusters := kube.For[struct{}](client.Local(), rancher.ManagementV3.WithResource("clusters"), "")
	return watch.Read[rancher.Cluster]{
		Key:     id,
		Direct:  func(ctx context.Context) (rancher.Cluster, error) { return client.Cluster(ctx, id) },
		Source:  new(clusters.WithSharedWatch().Source(metav1.ListOptions{})),
		Selects: func(meta watch.Meta) bool { return meta.Name == id },
		Apply:   withStatus,
	}.From(ctx, client.Cache())
}

// withStatus takes from an event all that a wait uses of a provisioned cluster. Other kinds keep their version in
// a configuration that /v3 shows in its own form.
func withStatus(management rancher.Cluster, event watch.Event) (_ rancher.Cluster, ok bool) {
	var changed struct {
		Status struct {
			Conditions rancher.Conditions `json:"conditions"`
			Version    struct {
				GitVersion string `json:"gitVersion"`
			} `json:"version"`
		} `json:"status"`
	}
	if event.IsDeleted || !identify(management).Kind.IsProvisioned() || json.Unmarshal(event.Object, &changed) != nil {
		return management, false
	}
	management.Conditions, management.Version = changed.Status.Conditions, changed.Status.Version
	return management, true
}

// readAPIServerVersion polls only while no server node runs the version that the API server last reported.
func readAPIServerVersion(
	ctx context.Context, client *rancher.Client, id string, nodes []rancher.Node,
) (string, error) {
	return watch.Read[string]{
		Key:    "version",
		Direct: client.Kube(id).Version,
		IsCurrent: func(reported string) bool {
			return slices.ContainsFunc(nodes, func(node rancher.Node) bool {
				return IsServerNode(node) && node.Status.NodeInfo.KubeletVersion == reported
			})
		},
	}.From(ctx, client.Cache())
}

// readHosts is polled. Rancher serves this list from a cache, so a read just after an event could miss it.
func readHosts(ctx context.Context, client *rancher.Client, id string) ([]rancher.CachedNode, error) {
	direct := func(ctx context.Context) ([]rancher.CachedNode, error) { return client.CachedNodes(ctx, id) }
	return watch.Read[[]rancher.CachedNode]{Key: id, Direct: direct}.From(ctx, client.Cache())
}

// lastKnownNodes is for a cluster that cannot be reached. What a wait has seen is as recent as Rancher's copies.
func (o *Objects) lastKnownNodes(ctx context.Context, client *rancher.Client) ([]rancher.CachedNode, error) {
	if !client.Cache().AllowsCached() {
		return client.CachedNodes(ctx, o.ID)
	}
	known := slices.Clone(o.CachedNodes)
	for _, node := range o.Nodes {
		copied := rancher.CachedNode{
			ClusterID: o.ID, NodeName: node.Metadata.Name, ControlPlane: IsServerNode(node), Etcd: node.IsEtcdMember(),
			Unschedulable: node.Spec.Unschedulable, Conditions: node.Status.Conditions, Labels: node.Labels(),
		}
		copied.Info.Kubernetes.KubeletVersion = node.Status.NodeInfo.KubeletVersion
		known = append(known, copied)
	}
	return known, nil
}

// readSetting is not polled: no wait ends because a setting changes.
func readSetting(ctx context.Context, client *rancher.Client, name string) (string, error) {
	return watch.Read[string]{
		Key:       "setting " + name,
		Direct:    func(ctx context.Context) (string, error) { return ReadOptionalSetting(ctx, client, name) },
		IsCurrent: func(string) bool { return true },
	}.From(ctx, client.Cache())
}

// readClusterAPI is polled while it fails. Objects keep its result.
func readClusterAPI(ctx context.Context, client *rancher.Client) (schema.GroupVersion, error) {
	return watch.Read[schema.GroupVersion]{Direct: client.ClusterAPI}.From(ctx, client.Cache())
}
