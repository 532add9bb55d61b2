package engine

import (
	"context"
	"errors"
	"reflect"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
)

// refresher reads the journal and then the subject, so that the journal is never the newer of the two.
type refresher struct {
	config
	observer *observer
	journal  *journalWriter
	lock     *lockGuard
	waiter   waiter
	reads    *sharedReads
}

// refreshIfChanged keeps a recent observation, unless the journal shows that another run has been at work.
func (r refresher) refreshIfChanged(ctx context.Context) error {
	before := r.journal.record
	if r.isRecent(r.observer.observedAt) && r.load(ctx) == nil && reflect.DeepEqual(before, r.journal.record) {
		return nil
	}
	return r.refresh(ctx)
}

func (r refresher) load(ctx context.Context) error {
	r.reads.forget()
	return r.journal.load(r.reads.in(ctx))
}

func (r refresher) refresh(ctx context.Context) error {
	journalUnreachable := false
	err := r.retry(ctx, func() error {
		err := r.load(ctx)
		journalUnreachable = errors.Is(err, journal.ErrClusterUnreachable) || isCopyError(err)
		if err != nil && !journalUnreachable {
			return err
		}
		return r.observer.observe(r.reads.in(ctx))
	})
	if err != nil || !journalUnreachable {
		return err
	}
	// This uses the waiter, so that a cluster that stays unreachable is diagnosed.
	if err := r.waiter.await(ctx, "waiting to read the journal", r.pollJournal); err != nil {
		return err
	}
	return r.retry(ctx, func() error { return r.observer.observe(ctx) })
}

func (r refresher) pollJournal(ctx context.Context) (pollResult, error) {
	err := r.journal.load(ctx)
	if isCopyError(err) && !r.lock.isAcquired() && r.observer.isUnreachable() {
		// One copy is enough to see whether there is work. Both are read again under the lock.
		return pollResult{}, nil
	}
	return pollResult{}, err
}
