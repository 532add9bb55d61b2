package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route"
)

// appJournals reads the journals of some clusters' apps, by cluster id. That is one list if the token may make it.
// A cluster whose journals the token may not read has none.
func (e *Estate) appJournals(ctx context.Context, clusters []*inventory.Objects) (map[string]journal.Apps, error) {
	journals, err := journal.ListApps(ctx, e.Client.Local())
	if !errors.Is(err, journal.ErrUnavailable) {
		return journals, err
	}
	for _, cluster := range clusters {
		if cluster.UnreachableReason != "" {
			continue
		}
		journals[cluster.ID], err = journal.ReadApps(ctx, e.Client, cluster.ID)
		if err != nil && !errors.Is(err, journal.ErrUnavailable) {
			return nil, fmt.Errorf("cluster %s: %w", cluster.Name, err)
		}
	}
	return journals, nil
}

// appState returns the state of an app that installedApps has listed. It makes no request unless its journal has a
// hop that is not verified. Desired is then the version to plan from.
func (e *Estate) appState(
	ctx context.Context, target inventory.Cluster, installed route.App, record journal.Record, settings driver.Settings,
) (driver.State, error) {
	if record.Hop != nil {
		return e.observeApp(ctx, target, installed.Name, record, settings)
	}
	listed := driver.Observation{
		Desired: installed.Version, Reported: installed.Version, Nodes: []driver.Node{{Updated: true, Ready: true}},
	}
	return driver.Assess(finding.App(target.Name, installed.Name), listed, record, settings, e.Clock.Now()), nil
}

// observeApp reads an app's releases and workloads.
func (e *Estate) observeApp(
	ctx context.Context, target inventory.Cluster, chart string, record journal.Record, settings driver.Settings,
) (driver.State, error) {
	appDriver := e.appDriver(target, chart, NamedApp{}, settings, e.clusterDriver(target, settings.Accept), nil)
	observed, err := appDriver.Observe(ctx)
	if err != nil {
		return driver.State{}, err
	}
	state := withRunningVersion(driver.Assess(finding.App(target.Name, chart), observed, record, settings, e.Clock.Now()))
	if hop := record.Hop; hop != nil && len(hop.Failure) > 0 && !state.InFlight && !appDriver.HasChangedSince(*hop) {
		// Helm failed before it changed the app's own release, so the hop will be made anew.
		state.Stalled, state.Causes = true, hop.Failure
		state.Findings = finding.Sorted(slices.Concat(state.Findings, hop.Failure))
	}
	// A failed or abandoned revision needs a person, whoever made it.
	if blocks := finding.Blocking(settings.Accept.Apply(observed.Findings)); len(blocks) > 0 && !state.Stalled {
		state.Stalled, state.Causes = true, blocks
	}
	return state, nil
}

// withRunningVersion fills in what runs while an app's newest revision is not deployed, which its App does not say.
func withRunningVersion(state driver.State) driver.State {
	if state.Hop != nil {
		state.Running = cmp.Or(state.Running, state.Hop.From)
	}
	state.Running = cmp.Or(state.Running, state.Desired)
	return state
}
