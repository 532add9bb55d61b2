package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// checker examines the subject before a hop: its exact version, its checks and its baseline.
type checker struct {
	config
	driver    driver.Driver
	inspector driver.Inspector
	rules     driver.VersionRules
	// laterHops counts the hops at the end of each route that this run does not make.
	laterHops      int
	preferred      []version.Version
	observer       *observer
	journal        *journalWriter
	reporter       *reporter
	reads          *sharedReads
	inspectsAtOnce bool
}

// resolve makes both versions of a route's first hop exact.
func (c checker) resolve(ctx context.Context, route []driver.Hop) ([]driver.Hop, error) {
	c.reporter.setDoing("checking")
	planned := route[0].To
	hop := driver.Hop{From: c.observer.observed.Desired}
	err := c.retry(ctx, func() (err error) {
		hop.To, err = c.resolveTarget(c.reads.in(ctx), planned)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.reporter.setHop(hop)
	if !c.rules.IsSupported(hop) || !hop.To.Matches(planned) {
		return nil, offPath.On(c.subject, "%s is not a supported hop to the planned version %s", hop, planned)
	}
	return slices.Concat([]driver.Hop{hop}, route[1:]), nil
}

// resolveTarget takes the first preferred version that the driver does not refuse.
func (c checker) resolveTarget(ctx context.Context, planned version.Version) (version.Version, error) {
	for _, preferred := range c.preferred {
		if !planned.IsMinor() || !preferred.Matches(planned) {
			continue
		}
		if exact, err := c.driver.Resolve(ctx, preferred); !isFinding(err) {
			return exact, err
		}
	}
	return c.driver.Resolve(ctx, planned)
}

// latestEnd is when this run's part of a route ends, if each hop takes all of hop_timeout.
func (c checker) latestEnd(route []driver.Hop) time.Time {
	return c.clock.Now().Add(c.settings.HopTimeout * time.Duration(len(route)-c.laterHops))
}

// runChecks repeats the checks while one of them cannot run, since an unknown result does not block the hop.
func (c checker) runChecks(ctx context.Context, route []driver.Hop, until time.Time) []finding.Finding {
	preflight := func(ctx context.Context) []finding.Finding { return c.inspector.Preflight(ctx, route, until) }
	findings := c.inspectUntilConfirmed(ctx, preflight, func(found finding.Finding, seenBefore bool) bool {
		return !found.Transient && (seenBefore || found.Severity != finding.Unknown)
	})
	for i, found := range findings {
		if found.Required && found.Severity == finding.Unknown {
			findings[i] = found.WithSeverity(finding.Block)
		}
	}
	isTransient := func(found finding.Finding) bool { return found.Transient }
	if !slices.ContainsFunc(findings, isTransient) || ctx.Err() != nil {
		return findings
	}
	// Without this block, the hop would wait for the outage to end, and then start unchecked.
	if observed, err := c.driver.Observe(ctx); err != nil || observed.UnreachableReason != "" {
		reason := cmp.Or[any](err, observed.UnreachableReason)
		return append(findings, requestFailed.On(c.subject, "it could not be reached while its checks ran: %v", reason))
	}
	return findings
}

// checkBlockers adds the observation's findings to the checks', and fails on any block that is not accepted.
func (c checker) checkBlockers(checked []finding.Finding) ([]finding.Finding, error) {
	observed := c.observer.observed
	all := slices.Concat(driver.DetectRollback(c.subject, observed, c.journal.record), observed.Findings, checked)
	findings := finding.Sorted(c.settings.Accept.Apply(all))
	if blocks := finding.Blocking(findings); len(blocks) > 0 {
		return nil, causes(blocks)
	}
	return findings, nil
}

// recordBaseline puts in a hop's entry what is already wrong, so that the hop is not blamed for it, and what is well.
func (c checker) recordBaseline(ctx context.Context, entry *journal.Entry) {
	var recording sync.WaitGroup
	defer recording.Wait()
	if comparer, ok := c.inspector.(driver.Comparer); ok {
		shared := c.reads.in(ctx)
		record := func() { entry.Healthy = comparer.RecordHealth(shared) }
		if c.inspectsAtOnce {
			recording.Go(record)
		} else {
			defer record()
		}
	}

	// One failed request could hide an existing problem, or be recorded as one and later hide a new problem.
	isConfirmed := func(found finding.Finding, seenBefore bool) bool {
		return !isFailedRead(found) && (seenBefore || !belongsInBaseline(found))
	}
	entry.Baseline = encodeBaseline(c.inspectUntilConfirmed(ctx, c.inspector.Verify, isConfirmed))
	entry.Cordoned = c.observer.observed.CordonedNodes()
}

// adoptedEntry makes a journal entry for a hop whose start was not recorded. Its baseline is the current state.
func (c checker) adoptedEntry(ctx context.Context) *journal.Entry {
	observed := c.observer.observed
	entry := &journal.Entry{
		Component: c.subject.Component(),
		App:       c.subject.App,
		From:      observed.Running(),
		To:        observed.Desired,
		Step:      journal.StepWait,
		StartedAt: c.timestamp(),
	}
	c.recordBaseline(ctx, entry)
	return entry
}

// inspectUntilConfirmed repeats an inspection until each finding is confirmed, or the grace period has passed.
// The caller must check whether ctx has ended.
func (c checker) inspectUntilConfirmed(
	ctx context.Context,
	inspect func(context.Context) []finding.Finding,
	isConfirmed func(found finding.Finding, seenBefore bool) bool,
) (findings []finding.Finding) {
	began := c.clock.Now()
	previous := map[string]bool{}
	_ = clock.Poll(ctx, c.clock, c.settings.PollInterval, func() (bool, error) {
		if len(previous) > 0 {
			c.reads.forget()
		}
		findings = inspect(c.reads.in(ctx))
		allConfirmed := true
		current := map[string]bool{}
		for _, found := range findings {
			current[digest(found)] = true
			allConfirmed = allConfirmed && isConfirmed(found, previous[digest(found)])
		}
		timeIsUp := len(previous) > 0 && c.since(began) >= c.settings.GracePeriod()
		previous = current
		return allConfirmed || timeIsUp, nil
	})
	return findings
}
