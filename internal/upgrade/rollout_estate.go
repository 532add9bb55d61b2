package upgrade

import (
	"context"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/addon"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/server"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rollout"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// ForRollout returns the estate as a rollout uses it. With a nil install, the rollout upgrades clusters only.
// The workloads in waitFor must be available in every cluster after its hop.
func (e *Estate) ForRollout(install server.Install, waitFor ...addon.Workload) RolloutEstate {
	return RolloutEstate{Estate: e, install: install, waitFor: waitFor}
}

// RolloutEstate implements rollout.Estate.
type RolloutEstate struct {
	*Estate
	install server.Install
	waitFor []addon.Workload
	// Apps has the settings of the app jobs.
	Apps NamedApps
	// listed, if set, is what Inventory returns.
	listed *Inventory
}

// Inventory implements rollout.Estate.
func (e RolloutEstate) Inventory(ctx context.Context) (rollout.Inventory, error) {
	if e.listed != nil {
		return rolloutInventory{e.listed}, nil
	}
	listed, err := e.Estate.Inventory(ctx)
	return rolloutInventory{listed}, err
}

// FreshInventory implements rollout.Estate.
func (e RolloutEstate) FreshInventory(ctx context.Context) (rollout.Inventory, error) {
	listed, err := e.Estate.FreshInventory(ctx)
	return rolloutInventory{listed}, err
}

// ClusterJob implements rollout.Estate.
func (e RolloutEstate) ClusterJob(cluster inventory.Cluster, settings driver.Settings, waitFor []Workload) engine.Job {
	if waitFor != nil {
		e.waitFor = workloadsOf(waitFor)
	}
	return e.Estate.ClusterJob(cluster, settings, e.waitFor...)
}

// AppJob implements rollout.Estate.
func (e RolloutEstate) AppJob(
	cluster inventory.Cluster, app string, settings driver.Settings, waitFor []Workload,
) engine.Job {
	if waitFor != nil {
		e.waitFor = workloadsOf(waitFor)
	}
	return e.Estate.AppJob(cluster, app, e.Apps[app], settings, e.waitFor...)
}

// Server implements rollout.Estate.
func (e RolloutEstate) Server() rollout.Server {
	if e.install == nil {
		return nil
	}
	return rolloutServer{estate: e.Estate, install: e.install}
}

// KeepWatchesOpen implements rollout.Estate.
func (e RolloutEstate) KeepWatchesOpen() (release func()) { return e.Client.KeepWatchesOpen() }

// Record implements rollout.Estate.
func (e RolloutEstate) Record() journal.Document[rollout.Record] { return e.rolloutRecord() }

func (e *Estate) rolloutRecord() journal.Document[rollout.Record] {
	return journal.EstateDocument[rollout.Record](e.Client, RolloutID)
}

// Clock implements rollout.Estate.
func (e RolloutEstate) Clock() clock.Clock { return e.Estate.Clock }

type rolloutServer struct {
	estate  *Estate
	install server.Install
}

func (s rolloutServer) Kind() catalog.Install { return s.install.Kind() }

func (s rolloutServer) State(ctx context.Context, settings driver.Settings) (driver.State, error) {
	return s.estate.ServerState(ctx, s.install, settings)
}

func (s rolloutServer) Job(settings driver.Settings) engine.Job {
	return s.estate.ServerJob(s.install, settings)
}

type rolloutInventory struct{ *Inventory }

func (i rolloutInventory) All() []*inventory.Objects { return i.Clusters }

func (rolloutInventory) DesiredVersion(cluster *inventory.Objects) version.Version {
	return Observation(cluster).Desired
}
