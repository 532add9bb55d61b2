package engine

import (
	"context"
	"errors"
	"time"
)

const (
	// turnNotice is how long before the end of stable_for the next subject may begin its checks.
	turnNotice = 10 * time.Second
	// longestTurnWait is how long a run that has made its checks keeps them, and its lock, while it waits for its turn.
	longestTurnWait = 2 * turnNotice
)

// errTooEarly makes a run release its lock, wait for its turn, and start over.
var errTooEarly = errors.New("it is not this subject's turn")

// Turn is a subject's place among those that may be upgraded at once.
//
// A run may begin before its turn. It then makes its checks, takes its lock and stores its journal entry, and changes
// nothing else. If any of that fails or has to wait, it starts over in its turn.
type Turn interface {
	// TryTake and Take report whether it is the subject's turn. Take waits for it, until ctx ends.
	TryTake() bool
	Take(ctx context.Context) bool
	// Await waits for the turn even if ctx ends, since that also ends the hops that it waits for.
	Await(ctx context.Context)
	// EndsSoon is called, maybe many times, when only the end of stable_for is left of the run's last hop.
	EndsSoon()
	// End is called with the run's result once its last hop is verified, before the lock is released.
	End(Result)
}

// turnKeeper is one run's use of its Turn.
type turnKeeper struct {
	config
	// turn is nil where it is always the subject's turn.
	turn Turn
	// beganEarly is set from the start of an attempt before the turn, until its gates have been asked again.
	beganEarly bool
	isLastHop  bool
}

func (k *turnKeeper) beginAttempt() { k.beganEarly, k.isLastHop = k.check() != nil, false }

// check returns errTooEarly unless it is the subject's turn.
func (k *turnKeeper) check() error {
	if k.turn == nil || k.turn.TryTake() {
		return nil
	}
	return errTooEarly
}

func (k *turnKeeper) awaitBriefly(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, longestTurnWait)
	defer cancel()
	if !k.turn.Take(ctx) {
		return errTooEarly
	}
	return nil
}

func (k *turnKeeper) await(ctx context.Context) { k.turn.Await(ctx) }

// noteStableUntil is told when the stable_for of a hop will end.
func (k *turnKeeper) noteStableUntil(end time.Time) {
	if k.turn != nil && k.isLastHop && !end.IsZero() && -k.since(end) <= turnNotice {
		k.turn.EndsSoon()
	}
}

func (k *turnKeeper) end(result Result) {
	if k.turn != nil {
		k.turn.End(result)
	}
}
