package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/gate"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
)

// Run waits for any hop in flight, then makes the planned hops that are still needed.
// Its error is a *Failure. If there is nothing to do, it writes nothing.
func Run(ctx context.Context, job Job, hops []driver.Hop) (Result, error) {
	r := newRunner(newComponents(job), job, hops)
	err := r.run(ctx)
	result := r.result()
	if stop, ok := errors.AsType[*gateError](err); ok {
		result.Stopped = stop.decision.Reason
		return result, nil
	}
	return result, err
}

// runner takes one subject through its planned hops.
type runner struct {
	config
	hops, later []driver.Hop
	hopsDone    int

	observer   *observer
	journal    *journalWriter
	reporter   *reporter
	refresher  refresher
	acquirer   lockAcquirer
	gates      gateChecker
	prechecker prechecker
	resumer    resumer
	phases     phases
	failures   failureRecorder
	turn       *turnKeeper
	// common gives the result, apart from HopsDone.
	common func() Result
}

func (r *runner) result() Result {
	result := r.common()
	result.HopsDone = r.hopsDone
	return result
}

// run returns nil, a *Failure, or the *gateError of a gate that said Stop.
func (r *runner) run(ctx context.Context) error {
	// waits counts, for each hop, how often a gate has made the run give up the lock and start over.
	waits := map[int]int{}
	for {
		err := r.attempt(ctx)
		if errors.Is(err, errTooEarly) {
			r.prechecker.cache.clear()
			r.turn.await(ctx)
			if err = r.gates.previewBefore(r.hops[0]); err == nil {
				continue
			}
		}
		closed, ok := errors.AsType[*gateError](err)
		if !ok || closed.decision.Outcome != gate.Wait {
			return err
		}
		// Here the lock is released and hop_timeout is not running. The next attempt observes everything again.
		waits[r.hopsDone]++
		if err := r.gates.waitBefore(ctx, closed, waits[r.hopsDone]); err != nil {
			return r.fail(ctx, err)
		}
	}
}

// attempt makes hops until all are done, one fails, a gate does not pass, or it must wait for its turn.
func (r *runner) attempt(ctx context.Context) error {
	r.reporter.reset(len(r.hops))
	r.turn.beginAttempt()
	if err := r.refresher.refresh(ctx); err != nil {
		return r.fail(ctx, err)
	}
	if hasWork, err := r.precheck(ctx); err != nil || !hasWork {
		return r.fail(ctx, err)
	}

	if !r.prechecker.cache.valid && r.turn.check() != nil {
		return errTooEarly
	}
	release, err := r.acquirer.acquire(ctx)
	if err != nil {
		r.nameAwaitedHop()
		return r.fail(ctx, err)
	}
	defer release()
	defer r.observer.startWatching()()
	// The last holder of the lock may have made some of the hops.
	refresh := r.refresher.refresh
	if r.prechecker.cache.valid {
		refresh = r.refresher.refreshIfChanged
	}
	if err := refresh(ctx); err != nil {
		return r.fail(ctx, err)
	}

	resume := func(ctx context.Context) error { return r.resumer.resume(ctx, len(r.hops) > 0) }
	if err := r.withHopTimeout(ctx, resume); err != nil {
		return err
	}
	for i, hop := range r.hops {
		if r.observer.needsHop(hop) {
			r.reporter.setPlannedHop(hop, i+1)
			r.turn.isLastHop = i == len(r.hops)-1
			makeHop := func(ctx context.Context) error { return r.makeHop(ctx, r.routeFrom(i)) }
			if err := r.withHopTimeout(ctx, makeHop); err != nil {
				return err
			}
		}
		r.hopsDone = i + 1
	}
	r.turn.end(r.result())
	return nil
}

// precheck reports whether there is work to take the lock for. It writes nothing, so neither does a run that may
// not start.
func (r *runner) precheck(ctx context.Context) (hasWork bool, err error) {
	if r.observer.state(r.journal.record).InFlight {
		return true, nil
	}
	next := r.nextHop()
	if next < 0 {
		r.hopsDone = len(r.hops)
		return false, nil
	}
	// While a restore keeps Rancher stopped, the pause cannot be read.
	blocks := r.unacceptedBlocks(driver.UnfinishedRestore(r.journal.record))
	if len(blocks) > 0 && r.observer.isUnreachable() {
		r.reporter.setPlannedHop(r.hops[next], next+1)
		r.hopsDone = next
		return true, blocks
	}
	if err = r.gates.checkBefore(ctx, r.hops[next]); err != nil {
		r.reporter.setPlannedHop(r.hops[next], next+1)
	} else if r.prechecker.isMeaningful(ctx, r.hops[next]) {
		r.reporter.setPlannedHop(r.hops[next], next+1)
		err = r.prechecker.check(ctx, r.routeFrom(next))
		if isFinding(err) && ctx.Err() == nil && !r.prechecker.isMeaningful(ctx, r.hops[next]) {
			// Another run took the lock during the checks, which may have found its hop. They run again under the lock.
			r.prechecker.cache.clear()
			err = nil
		}
	}
	if err != nil {
		r.hopsDone = next
	}
	return true, err
}

// makeHop makes route[0].
func (r *runner) makeHop(ctx context.Context, route []driver.Hop) error {
	if err := r.gates.checkBefore(ctx, route[0]); err != nil {
		return err
	}
	earlier := r.journal.record.Hop
	wasWriting := earlier != nil && earlier.Step == journal.StepWrite && earlier.To.Matches(route[0].To)
	err := runPhases(ctx, r.phases.all(), &currentHop{route: route})
	// The write of a killed run may show only after this run has begun. An App lags behind its Helm release.
	if found, ok := errors.AsType[finding.Finding](err); ok && found.ID == offPath.ID && wasWriting &&
		r.observer.isTargetOf(earlier) {
		return r.resumer.resume(ctx, true)
	}
	return err
}

func (r *runner) withHopTimeout(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, r.settings.HopTimeout, errHopTimeout)
	defer cancel()
	return r.fail(ctx, work(ctx))
}

// fail turns an error into a *Failure. It returns nil and a *gateError unchanged. Before the subject's turn, every
// error becomes errTooEarly, since the hops that are still running may be its cause.
func (r *runner) fail(ctx context.Context, err error) error {
	if err != nil && (errors.Is(err, errTooEarly) || r.turn.check() != nil) {
		return errTooEarly
	}
	if _, isGate := errors.AsType[*gateError](err); isGate || err == nil {
		return err
	}
	return r.failures.record(ctx, err, r.hopsDone)
}

// nameAwaitedHop tells the failure of a run that never got the lock which hop it was waiting for.
func (r *runner) nameAwaitedHop() {
	if entry := r.journal.record.Hop; r.observer.isTargetOf(entry) {
		r.reporter.setPlannedHop(hopOf(entry), 0)
	} else if next := r.nextHop(); next >= 0 {
		r.reporter.setPlannedHop(r.hops[next], next+1)
		r.hopsDone = next
	}
}

// nextHop returns the index of the first hop that is still needed, or -1.
func (r *runner) nextHop() int { return slices.IndexFunc(r.hops, r.observer.needsHop) }

func (r *runner) routeFrom(index int) []driver.Hop { return slices.Concat(r.hops[index:], r.later) }

func hopOf(entry *journal.Entry) driver.Hop { return driver.Hop{From: entry.From, To: entry.To} }
