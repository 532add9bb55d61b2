package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/gate"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
)

var (
	pauseUnreadable  = finding.MustRule(finding.StageRun, "pause-unreadable")
	pauseUnavailable = finding.MustRule(finding.StageRun, "pause-unavailable")
)

// pauseChecker keeps a hop from starting while a pause is stored, or may be.
type pauseChecker struct {
	config
	read     gate.PauseCheck
	observer *observer
	copies   *copyPolicy
	warnings *warnings
	reads    *sharedReads
	denied   errorStreak
}

// check returns a *gateError for a pause. It repeats a read that fails, and then returns a block.
func (p *pauseChecker) check(ctx context.Context, hop driver.Hop) error {
	if p.read == nil {
		return nil
	}
	var reason string
	err := p.retry(ctx, func() (err error) {
		reason, err = p.read(p.reads.in(ctx))
		return p.filterError(err)
	})
	if reason != "" {
		return &gateError{decision: gate.Decision{Outcome: gate.Stop, Reason: reason}, hop: hop}
	}
	return err
}

// filterError returns nil if the hop may start in spite of the error, and otherwise says whether to read again.
func (p *pauseChecker) filterError(err error) error {
	switch {
	case err == nil:
		p.denied = errorStreak{}
		return nil
	case errors.Is(err, journal.ErrUnavailable):
		if !p.denied.extend(p.config) {
			return retryableError{err}
		}
		p.warnings.addOnce(p.applyAccept(pauseUnavailable.On(p.subject, "%v", err)))
		return nil
	case errors.Is(err, journal.ErrDamaged), errors.Is(err, journal.ErrNewer):
		return p.warnings.addUnlessBlock(p.applyAccept(pauseUnreadable.On(p.subject, "%v", err)))
	case isCopyError(err) && (p.observer.isUnreachable() || p.copies.tolerates(err)):
		// No version is written to an unreachable cluster, and the pause is read again before the write.
		return nil
	default:
		return fmt.Errorf("reading the pause: %w", err)
	}
}
