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
	if !m.stable.isRunning(now) {
		if result, err := m.verify(ctx, now); err != nil || len(result.waiting) > 0 {
			return result, err
		}
	}
	if result := m.stable.recordReady(now); len(result.waiting) > 0 || m.isComparing {
		m.comparison.early = nil
		m.turn.noteStableUntil(result.stableUntil)
		return result, ctx.Err()
	}
	// The comparison comes last, so that what a drain has moved has had stable_for to start.
	m.isComparing = true
	m.comparison.reset()
	return m.comparison.poll(ctx, m.health.blocks), ctx.Err()
}

// verify returns what keeps the subject from being healthy.
func (m *hopMonitor) verify(ctx context.Context, now time.Time) (pollResult, error) {
	var jobs []string
	if !m.stable.hasStarted() && m.stable.observer.isWatching {
		jobs = m.health.awaitedJobs(ctx)
	}
	if len(jobs) == 0 && m.health.isDue() {
		if m.stable.wouldEnd(now) {
			if err := m.stable.observer.confirm(ctx); err != nil {
				return pollResult{}, err
			}
		}
		m.verifyHealth(ctx)
	}
	switch {
	case len(m.health.problems) > 0:
		m.startOver()
		return m.withRegressions(ctx, waitForProblems(m.health.problems)), nil
	case len(jobs) > 0:
		return waitFor("verifying: waiting for the Jobs " + text.Clean(text.List(jobs))), nil
	}
	return pollResult{}, nil
}

// verifyHealth makes the comparison together with the verification that ends stable_for, which usually passes.
func (m *hopMonitor) verifyHealth(ctx context.Context) {
	m.health.reads.forget()
	if m.stable.hasStarted() && !m.isComparing {
		defer m.comparison.startEarly(ctx, m.health.blocks)()
	}
	m.health.verify(ctx)
}

func (m *hopMonitor) startOver() {
	m.comparison.early = nil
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
