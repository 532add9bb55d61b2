package engine_test

import (
	"context"
	"testing"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

// turnAt is a turn that comes at a fixed time.
type turnAt struct{ time.Time }

func (t turnAt) TryTake() bool { return !time.Now().Before(t.Time) }

func (t turnAt) Take(ctx context.Context) bool {
	return clock.System{}.Sleep(ctx, time.Until(t.Time)) == nil
}

func (t turnAt) Await(context.Context) { time.Sleep(time.Until(t.Time)) }
func (turnAt) EndsSoon()               {}
func (turnAt) End(engine.Result)       {}

// needsRepair finds a block until that is repaired.
type needsRepair struct {
	driver.Inspector
	repairedAt time.Time
}

func (n *needsRepair) Preflight(context.Context, []driver.Hop, time.Time) []finding.Finding {
	if !n.repairedAt.IsZero() {
		return nil
	}
	return []finding.Finding{{ID: "stale-machine", Severity: finding.Block, Subject: "server-1", Repair: "stale-machine"}}
}

func (n *needsRepair) Repair(context.Context, finding.Finding) (string, error) {
	n.repairedAt = time.Now()
	return "repaired", nil
}

func TestTurn_RepairIsNeeded_IsMadeOnlyInTheTurn(t *testing.T) {
	onBench(t, "", func(b *bench) {
		b.settings.Repair = []string{"stale-machine"}
		job, turn := b.job(), turnAt{time.Now().Add(5 * time.Second)}
		inspector := &needsRepair{Inspector: job.Inspector}
		job.Inspector, job.Turn = inspector, turn
		_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
		if b.must(err); inspector.repairedAt.Before(turn.Time) {
			t.Errorf("repaired at %s, and the turn came at %s", inspector.repairedAt, turn.Time)
		}
		b.saw("backup start done")
	})
}
