package upgrade

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
)

// keeper renews a run's lock, and remembers who took it if it was lost.
type keeper struct {
	lock Lock
	// turn keeps the run's own renewal from racing the one in the background.
	turn   chan struct{}
	lostTo atomic.Pointer[string]
	// failing is set from a renewal that failed until one succeeds.
	failing atomic.Bool
}

func (k *keeper) rival() string {
	if rival := k.lostTo.Load(); rival != nil {
		return *rival
	}
	return ""
}

// renew returns the rival, if the lock is lost. It stays lost: that run may have moved things since.
func (k *keeper) renew(ctx context.Context) (string, error) {
	if k.lock == nil || k.rival() != "" {
		return k.rival(), nil
	}
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	rival, err := k.lock.Hold(ctx)
	k.failing.Store(err != nil)
	if rival != "" {
		k.lostTo.Store(&rival)
	}
	return rival, err
}

// acquire waits for the lock, and keeps it until release is called.
func (r *run) acquire(ctx context.Context) (release func(), err error) {
	r.progress.Doing = "waiting for the lock"
	letGo := func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), bestEffort)
		defer cancel()
		// A lock that cannot be released lapses.
		_ = r.Lock.Release(ctx)
	}
	if err := r.awaitLock(ctx); errors.Is(err, ErrNoLock) {
		r.warn(lockUnavailable.On(r.Subject.Name, "%v", err))
		return func() {}, nil
	} else if err != nil {
		letGo()
		return nil, err
	}
	r.keeper.lock, r.keeper.turn = r.Lock, make(chan struct{}, 1)
	// Renewal outlives a cancelled apply, which may still have a server to start.
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for r.Clock.Sleep(renewing, r.Settings.LockTTL/3) == nil {
			// A failed renewal is tried again, and the run asks for itself before it writes.
			_, _ = r.keeper.renew(renewing)
		}
	})
	return func() {
		stop()
		renewer.Wait()
		letGo()
	}, nil
}

func (r *run) awaitLock(ctx context.Context) error {
	began, answered := r.Clock.Now(), r.Clock.Now()
	longest := max(r.Settings.HopTimeout, 2*r.Settings.LockTTL)
	var holder string
	err := clock.Poll(ctx, r.Clock, r.Settings.PollInterval, func() (bool, error) {
		rival, err := r.Lock.Hold(ctx)
		now := r.Clock.Now()
		_, final := asFindings(err)
		switch {
		case err != nil && (final || errors.Is(err, ErrNoLock) || isLasting(err) || now.Sub(answered) > r.Settings.StallAfter):
			return false, err
		case err != nil:
			return false, nil
		case rival == "":
			return true, nil
		}
		holder, answered = rival, now
		r.report(ctx, []string{"held by " + holder})
		if now.Sub(began) > longest {
			return false, lockHeld.On(r.Subject.Name, "still locked by %s after %s", holder, longest)
		}
		return false, nil
	})
	if err != nil && ctx.Err() != nil && holder != "" {
		return append(causes{lockHeld.On(r.Subject.Name, "still locked by %s", holder)}, r.cutShort(ctx)...)
	}
	return err
}

// confirmLock is asked before each write that starts something.
func (r *run) confirmLock(ctx context.Context) error {
	rival, err := r.keeper.renew(ctx)
	if rival != "" {
		return lockLost.On(r.Subject.Name, "the lock is now held by %s", rival)
	}
	return err
}
