package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// observer reads the subject through its driver, and keeps the last observation that succeeded.
type observer struct {
	config
	driver driver.Driver
	// watch is the job's, or nil. It is followed only while isWatching is set.
	watch      driver.Watch
	isWatching bool

	observed   driver.Observation
	observedAt time.Time
	verdict    driver.Verdict
	// ignoredNodes only shrinks: a node that goes down during the run may be upgrading, so the run waits for it.
	ignoredNodes map[string]bool
	// interruptions counts the polls that ended in an error, and the nodes that were not Ready between two polls.
	interruptions int
}

// startWatching lets the waits that follow read from the cache.
func (o *observer) startWatching() (stop func()) {
	if o.watch == nil {
		return func() {}
	}
	o.isWatching = true
	stopWatch := o.watch.Start()
	return func() {
		stopWatch()
		o.isWatching = false
	}
}

func (o *observer) allowCached(allowed bool) {
	if o.isWatching {
		o.watch.AllowCached(allowed)
	}
}

// changed is nil if nothing is watched.
func (o *observer) changed() <-chan struct{} {
	if !o.isWatching {
		return nil
	}
	return o.watch.Changed()
}

// confirm returns driver.ErrCached unless the last observation was direct. It then gives the watches the time to
// show whether they have missed anything.
func (o *observer) confirm(ctx context.Context) error {
	if o.observed.Cached {
		return driver.ErrCached
	}
	if o.isWatching {
		o.watch.CatchUp(ctx)
	}
	return ctx.Err()
}

// gaps grows whenever the subject may have been unready without a poll that saw it. That restarts stable_for.
func (o *observer) gaps() int {
	if o.watch == nil {
		return o.interruptions
	}
	return o.interruptions + o.watch.Gaps()
}

func (o *observer) observe(ctx context.Context) error {
	select {
	case <-o.changed(): // This observation includes that change.
	default:
	}
	observed, err := o.driver.Observe(ctx)
	if err != nil {
		return err
	}
	ignored := driver.IgnoredNodes(o.subject, observed, o.settings.Accept)
	if o.ignoredNodes != nil {
		maps.DeleteFunc(ignored, func(name string, _ bool) bool { return !o.ignoredNodes[name] })
	}
	if observed.UnreachableReason == "" {
		o.ignoredNodes = ignored
	}
	if o.hasMissedOutage(observed) {
		o.interruptions++
	}
	observed.Cached = o.isWatching && o.watch.AllowsCached()
	o.observed = observed
	o.observedAt = o.clock.Now()
	o.verdict = driver.Readiness(observed, ignored)
	return nil
}

// hasMissedOutage reports a node that has become Ready again since the last observation.
func (o *observer) hasMissedOutage(observed driver.Observation) bool {
	readySince := make(map[string]time.Time, len(o.observed.Nodes))
	for _, node := range o.observed.Nodes {
		readySince[node.Name] = node.ReadySince
	}
	return slices.ContainsFunc(observed.Nodes, func(node driver.Node) bool {
		before := readySince[node.Name]
		return !node.LeftOut && !o.ignoredNodes[node.Name] && !before.IsZero() && !before.Equal(node.ReadySince)
	})
}

// assumeWritten updates an observation from before a write. Otherwise a run that ends before its next poll would
// report that the version was written back.
func (o *observer) assumeWritten(target version.Version) {
	if o.observed.Desired.Matches(target) {
		return
	}
	o.observed.Desired = target
	o.observed.Nodes = slices.Clone(o.observed.Nodes)
	for i, node := range o.observed.Nodes {
		o.observed.Nodes[i].Updated = node.Version.Matches(target)
	}
	o.verdict = driver.Readiness(o.observed, o.ignoredNodes)
}

func (o *observer) state(record journal.Record) driver.State {
	return driver.Assess(o.subject, o.observed, record, o.settings, o.clock.Now())
}

func (o *observer) isUnreachable() bool { return o.observed.UnreachableReason != "" }

// needsHop reports whether the desired version is still below the hop's target.
func (o *observer) needsHop(hop driver.Hop) bool { return o.observed.Desired.CompareStated(hop.To) < 0 }

// isTargetOf reports whether the desired version is the target of a journal entry, which may be nil.
func (o *observer) isTargetOf(entry *journal.Entry) bool {
	return entry != nil && entry.To.Matches(o.observed.Desired)
}

// withWaiting returns a message, followed by what the subject itself is waiting for.
func (o *observer) withWaiting(message string) []string {
	return slices.Concat([]string{message}, o.verdict.Waiting)
}
