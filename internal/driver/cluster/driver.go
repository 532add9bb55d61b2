// Package cluster has what the drivers of all kinds of cluster share, and the driver of generic clusters.
//
// Each subpackage upgrades one kind. To add one, write a Driver that embeds Base, and add a case to
// newClusterDriver in the package upgrade.
package cluster

import (
	"context"
	"fmt"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/watch"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Driver is a driver.Driver for one cluster. It is not safe for concurrent use.
type Driver interface {
	driver.Driver
	// Objects returns what Observe last read.
	Objects() *inventory.Objects
	// Observation evaluates Objects, and makes no request. It must also work on what inventory.ReadAll returns.
	Observation() driver.Observation
	// Offered lists the versions that the cluster can move to, oldest first. It is nil if the kind has no such list.
	Offered(ctx context.Context) ([]version.Version, error)
}

// Deps are what a driver needs besides its cluster. Observation uses none of them.
type Deps struct {
	Client *rancher.Client
	// Cache, which may be nil, serves the reads of Observe.
	Cache *watch.Cache
	// Accept has the findings that the user accepted. Resolve applies them to the route's rules.
	Accept finding.Acceptances
}

// Base holds the objects that a driver last read. Every driver embeds it.
type Base struct {
	Deps
	objects *inventory.Objects
	handles func(version.Kind) bool
	// cached is Client with Cache.
	cached *rancher.Client
	// hasFailed is set while the last Refresh has failed.
	hasFailed bool
}

// NewBase starts from objects that may hold no more than Cluster and Catalog.
// handles says which kinds the driver is for.
func NewBase(deps Deps, objects *inventory.Objects, handles func(version.Kind) bool) Base {
	return Base{Deps: deps, objects: objects, handles: handles}
}

// Objects implements Driver.
func (b *Base) Objects() *inventory.Objects { return b.objects }

// CachedClient is for the reads that a wait repeats.
func (b *Base) CachedClient() *rancher.Client {
	if b.cached == nil {
		b.cached = b.Client.WithCache(b.Cache)
	}
	return b.cached
}

// Refresh reads the cluster, and replaces Objects.
func (b *Base) Refresh(ctx context.Context) error {
	reread := b.objects.RereadAtOnce
	if b.hasFailed || b.Cache.AllowsCached() {
		reread = b.objects.Reread
	}
	objects, err := reread(ctx, b.CachedClient())
	if b.hasFailed = err != nil; b.hasFailed {
		return err
	}
	// Another tool can take over a cluster at any time. The driver must then stop writing to it.
	if !b.handles(objects.Kind) {
		return fmt.Errorf("the kind of cluster %s has changed from %s to %s. Run `terraform plan` again",
			objects.Name, b.objects.Kind, objects.Kind)
	}
	b.objects = objects
	return nil
}

// Offered implements Driver for the kinds whose releases Rancher lists: RKE1, RKE2 and K3s.
func (b *Base) Offered(ctx context.Context) ([]version.Version, error) {
	return b.Client.Offered(ctx, b.objects.Kind.Distribution())
}
