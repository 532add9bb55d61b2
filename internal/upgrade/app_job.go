package upgrade

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/addon"
	appcheck "github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/app"
	servercheck "github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/server"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/watch"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/app"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/event"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
)

var (
	appInFlight     = finding.MustRule(finding.StageCheck, "app-hop-in-flight")
	clusterInFlight = finding.MustRule(finding.StageCheck, "cluster-hop-in-flight/app")
)

// AppJob returns the job that upgrades one app on a cluster. It has the cluster's lock and gates, and its own journal.
func (e *Estate) AppJob(
	target inventory.Cluster, chart string, named NamedApp, settings driver.Settings, waitFor ...addon.Workload,
) engine.Job {
	cluster := e.ClusterJob(target, settings)
	cache := e.Client.NewCache(cluster.Settings.PollInterval)
	appDriver := e.appDriver(target, chart, named, cluster.Settings, cluster.Driver, cache)
	store := journal.ForApp(e.Client, target.ID, chart)

	job := cluster
	job.Subject = finding.App(target.Name, chart)
	job.Driver, job.VersionRules = appDriver, app.VersionRules{}
	// An app's checks and Resolve wait for its ClusterRepo, so they must see each change.
	job.Watch, job.ShareReads = cache, nil
	job.Journal, job.Sinks = store, []event.Sink{event.Kubernetes(store)}
	job.Inspector = app.Inspector{
		Driver: appDriver, WaitFor: waitFor, Cluster: cluster.Inspector.(driver.Comparer),
		CheckOtherHops: func(ctx context.Context) []finding.Finding {
			return slices.Concat(
				servercheck.CheckHopFinished(ctx, e.Client), checkClusterHop(ctx, cluster), e.checkAppHops(ctx, target, chart))
		},
	}
	return job
}

func (e *Estate) appDriver(
	target inventory.Cluster, chart string, named NamedApp, settings driver.Settings, cluster driver.Driver,
	cache *watch.Cache,
) *app.Driver {
	spec := app.Spec{Cluster: target, Chart: chart, Repository: named.Repository, HopValues: named.HopValues}
	return app.New(spec, app.Deps{
		Client: e.Client, Cache: cache, Catalog: e.Catalog, Clock: e.Clock, Settings: settings,
		Indexes: &e.indexes, Registries: e.chartRegistries(), ObserveCluster: cluster.Observe,
	})
}

// The lock keeps running hops apart. The checks below are for one that a killed or failed run has left.

// checkClusterHop blocks an app's hop while its cluster's own is in flight.
func checkClusterHop(ctx context.Context, cluster engine.Job) []finding.Finding {
	record, readErr := journal.Read(ctx, cluster.Journal)
	observed, err := cluster.Driver.Observe(ctx)
	var state driver.State
	if err == nil {
		state, err = driver.AssessWithReadError(
			cluster.Subject, observed, record, readErr, cluster.Settings, cluster.Clock.Now())
	}
	if !state.InFlight {
		return servercheck.OverlapUnknown(clusterInFlight, cluster.Subject, err, "get on the cluster and its journal")
	}
	const format = "the cluster's hop to %s is running, or has not been verified"
	return []finding.Finding{clusterInFlight.On(cluster.Subject, format, state.Desired)}
}

// checkAppHops blocks a hop on a cluster while that of an app other than except is in flight.
func (e *Estate) checkAppHops(ctx context.Context, target inventory.Cluster, except string) []finding.Finding {
	journals, err := journal.ReadApps(ctx, e.Client, target.ID)
	delete(journals, except)
	return append(e.findAppHops(ctx, target, journals), appJournalsUnknown(target.Subject(), err)...)
}

// checkEstateAppHops blocks a hop of Rancher while that of any app is in flight.
func (e *Estate) checkEstateAppHops(ctx context.Context, clusters []*inventory.Objects) []finding.Finding {
	journals, err := journal.ListApps(ctx, e.Client.Local())
	findings := appJournalsUnknown(finding.Server, err)
	for _, cluster := range clusters {
		if cluster.UnreachableReason == "" {
			findings = append(findings, e.findAppHops(ctx, cluster.Cluster, journals[cluster.ID])...)
		}
	}
	return findings
}

// appJournalsUnknown does not report a token that may list no journal, as one from before apps need not.
func appJournalsUnknown(subject finding.Ref, err error) []finding.Finding {
	if errors.Is(err, journal.ErrUnavailable) {
		return nil
	}
	return servercheck.OverlapUnknown(appInFlight, subject, err, "list on the journals' configmaps")
}

func (e *Estate) findAppHops(
	ctx context.Context, target inventory.Cluster, journals journal.Apps,
) (findings []finding.Finding) {
	for _, chart := range slices.Sorted(maps.Keys(journals)) {
		if journals[chart].Hop == nil {
			continue
		}
		subject := appcheck.Subject(target.Name, chart)
		switch state, err := e.observeApp(ctx, target, chart, journals[chart], driver.Settings{}); {
		case isNotInstalled(err):
		case err != nil:
			findings = append(findings, servercheck.OverlapUnknown(appInFlight, subject, err, "read access to the app")...)
		case state.InFlight:
			const format = "the hop of %s to %s is running, or has not been verified"
			findings = append(findings, appInFlight.On(subject, format, chart, state.Desired))
		}
	}
	return findings
}

func isNotInstalled(err error) bool {
	found, isFinding := errors.AsType[finding.Finding](err)
	return isFinding && found.ID == app.NotInstalled.ID
}
