package inventory

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/background"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
)

// List is a Rancher server and all its clusters at one moment.
type List struct {
	Server rancher.Server
	// Clusters are in order of name. Many callers share them, so do not change them.
	Clusters []*Objects
}

// ReadList reads the server's version and, as ReadAll does, its clusters.
func ReadList(ctx context.Context, client *rancher.Client, facts *catalog.Catalog) (List, error) {
	listing := background.Start(ctx, func(ctx context.Context) ([]*Objects, error) { return ReadAll(ctx, client, facts) })
	defer listing.Stop()
	// The server's error says best what is wrong with api_url or the token.
	server, err := client.Server(ctx)
	if err != nil {
		return List{}, err
	}
	clusters, err := listing.Wait()
	if err != nil {
		return List{}, err
	}
	return List{Server: server, Clusters: clusters}, nil
}

// Find returns the cluster that an id, a name or a namespace/name means. Its error is a finding.Finding.
func (l List) Find(reference string) (*Objects, error) {
	clusters := make([]Cluster, len(l.Clusters))
	for i, objects := range l.Clusters {
		clusters[i] = objects.Cluster
	}
	found, err := Find(clusters, reference)
	return l.ByID(found.ID), err
}

// ByID returns a cluster, or nil. A cluster that is missing from the list is not proven to be gone.
func (l List) ByID(id string) *Objects {
	for _, objects := range l.Clusters {
		if objects.ID == id {
			return objects
		}
	}
	return nil
}

// ReadAll reads every cluster that the token can see with a few list requests, and sorts them by name.
// Lists can be stale, so never write or call a hop done based on this result.
func ReadAll(ctx context.Context, client *rancher.Client, facts *catalog.Catalog) ([]*Objects, error) {
	clusters, err := listClustersAndNodes(ctx, client, facts)
	if err != nil {
		return nil, fmt.Errorf("listing the clusters: %w", err)
	}
	if err := listProvisioned(ctx, client, clusters); err != nil {
		return nil, fmt.Errorf("listing the provisioned clusters: %w", err)
	}
	if err := readSettings(ctx, client, clusters...); err != nil {
		return nil, err
	}
	slices.SortFunc(clusters, func(a, b *Objects) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	return clusters, nil
}

// ReadAsListed reads what ReadAll would return for one cluster, at a cost that does not grow with the estate.
func ReadAsListed(ctx context.Context, client *rancher.Client, facts *catalog.Catalog, id string) (*Objects, error) {
	management, err := client.Cluster(ctx, id)
	if err != nil {
		return nil, err
	}
	objects := NewObjects(management, facts)
	if objects.CachedNodes, err = client.CachedNodes(ctx, id); err != nil {
		return nil, err
	}
	objects.Hosts = objects.CachedNodes
	if objects.Kind.IsProvisioned() {
		if err := readEachProvisioned(ctx, client, []*Objects{objects}); err != nil {
			return nil, err
		}
	}
	return objects, readSettings(ctx, client, objects)
}

func listClustersAndNodes(ctx context.Context, client *rancher.Client, facts *catalog.Catalog) ([]*Objects, error) {
	var (
		listed []rancher.Cluster
		nodes  map[string][]rancher.CachedNode
	)
	lists, ctx := errgroup.WithContext(ctx)
	lists.Go(func() (err error) {
		listed, err = client.Clusters(ctx)
		return err
	})
	lists.Go(func() (err error) {
		nodes, err = client.CachedNodesByCluster(ctx)
		return err
	})
	if err := lists.Wait(); err != nil {
		return nil, err
	}

	byID := make(map[string]*Objects, len(listed))
	clusters := make([]*Objects, 0, len(listed))
	for _, management := range listed {
		// Norman restarts a list when the cluster that marks its page is deleted, so a cluster can appear twice.
		if byID[management.ID] == nil {
			objects := NewObjects(management, facts)
			objects.CachedNodes, objects.Hosts = nodes[management.ID], nodes[management.ID]
			byID[management.ID] = objects
			clusters = append(clusters, objects)
		}
	}
	return clusters, nil
}
