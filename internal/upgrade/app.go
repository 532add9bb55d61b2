package upgrade

import (
	"context"
	"errors"
	"fmt"
	"slices"

	appcheck "github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/app"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/app"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/event"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/event/notify"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

var (
	appDowngrade = finding.MustRule(finding.StageRoute, "app-downgrade")
	appOwned     = finding.MustRule(finding.StageCheck, "app-owned-elsewhere")
)

// AppRequest asks for the upgrade of one app on one cluster.
type AppRequest struct {
	Options
	NamedApp
	// Cluster, ID and AssumeRancher are as in ClusterRequest.
	Cluster, ID   string
	AssumeRancher version.Version
	// App is the chart's name.
	App         string
	ObserveOnly bool
}

// AppUpgrade is the Upgrade of one app. It is that of a cluster which stays at its version, and names only that app.
type AppUpgrade struct {
	request AppRequest
	cluster clusterSubject
	// runner has the stored state, and runs the hops.
	runner *SubjectUpgrade
}

// App returns the upgrade of one app. It makes no request.
func (s *Session) App(request AppRequest, prior Prior) *AppUpgrade {
	runner := s.Cluster(ClusterRequest{
		Request: Request{Options: request.Options, Apps: NamedApps{request.App: request.NamedApp}},
		Cluster: request.Cluster, ID: request.ID, AssumeRancher: request.AssumeRancher,
	}, prior)
	runner.onlyApp = request.App
	return &AppUpgrade{request: request, cluster: runner.subject.(clusterSubject), runner: runner}
}

// observe returns a finding if the cluster does not have the app.
func (u *AppUpgrade) observe(ctx context.Context) (observedState, error) {
	listed, objects, err := u.cluster.find(ctx)
	if err != nil {
		return observedState{}, err
	}
	observed := observedState{
		ID: objects.ID, Name: objects.Name, Server: listed.RouteServer(), Cluster: &objects.Cluster,
		Desired: Observation(objects).Desired,
	}
	estate := u.runner.session.estate
	readState := func(
		ctx context.Context, on inventory.Cluster, installed route.App, record journal.Record, settings driver.Settings,
	) (driver.State, error) {
		return estate.observeApp(ctx, on, installed.Name, record, settings)
	}
	observed.Apps, err = estate.observeApps(ctx, objects, u.runner.request.Apps, u.request.Settings, readState)
	if err == nil && len(observed.Apps.Installed) == 0 {
		err = app.Missing(objects.Name, u.request.App, observed.Apps.others)
	}
	return observed, err
}

func (u *AppUpgrade) subject(observed observedState) finding.Ref {
	return appcheck.Subject(observed.Name, u.request.App)
}

func (u *AppUpgrade) route(observed observedState, target version.Version) route.Route {
	cluster := routeCluster(observed)
	// A rollout leaves the cluster inside Rancher's Docker image alone, but this resource names it.
	cluster.Local = false
	named := NamedApps{u.request.App: {Target: target}}
	return route.PlanCluster(u.runner.session.Catalog, route.ClusterRequest{
		Server: observed.Server, AssumeRancher: u.request.AssumeRancher, Cluster: cluster,
		Target: observed.Desired.Line(), Accept: u.request.Settings.Accept,
		Apps: observed.Apps.forRoute(observed.Name, named, u.cluster.trustsIndexes(observed)),
	})
}

func (u *AppUpgrade) storedOrLive(ctx context.Context) (observedState, error) {
	if stored := u.runner.stored; stored != nil && stored.Observed.Apps.covers(u.runner.request.Apps) {
		return stored.Observed, nil
	}
	observed, err := u.observe(ctx)
	observed.Apps.isLive = true
	return observed, err
}

// CanPlan implements Upgrade.
func (u *AppUpgrade) CanPlan() bool { return u.runner.CanPlan() }

// Plan implements Upgrade.
func (u *AppUpgrade) Plan(ctx context.Context) (Plan, error) {
	stored, target := u.runner.stored, u.request.Target
	observed, err := u.storedOrLive(ctx)
	if err != nil {
		return Plan{}, err
	}
	installed, subject := observed.Apps.Installed[0], u.subject(observed)
	plan := Plan{Name: subject.Name, Retargeted: stored != nil && stored.Last.Target != target}
	switch order := route.CompareToTarget(installed.Version, target); {
	case u.request.ObserveOnly:
		return plan, nil
	case order > 0 && (stored == nil || plan.Retargeted):
		plan.Refusals = append(plan.Refusals, appDowngrade.On(subject, "is at %s, past %s", installed.Version, target))
		return plan, nil
	case order < 0 && installed.Owner != "":
		refusal := appOwned.On(subject, "is upgraded by %s, so the provider leaves it at %s", installed.Owner,
			installed.Version).WithRemedy("Move the version there, and set observe_only to follow it from here.")
		plan.Refusals = append(plan.Refusals, refusal)
		return plan, nil
	}
	planned := u.route(observed, target)
	if plan.Refusals = planned.Refusals; !planned.Feasible() {
		return plan, nil
	}
	plan.Hops, plan.Later = u.request.splitAtMaxHops(hopsOfRoute(planned))
	facts := u.cluster.facts(observed)
	facts.settings, facts.gates = u.request.Settings, u.request.Gates
	facts.describe(plan.Hops, plan.Later)
	plan.warn(planned.Findings...)
	plan.warn(u.request.gateNotice(subject, plan.Hops)...)
	u.runner.planAppsInFlight(observed, &plan)
	if len(plan.Hops) == 0 || !u.runner.session.runsChecksAtPlan() {
		return plan, nil
	}
	plan.warn(u.request.windowWarnings(subject)...)
	err = u.runner.previewRuns(ctx, observed, &plan)
	return plan, err
}

// Apply implements Upgrade.
func (u *AppUpgrade) Apply(ctx context.Context, hops, later []Hop) (Result, error) {
	session := u.runner.session
	if !session.notifies() {
		return u.apply(ctx, hops, later)
	}
	resource := notify.Resource{Subject: u.runner.lastKnownRef(), Store: session.estateRecord()}
	// If this fails, so does the apply, and receivers are told of that.
	if _, objects, err := u.cluster.find(ctx); err == nil {
		resource.ID, resource.Subject = u.runner.resourceID(objects.ID), finding.App(objects.Name, u.request.App)
		resource.Store = journal.ClusterDocument[notify.Record](session.estate.Client, objects.ID, notify.DocumentName)
	}
	return session.notifying(ctx, resource, func(sink event.Sink) (Result, error) {
		u.runner.request.Sinks = append(slices.Clip(u.request.Sinks), sink)
		return u.apply(ctx, hops, later)
	})
}

func (u *AppUpgrade) apply(ctx context.Context, hops, later []Hop) (Result, error) {
	observed, err := u.observe(ctx)
	if err != nil {
		return Result{}, err
	}
	last, stored := lastApply{Target: u.request.Target}, u.runner.stored
	if stored != nil {
		last = stored.Last.continuedTo(u.request.Target, observed.Apps.versionOf(u.request.App))
	}
	result := Result{Name: u.subject(observed).Name}
	if runs := splitIntoRuns(hops, later, observed.Apps.InFlight); len(runs) > 0 && !u.request.ObserveOnly {
		routeFindings := u.route(observed, u.request.Target).Findings
		ran, err := u.runner.runAll(ctx, &observed, runs, routeFindings)
		result.addError(err)
		result.Warnings = ran.Findings
		last.Stopped, last.Findings = ran.Stopped, slices.Concat(routeFindings, ran.Findings)
		last.HopsDone += ran.HopsDone
	}
	if stored != nil && stored.Last.Stopped != "" && last.Stopped == "" && !result.Failed() {
		u.runner.session.estate.withdrawRequests(ctx, u.runner.resourceID(observed.ID), observed.ID)
	}
	last.Stopped = u.request.stopReason(last.Stopped, later, result.Failed())
	last.Reached = observed.Apps.versionOf(u.request.App)
	u.addReport(&result, storedSubject{Observed: observed, Last: last})
	return result, nil
}

// Refresh implements Upgrade. An app that is no longer installed keeps its last known values.
func (u *AppUpgrade) Refresh(ctx context.Context, later []Hop) (Result, error) {
	observed, err := u.observe(ctx)
	prior, stored := u.runner.prior, u.runner.stored
	if missing, ok := errors.AsType[finding.Finding](err); ok && isNotInstalled(err) && !prior.Imported {
		return Result{}, &UnreachableError{Finding: missing.WithSeverity(finding.Warn)}
	}
	if err != nil {
		return Result{}, refreshError(ctx, appcheck.Subject(u.runner.lastKnownRef().Name, u.request.App), prior, err)
	}
	state := observed.Apps.states[u.request.App]
	result := Result{Name: u.subject(observed).Name, Warnings: finding.Blocking(state.Findings)}
	last := lastApply{Target: u.request.Target}
	if stored != nil {
		last = stored.Last
	} else if upstream := state.Desired.Upstream(); prior.Imported {
		result.ImportedTarget = version.MustParseChart(fmt.Sprintf("%d.%d", upstream.Major(), upstream.Minor()))
		last.Target = result.ImportedTarget
	}
	result.Later = slices.DeleteFunc(slices.Clone(later), observed.isPast)
	u.addReport(&result, storedSubject{Observed: observed, Last: last})
	return result, nil
}

// addReport is shared by Apply and Refresh. It makes no request.
func (u *AppUpgrade) addReport(result *Result, stored storedSubject) {
	observed, last := stored.Observed, stored.Last
	state := observed.Apps.states[u.request.App]
	if state.Desired != last.Reached {
		// Something else has changed the version, so the last apply's count and findings no longer apply.
		last = lastApply{Target: last.Target}
	}
	planned := u.route(observed, last.Target)
	order, hopsLeft := route.CompareToTarget(state.Desired, last.Target), len(planned.Hops)
	findings := slices.Concat(state.Findings, notIn(state.Findings, last.Findings), planned.Refusals)
	status := state.Status(version.Version{})
	if order < 0 {
		hopsLeft = max(1, hopsLeft)
	} else if hopsLeft > 0 {
		// The software is at its target, and the summary names the chart that this Rancher needs.
		last.Target = planned.Hops[hopsLeft-1].To
	}
	switch {
	case status != driver.Complete:
	case hopsLeft > 0 && last.Stopped != "":
		status = driver.Partial
	case hopsLeft > 0:
		status = driver.NotStarted
	case order > 0:
		status = driver.Ahead
		findings = append(findings, aheadWarning(u.subject(observed), state.Desired, last.Target))
	}
	progress := progressOf(state, last.HopsDone, hopsLeft)
	result.stored = stored
	result.Report = Report{
		ID:      u.runner.resourceID(observed.ID),
		Running: state.Running,
		Status:  status,
		Summary: summarizeApp(
			finding.App(observed.Name, u.request.App), status, state, last, progress.HopsTotal-progress.HopsDone),
		Progress:     progress,
		Findings:     findings,
		History:      finishedHops(observed.Name, state.History),
		HistoryLimit: journal.MaxHistory,
	}
}
