package engine

import (
	"context"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
)

const doingUpgrade = "upgrading"

// waitPhase waits until every node is Ready at the version that was written.
type waitPhase struct {
	observer *observer
	journal  *journalWriter
	reporter *reporter
	waiter   waiter
	monitors hopMonitorFactory
}

func (p waitPhase) run(ctx context.Context, hop *currentHop) error {
	entry := p.journal.record.Hop
	if !entry.Written() {
		// The version is written even if the journal cannot be reached. The first progress report saves the step.
		entry.Step = journal.StepWait
	}
	p.observer.assumeWritten(entry.To)
	p.reporter.hopStarted(ctx)

	hop.monitor = p.monitors.newMonitor()
	hop.wait = p.waiter.begin(doingUpgrade)
	// The cache has the write, or else the first poll asks for a direct observation.
	hop.wait.needsDirect = false
	return hop.wait.until(ctx, hop.monitor.pollNodes)
}
