package engine

import (
	"context"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
)

// startPhase writes the hop's version. It observes before each try, so a write whose response was lost is not repeated.
type startPhase struct {
	driver        driver.Driver
	observer      *observer
	lock          *lockGuard
	journal       *journalWriter
	waiter        waiter
	preconditions preconditions
	hopState      hopState
	pause         *pauseChecker
}

func (p startPhase) run(ctx context.Context, hop *currentHop) error {
	confirmLock, wait := p.lock.startConfirming(ctx)
	defer wait()
	return p.waiter.await(ctx, "writing the version", func(ctx context.Context) (pollResult, error) {
		if p.observer.observed.Desired.Matches(hop.versions().To) {
			return pollResult{}, nil
		}
		if waiting, err := p.preconditions.check(hop.versions()); err != nil || len(waiting) > 0 {
			return pollResult{waiting: waiting}, err
		}
		if p.observer.observed.Cached {
			return pollResult{}, driver.ErrCached
		}
		if err := p.checkPause(ctx, hop.versions()); err != nil {
			return pollResult{}, err
		}
		if err := confirmLock(ctx); err != nil {
			return pollResult{}, err
		}
		return pollResult{}, p.write(ctx)
	})
}

// checkPause finds a pause that was set while the restore point was taken. The server's hop has already begun with
// its restore point, for which Rancher may have been stopped. So has a hop whose write may have arrived.
func (p startPhase) checkPause(ctx context.Context, hop driver.Hop) error {
	if p.observer.subject == finding.Server || p.journal.record.Hop.Step == journal.StepWrite {
		return nil
	}
	p.pause.reads.forget()
	return p.pause.check(ctx, hop)
}

func (p startPhase) write(ctx context.Context) error {
	if p.journal.record.Hop.Step != journal.StepWrite {
		if err := p.journal.updateHop(ctx, func(entry *journal.Entry) { entry.Step = journal.StepWrite }); err != nil {
			return err
		}
	}
	return p.driver.Start(ctx, p.hopState, p.observer.observed)
}
