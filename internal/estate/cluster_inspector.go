package estate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/addon"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/cluster"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/diagnose"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
)

// clusterInspector is a cluster's upgrade.Inspector. It starts from the objects that the driver has just read.
type clusterInspector struct {
	estate   *Estate
	driver   *cluster.Driver
	settings upgrade.Settings
	waitFor  []addon.Workload
}

func (i clusterInspector) Preflight(ctx context.Context, _ []upgrade.Hop, _ time.Time) []finding.Finding {
	return addon.Foresee(ctx, i.estate.Client.Kube(i.driver.Objects().ID), i.waitFor)
}

func (i clusterInspector) Verify(ctx context.Context) []finding.Finding {
	objects := i.driver.Objects()
	kube := i.estate.Client.Kube(objects.ID)
	return slices.Concat(
		i.estate.inspectAddons(ctx, objects.Cluster), addon.Await(ctx, kube, i.waitFor),
		webhookFaults(ctx, kube, objects), i.estate.userAccess(ctx, objects),
	)
}

func (i clusterInspector) Diagnose(ctx context.Context, seen upgrade.Observation) []finding.Finding {
	return diagnose.Stall(i.estate.gather(ctx, i.driver.Objects(), seen))
}

func (i clusterInspector) Repair(ctx context.Context, cause finding.Finding) (string, error) {
	id := i.driver.Objects().ID
	switch cause.Repair {
	case diagnose.RepairStaleMachine:
		return i.estate.refreshMachine(ctx, id, cause.Subject)
	case addon.RepairDrift:
		return addon.Repair(ctx, i.estate.Client.Kube(id), cause)
	default:
		return "", fmt.Errorf("there is no repair %q", cause.Repair)
	}
}
