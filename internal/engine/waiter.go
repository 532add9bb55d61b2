package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

// pollResult is what one poll of a wait found.
type pollResult struct {
	// waiting is empty when the wait is over.
	waiting []string
	// causes, if the step knows them, are used instead of a diagnosis.
	causes causes
	// unverified marks causes that are a verification's problems, which an inspector can explain further.
	unverified bool
	// stableUntil is set while the subject is ready, and only stable_for remains. Nothing is expected to change.
	stableUntil time.Time
}

func waitFor(waiting ...string) pollResult { return pollResult{waiting: waiting} }

// pollStep is called after each observation of a wait.
type pollStep func(context.Context) (pollResult, error)

// waiter is the engine's one wait loop: observe, call a step, report progress, and detect a stall.
//
// While the subject is watched, a wait's first observation is direct, as is the one after an error. The others come
// from the cache, so a step that is about to write, or to call a hop done, returns driver.ErrCached first.
type waiter struct {
	config
	inspector driver.Inspector
	observer  *observer
	reporter  *reporter
	repairer  *repairer
	pace      *pace
}

// await polls until step has nothing to wait for.
func (w waiter) await(ctx context.Context, doing string, step pollStep) error {
	return w.begin(doing).until(ctx, step)
}

func (w waiter) begin(doing string) *wait {
	w.reporter.setDoing(doing)
	return &wait{
		waiter: w, waker: waker{Clock: w.clock, pollInterval: w.settings.PollInterval}, needsDirect: true,
		seenStates: map[string]bool{}, repaired: map[string]bool{}, progressAt: w.clock.Now(),
	}
}

// wait is the state of one wait. stall.go has its methods that tell a slow hop from a stuck one.
type wait struct {
	waiter
	waker waker
	// needsDirect makes the next poll come at once, and observe directly.
	needsDirect bool

	// last is from the last poll that had no error.
	last pollResult
	// lastErr is the last poll's error.
	lastErr error
	// refusedSince is when the polls' errors stopped being retryable.
	refusedSince time.Time
	// conflicted is set if a write has just failed its precondition, after a poll with no error.
	conflicted bool

	// seenStates tells progress from a retry loop, which only returns to earlier states.
	seenStates map[string]bool
	progressAt time.Time
	// noDiagnosisFor, if set, is how long a step may take without being diagnosed, whatever the run's pace.
	noDiagnosisFor time.Duration
	// previousCauses has the keys of the last diagnosis, which was made at diagnosedAt.
	previousCauses map[string]bool
	diagnosedAt    time.Time
	// diagnosisPause is the time from that diagnosis to the next.
	diagnosisPause time.Duration
	// repaired has the keys of the causes that this wait has repaired.
	repaired map[string]bool
}

// until polls until step has nothing to wait for.
func (w *wait) until(ctx context.Context, step pollStep) error {
	return w.loop(ctx, func() (bool, error) { return w.observeAndPoll(ctx, step) })
}

// continueWith extends a wait that has just ended. It calls first with the observation that ended it, and step
// with each later one.
func (w *wait) continueWith(ctx context.Context, first, step pollStep) error {
	isFirst := true
	return w.loop(ctx, func() (bool, error) {
		if isFirst {
			isFirst = false
			return w.poll(ctx, first)
		}
		return w.observeAndPoll(ctx, step)
	})
}

func (w *wait) loop(ctx context.Context, poll func() (done bool, err error)) error {
	err := clock.PollBy(ctx, &w.waker, w.settings.PollInterval, w.nextPoll, func() (bool, error) {
		w.observer.allowCached(!w.needsDirect && w.lastErr == nil)
		w.needsDirect = false
		done, err := poll()
		w.observer.allowCached(false)
		if done || err != nil || w.needsDirect {
			return done, err
		}
		w.prepareForPause()
		return false, w.detectStall(ctx)
	})
	if err != nil && !isFinding(err) && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return w.explainTimeout(ctx)
	}
	return err
}

func (w *wait) prepareForPause() {
	if w.waker.changed = nil; w.lastErr == nil {
		w.waker.changed = w.observer.changed()
	}
	if w.observer.isWatching && !w.stableUntil().IsZero() {
		w.observer.watch.ResetBackoff()
	}
}

func (w *wait) observeAndPoll(ctx context.Context, step pollStep) (done bool, err error) {
	if err := w.observer.observe(ctx); isFinding(err) {
		return false, err
	} else if err != nil {
		return false, w.recordError(ctx, err)
	}
	return w.poll(ctx, step)
}

func (w *wait) poll(ctx context.Context, step pollStep) (done bool, err error) {
	result, err := step(ctx)
	switch {
	case errors.Is(err, driver.ErrCached):
		w.needsDirect = true
		return false, nil
	case isFinal(err):
		return false, err
	case err != nil:
		return false, w.recordError(ctx, err)
	case len(result.waiting) == 0:
		w.pace.recordStep(w.progressAt)
		return true, nil
	case ctx.Err() != nil:
		return false, ctx.Err()
	}
	now := w.clock.Now()
	w.waker.recordPoll(!slices.Equal(result.waiting, w.last.waiting))
	w.last = result
	w.lastErr, w.conflicted, w.refusedSince = nil, false, time.Time{}
	w.reporter.reportWaiting(ctx, result.waiting)
	w.recordProgress(now)
	return false, nil
}

// recordError returns an error only if the wait must end. Even a 401 or a 403 is retried for a while, because a
// Rancher that is restarting returns both.
func (w *wait) recordError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	now := w.clock.Now()
	w.conflicted = w.lastErr == nil && isConflict(err)
	w.lastErr = err
	w.observer.interruptions++
	w.reporter.reportWaiting(ctx, slices.Concat([]string{text.Clean(err.Error())}, w.last.waiting))

	if !isNotRetryable(err) {
		w.refusedSince = time.Time{}
		return nil
	}
	if w.refusedSince.IsZero() {
		w.refusedSince = now
	}
	if now.Sub(w.refusedSince) >= w.settings.GracePeriod() {
		return err
	}
	return nil
}

// nextPoll returns a time for the next poll that may be sooner than the poll interval, or zero.
func (w *wait) nextPoll() time.Time {
	if w.conflicted || w.needsDirect {
		return w.clock.Now()
	}
	return w.stableUntil()
}

// stableUntil is zero unless the last poll succeeded, and found that only stable_for remains.
func (w *wait) stableUntil() time.Time {
	if w.lastErr != nil {
		return time.Time{}
	}
	return w.last.stableUntil
}
