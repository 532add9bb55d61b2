package engine

import (
	"context"
	"errors"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/background"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/lock"
)

// confirmedFor is how long before a write its lock may have been renewed.
const confirmedFor = time.Second

// lockGuard tells a run whether it still holds its lock, and so may write.
type lockGuard struct {
	config
	copies   *copyPolicy
	warnings *warnings

	// renewer is nil until the lock is acquired, and after it is released.
	renewer  *lock.Renewer
	refusals errorStreak
}

// isAcquired reports whether the run has taken the lock and not released it. It may have been lost since.
func (g *lockGuard) isAcquired() bool { return g.renewer != nil }

func (g *lockGuard) isLost() bool { return g.isAcquired() && g.renewer.LostTo() != "" }

// confirm renews the lock. Call it before each write that starts something.
func (g *lockGuard) confirm(ctx context.Context) error {
	return g.judge(g.renewer.Renew(ctx))
}

// startConfirming renews the lock while the caller makes its last reads before a write. The first call of confirm
// uses that renewal, unless it has failed or those reads were slow.
func (g *lockGuard) startConfirming(ctx context.Context) (confirm func(context.Context) error, wait func()) {
	began, renewal, isUsed := g.clock.Now(), background.Start(ctx, g.renewer.Renew), false
	confirm = func(ctx context.Context) error {
		holder, err := renewal.Wait()
		if isUsed || err != nil || g.since(began) > confirmedFor {
			return g.confirm(ctx)
		}
		isUsed = true
		return g.judge(holder, nil)
	}
	return confirm, func() { _, _ = renewal.Wait() }
}

func (g *lockGuard) judge(holder string, err error) error {
	if holder != "" {
		return lockLost.On(g.subject, "the lock is now held by %s", holder)
	}
	return g.filterError(err)
}

// confirmUnlessJustRenewed is confirm for a write that changes only the journal.
func (g *lockGuard) confirmUnlessJustRenewed(ctx context.Context) error {
	if last, ok := g.renewer.Recent(); ok && last.Err == nil && g.isRecent(last.At) {
		return nil
	}
	return g.confirm(ctx)
}

// check is confirm for use in every poll. It makes no request while the last renewal is recent.
func (g *lockGuard) check(ctx context.Context) error {
	if last, ok := g.renewer.Recent(); ok && g.filterError(last.Err) == nil {
		return nil
	}
	return g.confirm(ctx)
}

// checkWithoutCopy is check for a write that does not need the lock's copy.
func (g *lockGuard) checkWithoutCopy(ctx context.Context) error {
	if last, ok := g.renewer.Recent(); ok && isCopyError(last.Err) {
		return nil
	}
	if err := g.check(ctx); !isCopyError(err) {
		return err
	}
	return nil
}

// filterError drops an error that need not stop the run.
func (g *lockGuard) filterError(err error) error {
	copyErr, ofCopy := errors.AsType[*lock.CopyError](err)
	refused := errors.Is(err, lock.ErrNoLock)
	switch {
	case err == nil, ofCopy && copyErr.Holder == "" && g.copies.tolerates(err):
		g.refusals = errorStreak{}
		return nil
	case !refused && !isNotRetryable(err):
		return err
	case !g.refusals.extend(g.config):
		return retryableError{err}
	case refused:
		// Each renewal still asks for the lock.
		g.warnings.addOnce(lockUnavailable.On(g.subject, "%v", err))
		return nil
	default:
		return err
	}
}
