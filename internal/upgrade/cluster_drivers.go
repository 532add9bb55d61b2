package upgrade

import (
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/watch"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/cluster"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/cluster/hosted"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/cluster/imported"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/cluster/provisioned"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/cluster/rke1"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// newClusterDriver chooses the driver for a cluster's kind. A new kind needs one case here.
func newClusterDriver(deps cluster.Deps, objects *inventory.Objects) cluster.Driver {
	switch kind := objects.Kind; {
	case kind.IsProvisioned():
		return provisioned.New(deps, objects)
	case kind.IsImported():
		return imported.New(deps, objects)
	case kind == version.KindRKE1:
		return rke1.New(deps, objects)
	case kind.IsHosted():
		return hosted.New(deps, objects)
	default:
		return cluster.NewGeneric(deps, objects)
	}
}

// clusterDriver returns a driver that has not read its cluster yet.
func (e *Estate) clusterDriver(target inventory.Cluster, accept finding.Acceptances) cluster.Driver {
	return e.cachedClusterDriver(target, accept, nil)
}

// cachedClusterDriver is clusterDriver for a run that waits. The cache may be nil.
func (e *Estate) cachedClusterDriver(
	target inventory.Cluster, accept finding.Acceptances, cache *watch.Cache,
) cluster.Driver {
	deps := cluster.Deps{Client: e.Client, Cache: cache, Accept: accept}
	return newClusterDriver(deps, &inventory.Objects{Cluster: target, Catalog: e.Catalog})
}

// Observation evaluates what was read of a cluster, by the rules of its kind. It makes no request.
func Observation(objects *inventory.Objects) driver.Observation {
	return newClusterDriver(cluster.Deps{}, objects).Observation()
}
