package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/helmrelease"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
)

// maxTransientFailures limits the revisions and Operations that a bad network can add.
const maxTransientFailures = 3

// Start implements driver.Driver.
func (d *Driver) Start(ctx context.Context, hop driver.HopState, _ driver.Observation) error {
	if !d.attempt.to.IsZero() {
		d.attempt = attempt{}
	}
	to := hop.Hop().To
	steps, err := d.stepsTo(ctx, to)
	if err != nil || len(steps) == 0 {
		return cmp.Or(err, errAppLags)
	}
	if err := d.noteRestorePoint(ctx, hop, steps[len(steps)-1].base); err != nil {
		return err
	}
	err = d.write(ctx, hop, steps)
	if isFinding(err) && errors.Is(d.checkUnchanged(ctx), errAppLags) {
		// A release has changed, so the hop has started. Continue reports its failure, which the journal then keeps.
		d.attempt.failure, err = err, nil
	}
	if err == nil {
		d.attempt.to = to
	}
	return err
}

func (d *Driver) noteRestorePoint(ctx context.Context, hop driver.HopState, base helmrelease.Revision) error {
	point := fmt.Sprintf("Helm revision %d of %s", base.Number, base.FullName())
	if hop.RestorePoint() == point {
		return nil
	}
	notes := map[string]string{noteRelease: base.FullName(), noteRevision: strconv.Itoa(base.Number)}
	if err := hop.SaveNotes(ctx, notes); err != nil {
		return err
	}
	return hop.SetRestorePoint(ctx, point)
}

// Continue implements driver.Continuer. Once Helm has ended with a release that is behind, it fails the hop. A hop of
// ours that an earlier apply left like that gets one more try.
func (d *Driver) Continue(ctx context.Context, hop driver.HopState, observed driver.Observation) error {
	to := hop.Hop().To
	d.attempt.to = to
	if failure := d.attempt.failure; failure != nil {
		d.attempt.failure = nil
		return failure
	}
	if d.operations.isRunning() {
		d.attempt.isSpent = true
		return nil
	}
	if !slices.ContainsFunc(d.app.Releases(), func(r inventory.Release) bool { return !isDeployedAt(r, to) }) {
		return nil
	}
	if observed.Cached {
		return driver.ErrCached
	}
	steps, err := d.stepsTo(ctx, to)
	if errors.Is(err, errAppLags) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, step := range steps {
		// We hold the lock, so the run that left a revision of ours pending is dead.
		if !step.latest.IsPending() || step.latest.Ours {
			continue
		}
		if d.isAbandoned(step.Release) {
			return pendingFinding(step.Release)
		}
		return nil
	}
	mayTry := !d.attempt.isSpent || hop.Note(noteUnanswered) != ""
	if isOurs := hop.Note(noteRevision) != ""; !isOurs || !mayTry {
		return d.explainFailure(ctx, to, steps)
	}
	if d.source == nil {
		if _, err := d.Resolve(ctx, to); err != nil {
			return err
		}
	}
	return d.write(ctx, hop, steps)
}

// write gives the steps to Helm, unless something else has come to own the app since the checks.
func (d *Driver) write(ctx context.Context, hop driver.HopState, steps []step) error {
	if block, err := d.findOwner(ctx); err != nil {
		return err
	} else if len(block) > 0 {
		return block[0]
	}
	// A second try has had no checks, and hop_values may have changed since the first.
	for _, found := range d.source.check(hop.Hop().To, steps) {
		if err := hop.BlockUnlessAccepted(found); err != nil {
			return err
		}
	}
	if err := d.keepBackupVolume(ctx, hop, steps); err != nil {
		return err
	}
	return d.source.upgrade(ctx, hop, steps)
}

// checkUnchanged returns errAppLags if Helm's records are no longer those that were observed.
func (d *Driver) checkUnchanged(ctx context.Context) error {
	_, err := d.readRecords(ctx)
	return err
}

// afterTransientFailure returns an error that the engine retries, until there have been too many.
func (d *Driver) afterTransientFailure(message string) error {
	if d.attempt.transientFailures++; d.attempt.transientFailures < maxTransientFailures {
		return errors.New(message)
	}
	return upgradeFailed.On(d.subject(), "after %d tries: %s", maxTransientFailures, message)
}

func isFinding(err error) bool {
	_, ok := errors.AsType[finding.Finding](err)
	return ok
}
