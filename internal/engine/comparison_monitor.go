package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
)

// maxNamed limits the findings of one id that a comparison prints.
const maxNamed = 50

var notCompared = finding.MustRule(finding.StageVerify, "not-compared")

// comparisonMonitor compares the subject once with what was well before the hop, and then follows what it found.
// It does not start over for each new finding: in a large estate something is always restarting.
type comparisonMonitor struct {
	config
	// comparer may be nil.
	comparer driver.Comparer
	journal  *journalWriter
	// reads has those of a verification in the same poll.
	reads *sharedReads
	// mayRunEarly is Job.InspectsAtOnce.
	mayRunEarly bool

	// open has what may still hold the hop, by key.
	open map[string]regression
	// notes has what does not, by key.
	notes map[string]finding.Finding
	// The first comparison was at startedAt, and the last at comparedAt. The next is not made before nextAt.
	startedAt, comparedAt, nextAt time.Time
}

// regression is something that was well before the hop, and has been seen unwell after it.
type regression struct {
	finding.Finding
	firstSeen time.Time
	// wellSince is zero if the last comparison found it unwell.
	wellSince time.Time
}

// earlyComparison is a first comparison that was given the blocks of an earlier verification.
type earlyComparison struct {
	reported, findings []finding.Finding
}

// compareDuring makes a first comparison while verify runs, for begin. It returns nil if it has only called verify.
func (m *comparisonMonitor) compareDuring(
	ctx context.Context, reported []finding.Finding, verify func(context.Context),
) (early *earlyComparison) {
	request := driver.Comparison{Before: m.journal.record.Hop.Healthy, Reported: reported}
	var comparing sync.WaitGroup
	if m.mayRunEarly && m.comparer != nil && request.Before != "" {
		early = &earlyComparison{reported: reported}
		shared := m.reads.in(ctx)
		comparing.Go(func() { early.findings = m.comparer.Compare(shared, request) })
	}
	verify(ctx)
	comparing.Wait()
	return early
}

func (m *comparisonMonitor) hasStarted() bool { return !m.startedAt.IsZero() }

// begin compares everything again. It uses early, which may be nil, if that was given the same blocks.
func (m *comparisonMonitor) begin(ctx context.Context, reported []finding.Finding, early *earlyComparison) pollResult {
	m.startedAt = time.Time{}
	m.compare(ctx, reported, early)
	return m.result(ctx)
}

// poll is given the blocks of the last verification.
func (m *comparisonMonitor) poll(ctx context.Context, reported []finding.Finding) pollResult {
	if !m.clock.Now().Before(m.nextAt) {
		m.compare(ctx, reported, nil)
	}
	return m.result(ctx)
}

func (m *comparisonMonitor) result(ctx context.Context) pollResult {
	var problems causes
	var pending []string
	for _, key := range slices.Sorted(maps.Keys(m.open)) {
		switch r := m.open[key]; {
		case !r.wellSince.IsZero():
			pending = append(pending, r.Name()+" has recovered, and must stay well for "+m.settings.StableFor.String())
		case r.Severity != finding.Warn:
			problems = append(problems, r.Finding)
		case !m.hasHadItsTime(ctx, r):
			pending = append(pending, "waiting for "+r.Subject+" to come back")
		case m.settings.FailOnBrokenWorkload:
			problems = append(problems, r.WithSeverity(finding.Block))
		}
	}
	if len(problems) > 0 {
		return waitForProblems(m.limit(problems))
	}
	if len(pending) == 0 {
		return pollResult{}
	}
	return pollResult{waiting: pending[:min(len(pending), maxNamed)], stableUntil: m.nextAt}
}

// hasHadItsTime reports that one of the user's workloads is not just slow to start. Waiting for one never uses up
// hop_timeout.
func (m *comparisonMonitor) hasHadItsTime(ctx context.Context, r regression) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < m.settings.GracePeriod() {
		return true
	}
	return m.comparedAt.Sub(r.firstSeen) >= m.settings.RecoveryPeriod()
}

func (m *comparisonMonitor) compare(ctx context.Context, reported []finding.Finding, early *earlyComparison) {
	began := m.clock.Now()
	isFirst := !m.hasStarted()
	if isFirst {
		m.startedAt, m.open, m.notes = began, map[string]regression{}, map[string]finding.Finding{}
	} else if len(m.open) == 0 {
		return
	}
	request := driver.Comparison{Before: m.journal.record.Hop.Healthy, Reported: reported}
	for _, r := range m.open {
		request.Recheck = append(request.Recheck, r.Finding)
	}
	findings := m.settings.Accept.Apply(m.run(ctx, request, early))
	m.reads.forget()
	now := m.clock.Now()
	m.update(findings, isFirst, now)
	m.comparedAt = now
	backoff := min(now.Sub(m.startedAt)/4, m.settings.GracePeriod()/2)
	m.nextAt = now.Add(max(m.settings.PollInterval, backoff, min(4*now.Sub(began), m.settings.GracePeriod())))
}

func (m *comparisonMonitor) run(
	ctx context.Context, request driver.Comparison, early *earlyComparison,
) []finding.Finding {
	hasSameSubject := func(a, b finding.Finding) bool { return a.Subject == b.Subject }
	switch {
	case early != nil && slices.EqualFunc(early.reported, request.Reported, hasSameSubject):
		return early.findings
	case m.comparer == nil:
		return nil
	case request.Before == "":
		const message = "the journal has no record of what worked before this hop, so only the other checks verified it"
		return []finding.Finding{notCompared.On(m.subject, message).WithSeverity(finding.Info)}
	}
	return m.comparer.Compare(m.reads.in(ctx), request)
}

func (m *comparisonMonitor) update(findings []finding.Finding, isFirst bool, now time.Time) {
	// A fault of the platform can change its form, as when a workload is gone and then its replacement crashes.
	wasFailing, wasUnread := false, false
	for _, r := range m.open {
		wasFailing = wasFailing || r.wellSince.IsZero() && r.Severity == finding.Block
		wasUnread = wasUnread || r.Severity == finding.Unknown
	}
	seen, isUnread := map[string]bool{}, false
	for _, found := range findings {
		r, isOpen := m.open[found.Key()]
		switch {
		case found.Accepted || found.Permanent || found.Severity == finding.Info:
			m.notes[found.Key()] = found
			continue
		case inBaseline(m.journal.record.Hop.Baseline, found):
			continue
		case isOpen:
		case isFirst || wasUnread || found.Severity == finding.Unknown || wasFailing && found.Severity == finding.Block:
			r.firstSeen = now
		default:
			continue
		}
		seen[found.Key()], isUnread = true, isUnread || found.Severity == finding.Unknown
		m.open[found.Key()] = regression{Finding: found, firstSeen: r.firstSeen}
	}
	for key, r := range m.open {
		// What could not be read has not been seen to recover.
		if seen[key] || isUnread && r.Severity != finding.Unknown {
			continue
		}
		if r.wellSince.IsZero() {
			r.wellSince = now
			m.open[key] = r
		}
		// A pod that keeps crashing is ready in between, so the platform must stay well.
		if r.Severity != finding.Block || now.Sub(r.wellSince) >= m.settings.StableFor {
			delete(m.open, key)
		}
	}
}

// warnings are for a hop that the comparison no longer holds.
func (m *comparisonMonitor) warnings() []finding.Finding {
	all := slices.Collect(maps.Values(m.notes))
	for _, r := range m.open {
		all = append(all, r.Finding)
	}
	return m.limit(all)
}

// limit replaces the findings of an id beyond maxNamed with one that counts them.
func (m *comparisonMonitor) limit(findings []finding.Finding) (named []finding.Finding) {
	counts := map[string]int{}
	var firstLeftOut []finding.Finding
	for _, found := range finding.Sorted(findings) {
		counts[found.ID]++
		if counts[found.ID] <= maxNamed {
			named = append(named, found)
		} else if counts[found.ID] == maxNamed+1 {
			firstLeftOut = append(firstLeftOut, found)
		}
	}
	for _, found := range firstLeftOut {
		rule := finding.Rule{ID: found.ID, Severity: found.Severity, Remedy: "Start with those that are named."}
		named = append(named, rule.On(m.subject, "%d more have this finding", counts[found.ID]-maxNamed))
	}
	return named
}
