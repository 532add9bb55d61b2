package engine

import (
	"context"
	"fmt"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/gate"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
)

// maxGateWaits ends a run whose gate keeps passing without the lock, and then saying Wait under it.
const maxGateWaits = 10

// gateError carries a gate's Wait or Stop up to Run. Neither is a failure.
type gateError struct {
	decision gate.Decision
	hop      driver.Hop
}

func (e *gateError) Error() string { return e.decision.Reason }

// gateChecker asks the job's gates.
type gateChecker struct {
	config
	gates         []gate.Gate
	hasAfterGates bool
	pause         *pauseChecker
	observer      *observer
	journal       *journalWriter
	reporter      *reporter
	warnings      *warnings
}

// checkBefore asks the gates once. It does not wait, since the caller may hold the lock.
func (g gateChecker) checkBefore(ctx context.Context, hop driver.Hop) error {
	if err := g.pause.check(ctx, hop); err != nil {
		return err
	}
	return g.errorOf(gate.Evaluate(ctx, g.gates, g.point(gate.BeforeHop, hop)), hop)
}

// previewBefore returns the *gateError of a gate that can tell, with no request, that it would say Stop.
func (g gateChecker) previewBefore(hop driver.Hop) error {
	if decision := gate.Preview(g.gates, g.point(gate.BeforeHop, hop)); decision.Outcome == gate.Stop {
		return g.errorOf(decision, hop)
	}
	return nil
}

// checkLast is checkBefore for the last time before a hop begins. It puts what was accepted in the hop's entry.
func (g gateChecker) checkLast(ctx context.Context, entry *journal.Entry) error {
	if err := g.pause.check(ctx, hopOf(entry)); err != nil {
		return err
	}
	return g.conclude(gate.Evaluate(ctx, g.gates, g.point(gate.BeforeHop, hopOf(entry))), entry)
}

// checkJournal blocks a hop whose entry was not stored, if a gate after the hop depends on that.
func (g gateChecker) checkJournal() error {
	if !g.hasAfterGates || g.journal.isWritable() && g.journal.reads.worked {
		return nil
	}
	const cause = "the hop has a gate after it, and there is no journal to remember whether that has passed"
	return g.warnings.addUnlessBlock(g.applyAccept(gateNeedsJournal.On(g.subject, cause)))
}

// waitBefore waits after checkBefore has returned Wait. count is how often that has happened for this hop.
func (g gateChecker) waitBefore(ctx context.Context, closed *gateError, count int) error {
	if count > maxGateWaits {
		reason := fmt.Sprintf("a gate opened and closed again %d times: %s", maxGateWaits, closed.decision.Reason)
		return g.errorOf(gate.Decision{Outcome: gate.Fail, Reason: reason}, closed.hop)
	}
	decision, _, err := g.await(ctx, gate.BeforeHop, closed.hop)
	if err != nil {
		return err
	}
	return g.errorOf(decision, closed.hop)
}

// waitAfter asks the gates of the journal's hop until none says Wait, and reports whether it had to wait.
func (g gateChecker) waitAfter(ctx context.Context) (waited bool, err error) {
	decision, waited, err := g.await(ctx, gate.AfterHop, hopOf(g.journal.record.Hop))
	if err == nil && decision.Outcome == gate.Stop {
		markStopped := func(entry *journal.Entry) { entry.Stopped, entry.Failure = decision.Reason, nil }
		err = g.retry(ctx, func() error { return g.journal.updateHop(ctx, markStopped) })
	}
	if err != nil {
		return waited, err
	}
	return waited, g.conclude(decision, g.journal.record.Hop)
}

func (g gateChecker) conclude(decision gate.Decision, entry *journal.Entry) error {
	if decision.Outcome == gate.Pass {
		g.warnings.add(decision.Findings...)
		entry.Accepted = appendAccepted(entry.Accepted, decision.Findings)
	}
	return g.errorOf(decision, hopOf(entry))
}

func (g gateChecker) await(
	ctx context.Context, when gate.When, hop driver.Hop,
) (decision gate.Decision, waited bool, err error) {
	waiter := gate.Waiter{
		Gates:        g.gates,
		Clock:        g.clock,
		PollInterval: g.settings.PollInterval,
		Timeout:      g.settings.StallAfter,
		Pause:        g.pause.read,
		OnWait: func(decision gate.Decision) {
			if !waited {
				g.reporter.setDoing("waiting for a gate")
			}
			waited = true
			g.reporter.reportWaiting(ctx, []string{decision.Reason})
		},
	}
	decision, err = waiter.Await(ctx, g.point(when, hop))
	return decision, waited, err
}

func (g gateChecker) point(when gate.When, hop driver.Hop) gate.Point {
	history := g.journal.record.History
	return gate.Point{
		When:         when,
		Now:          g.clock.Now(),
		Subject:      g.subject,
		From:         hop.From,
		To:           hop.To,
		History:      history,
		Attempts:     g.observer.state(g.journal.record).Attempts(hop.To),
		Expected:     gate.ExpectedDuration(history, g.settings.HopTimeout),
		HopsFinished: len(g.journal.finished),
	}
}

func (g gateChecker) errorOf(decision gate.Decision, hop driver.Hop) error {
	switch decision.Outcome {
	case gate.Pass:
		return nil
	case gate.Wait, gate.Stop:
		return &gateError{decision: decision, hop: hop}
	}
	if len(decision.Findings) > 0 {
		return causes(decision.Findings)
	}
	// Only a gate of the user's has a name to accept.
	found := gateFailed.On(g.subject, "%s", decision.Reason)
	found.Unwaivable = true
	return found
}
