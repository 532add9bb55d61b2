package engine

import (
	"context"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
)

// bestEffortTimeout limits a write that nothing depends on, so that it cannot delay a run that must end.
const bestEffortTimeout = 2 * time.Second

// config is the part of a Job that every component needs. It does not change during a run.
type config struct {
	subject  finding.Ref
	settings driver.Settings
	clock    clock.Clock
}

// timestamp is the current time as the journal stores it.
func (c config) timestamp() time.Time { return c.clock.Now().UTC().Truncate(time.Millisecond) }

func (c config) since(start time.Time) time.Duration { return c.clock.Now().Sub(start) }

// isRecent reports a read or a renewal that is too new to be worth making again, if no write depends on it.
func (c config) isRecent(at time.Time) bool {
	return c.since(at) < max(c.settings.PollInterval, time.Second)
}

// applyAccept lowers one finding to a warning if the user has accepted it.
func (c config) applyAccept(found finding.Finding) finding.Finding {
	return c.settings.Accept.Apply([]finding.Finding{found})[0]
}

// unacceptedBlocks returns the blocks that the user has not accepted.
func (c config) unacceptedBlocks(findings []finding.Finding) causes {
	return finding.Blocking(c.settings.Accept.Apply(findings))
}

// retry repeats a step that needs no new observation, until it succeeds or stall_after has passed.
func (c config) retry(ctx context.Context, step func() error) error {
	began := c.clock.Now()
	var lastErr error
	err := clock.Poll(ctx, c.clock, c.settings.PollInterval, func() (bool, error) {
		err := step()
		if err == nil || isFinal(err) || c.since(began) > c.settings.StallAfter {
			return true, err
		}
		if ctx.Err() == nil {
			lastErr = err
		}
		return false, nil
	})
	if err != nil && ctx.Err() != nil && lastErr != nil {
		return orderCauses(causes{c.cancelCause(ctx)}, causes{c.requestCause(lastErr)})
	}
	return err
}
