package engine

import (
	"context"
	"slices"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

// nodeMonitor follows the nodes of a written hop, and lets the driver make the hop's later writes.
type nodeMonitor struct {
	config
	driver   driver.Driver
	observer *observer
	lock     *lockGuard
	journal  *journalWriter
	hopState hopState

	// otherVersionSince is set by one poll. It takes a later one to fail the hop, since a replica's cache can lag
	// behind a write.
	otherVersionSince time.Time
}

// poll returns what the hop is waiting for.
func (m *nodeMonitor) poll(ctx context.Context) ([]string, error) {
	entry, observed := m.journal.record.Hop, m.observer.observed
	if !observed.Desired.Matches(entry.To) {
		switch {
		case observed.Cached:
			return nil, driver.ErrCached
		case m.otherVersionSince.IsZero():
			m.otherVersionSince = m.clock.Now()
		case m.since(m.otherVersionSince) >= m.settings.PollInterval/2:
			return nil, m.explainOtherVersion()
		}
		return []string{"the version has changed to " + observed.Desired.String()}, nil
	}
	m.otherVersionSince = time.Time{}

	waiting := slices.Clip(m.observer.verdict.Waiting)
	if continuer, ok := m.driver.(driver.Continuer); ok {
		if lockErr := m.checkLock(ctx); lockErr == nil {
			if err := continuer.Continue(ctx, m.hopState, observed); err != nil {
				return nil, err
			}
		} else if len(waiting) > 0 {
			return append(waiting, text.Clean("cannot write without the lock: "+lockErr.Error())), nil
		}
	}
	if cordoned := m.cordonedByHop(entry); len(cordoned) > 0 {
		return append(waiting, "cordoned: "+text.Clean(text.List(cordoned))), nil
	}
	return waiting, nil
}

// checkLock does not require a copy of the lock that the hop itself has made unreachable.
func (m *nodeMonitor) checkLock(ctx context.Context) error {
	if m.subject.Kind == finding.KindServer || m.observer.isUnreachable() {
		return m.lock.checkWithoutCopy(ctx)
	}
	return m.lock.check(ctx)
}

func (m *nodeMonitor) cordonedByHop(entry *journal.Entry) []string {
	return slices.DeleteFunc(m.observer.observed.CordonedNodes(), func(name string) bool {
		accepted := m.settings.Accept.Covers(finding.Finding{ID: driver.NodeCordoned, Subject: name})
		return accepted || m.observer.ignoredNodes[name] || slices.Contains(entry.Cordoned, name)
	})
}

// explainOtherVersion gives the cause of a desired version that is no longer the hop's.
func (m *nodeMonitor) explainOtherVersion() error {
	observed, record := m.observer.observed, m.journal.record
	// The driver may know the cause, as when a cloud refused the write and Rancher reverted it.
	if known := finding.Blocking(observed.Findings); len(known) > 0 {
		return causes(known)
	}
	if rollback := driver.DetectRollback(m.subject, observed, record); len(rollback) > 0 {
		return causes(rollback)
	}
	const format = "something else set the version to %s during the hop to %s"
	return offPath.On(m.subject, format, observed.Desired, record.Hop.To)
}
