package engine

import (
	"context"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
)

// phase is one part of a hop. It observes before it acts, so it is safe to repeat after a run was killed.
type phase interface {
	run(ctx context.Context, hop *currentHop) error
}

// phases are the parts of every hop. The list is fixed, like the journal's steps.
type phases struct {
	settle    settlePhase
	preflight preflightPhase
	turn      turnPhase
	backup    backupPhase
	start     startPhase
	wait      waitPhase
	verify    verifyPhase
}

func (p phases) all() []phase {
	return []phase{p.settle, p.preflight, p.turn, p.backup, p.start, p.wait, p.verify}
}

// afterWrite are the phases that remain once a hop's version is written.
func (p phases) afterWrite() []phase { return []phase{p.wait, p.verify} }

// currentHop is what one phase hands to the next. What must survive a kill is in the journal instead.
type currentHop struct {
	// route is the hop, and then the later hops that checks look ahead over. preflightPhase makes the hop exact.
	route []driver.Hop
	// recordBefore is the journal before preflightPhase stored the hop's entry.
	recordBefore journal.Record
	// waitPhase sets monitor and wait. verifyPhase continues them, so that one stall_after covers both phases.
	monitor *hopMonitor
	wait    *wait
}

func (h *currentHop) versions() driver.Hop { return h.route[0] }

func runPhases(ctx context.Context, list []phase, hop *currentHop) error {
	for _, phase := range list {
		if err := phase.run(ctx, hop); err != nil {
			return err
		}
	}
	return nil
}
