package engine

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/event"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

func (t *serverRestore) runStep(ctx context.Context, step driver.RestoreStep) error {
	if t.journal.record.Restoring.Step != step.Name {
		err := t.retry(ctx, func() error {
			return t.update(ctx, func(restoring *journal.Restore) { restoring.Step = step.Name })
		})
		if err != nil {
			return err
		}
	}
	return t.poll(ctx, step)
}

func (t *serverRestore) announce(ctx context.Context, doing string) {
	t.reporter.setDoing(doing)
	t.reporter.send(ctx, event.ProgressEvent(t.reporter.progress))
}

// poll calls a step until it is done. It is not the waiter, whose diagnosis would blame a server that is stopped on
// purpose.
func (t *serverRestore) poll(ctx context.Context, step driver.RestoreStep) error {
	t.announce(ctx, step.Doing)
	began := t.clock.Now()
	return clock.Poll(ctx, t.clock, t.settings.PollInterval, func() (bool, error) {
		var waitingFor string
		err := t.lock.checkWithoutCopy(ctx)
		if err == nil {
			waitingFor, err = step.Run(ctx)
		}
		switch {
		case err == nil && waitingFor == "", isFinal(err), ctx.Err() != nil:
			return err == nil && waitingFor == "", err
		case err != nil:
			t.reporter.reportWaiting(ctx, []string{text.Clean(err.Error())})
		default:
			t.reporter.reportWaiting(ctx, []string{"waiting for " + text.Clean(waitingFor)})
		}
		if t.since(began) < t.settings.StallAfter {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		return false, driver.RestoreFailed.On(t.subject, "still waiting for %s after %s (stall_after)",
			waitingFor, t.settings.StallAfter)
	})
}

// giveUp gets the newer version running again, where that is safe. A run that is interrupted must end soon, so it
// leaves the restore for the next.
func (t *serverRestore) giveUp(ctx context.Context) {
	if errors.Is(ctx.Err(), context.Canceled) || t.lock.isLost() {
		return
	}
	ctx = context.WithoutCancel(ctx)
	failedAt := t.reporter.progress
	defer func() { t.reporter.progress = failedAt }()
	t.giveUpErr = t.poll(ctx, driver.RestoreStep{Doing: "giving up the restore", Run: t.work.GiveUp})
	if t.giveUpErr != nil || t.journal.record.Restoring.DataChanged {
		return
	}
	t.giveUpErr = t.retry(ctx, func() error { return t.end(ctx) })
	t.gaveUp = t.giveUpErr == nil
}

// verify waits until the old version has been healthy for stable_for. What was wrong before the hop does not count.
func (t *serverRestore) verify(ctx context.Context) error {
	health := healthMonitor{
		config:    t.config,
		inspector: restoreInspector{Inspector: t.inspector, work: t.work},
		journal:   &journalWriter{record: journal.Record{Hop: &t.hop}},
	}
	stable := stability{config: t.config, observer: t.observer}
	err := t.waiter.await(ctx, "verifying "+t.hop.From.String(), func(ctx context.Context) (pollResult, error) {
		result := waitFor(t.observer.verdict.Waiting...)
		if desired := t.observer.observed.Desired; !desired.Matches(t.hop.From) {
			return result, offPath.On(t.subject, "%s was restored, and something else has set %s", t.hop.From, desired)
		}
		if len(result.waiting) == 0 {
			if health.isDue() {
				health.verify(ctx)
			}
			result.causes = health.problems
			for _, problem := range result.causes {
				result.waiting = append(result.waiting, problem.Headline()+": "+problem.Summary)
			}
		}
		if len(result.waiting) > 0 {
			stable.reset()
			return result, nil
		}
		return stable.recordReady(t.clock.Now()), nil
	})
	if err != nil {
		return err
	}
	t.warnings.add(health.warnings...)
	return t.retry(ctx, func() error { return t.end(ctx) })
}

// restoreInspector adds a restore's own verification to that of any hop.
type restoreInspector struct {
	driver.Inspector
	work driver.ServerRestore
}

func (i restoreInspector) Verify(ctx context.Context) []finding.Finding {
	return slices.Concat(i.work.Verify(ctx), i.Inspector.Verify(ctx))
}

// end removes the restore from the journal.
func (t *serverRestore) end(ctx context.Context) error {
	record := t.journal.record
	record.Restoring = nil
	if record.Undone != nil {
		undone := *record.Undone
		undone.Notes, undone.Baseline = nil, nil
		record.Undone = &undone
	}
	return t.save(ctx, record)
}

func (t *serverRestore) update(ctx context.Context, change func(*journal.Restore)) error {
	record, restoring := t.journal.record, *t.journal.record.Restoring
	restoring.Notes = map[string]string{}
	maps.Copy(restoring.Notes, record.Restoring.Notes)
	change(&restoring)
	record.Restoring = &restoring
	return t.save(ctx, record)
}

// save fails where a hop would go on without a journal, since only the journal knows that the data is mixed.
// It ignores the copy behind Rancher, which the restore stops and then overwrites.
func (t *serverRestore) save(ctx context.Context, record journal.Record) error {
	if err := t.lock.checkWithoutCopy(ctx); err != nil {
		return err
	}
	record.Revision++
	encoded, err := record.Encode()
	if err != nil {
		return err
	}
	if err := t.journal.store.Save(ctx, encoded); err != nil && !isCopyError(err) {
		return err
	}
	t.journal.record = record
	return nil
}

// restoreState implements driver.RestoreState.
type restoreState struct{ restore *serverRestore }

func (s restoreState) Hop() journal.Entry { return s.restore.hop }

func (s restoreState) Settings() driver.Settings { return s.restore.settings }

func (s restoreState) Step() string { return s.restore.journal.record.Restoring.Step }

func (s restoreState) Note(key string) string { return s.restore.journal.record.Restoring.Notes[key] }

func (s restoreState) SaveNotes(ctx context.Context, notes map[string]string) error {
	return s.restore.update(ctx, func(restoring *journal.Restore) { maps.Copy(restoring.Notes, notes) })
}

func (s restoreState) DataChanged() bool { return s.restore.journal.record.Restoring.DataChanged }

func (s restoreState) SetDataChanged(ctx context.Context, changed bool) error {
	if s.DataChanged() == changed {
		return nil
	}
	return s.restore.update(ctx, func(restoring *journal.Restore) { restoring.DataChanged = changed })
}

func (s restoreState) BlockUnlessAccepted(findings []finding.Finding) error {
	if blocks := s.restore.unacceptedBlocks(findings); len(blocks) > 0 {
		return blocks
	}
	return nil
}
