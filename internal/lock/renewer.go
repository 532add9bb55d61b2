package lock

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
)

// releaseTimeout limits the release by a run that was cancelled, and so must end soon.
const releaseTimeout = 2 * time.Second

// Renewer takes a Lock, renews it in the background, and remembers who took it over if it was lost.
// Use a new Renewer each time the lock is taken.
type Renewer struct {
	lock  Lock
	clock clock.Clock
	ttl   time.Duration
	// renewing has one slot, so that a call of Renew does not race the renewal in the background.
	renewing chan struct{}
	lostTo   atomic.Pointer[string]
	last     atomic.Pointer[Renewal]
	// stop ends the background renewal, and waits for it.
	stop func()
}

// Renewal is the result of one call of Lock.Hold.
type Renewal struct {
	At  time.Time
	Err error
}

// NewRenewer returns a Renewer for a lock that lasts for ttl.
func NewRenewer(lock Lock, clock clock.Clock, ttl time.Duration) *Renewer {
	return &Renewer{lock: lock, clock: clock, ttl: ttl, renewing: make(chan struct{}, 1), stop: func() {}}
}

// TryAcquire tries once to take the lock. It returns the run that holds the lock or its copy, if another one does.
func (r *Renewer) TryAcquire(ctx context.Context) (holder string, err error) {
	holder, err = r.hold(ctx)
	if copyErr, ok := errors.AsType[*CopyError](err); ok {
		holder = copyErr.Holder
	}
	return holder, err
}

// Start renews the lock until Release, even after ctx ends: a cancelled apply may still have a server to start.
func (r *Renewer) Start(ctx context.Context) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	background.Go(func() {
		for r.clock.Sleep(ctx, r.ttl/3) == nil {
			// A failed renewal is tried again, and the run checks the lock itself before it writes.
			_, _ = r.Renew(ctx)
		}
	})
	r.stop = func() {
		cancel()
		background.Wait()
	}
}

// Renew renews the lock now. If the lock is lost, it returns the run that took it.
// A lost lock is never taken back, since that run may have changed the subject.
func (r *Renewer) Renew(ctx context.Context) (holder string, err error) {
	if holder = r.LostTo(); holder != "" {
		return holder, nil
	}
	select {
	case r.renewing <- struct{}{}:
		defer func() { <-r.renewing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if holder, err = r.hold(ctx); holder != "" {
		r.lostTo.Store(new(holder))
	}
	return holder, err
}

func (r *Renewer) hold(ctx context.Context) (holder string, err error) {
	asked := r.clock.Now()
	holder, err = r.lock.Hold(transport.Urgent(ctx))
	r.last.Store(&Renewal{At: asked, Err: err})
	return holder, err
}

// LostTo returns the run that has taken the lock over, or nothing.
func (r *Renewer) LostTo() string {
	if holder := r.lostTo.Load(); holder != nil {
		return *holder
	}
	return ""
}

// Recent returns the last renewal, unless the lock is lost or could soon expire.
func (r *Renewer) Recent() (Renewal, bool) {
	last := r.last.Load()
	if last == nil || r.LostTo() != "" || r.clock.Now().Sub(last.At) > r.ttl*3/4 {
		return Renewal{}, false
	}
	return *last, true
}

// Release stops the renewal and releases the lock, even after ctx has ended. If that fails, the lock expires.
func (r *Renewer) Release(ctx context.Context) {
	r.stop()
	timeout := releaseTimeout
	if ctx.Err() == nil {
		// The next run would otherwise have to wait for the lock to expire.
		timeout = max(timeout, r.ttl)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	_ = r.lock.Release(transport.Urgent(ctx))
}
