package estate

import (
	"context"
	"fmt"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/cluster"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
)

// clusterInspector is a cluster's upgrade.Inspector. It starts from the objects that the driver has just read.
type clusterInspector struct {
	estate   *Estate
	driver   *cluster.Driver
	settings upgrade.Settings
}

func (i clusterInspector) Preflight(context.Context, []upgrade.Hop, time.Time) []finding.Finding {
	return nil
}

func (i clusterInspector) Verify(context.Context) []finding.Finding {
	return nil
}

func (i clusterInspector) Diagnose(context.Context, upgrade.Observation) []finding.Finding {
	return nil
}

func (i clusterInspector) Repair(_ context.Context, cause finding.Finding) (string, error) {
	return "", fmt.Errorf("there is no repair %q", cause.Repair)
}
