package inventory

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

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
	management, err := readManagement(ctx, client, o.ID)
	if err != nil {
		return nil, err
	}
	objects := NewObjects(management, o.Catalog)
	if o.MachinesErr == nil || transport.IsForbidden(o.MachinesErr) {
		objects.ClusterAPI = o.ClusterAPI
	}
	if err := readSettings(ctx, client, objects); err != nil {
		return nil, err
	}

	reads, readsCtx := errgroup.WithContext(ctx)
	reads.Go(func() error { return objects.readKindObjects(readsCtx, client) })
	var nodesErr error
	// A request to a cluster that is known to be disconnected would only hang.
	if objects.UnreachableReason == "" {
		nodesErr = objects.readNodes(readsCtx, client)
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	if transport.IsUnauthorized(nodesErr) || ctx.Err() != nil {
		return nil, cmp.Or(nodesErr, ctx.Err())
	}
	if nodesErr != nil {
		objects.UnreachableReason = nodesErr.Error()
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

// readKindObjects reads what Rancher keeps for this kind of cluster. It runs at the same time as readNodes.
func (o *Objects) readKindObjects(ctx context.Context, client *rancher.Client) (err error) {
	switch {
	case o.Kind.IsProvisioned():
		err = o.readProvisioned(ctx, client)
	case o.Kind == version.KindRKE1:
		o.Hosts, err = readHosts(ctx, client, o.ID)
	}
	return err
}

func (o *Objects) readNodes(ctx context.Context, client *rancher.Client) error {
	downstream := client.Kube(o.ID)
	nodes, err := rancher.Nodes(ctx, downstream)
	if err != nil {
		return err
	}
	if o.APIServer, err = readAPIServerVersion(ctx, client, o.ID, nodes); err != nil {
		return err
	}
	o.Nodes, o.ReadAt = nodes, downstream.ServerTime()
	return nil
}
