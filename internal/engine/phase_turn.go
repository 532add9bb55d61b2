package engine

import (
	"context"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
)

// turnPhase holds a hop that was checked before its turn. The phases after it are the first to change the subject.
type turnPhase struct {
	config
	driver   driver.Driver
	turn     *turnKeeper
	journal  *journalWriter
	gates    gateChecker
	hopState hopState
}

func (p turnPhase) run(ctx context.Context, hop *currentHop) error {
	if !p.turn.beganEarly {
		return nil
	}
	if preparer, ok := p.driver.(driver.BackupPreparer); ok && p.hopState.WantsBackup() {
		_ = preparer.PrepareBackup(ctx, p.hopState) // The backup meets the same error, and handles it.
	}
	err := p.turn.awaitBriefly(ctx)
	if err == nil {
		// The hop before may have failed, or have used up run_budget.
		err = p.gates.checkBefore(ctx, hop.versions())
	}
	if err != nil {
		p.removeEntry(ctx, hop)
		return err
	}
	p.turn.beganEarly = false
	return nil
}

// removeEntry keeps a later run from taking this one's notes for those of a backup that has begun.
func (p turnPhase) removeEntry(ctx context.Context, hop *currentHop) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), bestEffortTimeout)
	defer cancel()
	hop.recordBefore.Revision = p.journal.record.Revision
	// If this fails, the journal is as a run that was killed here leaves it.
	_ = p.journal.replace(ctx, hop.recordBefore)
}
