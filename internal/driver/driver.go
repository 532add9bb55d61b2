// Package driver defines what the engine needs from one kind of cluster, or one way to install Rancher,
// and decides from an observation whether the subject is ready.
//
// A Driver or an Inspector that returns a finding.Finding as its error ends the
// hop at once with that cause. So does, from a write, an error whose Retryable
// method says false. After any other error the engine observes and tries again,
// until there has been no progress for StallAfter.
package driver

import (
	"context"
	"errors"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Hop is one step. To may be a minor alone, if only a later Rancher can say which patch it offers.
type Hop struct {
	From, To version.Version
}

func (h Hop) String() string { return h.From.String() + " -> " + h.To.String() }

// Driver knows one kind of cluster, or one way to install the server.
type Driver interface {
	// Observe reads the live system, or the cache of its Watch, and writes nothing. A subject that is only
	// down, as is normal during a hop, is not an error: set Observation.UnreachableReason.
	Observe(ctx context.Context) (Observation, error)
	// Resolve turns a planned version into the one to write, or refuses it.
	Resolve(ctx context.Context, to version.Version) (version.Version, error)
	// Backup takes the next step towards a restore point, and is called until it
	// has nothing to wait for. It must be safe to kill at any moment: it notes
	// each write in hop before making it, and sets hop's restore point once
	// that is proven to exist. A platform with none returns ErrNoBackup.
	Backup(ctx context.Context, hop HopState, observed Observation) (waitingFor string, err error)
	// Start writes hop's version to the settled subject that was just observed.
	Start(ctx context.Context, hop HopState, observed Observation) error
	// RestoreInstructions says how to go back to the hop's restore point, in lines that are ready to print.
	RestoreInstructions(hop journal.Entry) string
}

// Continuer is a Driver whose hop takes more than one write, such as a control plane and then its pools.
type Continuer interface {
	// Continue makes the next write if one is due. It is called at every poll of
	// a hop in flight, also of one that another run started, for as long as the lock is ours.
	Continue(ctx context.Context, hop HopState, observed Observation) error
}

// Restorer is a Driver that can go back to a restore point.
type Restorer interface {
	// CanRestore refuses a point that no longer exists, or that the platform cannot go back to. It writes nothing.
	CanRestore(ctx context.Context, hop journal.Entry) error
	// Restore asks for the hop's restore point, with the version that it holds. Observation.Restoring then follows it.
	Restore(ctx context.Context, hop journal.Entry) error
}

// BackupForecaster is a Driver that can tell, without a write, that Backup would return ErrNoBackup.
type BackupForecaster interface {
	// ForecastBackup returns that error. A backup from before lastHopEnded holds an older version.
	// It may instead return a finding.Finding, which warns of what taking the backup will do.
	ForecastBackup(ctx context.Context, lastHopEnded time.Time) error
}

// BackupPreparer is a Driver whose Backup begins with steps that change nothing but the journal.
type BackupPreparer interface {
	// PrepareBackup makes those steps, from the last observation. Backup makes any that are left.
	PrepareBackup(ctx context.Context, hop HopState) error
}

// ErrNoBackup says that the platform cannot take a restore point. Wrap it with the reason.
var ErrNoBackup = errors.New("no restore point can be taken")

// Inspector runs the checks and diagnoses that go beyond a Driver's observation.
// It does not apply `accept` to its findings: the engine does.
type Inspector interface {
	// Preflight checks the settled subject before hops[0]. The rest of hops follow it, and should end by until.
	Preflight(ctx context.Context, hops []Hop, until time.Time) []finding.Finding
	// Verify lists what is wrong now. It is called before a hop, for a baseline,
	// and after it, when each block or unknown whose Key is new keeps the hop from
	// finishing. An unknown enters the baseline only if it is Permanent, as a missing permission is.
	Verify(ctx context.Context) []finding.Finding
	// Diagnose gives the causes of a lack of progress, the most likely first.
	Diagnose(ctx context.Context, observed Observation) []finding.Finding
	// Repair fixes a finding that names a repair, and says what it changed.
	Repair(ctx context.Context, cause finding.Finding) (string, error)
}
