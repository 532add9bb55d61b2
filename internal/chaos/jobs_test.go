package chaos

import (
	"context"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// job is what one resource is asked to do.
type job struct {
	scenario string
	// stops are the versions that each subject must pass through, written out by hand.
	stops map[string][]string
	// plan does what the resource does at plan, and returns what it does at apply.
	plan func(context.Context, *process) (apply func(context.Context) error, err error)
}

const v127, v128, v129 = "v1.27.16+rke2r2", "v1.28.15+rke2r1", "v1.29.15+rke2r1"

var clusterJob = job{
	scenario: `
rancher: {version: v2.9.3}
clusters:
  - {name: prod, version: ` + v127 + `, workers: 1, rke_config: {machineGlobalConfig: {agent-token: ` + secret + `}}}`,
	stops: map[string][]string{"prod": {v128, v129}},
	plan:  planCluster,
}

// jobs are the ones that are killed, and raced, at every step.
var jobs = map[string]job{"cluster": clusterJob}

func planCluster(ctx context.Context, p *process) (func(context.Context) error, error) {
	survey, objects, err := p.Find(ctx, "prod")
	if err != nil {
		return nil, err
	}
	standing, err := survey.Standing(ctx, objects, p.settings)
	if err != nil {
		return nil, err
	}
	offered, err := survey.Offered(ctx, objects)
	if err != nil {
		return nil, err
	}
	planned := route.PlanCluster(p.Catalog, route.ClusterRequest{
		Server: survey.RouteServer(), Cluster: route.Cluster{Name: objects.Name, Kind: objects.Kind, Version: standing.Desired},
		Offered: offered, Target: version.MustParse("1.29"), Accept: p.settings.Accept,
	})
	return applying(p, p.ClusterJob(objects.Cluster, p.settings), planned, standing)
}

func applying(p *process, work upgrade.Job, planned route.Route, standing upgrade.Standing) (func(context.Context) error, error) {
	if !planned.Feasible() {
		return nil, planned.Refusals[0]
	}
	var hops []upgrade.Hop
	for _, hop := range planned.Hops {
		hops = append(hops, upgrade.Hop{From: hop.From, To: hop.To})
	}
	return func(ctx context.Context) error {
		if len(hops) == 0 && !standing.InFlight {
			return nil
		}
		_, err := p.Run(ctx, work, hops)
		return err
	}, nil
}
