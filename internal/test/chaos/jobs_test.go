package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/client-go/rest"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/addon"
	dockerclient "github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/docker"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/server"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/server/docker"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/server/helm"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rollout"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// job is what one resource is asked to do.
type job struct {
	scenario string
	// stops are the versions that each subject must pass through, written out by hand.
	stops map[string][]string
	apps  []appRoute
	// before, if set, brings the world to where the job begins.
	before func(*world)
	// role is the token's, where that is not an administrator's.
	role string
	// kubelet starts the version that nodes report at the end, where that is not the last stop itself.
	kubelet string
	// noBackup marks a kind of which Rancher takes no backup.
	noBackup bool
	// target is the minor that a cluster goes to, where that is not 1.29.
	target  string
	waitFor []addon.Workload
	// nodeTime and stallAfter replace the world's own, where they are set.
	nodeTime, stallAfter time.Duration
	// plan does what the resource does at plan, and returns what it does at apply.
	plan func(context.Context, *process) (apply func(context.Context) error, err error)
}

const v127, v128, v129 = "v1.27.16+rke2r2", "v1.28.15+rke2r1", "v1.29.15+rke2r1"

func oneCluster(kind, version string) string {
	const format = "rancher: {version: v2.9.3}\nclusters: [{name: prod, kind: %s, version: %q, workers: 1}]"
	return fmt.Sprintf(format, kind, version)
}

var jobs = map[string]job{
	"cluster": {
		scenario: `
rancher: {version: v2.9.3}
clusters:
  - {name: prod, version: ` + v127 + `, workers: 1, rke_config: {machineGlobalConfig: {agent-token: ` + secret + `}}}`,
		stops: map[string][]string{"prod": {v128, v129}},
		plan:  planCluster,
	},
	"owner": {
		scenario: oneCluster("rke2", v128), role: "cluster-owner",
		stops: map[string][]string{"prod": {v129}}, plan: planCluster,
	},
	"imported": {
		scenario: oneCluster("imported-rke2", v128), noBackup: true,
		stops: map[string][]string{"prod": {v129}}, plan: planCluster,
	},
	"rke1": {
		scenario: oneCluster("rke1", "v1.28.15-rancher1-1"), kubelet: "v1.29.13",
		stops: map[string][]string{"prod": {"v1.29.13-rancher1-1"}}, plan: planCluster,
	},
	"eks": {
		scenario: oneCluster("eks", "1.28"), kubelet: "v1.29.", noBackup: true,
		stops: map[string][]string{"prod": {"1.29"}}, plan: planCluster,
	},
	"docker": {
		scenario: `
rancher: {version: v2.9.3, install: docker}
clusters: [{name: prod, version: ` + v128 + `}]`,
		stops: map[string][]string{"rancher": {"v2.10.3"}},
		plan:  planServer,
	},
	"rollout": {
		scenario: `
rancher: {version: v2.9.3, install: docker}
clusters: [{name: edge, version: v1.27.16+k3s1}, {name: prod, version: ` + v127 + `}]`,
		stops: map[string][]string{"edge": {"v1.28.15+k3s1"}, "prod": {v128}, "rancher": {"v2.10.3"}},
		plan:  planRollout,
	},
	// The second cluster is checked and locked while the first one's hop ends.
	"one-at-a-time": {
		scenario: `
rancher: {version: v2.9.3}
clusters: [{name: edge, version: v1.27.16+k3s1}, {name: prod, version: ` + v127 + `}]`,
		stops: map[string][]string{"edge": {"v1.28.15+k3s1"}, "prod": {v128}},
		plan:  planOneAtATime,
	},
}

func planCluster(ctx context.Context, p *process) (func(context.Context) error, error) {
	inventory, objects, err := p.Find(ctx, "prod")
	if err != nil {
		return nil, err
	}
	state, err := inventory.State(ctx, objects, p.settings)
	if err != nil {
		return nil, err
	}
	offered, err := inventory.Offered(ctx, objects)
	if err != nil {
		return nil, err
	}
	planned := route.PlanCluster(p.Catalog, route.ClusterRequest{
		Server:  inventory.RouteServer(),
		Cluster: route.Cluster{Name: objects.Name, Kind: objects.Kind, Version: state.Desired},
		Offered: offered, Target: version.MustParse(cmp.Or(p.job.target, "1.29")), Accept: p.settings.Accept,
	})
	return applyFunc(p, p.ClusterJob(objects.Cluster, p.settings, p.job.waitFor...), planned, state)
}

func (p *process) install() (server.Install, error) {
	if strings.Contains(p.job.scenario, "install: helm") {
		return helm.New(helm.Spec{Repository: simulator.URL + simulator.ChartRepository}, helm.Deps{
			Kubernetes: &rest.Config{Host: simulator.KubernetesURL, BearerToken: p.token, Transport: p}, ChartTransport: p,
			Rancher: p.Client, Catalog: p.Catalog, Clock: p.Clock, PollInterval: p.PollInterval,
		})
	}
	engine, err := dockerclient.Connect(dockerclient.Config{Host: simulator.DockerHost, Transport: p})
	if err != nil {
		return nil, err
	}
	return docker.New(engine, docker.Spec{}, docker.Deps{
		Catalog: p.Catalog, Clock: p.Clock, PollInterval: p.PollInterval,
	})
}

func planServer(ctx context.Context, p *process) (func(context.Context) error, error) {
	install, err := p.install()
	if err != nil {
		return nil, err
	}
	state, err := p.ServerState(ctx, install, p.settings)
	if err != nil {
		return nil, err
	}
	planned := route.PlanServer(p.Catalog, route.ServerRequest{
		Server: route.Server{Version: state.Desired, Edition: catalog.Community, Install: install.Kind()},
		Target: version.MustParse("2.10"),
	})
	return applyFunc(p, p.ServerJob(install, p.settings), planned, state)
}

func planRollout(ctx context.Context, p *process) (func(context.Context) error, error) {
	install, err := p.install()
	if err != nil {
		return nil, err
	}
	return planRolloutOf(ctx, p, p.ForRollout(install), rollout.Config{
		Rancher:    version.MustParse("2.10"),
		Kubernetes: version.MustParse("1.28"),
		Waves:      []rollout.Wave{{Name: "all", MaxParallel: 2}},
	})
}

func planOneAtATime(ctx context.Context, p *process) (func(context.Context) error, error) {
	return planRolloutOf(ctx, p, p.ForRollout(nil), rollout.Config{Kubernetes: version.MustParse("1.28")})
}

func planRolloutOf(
	ctx context.Context, p *process, estate rollout.Estate, config rollout.Config,
) (func(context.Context) error, error) {
	view, err := rollout.Observe(ctx, estate, p.settings)
	if err != nil {
		return nil, err
	}
	apply := rollout.Apply{
		Estate: estate, Config: config, Snapshot: view.Snapshot,
		Plan: rollout.NewPlan(p.Catalog, view.Snapshot, config), Settings: p.settings,
	}
	if len(apply.Plan.Refusals) > 0 {
		return nil, apply.Plan.Refusals[0]
	}
	return func(ctx context.Context) error {
		outcome, err := apply.Run(ctx)
		for _, failure := range outcome.Failures {
			err = errors.Join(err, failure)
		}
		return err
	}, nil
}

func applyFunc(
	p *process, work engine.Job, planned route.Route, state driver.State,
) (func(context.Context) error, error) {
	if !planned.Feasible() {
		return nil, planned.Refusals[0]
	}
	var hops []driver.Hop
	for _, hop := range planned.Hops {
		hops = append(hops, driver.Hop{From: hop.From, To: hop.To})
	}
	return func(ctx context.Context) error {
		if len(hops) == 0 && !state.InFlight {
			return nil
		}
		_, err := p.Run(ctx, work, hops)
		return err
	}, nil
}
