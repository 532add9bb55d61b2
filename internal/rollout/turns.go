package rollout

import (
	"context"
	"sync"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/gate"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// turns keeps a batch to max_parallel clusters at once, and lets the next one be checked while another's hop ends.
type turns struct {
	// taken has a value for each cluster whose turn it is.
	taken chan struct{}
	// admitted has one for each cluster that has begun, until its hop is about to end.
	admitted chan struct{}
	// givesNotice is false if a cluster must not begin before its turn.
	givesNotice bool
}

// turnsOf gives no notice where the user has gates at hops. One of those may take a cluster out of service, and
// count on the last one being back. Nor where clusters that are offline are skipped, which is decided in their turn.
func (r *run) turnsOf(b batch) *turns {
	limit := max(1, b.wave.MaxParallel)
	hasGates := len(r.Custom.At(gate.BeforeHop, b.wave.Name))+len(r.Custom.At(gate.AfterHop, b.wave.Name)) > 0
	return &turns{
		taken: make(chan struct{}, limit), admitted: make(chan struct{}, limit),
		givesNotice: b.component == version.Kubernetes && !hasGates && !b.wave.SkipsUnreachable,
	}
}

// inTurns calls do for each item, in order, and waits for all calls.
func inTurns[T any](items []T, all *turns, do func(T, *turn)) {
	var calls sync.WaitGroup
	for _, item := range items {
		all.admitted <- struct{}{}
		own := &turn{turns: all}
		calls.Go(func() {
			defer own.release()
			do(item, own)
		})
	}
	calls.Wait()
}

// turn is one cluster's. Only that cluster's goroutine uses it.
type turn struct {
	*turns
	isTaken, hasAdmittedNext, isReleased bool
	// afterLongWait repeats what the rollout does before each cluster.
	afterLongWait func()
}

// TryTake is as in engine.Turn.
func (t *turn) TryTake() bool {
	if !t.isTaken {
		select {
		case t.taken <- struct{}{}:
			t.isTaken = true
		default:
		}
	}
	return t.isTaken
}

// Take is as in engine.Turn.
func (t *turn) Take(ctx context.Context) bool {
	if !t.isTaken {
		select {
		case t.taken <- struct{}{}:
			t.isTaken = true
		case <-ctx.Done():
		}
	}
	return t.isTaken
}

// Await is as in engine.Turn.
func (t *turn) Await(ctx context.Context) {
	t.Take(context.WithoutCancel(ctx))
	t.afterLongWait()
}

// EndsSoon is as in engine.Turn.
func (t *turn) EndsSoon() {
	if !t.hasAdmittedNext {
		t.hasAdmittedNext = true
		<-t.admitted
	}
}

func (t *turn) release() {
	if t.isTaken && !t.isReleased {
		<-t.taken
	}
	t.isReleased = true
	t.EndsSoon()
}

// hopTurn is the turn of one run of the engine.
type hopTurn struct {
	*turn
	// record keeps the result, which the gates of the next cluster depend on.
	record func(engine.Result)
}

// End implements engine.Turn.
func (t hopTurn) End(result engine.Result) {
	t.record(result)
	t.release()
}
