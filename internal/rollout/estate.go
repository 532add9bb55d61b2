package rollout

import (
	"context"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Estate is what a rollout needs of one Rancher and its clusters. It must be safe for concurrent use.
type Estate interface {
	// Inventory lists the clusters. It may return a recent list that other resources share.
	Inventory(ctx context.Context) (Inventory, error)
	// FreshInventory lists the clusters again.
	FreshInventory(ctx context.Context) (Inventory, error)
	// IsGone reports whether a cluster is proven to have been deleted.
	IsGone(ctx context.Context, clusterID string) bool
	// ClusterJob returns the job that upgrades one cluster. waitFor, unless it is nil, replaces the rollout's list.
	ClusterJob(cluster inventory.Cluster, settings driver.Settings, waitFor []Workload) engine.Job
	// AppJob is like ClusterJob for one of the cluster's named apps.
	AppJob(cluster inventory.Cluster, app string, settings driver.Settings, waitFor []Workload) engine.Job
	// Server returns nil if the rollout has no access to Rancher's host, and so upgrades clusters only.
	Server() Server
	// Run runs a job's hops.
	Run(ctx context.Context, job engine.Job, hops []driver.Hop) (engine.Result, error)
	// KeepWatchesOpen keeps the watches that all clusters share from closing between two jobs.
	KeepWatchesOpen() (release func())
	// Record is where the rollout keeps its Record in Rancher.
	Record() journal.Document[Record]
	// Clock is the clock that jobs use.
	Clock() clock.Clock
	// ClockLag is how far Clock is behind Rancher's.
	ClockLag() time.Duration
}

// Server is Rancher's installation, by Helm or Docker.
type Server interface {
	// Kind says how Rancher is installed.
	Kind() catalog.Install
	// State reads the server's state. It works while Rancher's API is down.
	State(ctx context.Context, settings driver.Settings) (driver.State, error)
	// Job returns the job that upgrades Rancher.
	Job(settings driver.Settings) engine.Job
}

// Inventory is the whole estate at one moment.
type Inventory interface {
	// RouteServer describes Rancher for the route planner.
	RouteServer() route.Server
	// All returns the clusters in order of name.
	All() []*inventory.Objects
	// DesiredVersion is the version that a cluster runs or is moving to, as listed. It costs no request.
	DesiredVersion(cluster *inventory.Objects) version.Version
	// State returns a cluster's state. It costs no request for an idle cluster.
	State(ctx context.Context, cluster *inventory.Objects, settings driver.Settings) (driver.State, error)
	// CheckedState is like State, but may also read the journal that is kept inside the cluster.
	CheckedState(ctx context.Context, cluster *inventory.Objects, settings driver.Settings) (driver.State, error)
	// Offered lists the versions that Rancher offers a cluster.
	Offered(ctx context.Context, cluster *inventory.Objects) ([]version.Version, error)
}
