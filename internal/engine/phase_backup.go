package engine

import (
	"context"
	"errors"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

const doingBackup = "taking a restore point"

// backupPhase takes the hop's restore point.
type backupPhase struct {
	config
	journal       *journalWriter
	waiter        waiter
	warnings      *warnings
	preconditions preconditions
	backups       backupTaker
}

func (p backupPhase) run(ctx context.Context, hop *currentHop) error {
	if p.settings.Backup == driver.BackupNone || p.preconditions.revertsDowngrade(hop.versions()) {
		return nil
	}
	if entry := p.journal.record.Hop; entry.Step != journal.StepBackup && entry.RestorePoint != "" {
		return nil
	}
	wait := p.waiter.begin(doingBackup)
	// The run has no earlier step to compare with.
	wait.noDiagnosisFor = p.settings.RestorePointPeriod()
	return wait.until(ctx, func(ctx context.Context) (pollResult, error) {
		if _, err := p.preconditions.check(hop.versions()); err != nil {
			return pollResult{}, err
		}
		result, err := p.backups.poll(ctx)
		if errors.Is(err, driver.ErrNoBackup) {
			return pollResult{}, p.warnings.addUnlessBlock(p.applyAccept(p.backups.noBackupFinding(err)))
		}
		return result, err
	})
}

// backupTaker asks the driver for a restore point.
type backupTaker struct {
	config
	driver   driver.Driver
	observer *observer
	lock     *lockGuard
	hopState hopState
}

// poll takes the next step of the backup.
func (b backupTaker) poll(ctx context.Context) (pollResult, error) {
	// The lock can expire during an outage, well before its next renewal.
	if err := b.lock.check(ctx); err != nil {
		return pollResult{}, err
	}
	waitingFor, err := b.driver.Backup(ctx, b.hopState, b.observer.observed)
	if waitingFor == "" {
		return pollResult{}, err
	}
	return waitFor(b.observer.withWaiting("waiting for " + text.Clean(waitingFor))...), err
}

// forecast warns of a hop that will get no restore point. If the forecast fails, the backup itself will say why.
func (b backupTaker) forecast(ctx context.Context, record journal.Record) []finding.Finding {
	forecaster, ok := b.driver.(driver.BackupForecaster)
	if !ok || b.settings.Backup == driver.BackupNone {
		return nil
	}
	err := forecaster.ForecastBackup(ctx, record.LastHopEnded())
	if errors.Is(err, driver.ErrNoBackup) {
		return []finding.Finding{b.noBackupFinding(err)}
	}
	// A driver may also warn of the backup's side effects.
	if warning, ok := errors.AsType[finding.Finding](err); ok {
		return []finding.Finding{warning}
	}
	return nil
}

func (b backupTaker) noBackupFinding(reason error) finding.Finding {
	if b.settings.Backup == driver.BackupRequired {
		return backupRequired.On(b.subject, "%v", reason)
	}
	return noRestorePoint.On(b.subject, "%v", reason)
}
