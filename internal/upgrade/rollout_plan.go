package upgrade

import (
	"context"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/server"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rollout"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// CanPlan implements Upgrade.
func (u *RolloutUpgrade) CanPlan() bool {
	needsLive := u.stored == nil || u.lacksVersions(u.stored.Observed) || u.request.needsNewAges(u.stored.Observed.Ages)
	needsLive = needsLive || u.lacksApps(u.stored.Observed)
	return !needsLive || !u.session.IsConfigUnknown()
}

// Plan implements Upgrade. With stored state, a cluster that is added or removed before the apply cannot change it.
func (u *RolloutUpgrade) Plan(ctx context.Context) (Plan, error) {
	apply, warnings, err := u.prepare(ctx)
	plan := Plan{
		Refusals:   apply.Plan.Refusals,
		Warnings:   warnings,
		Retargeted: u.stored != nil && u.stored.Last.Targets != u.targets(),
	}
	if err != nil || len(plan.Refusals) > 0 {
		return plan, err
	}
	plan.Hops, plan.Later = hopsOfSteps(apply.Plan.Steps), hopsOfSteps(apply.Plan.Later)
	plan.warn(apply.Plan.Findings...)

	observed := apply.Snapshot
	unprotected := u.facts(observed).describe(plan.Hops, plan.Later)
	u.session.planSightings(&plan, observed.Ages, apply.Plan.TooYoung)
	if observed.ServerDown {
		plan.warn(rancherDownWarning(observed.Server.Version))
	}
	inFlight := observed.InFlight(apply.Plan)
	var serverInFlight version.Version
	if observed.ServerInFlight {
		inFlight = slices.Insert(inFlight, 0, finding.Server.Name)
		serverInFlight = observed.Server.Version
	}
	if u.request.Install != nil {
		plan.warn(u.request.probeNotice(plan.Hops, serverInFlight)...)
	}
	if len(inFlight) > 0 {
		plan.InFlight = true
		plan.warn(hopInFlight.On(finding.Object(text.List(inFlight)),
			"a hop has not been verified yet; the apply first waits for it and verifies it"))
	}

	unverified := apply.Plan.UnverifiedWaves(observed, apply.Config)
	plan.InFlight = plan.InFlight || len(unverified) > 0
	plan.warn(unverified...)
	plan.warn(u.request.gateNotice(finding.Object(RolloutID), plan.Hops)...)

	if len(plan.Hops) == 0 || !u.session.runsChecksAtPlan() {
		return plan, nil
	}
	firstWave := Options{Window: u.request.windows(u.request.Waves).Of(plan.Hops[0].Wave)}
	plan.warn(firstWave.windowWarnings(finding.Object(RolloutID))...)
	var install server.Install
	if apply.Estate, install, err = u.open(); err != nil {
		return plan, err
	}
	// The operator may be newer than the stored state. A warning, unlike a hop, may depend on a request.
	if unprotected[finding.Server] != nil && u.session.hasBackupOperator(ctx, install, false, false) {
		delete(unprotected, finding.Server)
	}
	plan.warn(u.request.pauseWarnings(ctx, finding.Object(RolloutID), u.session.estate.estatePauseCheck())...)
	steps := slices.Concat(apply.Plan.Steps, apply.Plan.Later)
	checked := u.withAppRanges(ctx, apply.Preview(ctx), observed, steps)
	plan.warn(u.session.withConditions(ctx, checked, observed, steps, apply.Settings.Accept)...)
	plan.warn(unprotectedWarning(unprotected, plan.Warnings, observed.ExpandAccept(apply.Settings.Accept))...)
	return plan, nil
}

func (u *RolloutUpgrade) facts(observed rollout.Snapshot) hopFacts {
	return hopFacts{
		server:            observed.Server,
		hasBackupOperator: observed.HasBackupOperator,
		clusters:          observed.Members,
		settings:          u.request.Settings,
		waves:             u.request.Waves,
		gates:             u.request.Gates,
	}
}

// prepare plans from the stored snapshot. It reads the live system only for what the snapshot lacks.
func (u *RolloutUpgrade) prepare(ctx context.Context) (apply rollout.Apply, warnings []finding.Finding, err error) {
	apply = rollout.Apply{Config: u.config(u.targets()), Settings: u.request.Settings}
	if u.stored != nil {
		apply.Snapshot, apply.SoakStarts = u.stored.Observed, u.stored.SoakStarts
		apply.Snapshot.Ages = u.session.agesForPlan(ctx, u.request.MinReleaseAge, apply.Snapshot.Ages)
	} else {
		view, err := u.observe(ctx, rollout.Snapshot{})
		if err != nil {
			return apply, nil, err
		}
		apply.Snapshot = view.Snapshot
		warnings = u.leaveOutNewClusters(&apply)
	}
	if err := u.readMissingVersions(ctx, &apply.Snapshot); err != nil {
		return apply, warnings, err
	}
	if err := u.readMissingApps(ctx, &apply.Snapshot); err != nil {
		return apply, warnings, err
	}
	// A target that the user has just lowered goes to the planner, which refuses the downgrade.
	if u.request.Rancher == u.prior.Target {
		warnings = append(warnings, dropOvertakenTarget(&apply.Config, apply.Snapshot)...)
	}
	apply.Plan = rollout.NewPlan(u.session.Catalog, apply.Snapshot, apply.Config)
	return apply, warnings, nil
}

// lacksVersions reports that Rancher is to be upgraded, and that the last refresh read another source, or none.
func (u *RolloutUpgrade) lacksVersions(observed rollout.Snapshot) bool {
	return u.mayUpgradeRancher(observed) && observed.AvailableFrom != versionSource(u.request.Install)
}

func (u *RolloutUpgrade) readMissingVersions(ctx context.Context, observed *rollout.Snapshot) error {
	if !u.lacksVersions(*observed) {
		return nil
	}
	install, err := u.session.openInstall(u.request.Install)
	if err != nil {
		return err
	}
	return u.readVersions(ctx, install, observed)
}

// leaveOutNewClusters gives the second plan of a new rollout the same clusters that its first plan saw.
func (u *RolloutUpgrade) leaveOutNewClusters(apply *rollout.Apply) []finding.Finding {
	named := slices.Clone(apply.Config.Exclude)
	for _, wave := range apply.Config.Waves {
		named = append(named, wave.Clusters...)
	}
	var leftOut []string
	apply.Snapshot.Members = slices.DeleteFunc(slices.Clone(apply.Snapshot.Members), func(member rollout.Member) bool {
		if member.Local || !u.session.isNewCluster(member.Created) {
			return false
		}
		isNamed := slices.ContainsFunc(named, member.AnswersTo)
		if isNamed && u.request.AllowsUnplannedHops() {
			return false
		}
		leftOut = append(leftOut, member.Key)
		if isNamed {
			// It is excluded and not removed, because a name that matches no cluster would be refused.
			apply.Config.Exclude = append(apply.Config.Exclude, member.ID)
		}
		return !isNamed
	})
	if len(leftOut) == 0 {
		return nil
	}
	const warning = "created during this apply, so the hops are left for the next apply"
	return []finding.Finding{clusterNew.On(finding.Object(text.List(leftOut)), warning)}
}
