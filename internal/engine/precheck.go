package engine

import (
	"context"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/lock"
)

// prechecker runs the first hop's checks before the lock is taken, so that a blocked run writes nothing.
type prechecker struct {
	config
	lock     lock.Lock
	observer *observer
	journal  *journalWriter
	checker  checker
	repairer *repairer
	backups  backupTaker
	cache    *precheckCache
}

// isMeaningful is false if another run may be working, since the checks would then only find that run's hop.
func (p prechecker) isMeaningful(ctx context.Context, hop driver.Hop) bool {
	watchable, ok := p.lock.(lock.WatchableLock)
	atStart := p.observer.verdict.Settled() && p.observer.observed.Desired.Matches(hop.From)
	return ok && atStart && watchable.IsFree(ctx)
}

// check fails if route[0] is blocked.
func (p prechecker) check(ctx context.Context, route []driver.Hop) error {
	// The journal and the subject have just been read.
	p.cache.checkReads = p.cache.journalReads
	route, err := p.checker.resolve(ctx, route)
	if err != nil {
		return err
	}
	findings := p.checker.runChecks(ctx, route, p.checker.latestEnd(route))
	p.cache.set(route[0], findings)
	if slices.ContainsFunc(findings, p.repairer.isAllowed) {
		// A repair needs the lock, so preflightPhase decides.
		return nil
	}
	_, err = p.checker.checkBlockers(slices.Concat(findings, p.backups.forecast(ctx, p.journal.record)))
	return err
}

// precheckCache saves a hop's first steps from repeating the precheck and each other's reads.
// It is cleared when the run waits for anything.
type precheckCache struct {
	// checkReads are those of the checks. journalReads are those of the journal, in which a pause is kept too.
	checkReads, journalReads sharedReads

	valid    bool
	hop      driver.Hop
	findings []finding.Finding
}

func (c *precheckCache) set(hop driver.Hop, findings []finding.Finding) {
	c.valid, c.hop, c.findings = true, hop, findings
}

func (c *precheckCache) get(hop driver.Hop) ([]finding.Finding, bool) {
	return c.findings, c.valid && c.hop == hop
}

func (c *precheckCache) clear() {
	c.valid, c.findings = false, nil
	c.checkReads.forget()
	c.journalReads.forget()
}
