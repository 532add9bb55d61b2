package engine

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
)

// lastDiagnosisTimeout limits the diagnosis of a wait whose time is already up.
const lastDiagnosisTimeout = 20 * time.Second

// numbers matches the times and counts that make an old message look new.
var numbers = regexp.MustCompile(`\d+`)

// recordProgress restarts stall_after if the last poll found a state that this wait has not seen before.
func (w *wait) recordProgress(now time.Time) {
	messages := "unreachable"
	if !w.observer.isUnreachable() {
		messages = numbers.ReplaceAllString(strings.Join(w.last.waiting, "\n"), "")
	}
	state := fmt.Sprint(w.observer.verdict.NodesDone, len(w.last.waiting), messages)
	if w.seenStates[state] {
		return
	}
	w.seenStates[state] = true
	w.pace.recordStep(w.progressAt)
	w.previousCauses = nil
	w.diagnosisPause = min(w.diagnosisPause, w.settings.GracePeriod()/2)
	w.progressAt = now
	if !w.last.stableUntil.IsZero() {
		// Only the first stable_for counts as progress, so a cluster that keeps becoming unready does stall.
		w.progressAt = now.Add(w.settings.StableFor)
	}
}

// detectStall ends the wait if it is stuck, or makes a repair that lets it continue.
func (w *wait) detectStall(ctx context.Context) error {
	if !w.stableUntil().IsZero() {
		return nil
	}
	idle, grace := w.since(w.progressAt), w.settings.GracePeriod()
	isStalled := idle >= w.settings.StallAfter
	isSlow := idle >= max(grace, w.noDiagnosisFor, w.pace.usualStep())
	diagnosisIsDue := isSlow && w.since(w.diagnosedAt) >= w.diagnosisPause
	if !isStalled && !diagnosisIsDue {
		return nil
	}

	if isStalled && w.observer.observed.Cached {
		w.needsDirect = true
		return nil
	}
	found := w.diagnose(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	confirmed := w.confirmCauses(found, isStalled)
	w.diagnosisPause = grace / 2
	if !slices.ContainsFunc(found, w.callsForAction) {
		// The step may only be slow, and each diagnosis takes several requests.
		w.diagnosisPause = min(2*idle, 4*grace)
	}
	if w.observer.observed.Cached && slices.ContainsFunc(confirmed, w.callsForAction) {
		w.needsDirect, w.diagnosisPause = true, 0
		return nil
	}
	if repairing, err := w.repair(ctx, confirmed, isStalled); repairing || err != nil {
		return err
	}
	if isStalled {
		limit := stalled.On(w.subject, "no progress for %s (stall_after)", w.settings.StallAfter)
		return orderCauses(w.explainProblems(ctx, found), causes{limit})
	}
	if confirmed.hasPermanent() {
		return w.explainProblems(ctx, found)
	}
	return nil
}

// callsForAction reports a cause that ends the wait or is repaired, once it is confirmed.
func (w *wait) callsForAction(cause finding.Finding) bool {
	return cause.Permanent || w.repairer.canRepairNow(cause) && !w.repaired[cause.Key()]
}

// confirmCauses returns the blocks that two diagnoses in a row have found. After stall_after, one is enough.
func (w *wait) confirmCauses(found causes, isStalled bool) causes {
	confirmed := finding.Where(finding.Blocking(found), func(cause finding.Finding) bool {
		return isStalled || w.previousCauses[cause.Key()]
	})
	w.diagnosedAt = w.clock.Now()
	w.previousCauses = map[string]bool{}
	for _, cause := range found {
		w.previousCauses[cause.Key()] = true
	}
	return confirmed
}

func (w *wait) diagnose(ctx context.Context) causes {
	if len(w.last.causes) > 0 {
		return w.completeCauses(w.last.causes)
	}
	observed := w.observer.observed
	diagnosed := w.inspector.Diagnose(ctx, observed)
	// A driver's finding comes first, unless the diagnosis has given it a place.
	unplaced := finding.Where(finding.Blocking(observed.Findings), func(own finding.Finding) bool {
		return !slices.ContainsFunc(diagnosed, func(cause finding.Finding) bool { return cause.Key() == own.Key() })
	})
	return w.completeCauses(slices.Concat(unplaced, diagnosed))
}

// completeCauses adds the last request's failure, and applies `accept`.
func (w *wait) completeCauses(found causes) causes {
	if w.lastErr != nil {
		found = slices.Concat(causes{w.requestCause(w.lastErr)}, found)
	}
	return w.settings.Accept.Apply(found)
}

// explainProblems looks into a failed verification. That takes many requests, so it is done only as the wait ends.
func (w *wait) explainProblems(ctx context.Context, found causes) causes {
	explainer, canExplain := w.inspector.(driver.Explainer)
	if !canExplain || !w.last.unverified {
		return found
	}
	ctx, cancel := context.WithTimeout(ctx, lastDiagnosisTimeout)
	defer cancel()
	return w.completeCauses(explainer.Explain(ctx, w.observer.observed, w.last.causes))
}

// repair makes the repairs that the user allows. Each is made once in a wait: if its cause returns, it did not help.
func (w *wait) repair(ctx context.Context, confirmed causes, isStalled bool) (repairing bool, err error) {
	for _, cause := range confirmed {
		if !w.repairer.canRepairNow(cause) || w.repaired[cause.Key()] {
			continue
		}
		err := w.repairer.repair(ctx, cause)
		if err != nil && (isFinal(err) || isStalled) {
			return false, orderCauses(causes{cause}, w.explain(ctx, err))
		}
		repairing = true
		if err == nil {
			w.repaired[cause.Key()] = true
			w.previousCauses = nil
			w.progressAt = w.clock.Now()
		}
	}
	return repairing, nil
}

// explainTimeout diagnoses a wait that hop_timeout or `timeouts` has ended.
func (w *wait) explainTimeout(ctx context.Context) error {
	diagnosing, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastDiagnosisTimeout)
	defer cancel()
	if w.observer.observed.Cached {
		_ = w.observer.observe(diagnosing) // If this fails, the cached observation is the best that there is.
	}
	found, limit := w.diagnose(diagnosing), causes{w.cancelCause(ctx)}
	// A healthy hop shows the same messages as a stuck one, so they are not the cause while it makes progress.
	isProgressing := w.lastErr == nil && w.since(w.progressAt) < w.settings.GracePeriod()
	if isProgressing && !found.hasPermanent() {
		return slowHopError{orderCauses(limit, found)}
	}
	return orderCauses(w.explainProblems(diagnosing, found), limit)
}
