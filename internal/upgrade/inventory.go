package upgrade

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/background"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/cluster"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Inventory is the whole estate at one moment, with the clusters' journals. It takes a few list requests.
type Inventory struct {
	inventory.List

	estate *Estate
	// journals is nil if the token may not list them.
	journals map[string][]byte
	// offers caches the offered versions for each kind, or for each cluster if its cloud decides them.
	offers *sync.Map
}

// Inventory returns a recent inventory, which the resources of one plan share.
func (e *Estate) Inventory(ctx context.Context) (*Inventory, error) {
	return e.inventories.get(ctx, e.Clock, func() (*Inventory, error) {
		listed, err := e.readInventory(ctx)
		if err == nil {
			e.lastListed.Store(listed)
		}
		return listed, err
	})
}

// FreshInventory returns an inventory whose reads begin now.
func (e *Estate) FreshInventory(ctx context.Context) (*Inventory, error) {
	e.inventories.forget()
	return e.Inventory(ctx)
}

// freeLargeInventory is for a caller that has taken what it needs. Another resource may then have to list again.
func (e *Estate) freeLargeInventory() {
	const large = 2000
	if last := e.lastListed.Load(); last != nil && len(last.Clusters) > large {
		e.inventories.forget()
		e.lastListed.Store(nil)
	}
}

func (e *Estate) readInventory(ctx context.Context) (*Inventory, error) {
	loading := background.Start(ctx, func(ctx context.Context) (map[string][]byte, error) {
		return journal.LoadClusters(ctx, e.Client.Local())
	})
	defer loading.Stop()
	list, err := inventory.ReadList(ctx, e.Client, e.Catalog)
	if err != nil {
		return nil, err
	}
	journals, err := loading.Wait()
	if errors.Is(err, journal.ErrUnavailable) {
		journals = nil
	} else if err != nil {
		return nil, fmt.Errorf("listing the journals: %w", err)
	}
	return &Inventory{List: list, estate: e, journals: journals, offers: &sync.Map{}}, nil
}

// Find looks up a cluster. If the shared inventory lacks it, it lists again, because the cluster may be newer.
func (e *Estate) Find(ctx context.Context, reference string) (*Inventory, *inventory.Objects, error) {
	listed, err := e.Inventory(ctx)
	if err != nil {
		return nil, nil, err
	}
	if objects, err := listed.Find(reference); err == nil {
		return listed, objects, nil
	}
	if listed, err = e.FreshInventory(ctx); err != nil {
		return nil, nil, err
	}
	objects, err := listed.Find(reference)
	return listed, objects, err
}

// RouteServer describes the server for the route planner.
// Its Install is unknown if the token cannot see the local cluster.
func (s *Inventory) RouteServer() route.Server {
	server := route.Server{Version: s.Server.Version, Edition: catalog.Community}
	if s.Server.Prime {
		server.Edition = catalog.Prime
	}
	if local := s.ByID(rancher.LocalID); local != nil {
		server.Install = catalog.Helm
		if local.Embedded {
			server.Install = catalog.Docker
		}
	}
	return server
}

// Offered lists the versions that Rancher offers a cluster, oldest first. It is nil if the kind has no such list.
func (s *Inventory) Offered(ctx context.Context, objects *inventory.Objects) ([]version.Version, error) {
	key := string(objects.Kind)
	if objects.Kind.IsHosted() {
		key = objects.ID
	}
	offer, _ := s.offers.LoadOrStore(key, &shared[[]version.Version]{})
	return offer.(*shared[[]version.Version]).get(ctx, s.estate.Clock, func() ([]version.Version, error) {
		return newClusterDriver(cluster.Deps{Client: s.estate.Client}, objects).Offered(ctx)
	})
}
