package upgrade

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/addon"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/helm"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/helmrelease"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/event"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/gate/custom"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/lock"
)

const longestRetryWait = 500 * time.Millisecond

// Estate is one Rancher and its clusters. It is safe for concurrent use.
type Estate struct {
	Client       *rancher.Client
	Catalog      *catalog.Catalog
	Clock        clock.Clock
	PollInterval time.Duration
	// Registries are the credentials for the chart repositories of apps that no ClusterRepo has.
	Registries []helm.Registry
	// ChartTransport, if set, replaces the network for requests to those repositories.
	ChartTransport http.RoundTripper
	// Endpoints is how gates reach anything but Rancher.
	Endpoints custom.Endpoints

	inventories shared[*Inventory]
	releases    shared[releaseRecord]
	// lastListed is the latest inventory, however old it is.
	lastListed atomic.Pointer[Inventory]
	// hasRun is set once any job has ended.
	hasRun atomic.Bool
	// hasFinishedHop is set once any job has finished a hop.
	hasFinishedHop atomic.Bool
	indexes        inventory.Indexes
	// chartOffers caches the versions that those repositories list.
	chartOffers sync.Map
}

// Connect returns the estate of the Rancher that config names. It makes no request.
func Connect(config rancher.Config, known *catalog.Catalog, pollInterval time.Duration) (*Estate, error) {
	config.RetryWait = min(pollInterval, longestRetryWait)
	client, err := rancher.New(config)
	if err != nil {
		return nil, err
	}
	return &Estate{Client: client, Catalog: known, Clock: clock.System{}, PollInterval: pollInterval}, nil
}

// IsGone reports whether Rancher confirms that a cluster was deleted.
func (e *Estate) IsGone(ctx context.Context, clusterID string) bool {
	_, err := e.Client.Cluster(ctx, clusterID)
	return transport.IsGone(err)
}

// ClusterJob returns the job that upgrades one cluster. After each hop it also waits for the workloads in waitFor.
func (e *Estate) ClusterJob(target inventory.Cluster, settings driver.Settings, waitFor ...addon.Workload) engine.Job {
	settings.PollInterval = e.PollInterval
	settings = settings.WithDefaults()
	cache := e.Client.NewCache(settings.PollInterval)
	clusterDriver := e.cachedClusterDriver(target, settings.Accept, cache)
	store := journal.WithFallback(e.Client, target.ID)
	store.IsDown = func() bool { return clusterDriver.Objects().UnreachableReason != "" }
	inspector := e.clusterInspector(clusterDriver.Objects, settings)
	inspector.Cache, inspector.Releases, inspector.WaitFor = cache, &helmrelease.Cache{}, waitFor
	inspector.JournalInCluster = store.FellBack
	return engine.Job{
		Subject:        target.Subject(),
		Driver:         clusterDriver,
		Inspector:      inspector,
		Watch:          cache,
		ShareReads:     transport.ShareReads,
		InspectsAtOnce: true,
		Pause:          e.clusterPauseCheck(target, store.IsDown),
		Journal:        store,
		Lock:           lock.WithFallback(e.Client, e.Clock, target.ID, settings.LockTTL),
		Clock:          e.Clock,
		Sinks:          []event.Sink{event.Kubernetes(store)},
		ClockLag:       e.ClockLag,
		Settings:       settings,
	}
}

// ClockLag is how far our clock is behind Rancher's, to the minute.
func (e *Estate) ClockLag() time.Duration {
	return e.Client.Local().ServerTime().Sub(e.Clock.Now()).Round(time.Minute)
}

// Run runs a job, and then drops the shared inventory, which is out of date.
func (e *Estate) Run(ctx context.Context, job engine.Job, hops []driver.Hop) (engine.Result, error) {
	defer e.inventories.forget()
	defer e.hasRun.Store(true)
	result, err := engine.Run(ctx, job, hops)
	if len(result.Finished) > 0 {
		e.hasFinishedHop.Store(true)
	}
	return result, err
}
