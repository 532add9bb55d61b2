package driver

import (
	"cmp"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
)

// BackupMode says what to do about a restore point.
type BackupMode string

// The modes.
const (
	BackupAuto     BackupMode = "auto"
	BackupRequired BackupMode = "required"
	BackupNone     BackupMode = "none"
)

// The defaults of the time limits.
const (
	DefaultPollInterval = 5 * time.Second
	DefaultStableFor    = time.Minute
	DefaultStallAfter   = 30 * time.Minute
	DefaultHopTimeout   = 2 * time.Hour
	DefaultLockTTL      = 2 * time.Minute
)

// Settings are the user's choices. A zero value means the default, except for StableFor, where it means none.
type Settings struct {
	PollInterval, StableFor, StallAfter, HopTimeout, LockTTL time.Duration

	Backup BackupMode
	Accept finding.Acceptances
	// Repair has the ids of the repairs that may be made.
	Repair []string
	// PlannedApps names the charts that the route covers. The checks look for any other that a hop takes out of range.
	PlannedApps []string
	// SkipProbe turns the Prober off. What an earlier run has left is still removed.
	SkipProbe bool
	// FailOnBrokenWorkload makes a workload of the user's that a hop broke hold that hop.
	FailOnBrokenWorkload bool
}

// WithDefaults fills in what was not chosen.
func (s Settings) WithDefaults() Settings {
	s.PollInterval = cmp.Or(s.PollInterval, DefaultPollInterval)
	s.StallAfter = cmp.Or(s.StallAfter, DefaultStallAfter)
	s.HopTimeout = cmp.Or(s.HopTimeout, DefaultHopTimeout)
	s.LockTTL = cmp.Or(s.LockTTL, DefaultLockTTL)
	s.Backup = cmp.Or(s.Backup, BackupAuto)
	return s
}

// RecoveryPeriod is how long a workload of the user's may stay down after a hop before it is reported.
func (s Settings) RecoveryPeriod() time.Duration {
	return min(5*max(s.StableFor, s.PollInterval), s.StallAfter/2)
}

// GracePeriod is how long a hop may make no progress before the engine diagnoses it.
func (s Settings) GracePeriod() time.Duration {
	return min(max(2*s.StableFor, 5*s.PollInterval), s.StallAfter/2)
}

// RestorePointPeriod is how long a restore point may take to appear. Rancher can take a minute to record a snapshot.
func (s Settings) RestorePointPeriod() time.Duration { return s.StallAfter / 10 }
