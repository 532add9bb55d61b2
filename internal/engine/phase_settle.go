package engine

import (
	"context"
)

const doingSettle = "waiting until it is settled"

// settlePhase waits until every node is Ready at the hop's start version, and nothing else is changing.
type settlePhase struct {
	config
	observer      *observer
	waiter        waiter
	preconditions preconditions
	turn          *turnKeeper
}

func (p settlePhase) run(ctx context.Context, hop *currentHop) error {
	isFresh := p.isRecent(p.observer.observedAt)
	if waiting, err := p.preconditions.check(hop.versions()); err == nil && len(waiting) == 0 && isFresh {
		return nil
	}
	// A wait may make a repair.
	if err := p.turn.check(); err != nil {
		return err
	}
	return p.waiter.await(ctx, doingSettle, func(context.Context) (pollResult, error) {
		waiting, err := p.preconditions.check(hop.versions())
		return pollResult{waiting: waiting}, err
	})
}
