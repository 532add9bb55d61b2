package upgrade

import (
	"cmp"
	"context"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

var (
	aheadOfTarget = finding.MustRule(finding.StageRoute, "ahead-of-target")
	hopInFlight   = finding.MustRule(finding.StageRoute, "hop-in-flight")
	clusterNew    = finding.MustRule(finding.StageRoute, "cluster-new")
)

// CanPlan implements Upgrade.
func (u *SubjectUpgrade) CanPlan() bool {
	needsLive := u.stored == nil || u.request.needsNewAges(u.stored.Observed.Ages) ||
		!u.stored.Observed.Apps.covers(u.request.Apps)
	return !needsLive || !u.session.IsConfigUnknown()
}

// Plan implements Upgrade. A new resource has no stored state, so it plans from the live system. If that changes
// before the apply, Terraform's second plan differs, and Terraform stops the apply.
func (u *SubjectUpgrade) Plan(ctx context.Context) (Plan, error) {
	observed, err := u.storedOrLive(ctx)
	if err != nil {
		return Plan{}, err
	}
	target := u.request.Target
	plan := Plan{Name: observed.Name, Retargeted: u.stored != nil && u.stored.Last.Target != target}
	isAhead := observed.Desired.CompareStated(target) > 0
	// A target that the user has just lowered goes to the planner, which refuses the downgrade.
	wasOvertaken := isAhead && target == u.prior.Target
	switch {
	case observed.hasNoVersionYet():
		plan.warn(clusterNew.On(observed.ref(), "the cluster reports no version yet, so no hop is planned"))
	case wasOvertaken, isAhead && u.request.ObserveOnly:
		plan.warn(aheadWarning(observed.ref(), observed.Desired, target))
		plan.InFlight = observed.InFlight && !u.request.ObserveOnly
		if len(u.request.Apps) > 0 && !u.request.ObserveOnly {
			err = u.planHops(ctx, observed, observed.Desired.Line(), &plan)
		}
	case !u.request.ObserveOnly:
		err = u.planHops(ctx, observed, target, &plan)
	}
	var inFlight version.Version
	if plan.InFlight && observed.ref() == finding.Server {
		inFlight = observed.Desired
	}
	plan.warn(u.request.probeNotice(plan.Hops, inFlight)...)
	plan.warn(u.request.gateNotice(observed.ref(), plan.Hops)...)
	u.planAddonRepairs(&plan)
	return plan, err
}

func (u *SubjectUpgrade) storedOrLive(ctx context.Context) (observedState, error) {
	if u.stored != nil {
		observed := u.stored.Observed
		observed.Ages = u.session.agesForPlan(ctx, u.request.MinReleaseAge, observed.Ages)
		if observed.Apps.covers(u.request.Apps) {
			return observed, nil
		}
		// The last refresh did not know that the configuration would name these apps.
		live, _, err := u.observe(ctx)
		observed.Apps = live.Apps
		observed.Apps.isLive = true
		return observed, cmp.Or(err, live.Apps.unread)
	}
	observed, _, err := u.observe(ctx)
	observed.Apps.isLive = true
	return observed, err
}

// planHops adds to the plan the route to the target, or the reasons why there is none.
func (u *SubjectUpgrade) planHops(
	ctx context.Context, observed observedState, target version.Version, plan *Plan,
) error {
	if observed.Desired.CompareStated(target) < 0 || u.request.LatestPatches {
		if err := u.subject.readMissingVersions(ctx, &observed); err != nil {
			return err
		}
	}
	planned := u.subject.route(observed, target)
	if !planned.Feasible() {
		plan.Refusals = planned.Refusals
		return nil
	}
	if len(planned.Hops) > 0 && u.wasCreatedAfterPlan(observed) && !u.request.AllowsUnplannedHops() {
		plan.warn(clusterNew.On(observed.ref(),
			"the cluster was created at %s during this apply, so its hops to %s are left for the next apply",
			observed.Desired, target))
		return nil
	}

	due, waiting := planned.Due()
	plan.Hops, plan.Later = u.request.splitAtMaxHops(hopsOfRoute(route.Route{Hops: due}))
	plan.Later = slices.Concat(plan.Later, hopsOfRoute(route.Route{Hops: waiting}))
	facts := u.subject.facts(observed)
	facts.settings, facts.gates = u.request.Settings, u.request.Gates
	facts.describe(plan.Hops, plan.Later)
	u.session.planSightings(plan, observed.Ages, planned.TooYoung)
	plan.warn(planned.Findings...)
	if observed.InFlight {
		plan.InFlight = true
		plan.warn(inFlightWarning(observed.ref(), observed.Desired))
	}
	u.planAppsInFlight(observed, plan)
	if len(plan.Hops) == 0 || !u.session.runsChecksAtPlan() {
		return nil
	}
	plan.warn(u.request.windowWarnings(observed.ref())...)
	return u.previewRuns(ctx, observed, plan)
}

func (u *SubjectUpgrade) wasCreatedAfterPlan(observed observedState) bool {
	return u.stored == nil && observed.Cluster != nil && u.session.isNewCluster(observed.Created)
}

func (p *Plan) warn(findings ...finding.Finding) { p.Warnings = append(p.Warnings, findings...) }

func aheadWarning(subject finding.Ref, desired, target version.Version) finding.Finding {
	return aheadOfTarget.On(subject, "is at %s, ahead of the target %s, and will not be downgraded", desired, target)
}

func inFlightWarning(subject finding.Ref, to version.Version) finding.Finding {
	const format = "the hop to %s has not been verified yet; the apply first waits for it and verifies it"
	return hopInFlight.On(subject, format, to)
}
