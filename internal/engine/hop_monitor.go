package engine

import (
	"context"
	"slices"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

// hopMonitor follows one written hop until its nodes are done and it has been healthy for stable_for.
type hopMonitor struct {
	nodes  nodeMonitor
	health healthMonitor
	stable stability
	turn   *turnKeeper

	comparison comparisonMonitor
	// isComparing is set once stable_for has passed.
	isComparing bool
}

// hopMonitorFactory is a hopMonitor that has seen nothing yet.
type hopMonitorFactory hopMonitor

func (f hopMonitorFactory) newMonitor() *hopMonitor { return new(hopMonitor(f)) }

// poll checks the nodes and, if they are done, the subject's health.
func (m *hopMonitor) poll(ctx context.Context) (pollResult, error) {
	if result, err := m.pollNodes(ctx); err != nil || len(result.waiting) > 0 {
		m.startOver()
		return result, err
	}
	return m.pollHealth(ctx)
}

func (m *hopMonitor) pollNodes(ctx context.Context) (pollResult, error) {
	waiting, err := m.nodes.poll(ctx)
	return pollResult{waiting: waiting}, err
}

func (m *hopMonitor) pollHealth(ctx context.Context) (pollResult, error) {
	m.health.journal.record.Hop.Step = journal.StepVerify
	if m.isComparing {
		if result := m.comparison.poll(ctx, m.health.blocks); len(result.waiting) > 0 {
			return result, ctx.Err()
		}
	}
	now := m.stable.clock.Now()
	// Verifying takes many requests, so it is done only at the start and the end of stable_for.
	var verified verification
	if !m.stable.isRunning(now) {
		var err error
		if verified, err = m.verify(ctx, now); err != nil || len(verified.waiting) > 0 {
			return verified.pollResult, err
		}
	}
	if result := m.stable.recordReady(now); len(result.waiting) > 0 || m.isComparing {
		m.turn.noteStableUntil(result.stableUntil)
		return result, ctx.Err()
	}
	// The comparison comes last, so that what a drain has moved has had stable_for to start.
	m.isComparing = true
	return m.comparison.begin(ctx, m.health.blocks, verified.early), ctx.Err()
}

// verification is what keeps the subject from being healthy. If nothing does, it may have a comparison too.
type verification struct {
	pollResult
	early *earlyComparison
}

func (m *hopMonitor) verify(ctx context.Context, now time.Time) (verified verification, _ error) {
	var jobs []string
	if !m.stable.hasStarted() && m.stable.observer.isWatching {
		jobs = m.health.awaitedJobs(ctx)
	}
	if len(jobs) == 0 && m.health.isDue() {
		if m.stable.wouldEnd(now) {
			if err := m.stable.observer.confirm(ctx); err != nil {
				return verified, err
			}
		}
		verified.early = m.verifyHealth(ctx)
	}
	switch {
	case len(m.health.problems) > 0:
		m.startOver()
		verified.pollResult = m.withRegressions(ctx, waitForProblems(m.health.problems))
	case len(jobs) > 0:
		verified.pollResult = waitFor("verifying: waiting for the Jobs " + text.Clean(text.List(jobs)))
	}
	return verified, nil
}

// verifyHealth makes the comparison together with the verification that ends stable_for, which usually passes.
func (m *hopMonitor) verifyHealth(ctx context.Context) *earlyComparison {
	m.health.reads.forget()
	if m.stable.hasStarted() && !m.isComparing {
		return m.comparison.compareDuring(ctx, m.health.blocks, m.health.verify)
	}
	m.health.verify(ctx)
	return nil
}

func (m *hopMonitor) startOver() {
	m.stable.reset()
	m.isComparing = false
}

// withRegressions adds to the causes of a verification that keeps failing, so that one problem does not hide another.
func (m *hopMonitor) withRegressions(ctx context.Context, result pollResult) pollResult {
	if m.health.since(m.health.failingSince) >= m.health.settings.GracePeriod() {
		regressions := finding.Blocking(m.comparison.poll(ctx, m.health.blocks).causes)
		result.causes = slices.Concat(result.causes, regressions)
	}
	return result
}

// warnings are those of a hop that is verified.
func (m *hopMonitor) warnings() []finding.Finding {
	return slices.Concat(m.health.warnings, m.comparison.warnings())
}

func waitForProblems(problems causes) pollResult {
	waiting := make([]string, len(problems))
	for i, problem := range problems {
		waiting[i] = "verifying " + problem.Headline()
	}
	return pollResult{waiting: slices.Compact(waiting), causes: problems, unverified: true}
}
