package inventory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/background"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Read reads one cluster directly.
func Read(ctx context.Context, client *rancher.Client, facts *catalog.Catalog, id string) (*Objects, error) {
	unread := &Objects{Cluster: Cluster{ID: id}, Catalog: facts}
	return unread.Reread(ctx, client)
}

// Reread reads the same cluster into new Objects, through the client's cache if it has one.
// It does not repeat requests whose answers never change.
func (o *Objects) Reread(ctx context.Context, client *rancher.Client) (*Objects, error) {
	return o.finishReads(ctx, client, &reads{})
}

// RereadAtOnce is Reread for a cluster that is expected to be as it was, and reachable. It takes one round trip, as
// it does not wait for the management cluster to say what else to read. In an outage that only adds to the load.
func (o *Objects) RereadAtOnce(ctx context.Context, client *rancher.Client) (*Objects, error) {
	started := &reads{}
	if o.Kind.IsProvisioned() {
		started.provisioned = o.startProvisioned(ctx, client, o.Cluster)
	}
	if o.UnreachableReason == "" {
		started.nodes = o.startNodes(ctx, client)
	}
	return o.finishReads(ctx, client, started)
}

// reads are those of one cluster that have been started.
type reads struct {
	provisioned *background.Read[provisionedObjects]
	nodes       *background.Read[liveNodes]
}

func (r *reads) stop() {
	r.provisioned.Stop()
	r.nodes.Stop()
}

func (o *Objects) finishReads(ctx context.Context, client *rancher.Client, started *reads) (*Objects, error) {
	defer started.stop()
	management, err := readManagement(ctx, client, o.ID)
	if err != nil {
		return nil, err
	}
	objects := NewObjects(management, o.Catalog)
	// A request to a cluster that is known to be disconnected would only hang.
	if started.nodes == nil && objects.UnreachableReason == "" {
		started.nodes = o.startNodes(ctx, client)
	}
	if objects.Kind.IsProvisioned() && (started.provisioned == nil || objects.FullName() != o.FullName()) {
		started.provisioned.Stop()
		started.provisioned = o.startProvisioned(ctx, client, objects.Cluster)
	}
	if err := readSettings(ctx, client, objects); err != nil {
		return nil, err
	}
	if err := objects.addKindObjects(ctx, client, started); err != nil {
		return nil, err
	}
	if err := objects.addNodes(started); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(err, ctx.Err())
	}
	objects.readProvenanceIfLowered(ctx, client)
	if objects.UnreachableReason != "" {
		objects.CachedNodes, err = o.lastKnownNodes(ctx, client)
	} else if objects.UpgradesByPlans() {
		// This error only becomes a finding, because readiness depends on the nodes alone.
		objects.Plans, objects.PlansErr = rancher.Plans(ctx, client.Kube(objects.ID))
	}
	return objects, err
}

// addKindObjects adds what Rancher keeps for this kind of cluster.
func (o *Objects) addKindObjects(ctx context.Context, client *rancher.Client, started *reads) (err error) {
	switch {
	case o.Kind.IsProvisioned():
		err = o.addProvisioned(started.provisioned)
	case o.Kind == version.KindRKE1:
		o.Hosts, err = readHosts(ctx, client, o.ID)
	}
	return err
}

// addNodes fails only for a token that Rancher refuses. Any other error makes the cluster unreachable.
func (o *Objects) addNodes(started *reads) error {
	if o.UnreachableReason != "" {
		return nil
	}
	switch live, err := started.nodes.Wait(); {
	case transport.IsUnauthorized(err):
		return err
	case err != nil:
		o.UnreachableReason = err.Error()
	default:
		o.Nodes, o.APIServer, o.ReadAt = live.nodes, live.apiServer, live.readAt
	}
	return nil
}

// liveNodes is what the cluster itself says.
type liveNodes struct {
	nodes     []rancher.Node
	apiServer string
	readAt    time.Time
}

// startNodes reads the nodes of a cluster that o is the last read of.
func (o *Objects) startNodes(ctx context.Context, client *rancher.Client) *background.Read[liveNodes] {
	return background.Start(ctx, func(ctx context.Context) (live liveNodes, err error) {
		downstream := client.Kube(o.ID)
		if live.nodes, err = rancher.Nodes(ctx, downstream); err != nil {
			return live, err
		}
		live.apiServer, live.readAt = o.APIServer, downstream.ServerTime()
		if !o.allServersRunAPIServerVersion(live.nodes) {
			live.apiServer, err = readAPIServerVersion(ctx, client, o.ID, live.nodes)
		}
		return live, err
	})
}

// allServersRunAPIServerVersion reports that the API server still has the version that o read. RKE2 and K3s
// upgrade it together with the kubelet of its node.
func (o *Objects) allServersRunAPIServerVersion(nodes []rancher.Node) bool {
	hasOtherVersion := func(node rancher.Node) bool {
		return IsServerNode(node) && node.Status.NodeInfo.KubeletVersion != o.APIServer
	}
	return (o.Kind.IsProvisioned() || o.Kind.IsImported()) &&
		slices.ContainsFunc(nodes, IsServerNode) && !slices.ContainsFunc(nodes, hasOtherVersion)
}
