package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Wait follows the subject, whoever is upgrading it, until it is done and verified at target or later.
// A zero target matches any version. Wait takes no lock, writes nothing and asks no gate.
func Wait(ctx context.Context, job Job, target version.Version) (Result, error) {
	job.Driver = readOnlyDriver{job.Driver}
	job.Settings.Repair = nil
	c := newComponents(job)
	defer c.observer.startWatching()()
	return runTask(ctx, c, &waitTask{
		target: target, observer: c.observer, journal: c.journal, reporter: c.reporter, waiter: c.waiter,
		warnings: c.warnings, checker: c.checker, monitors: c.monitors,
	})
}

// readOnlyDriver hides a driver's optional interfaces, so that Continue is never called.
type readOnlyDriver struct{ driver.Driver }

type waitTask struct {
	target   version.Version
	observer *observer
	journal  *journalWriter
	reporter *reporter
	waiter   waiter
	warnings *warnings
	checker  checker
	monitors hopMonitorFactory

	// monitor follows the hop to the version that is currently written.
	monitor *hopMonitor
}

func (t *waitTask) run(ctx context.Context) error {
	if err := t.waiter.await(ctx, "waiting", t.poll); err != nil {
		return err
	}
	t.warnings.add(t.monitor.warnings()...)
	return nil
}

func (t *waitTask) poll(ctx context.Context) (pollResult, error) {
	if t.monitor == nil || !t.observer.isTargetOf(t.journal.record.Hop) {
		if err := t.followCurrentHop(ctx); err != nil {
			return pollResult{}, err
		}
	}
	if desired := t.observer.observed.Desired; desired.CompareStated(t.target) < 0 {
		message := fmt.Sprintf("the version is %s, and nothing has written %s yet", desired, t.target)
		return waitFor(t.observer.withWaiting(message)...), nil
	}
	return t.monitor.poll(ctx)
}

// followCurrentHop uses the baseline of the run that started the hop, if the journal has it.
func (t *waitTask) followCurrentHop(ctx context.Context) error {
	if t.observer.observed.Desired.IsZero() {
		return errors.New("the cluster reports no Kubernetes version yet")
	}
	if err := t.journal.load(ctx); err != nil {
		return err
	}
	if !t.observer.isTargetOf(t.journal.record.Hop) {
		t.journal.record.Hop = t.checker.adoptedEntry(ctx)
	}
	if entry := t.journal.record.Hop; !entry.From.Matches(entry.To) {
		t.reporter.setHop(hopOf(entry))
	}
	t.monitor = t.monitors.newMonitor()
	return nil
}

func (t *waitTask) finalState() string {
	return "This action only waits: it wrote nothing, and any upgrade in progress continues."
}
