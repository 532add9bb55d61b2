package engine

import (
	"context"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/event"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/gate"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/lock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Job is everything that the engine needs to upgrade one subject.
type Job struct {
	Subject   finding.Ref
	Driver    driver.Driver
	Inspector driver.Inspector
	Journal   journal.Store
	Lock      lock.Lock
	Clock     clock.Clock
	Settings  driver.Settings
	// Prober may be nil. Only Run uses it.
	Prober driver.Prober
	// Watch, which may be nil, serves the driver's reads during the waits of Run and Wait.
	Watch driver.Watch
	// ShareReads may be nil. Its result marks contexts under which a read that has just been made is not repeated.
	ShareReads func() func(context.Context) context.Context
	// InspectsAtOnce lets the Inspector's Verify run at the same time as its RecordHealth or Compare.
	InspectsAtOnce bool
	// Turn may be nil. Only Run uses it.
	Turn Turn
	// VersionRules say which hops are allowed. Nil means driver.DefaultVersionRules.
	VersionRules driver.VersionRules
	// Pause, which may be nil, is read before the gates of each hop. It never stops a hop that is running.
	Pause gate.PauseCheck
	// Gates are asked, in order, before and after each hop. They never stop a hop that is running.
	Gates []gate.Gate
	// HasAfterGates blocks a hop that cannot be journaled, since the next run would not ask those gates again.
	HasAfterGates bool
	// Sinks receive the run's events.
	Sinks []event.Sink
	// Later are the hops of the route that this run leaves out. Checks look ahead over them.
	Later []driver.Hop
	// Known are the route's own findings. The history records those that were accepted.
	Known []finding.Finding
	// Preferred are tried in order for a hop that is planned by minor, before the driver chooses a patch.
	Preferred []version.Version
	// KeepsBaseline leaves each hop's baseline in the journal, for Recheck.
	KeepsBaseline bool
	// ClockLag, which may be nil, says how far Clock is behind Rancher's.
	ClockLag func() time.Duration
}

// Result is what a run did, whether or not it failed.
type Result struct {
	// HopsDone counts the planned hops that are complete, including those that another run made.
	HopsDone int
	// Finished are the hops that this run verified.
	Finished []journal.Entry
	// Stopped is the reason of the gate that stopped the run, if one did.
	Stopped string
	// Findings are the run's warnings, including accepted blocks.
	Findings []finding.Finding
	// State is from the last observation. Its Desired is zero if none succeeded.
	State driver.State
}
