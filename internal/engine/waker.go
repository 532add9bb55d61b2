package engine

import (
	"context"
	"sync"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
)

// waker is a wait's clock. Its Sleep ends early when a watch reports a change.
type waker struct {
	clock.Clock
	pollInterval time.Duration
	// changed is nil while the next poll must not come early.
	changed <-chan struct{}

	wasWoken bool
	wokenAt  time.Time
	// gap is the least time between two early polls. Some steps make requests of their own, so changes that
	// do not concern a wait must not keep waking it.
	gap time.Duration
}

func (w *waker) Sleep(ctx context.Context, pause time.Duration) error {
	w.wasWoken = false
	undisturbed := max(0, w.wokenAt.Add(w.gap).Sub(w.Now()))
	if w.changed == nil || undisturbed >= pause {
		return w.Clock.Sleep(ctx, pause)
	}
	if undisturbed > 0 {
		if err := w.Clock.Sleep(ctx, undisturbed); err != nil {
			return err
		}
	}

	sleeping, wake := context.WithCancel(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		select {
		case <-w.changed:
			w.wasWoken = true
			wake()
		case <-sleeping.Done():
		}
	})
	_ = w.Clock.Sleep(sleeping, pause-undisturbed)
	wake()
	listening.Wait()
	if w.wasWoken {
		w.wokenAt = w.Now()
	}
	return ctx.Err()
}

// recordPoll is told whether a poll found anything new.
func (w *waker) recordPoll(foundChange bool) {
	if foundChange {
		w.gap = 0
	} else if w.wasWoken {
		w.gap = min(max(2*w.gap, w.pollInterval/64), w.pollInterval)
	}
}
