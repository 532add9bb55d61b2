package upgrade

import (
	"context"
	"slices"
	"time"

	clustercheck "github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/cluster"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/diagnose"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
)

// diagnosis is one cluster, read directly and diagnosed outside any run.
type diagnosis struct {
	objects  *inventory.Objects
	observed driver.Observation
	// state has the causes, most likely first, also among its findings. A healthy hop has no cause.
	state driver.State
}

// diagnose reads a cluster's state, and finds the cause of anything that is wrong. It writes nothing.
func (s *Inventory) diagnose(
	ctx context.Context, target inventory.Cluster, settings driver.Settings,
) (diagnosis, error) {
	clusterDriver := s.estate.clusterDriver(target, settings.Accept)
	observed, err := clusterDriver.Observe(ctx)
	if err != nil {
		return diagnosis{}, err
	}
	objects := clusterDriver.Objects()
	record, err := s.record(ctx, objects)
	if err == nil && observed.UnreachableReason == "" {
		record, err = journal.AddCopy(ctx, s.estate.Client, target.ID, record)
	}
	state, err := driver.AssessWithReadError(objects.Subject(), observed, record, err, settings, s.estate.Clock.Now())
	if err != nil {
		return diagnosis{}, err
	}
	result := diagnosis{objects: objects, observed: observed, state: state}
	current := s.estate.findCauses(ctx, result, settings.WithDefaults().StallAfter)
	result.state.Findings = finding.Sorted(append(notIn(current, state.Findings), current...))
	result.state.Causes = finding.Blocking(slices.Concat(notIn(current, observed.Findings), current, state.Causes))
	return result, ctx.Err()
}

// findCauses reports only real faults for a cluster that is making progress, and every cause for one that is not.
func (e *Estate) findCauses(ctx context.Context, cluster diagnosis, stallAfter time.Duration) []finding.Finding {
	state := cluster.state
	if state.Settled() {
		// The cluster's own user can be locked out while everything else is healthy.
		return clustercheck.VerifyUserAccess(ctx, e.Client, cluster.objects)
	}
	age := e.Clock.Now().Sub(cluster.objects.Management.Created)
	evidence := clustercheck.GatherEvidence(ctx, e.Client, cluster.objects, cluster.observed)
	switch {
	case state.Bootstrapping != "" && age < stallAfter:
		// Every new cluster begins with no node and no agent.
		return finding.Where(diagnose.Faults(evidence), func(found finding.Finding) bool {
			return found.ID != "agent-disconnected" && found.ID != "node-not-registered"
		})
	case state.InFlight && !state.Stalled:
		return diagnose.Faults(evidence)
	default:
		return diagnose.Causes(evidence)
	}
}

// watchAddons lists what is wrong with a cluster's add-ons. There is no hop to block, so each finding is a warning.
func (e *Estate) watchAddons(ctx context.Context, target inventory.Cluster) []finding.Finding {
	findings := clustercheck.InspectAddons(ctx, e.Client, target)
	for i, found := range findings {
		if found.Severity == finding.Block {
			findings[i] = found.WithSeverity(finding.Warn)
		}
	}
	return findings
}
