package engine

import (
	"context"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
)

// preflightPhase resolves the hop's exact version, runs the checks, and stores the hop's first journal entry.
type preflightPhase struct {
	config
	// known are the route's own findings.
	known         []finding.Finding
	observer      *observer
	lock          *lockGuard
	journal       *journalWriter
	warnings      *warnings
	gates         gateChecker
	checker       checker
	prober        prober
	repairer      *repairer
	preconditions preconditions
	prechecked    *precheckCache
	turn          *turnKeeper
}

func (p preflightPhase) run(ctx context.Context, hop *currentHop) error {
	// The checks' results are valid only while no other run can change the subject.
	if err := p.retry(ctx, func() error { return p.lock.check(ctx) }); err != nil {
		return err
	}
	route, err := p.checker.resolve(ctx, hop.route)
	if err != nil {
		return err
	}
	hop.route = route
	entry, err := p.newEntry(ctx, route)
	if err != nil {
		return err
	}
	// Settling and checking take time, in which a maintenance window can close.
	if err := p.gates.checkLast(ctx, &entry); err != nil {
		return err
	}
	entry.Repairs, hop.recordBefore = p.repairer.takeUnrecorded(), p.journal.record
	if err := p.storeEntry(ctx, p.withEarlierAttempt(entry)); err != nil {
		return err
	}
	return p.gates.checkJournal()
}

// newEntry runs the checks and takes the baseline. It fails on any block that is not accepted.
func (p preflightPhase) newEntry(ctx context.Context, route []driver.Hop) (journal.Entry, error) {
	entry := journal.Entry{
		Component: p.subject.Component(),
		App:       p.subject.App,
		From:      route[0].From,
		To:        route[0].To,
		Step:      journal.StepBackup,
		StartedAt: p.timestamp(),
	}
	checked, err := p.checkAndRepair(ctx, route)
	if err != nil {
		return entry, err
	}
	findings, err := p.checker.checkBlockers(checked)
	if err != nil {
		return entry, err
	}
	p.warnings.add(findings...)
	p.warnings.beforeHop = findings
	entry.Accepted = appendAccepted(nil, slices.Concat(p.known, findings))
	if !p.preconditions.revertsDowngrade(route[0]) {
		if entry.Probe, err = p.prober.before(ctx); err != nil {
			return entry, err
		}
	}
	p.checker.recordBaseline(ctx, &entry)
	return entry, ctx.Err()
}

// checkAndRepair runs the checks, and makes the repairs that the user allows.
func (p preflightPhase) checkAndRepair(ctx context.Context, route []driver.Hop) ([]finding.Finding, error) {
	if p.preconditions.revertsDowngrade(route[0]) {
		return nil, nil
	}
	until := p.checker.latestEnd(route)
	findings, cached := p.prechecked.get(route[0])
	if !cached {
		findings = p.checker.runChecks(ctx, route, until)
	}
	repairable := finding.Where(p.unacceptedBlocks(findings), p.repairer.isAllowed)
	for _, block := range repairable {
		if err := p.turn.check(); err != nil {
			return nil, err
		}
		if err := p.retry(ctx, func() error { return p.repairer.repair(ctx, block) }); err != nil {
			return nil, orderCauses(causes{block}, p.explain(ctx, err))
		}
	}
	if len(repairable) > 0 {
		p.prechecked.clear()
		findings = p.checker.runChecks(ctx, route, until)
	}
	// A cancelled check reports "unknown", which must not let the hop start.
	return findings, ctx.Err()
}

// withEarlierAttempt copies what is still valid from an unfinished entry of the same hop.
func (p preflightPhase) withEarlierAttempt(entry journal.Entry) journal.Entry {
	earlier := p.journal.record.Hop
	if earlier == nil || !earlier.From.Matches(entry.From) {
		return entry
	}
	killedBeforeWrite := !earlier.Written() && len(earlier.Failure) == 0
	isRecent := entry.StartedAt.Sub(earlier.StartedAt).Abs() < p.settings.HopTimeout
	switch {
	case p.preconditions.revertsDowngrade(hopOf(&entry)):
		// The hop is repeated, and is verified against the state from before its first attempt.
		entry.RestorePoint = earlier.RestorePoint
		entry.Baseline = earlier.Baseline
		entry.Probe = earlier.Probe
		entry.Healthy = earlier.Healthy
		entry.Cordoned = earlier.Cordoned
	case killedBeforeWrite && isRecent:
		// That run's backup, complete or not, is still fresh.
		entry.Step = earlier.Step
		entry.Notes = earlier.Notes
		entry.RestorePoint = earlier.RestorePoint
		entry.StartedAt = earlier.StartedAt
	}
	return entry
}

func (p preflightPhase) storeEntry(ctx context.Context, entry journal.Entry) error {
	record := p.journal.record
	record.Hop = &entry
	record.RestoreSeen = p.observer.observed.Restore
	record.Undone, record.Restoring = nil, nil
	return p.retry(ctx, func() error {
		if err := p.lock.confirmUnlessJustRenewed(ctx); err != nil {
			return err
		}
		return p.journal.replace(ctx, record)
	})
}

// appendAccepted adds the name of each accepted finding that names does not have yet.
func appendAccepted(names []string, findings []finding.Finding) []string {
	for _, found := range findings {
		if found.Accepted && !slices.Contains(names, found.Name()) {
			names = append(names, found.Name())
		}
	}
	return names
}
