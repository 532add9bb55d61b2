package rollout

import (
	"context"
	"fmt"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// resumeClusters drops the planned clusters that have been deleted, and waits for those with a hop in flight.
func (r *run) resumeClusters(ctx context.Context) error {
	states, err := r.readClusterStates(ctx)
	if err != nil {
		return fmt.Errorf("reading the estate: %w", err)
	}
	var inFlight []finding.Ref
	planned, routes := Plan{Steps: r.Plan.Steps}.routes(), r.Plan.routes()
	for _, member := range r.Snapshot.Members {
		if !r.Plan.includes(member) {
			continue
		}
		switch state, listed := states[member.ID]; {
		case !listed && r.Estate.IsGone(ctx, member.ID):
			r.tracker.dropDeleted(member.ref())
		case !listed || state.JournalUnread || state.InFlight || member.InFlight:
			inFlight = append(inFlight, member.ref())
		default:
			r.tracker.setState(member.ref(), state)
			if !member.hasHops(planned) && member.hasHops(routes) && r.maySkip(member) && member.Unreachable {
				r.skip(member.ref(), "it could not be reached at the last refresh")
			}
		}
	}
	// These hops have already started, so max_parallel does not apply.
	forEach(inFlight, maxParallelReads, func(subject finding.Ref) { r.runHops(ctx, subject, nil, nil) })
	return nil
}

// readClusterStates returns the current state of each listed cluster, by id.
func (r *run) readClusterStates(ctx context.Context) (map[string]driver.State, error) {
	// The engine reads the journal of each cluster that has hops to run. The others' are checked here.
	routes := r.Plan.routes()
	hasNoHops := map[string]bool{}
	for _, member := range r.Snapshot.Members {
		hasNoHops[member.ID] = r.Plan.includes(member) && len(routes[member.ref()]) == 0
	}
	needsJournal := func(cluster *inventory.Objects, _ version.Version) bool { return hasNoHops[cluster.ID] }
	listed, err := r.Estate.FreshInventory(ctx)
	if err != nil {
		return nil, err
	}
	view, err := observeClusters(ctx, listed, r.Settings, needsJournal)
	if err != nil {
		return nil, err
	}
	states := make(map[string]driver.State, len(view.Members))
	for _, member := range view.Members {
		states[member.ID] = view.States[member.Key]
	}
	return states, nil
}
