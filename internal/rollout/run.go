package rollout

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/gate"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// run is one call of Apply.Run. Hops change only tracker and failures, and each has its own mutex.
type run struct {
	Apply
	members map[finding.Ref]Member
	// hopNumbers gives each planned hop its position in the whole apply, from 1.
	hopNumbers map[plannedHop]int
	tracker    *tracker
	failures   *failureLimit
	began      time.Time
	// isHeld is set once a hop waits at a gate after it. No other hop starts before that one is verified.
	isHeld atomic.Bool
	// soakStarts is changed only by whoever verifies the canaries. It has Rancher's once hasStoredStarts is set.
	soakStarts      SoakStarts
	hasStoredStarts bool
}

func newRun(a Apply) *run {
	return &run{
		Apply:      a,
		members:    a.Snapshot.membersByRef(),
		hopNumbers: numberHops(a.Plan.Steps),
		tracker:    newTracker(a.Plan),
		failures:   newFailureLimit(),
		began:      a.Estate.Clock().Now(),
		soakStarts: a.SoakStarts,
	}
}

func (r *run) runAll(ctx context.Context) error {
	// The server's hop in flight comes first, since no cluster can be read while Rancher is down.
	if r.Estate.Server() != nil {
		r.runHops(ctx, finding.Server, nil, nil)
		if r.failures.exceeded() {
			return nil
		}
	}
	if err := r.resumeClusters(ctx); err != nil {
		return err
	}
	r.resumeApps(ctx)
	batches := r.batches()
	if err := r.finishWaves(ctx, batches); err != nil {
		return err
	}
	for i, b := range batches {
		// A cluster that failed may still be upgrading, and Rancher must not restart meanwhile.
		if r.hasEnded() || b.restartsRancher() && r.failures.hasAny() {
			break
		}
		if err := r.runBatch(ctx, b); err != nil {
			return err
		}
		if err := r.finishWaves(ctx, batches[i+1:]); err != nil {
			return err
		}
	}
	return nil
}

// hasEnded reports whether the failure limit or another gate has ended the apply.
func (r *run) hasEnded() bool { return r.failures.exceeded() || r.tracker.isStopped() }

// stop ends the apply as partial, unless it has already failed.
func (r *run) stop(reason string) {
	if !r.failures.exceeded() {
		r.tracker.stop(reason)
	}
}

func (r *run) runBatch(ctx context.Context, b batch) error {
	if paused := r.Pause.Reason(ctx); paused != "" {
		r.stop(paused)
		return nil
	}
	reachable, unreachable := r.splitByReach(ctx, b)
	if b.component == version.Rancher {
		r.holdRancher(b.hops[finding.Server][0])
		r.holdRancherForApps(b.hops[finding.Server][0])
	}
	if len(reachable)+len(unreachable) == 0 || r.hasEnded() {
		return nil
	}
	watch, err := r.awaitCanaries(ctx, b)
	if err != nil || r.hasEnded() {
		return err
	}
	if err := r.awaitWaveGates(ctx, gate.BeforeWave, b); err != nil || r.hasEnded() {
		return err
	}
	if err := r.beginWave(ctx, b); err != nil || r.hasEnded() {
		return err
	}
	r.tracker.clearBlock(wavePrefix + b.wave.Name)
	for _, subjects := range [][]finding.Ref{reachable, unreachable} {
		inTurns(byCluster(subjects), r.turnsOf(b), func(inCluster []finding.Ref, own *turn) {
			own.afterLongWait = func() { r.verifyAgainIfDue(ctx, watch) }
			for _, subject := range inCluster {
				r.verifyAgainIfDue(ctx, watch)
				r.runHops(ctx, subject, b.hops[subject], own)
			}
		})
	}
	if r.hasEnded() {
		return nil
	}
	return r.awaitWaveGates(ctx, gate.AfterWave, b)
}

// runHops hands one subject's hops to the engine. With no hops, the engine only finishes a hop in flight.
// own is nil then.
func (r *run) runHops(ctx context.Context, subject finding.Ref, hops []driver.Hop, own *turn) {
	if r.tracker.isDropped(subject) || len(hops) > 0 && r.isHeld.Load() {
		return
	}
	gates := hopGates{run: r, subject: subject}
	if len(hops) > 0 {
		// The engine evaluates the gates too, but only after it has read the cluster.
		if decision := gates.previewBefore(hops[0]); decision.Outcome == gate.Stop {
			r.stop(decision.Reason)
			return
		}
	}
	job := r.job(subject, r.members)
	if r.maySkipHops(subject, hops) && r.skipIfUnreachable(ctx, subject, job.Driver) {
		return
	}
	job.Later = r.tracker.takeHops(subject, len(hops))
	job.Known = r.Plan.acceptedFor(subject)
	job.Gates = append(slices.Clip(job.Gates), gates)
	job.HasAfterGates = r.Custom.HasAfterHop(subject, r.waveOf(subject).Name)
	job.Sinks = slices.Concat(job.Sinks, r.hopSinks(subject, hops))
	if last := len(hops) - 1; last >= 0 && hops[last].To.IsMinor() && subject.Component() == version.Kubernetes {
		job.Preferred = r.testedPatches(r.members[subject], hops[last].To)
	}

	hasEnded := false
	if own != nil && own.givesNotice {
		job.Turn = hopTurn{turn: own, record: func(result engine.Result) {
			hasEnded = true
			r.recordRun(ctx, subject, job, hops, result, nil)
		}}
	}
	if result, err := r.Estate.Run(ctx, job, hops); !hasEnded {
		r.recordRun(ctx, subject, job, hops, result, err)
	}
}

// recordRun keeps the result of one run of the engine, and ends the apply if that calls for it.
func (r *run) recordRun(
	ctx context.Context, subject finding.Ref, job engine.Job, hops []driver.Hop, result engine.Result, err error,
) {
	r.tracker.addResult(subject, r.members[subject].ID, result)
	r.warnOfUntested(subject, job.Preferred, result.Finished)
	failure, failed := errors.AsType[*engine.Failure](err)
	switch {
	case err != nil && subject != finding.Server && r.Estate.IsGone(ctx, r.members[subject].ID):
		r.tracker.dropDeleted(clusterOf(subject))
	case failed && r.maySkipHops(subject, hops) && failure.Untried && result.State.UnreachableReason != "" &&
		ctx.Err() == nil:
		r.skip(subject, result.State.UnreachableReason)
	case failed:
		failure.Progress = r.renumber(subject, hops, failure.Progress)
		r.failures.add(r.waveOf(subject), ctx.Err() != nil)
		r.tracker.dropFailed(subject, failure)
		r.recordBlock(ctx, subject, slices.Concat(hops[result.HopsDone:], job.Later), failure, result.State)
	case result.Stopped != "":
		r.isHeld.CompareAndSwap(false, result.State.InFlight)
		r.stop(result.Stopped)
	default:
		r.tracker.setState(subject, result.State)
	}
}

// forEach calls do for each item, in order and at most limit at a time, and waits for all calls.
func forEach[T any](items []T, limit int, do func(T)) {
	var group errgroup.Group
	group.SetLimit(max(1, limit))
	for _, item := range items {
		group.Go(func() error {
			do(item)
			return nil
		})
	}
	_ = group.Wait() // No call returns an error.
}
