package cluster

import (
	"context"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/addon"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/workload"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

func init() {
	preflight.AddFunc(func(ctx context.Context, in *input) []finding.Finding {
		return addon.PreflightWorkloads(ctx, in.api(), in.WaitFor, in.nodesWithoutPods())
	})
	verification.AddFunc(func(ctx context.Context, in *input) []finding.Finding {
		if !mayHaveAddons(in.Objects.Cluster) {
			return nil
		}
		return addon.Inspect(ctx, in.api(), in.Objects.Name, in.nodesWithoutPods(), in.Releases)
	})
	verification.AddFunc(func(ctx context.Context, in *input) []finding.Finding {
		return addon.VerifyWorkloads(ctx, in.api(), in.WaitFor, in.nodesWithoutPods())
	})
}

// InspectAddons lists what is wrong with a cluster's add-ons, on every node.
func InspectAddons(ctx context.Context, client *rancher.Client, target inventory.Cluster) []finding.Finding {
	if !mayHaveAddons(target) {
		return nil
	}
	return addon.Inspect(ctx, client.Kube(target.ID), target.Name, workload.IgnoredNodes{}, nil)
}

// nodesWithoutPods names the nodes that need no pod of a DaemonSet: those that are not Ready, joining or leaving.
// The engine checks and verifies only a settled cluster, so the user has accepted each node that is not Ready.
func (in *input) nodesWithoutPods() (ignored workload.IgnoredNodes) {
	for _, node := range in.Objects.Nodes {
		if !node.IsReady() {
			ignored.Down = append(ignored.Down, node.Metadata.Name)
		}
	}
	for _, node := range transientNodes(in.Objects, in.Observation) {
		ignored.Transient = append(ignored.Transient, node.Metadata.Name)
	}
	return ignored
}

var _ driver.JobWatcher = Inspector{}

// RunningJobs implements driver.JobWatcher. An upgraded server runs the Job of each add-on again.
func (i Inspector) RunningJobs(ctx context.Context) []string {
	target := i.Objects().Cluster
	if !mayHaveAddons(target) {
		return nil
	}
	return addon.RunningJobs(ctx, i.Client.Kube(target.ID).WithCache(i.Cache))
}

// mayHaveAddons reports a cluster that may have a Helm controller. RKE2 and K3s do, and a generic one may be either.
func mayHaveAddons(target inventory.Cluster) bool {
	return !target.Kind.IsHosted() && target.Kind != version.KindRKE1
}
