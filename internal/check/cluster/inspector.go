package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/addon"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/helmrelease"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/watch"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/diagnose"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
)

var journalInCluster = finding.MustRule(finding.StageCheck, "journal-in-cluster")

// Inspector is a cluster's driver.Inspector.
type Inspector struct {
	Client *rancher.Client
	// Cache and Releases may be nil.
	Cache    *watch.Cache
	Releases *helmrelease.Cache
	Catalog  *catalog.Catalog
	Clock    clock.Clock
	Settings driver.Settings
	// WaitFor and WholeRoute are as in Request.
	WaitFor    []addon.Workload
	WholeRoute bool

	// Objects returns what the cluster's driver last read.
	Objects func() *inventory.Objects
	// Observe judges objects by the rules of the cluster's kind. It makes no request.
	Observe func(*inventory.Objects) driver.Observation
	// CheckServer finds what in Rancher's own state forbids a cluster's hop.
	CheckServer func(context.Context, *rancher.Client) []finding.Finding
	// CheckApps finds the apps that the hops take out of range.
	CheckApps func(ctx context.Context, cluster *inventory.Objects, hops []driver.Hop, wholeRoute bool) []finding.Finding
	// JournalInCluster reports that the journal could not be kept in Rancher's own cluster. It is nil outside a job.
	JournalInCluster func() bool
}

// Preflight implements driver.Inspector.
func (i Inspector) Preflight(ctx context.Context, hops []driver.Hop, until time.Time) []finding.Finding {
	request := i.request()
	request.Hops = hops
	request.Until = until
	return finding.Gather(
		func() []finding.Finding { return i.checker().Preflight(ctx, request) },
		func() []finding.Finding { return i.CheckServer(ctx, i.Client) },
		func() []finding.Finding { return i.CheckApps(ctx, request.Objects, hops, i.WholeRoute) },
		i.checkJournal,
	)
}

// PreflightRoute implements driver.RouteInspector.
func (i Inspector) PreflightRoute(ctx context.Context, route driver.Route) []finding.Finding {
	request := i.request()
	request.Hops, request.Until, request.Planned, request.WholeRoute = route.Hops, route.Until, route.Planned, true
	return finding.Gather(
		func() []finding.Finding { return i.checker().Preflight(ctx, request) },
		func() []finding.Finding { return i.CheckServer(ctx, i.Client) },
	)
}

// Verify implements driver.Inspector.
func (i Inspector) Verify(ctx context.Context) []finding.Finding {
	return i.checker().Verify(ctx, i.request())
}

// Diagnose implements driver.Inspector.
func (i Inspector) Diagnose(ctx context.Context, observed driver.Observation) []finding.Finding {
	request := i.request()
	return slices.Concat(
		BeaconCause(ctx, i.Client, request.Objects),
		concurrencyCauses(request.Objects, request.Observation, request.Accept),
		diagnose.Causes(GatherEvidence(ctx, i.Client, request.Objects, observed)),
	)
}

// Repair implements driver.Inspector.
func (i Inspector) Repair(ctx context.Context, cause finding.Finding) (string, error) {
	id := i.Objects().ID
	switch cause.Repair {
	case diagnose.RepairStaleMachine:
		return i.repairStaleMachine(ctx, id, cause.Subject)
	case addon.RepairDrift:
		return addon.Repair(ctx, i.Client.Kube(id), cause)
	default:
		return "", fmt.Errorf("there is no repair %q", cause.Repair)
	}
}

func (i Inspector) checker() Checker {
	return Checker{Client: i.Client, Clock: i.Clock, RetryWait: i.Settings.PollInterval}
}

func (i Inspector) request() Request {
	objects := i.Objects()
	return Request{
		Objects:     objects,
		Observation: i.Observe(objects),
		Catalog:     i.Catalog,
		WholeRoute:  i.WholeRoute,
		Accept:      i.Settings.Accept,
		Repair:      i.Settings.Repair,
		WaitFor:     i.WaitFor,
		Releases:    i.Releases,
	}
}

func (i Inspector) checkJournal() []finding.Finding {
	if i.JournalInCluster == nil || !i.JournalInCluster() {
		return nil
	}
	return one(journalInCluster.On(finding.Cluster(i.Objects().Name),
		"the token may not keep a journal in Rancher's own cluster, so it is kept in this cluster's kube-system"))
}
