package engine

import (
	"context"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
)

// healthMonitor compares the subject's health after a hop with the hop's baseline.
type healthMonitor struct {
	config
	inspector driver.Inspector
	journal   *journalWriter
	reads     *sharedReads
	pace      *pace

	// problems and warnings are from the last verification. Only problems keep the hop from finishing.
	problems causes
	warnings []finding.Finding
	// blocks are all that it found, including those that are accepted or in the baseline.
	blocks []finding.Finding
	// failingSince is when the verifications began to find problems. The next one is not made before retryAt.
	failingSince, retryAt time.Time
	// jobsSince is when Jobs were first seen running. No verification is made for them before jobsAwaitedUntil.
	jobsSince, jobsAwaitedUntil time.Time
}

// isDue is false during the pause after a failed verification.
func (m *healthMonitor) isDue() bool { return len(m.problems) == 0 || !m.clock.Now().Before(m.retryAt) }

// awaitedJobs names the Jobs that a verification would only find unfinished, as it usually would when the last node
// is done. Now and then it names none, so that a verification says why one of them does not finish.
func (m *healthMonitor) awaitedJobs(ctx context.Context) []string {
	watcher, canWatch := m.inspector.(driver.JobWatcher)
	if !canWatch {
		return nil
	}
	now, grace := m.clock.Now(), m.settings.GracePeriod()
	running := watcher.RunningJobs(ctx)
	switch {
	case len(running) == 0:
		if !m.jobsSince.IsZero() {
			m.jobsSince, m.retryAt = time.Time{}, now
		}
	case m.jobsSince.IsZero():
		m.jobsSince, m.jobsAwaitedUntil = now, now.Add(max(grace/2, m.pace.usualStep()))
	case !now.Before(m.jobsAwaitedUntil):
		m.jobsAwaitedUntil = now.Add(min(now.Sub(m.jobsSince), grace))
		return nil
	}
	return running
}

// verify pauses longer, the longer it has been failing.
func (m *healthMonitor) verify(ctx context.Context) {
	if len(m.problems) == 0 {
		m.failingSince = m.clock.Now()
	}
	findings := m.inspector.Verify(m.reads.in(ctx))
	pause := min(m.since(m.failingSince)/2, m.settings.GracePeriod()/4)
	m.retryAt = m.clock.Now().Add(max(pause, m.settings.PollInterval/2))

	m.problems, m.warnings, m.blocks = nil, nil, finding.Blocking(findings)
	for _, found := range finding.Sorted(m.settings.Accept.Apply(findings)) {
		switch {
		case !failsVerification(found):
			m.warnings = append(m.warnings, found)
		case found.Required, m.settings.RepairsExisting(found), !inBaseline(m.journal.record.Hop.Baseline, found):
			m.problems = append(m.problems, found)
		case found.Severity == finding.Unknown:
			m.warnings = append(m.warnings, found)
		default:
			found.Summary = finding.Sentence(found.Summary) + " This problem existed before the hop."
			m.warnings = append(m.warnings, found.WithSeverity(finding.Warn))
		}
	}
}
