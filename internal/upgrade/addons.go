package upgrade

import (
	"context"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/addon"
	clustercheck "github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/cluster"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

var (
	addonRepairPlanned = finding.MustRule(finding.StageRoute, "addon-repair-planned")
	addonRepaired      = finding.MustRule(finding.StageRun, "addon-repaired")
)

// storedAddons is what is known of a cluster's add-ons between hops. It is zero for a clean cluster, and in the state
// of earlier releases, so neither costs a request.
type storedAddons struct {
	// Due marks a comparison that is still to be made, or could not be finished.
	Due bool `json:"due,omitempty"`
	// Findings are from the last comparison, before accept is applied.
	Findings []finding.Finding `json:"findings,omitempty"`
}

// addonComparison is the result of compareAddons.
type addonComparison struct {
	storedAddons
	// replaces tells which findings of the last apply the comparison has looked at again. It is nil if none was made.
	replaces func(finding.Finding) bool
	// unreadable is printed once and not stored, so that a token with few rights does not try at every refresh.
	unreadable []finding.Finding
}

// withAddons stores a comparison. What the last apply found in the add-ons may have been fixed since.
func (s storedSubject) withAddons(compared addonComparison) storedSubject {
	s.Addons = compared.storedAddons
	if compared.replaces != nil && !compared.Due {
		s.Last.Findings = slices.DeleteFunc(slices.Clone(s.Last.Findings), compared.replaces)
	}
	return s
}

// compareAddons reads the add-ons of an idle cluster if they are watched, due, or known to differ.
func (u *SubjectUpgrade) compareAddons(
	ctx context.Context, observed observedState, known storedAddons, isIdle bool,
) addonComparison {
	isOpen := func(found finding.Finding) bool { return !u.request.Settings.Accept.Covers(found) }
	watched := u.subject.watchesAddons()
	switch {
	case observed.Cluster == nil:
		return addonComparison{}
	case !isIdle:
		known.Due = known.Due || slices.ContainsFunc(known.Findings, isOpen)
		return addonComparison{storedAddons: known}
	case !watched && !known.Due && !slices.ContainsFunc(known.Findings, isOpen):
		return addonComparison{storedAddons: known}
	}

	result := addonComparison{replaces: addon.IsFinding}
	if !watched {
		result.replaces = func(old finding.Finding) bool {
			return addon.IsDifference(old) && old.Severity != finding.Unknown
		}
	}
	couldNotRead := false
	for _, found := range u.session.estate.watchAddons(ctx, *observed.Cluster) {
		isUnknown := found.Severity == finding.Unknown
		switch {
		case watched:
			result.Findings = append(result.Findings, found)
		case isUnknown:
			result.unreadable = append(result.unreadable, found)
			couldNotRead = couldNotRead || !found.Permanent
		case addon.IsInstalling(found):
			result.Due = true
		case addon.IsDifference(found):
			result.Findings = append(result.Findings, found)
		}
	}
	if couldNotRead || result.Due {
		// What could not be compared is not known to be gone.
		result.Due = true
		result.Findings = append(result.Findings, notIn(result.Findings, known.Findings)...)
	}
	result.Findings = mostSevere(result.Findings)
	return result
}

// addonWarnings are the findings of a comparison that are printed, less those that are printed already.
func (u *SubjectUpgrade) addonWarnings(compared addonComparison, printed []finding.Finding) []finding.Finding {
	return notIn(printed, finding.Where(slices.Concat(compared.Findings, compared.unreadable),
		func(found finding.Finding) bool { return !u.request.Settings.Accept.Covers(found) }))
}

// leftovers are the findings that an apply repairs with no hop.
func (u *SubjectUpgrade) leftovers(known storedAddons) []finding.Finding {
	if u.request.ObserveOnly || known.Due {
		return nil
	}
	return finding.Where(known.Findings, u.request.Settings.RepairsExisting)
}

// planAddonRepairs uses only the stored state and the request.
func (u *SubjectUpgrade) planAddonRepairs(plan *Plan) {
	if u.stored == nil {
		return
	}
	leftovers := u.leftovers(u.stored.Addons)
	for _, found := range leftovers {
		plan.warn(addonRepairPlanned.On(finding.Object(found.Subject), "the apply removes a leftover field: %s",
			found.Summary))
	}
	plan.Repairs = len(leftovers) > 0
	if plan.Repairs && len(plan.Hops) == 0 {
		plan.warn(u.request.windowWarnings(u.stored.Observed.ref())...)
	}
}

// applyToAddons ends an apply. It compares the add-ons of a cluster that is new to the state or known to differ, and
// removes leftovers if that is allowed. repairs is what it changed, in the form of a history's entry.
func (u *SubjectUpgrade) applyToAddons(
	ctx context.Context, observed observedState, state driver.State, result *Result,
) (compared addonComparison, repairs []journal.Entry) {
	known := storedAddons{Due: true}
	if u.stored != nil {
		known = u.stored.Addons
		// A configuration that has just allowed the repair may have a state from before add-ons were compared.
		mayRepair := slices.Contains(u.request.Settings.Repair, addon.RepairDrift)
		known.Due = known.Due || mayRepair || len(known.Findings) > 0 ||
			slices.ContainsFunc(result.Warnings, addon.IsDifference)
	}
	compared = u.compareAddons(ctx, observed, known, state.IsIdle() && !result.Failed())
	if len(u.leftovers(compared.storedAddons)) == 0 {
		return compared, nil
	}
	pause := u.session.estate.clusterPauseCheck(*observed.Cluster, func() bool { return false })
	closed := append(u.request.windowWarnings(observed.ref()), u.request.pauseWarnings(ctx, observed.ref(), pause)...)
	if len(closed) > 0 {
		result.Warnings = append(result.Warnings, closed...)
		return compared, nil
	}

	made, err := u.repairAddons(ctx, observed, result)
	result.addError(err)
	if len(made.Changes) > 0 {
		repairs = []journal.Entry{{
			Component: version.Kubernetes, From: observed.Desired, To: observed.Desired,
			StartedAt: made.At, FinishedAt: u.session.estate.Clock.Now(), Repairs: made.Changes,
		}}
	}
	compared.Due = true
	return u.compareAddons(ctx, observed, compared.storedAddons, !result.Failed()), repairs
}

func (u *SubjectUpgrade) repairAddons(
	ctx context.Context, observed observedState, result *Result,
) (journal.Repair, error) {
	job, err := u.subject.job(observed)
	if err != nil {
		return journal.Repair{}, err
	}
	job.Sinks = append(job.Sinks, u.request.Sinks...)
	made, ran, err := engine.RepairExisting(ctx, job, func(ctx context.Context) []finding.Finding {
		return clustercheck.InspectAddons(ctx, u.session.estate.Client, *observed.Cluster)
	})
	result.Warnings = append(result.Warnings, ran.Findings...)
	for _, change := range made.Changes {
		result.Warnings = append(result.Warnings, addonRepaired.On(observed.ref(), "%s", change))
	}
	return made, err
}
