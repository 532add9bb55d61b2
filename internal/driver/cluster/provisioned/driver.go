// Package provisioned upgrades the RKE2 and K3s clusters that Rancher's planner runs, on custom or
// node-driver machines. A hop patches the provisioning cluster, and follows its RKEControlPlane.
package provisioned

import (
	"cmp"
	"context"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/cluster"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

var notVisible = finding.MustRule(finding.StageRun, "not-visible")

// Driver upgrades one provisioned cluster.
type Driver struct {
	cluster.Base
}

var (
	_ driver.BackupForecaster = (*Driver)(nil)
	_ driver.BackupPreparer   = (*Driver)(nil)
	_ driver.Restorer         = (*Driver)(nil)
)

// New returns the driver of a provisioned cluster.
func New(deps cluster.Deps, objects *inventory.Objects) *Driver {
	return &Driver{Base: cluster.NewBase(deps, objects, version.Kind.IsProvisioned)}
}

// Observe implements driver.Driver.
func (d *Driver) Observe(ctx context.Context) (driver.Observation, error) {
	if err := d.Refresh(ctx); err != nil {
		return driver.Observation{}, err
	}
	return d.Observation(), nil
}

// Observation implements cluster.Driver.
func (d *Driver) Observation() driver.Observation {
	return cluster.WithBootstrap(d.Objects(), observe(d.Objects()))
}

func observe(objects *inventory.Objects) driver.Observation {
	options := cluster.NodeOptions{Extra: machinesWithoutNode(objects)}
	provisioning := objects.Provisioning
	if provisioning == nil {
		observed := cluster.ObserveNodes(objects, version.Version{}, options)
		observed.UnreachableReason = cmp.Or(observed.UnreachableReason, "its provisioning object cannot be read")
		return observed
	}

	desired, err := version.ParseReported(provisioning.Spec.KubernetesVersion)
	observed := cluster.ObserveNodes(objects, desired, options)
	observed.Precondition = provisioning.Metadata.ResourceVersion
	if err != nil {
		invalid := cluster.VersionInvalid.On(objects.Subject(), "spec.kubernetesVersion: %v", err)
		observed.Findings = append(observed.Findings, invalid)
	}
	observeRestore(&observed, objects)
	observeControlPlane(&observed, objects)
	observeMachines(&observed, objects)
	return observed
}

// Resolve implements driver.Driver.
func (d *Driver) Resolve(ctx context.Context, to version.Version) (version.Version, error) {
	return d.ResolveByRoute(ctx, d, to)
}

// Start implements driver.Driver.
func (d *Driver) Start(ctx context.Context, state driver.HopState, _ driver.Observation) error {
	patch := specPatch{KubernetesVersion: state.Hop().To.String()}
	// A killed run may have left its snapshot request. Removing a request starts nothing.
	config := d.Objects().Provisioning.Spec.RKEConfig
	if config != nil && generationOf(config.EtcdSnapshotCreate) >= ourFirstGeneration {
		patch.RKEConfig = snapshotConfig{}
	}
	return d.patchSpec(ctx, patch)
}

type specPatch struct {
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// RKEConfig is a snapshotConfig or a restoreConfig.
	RKEConfig any `json:"rkeConfig,omitempty"`
}

// patchSpec merges into the provisioning cluster's spec, unless the cluster has changed since it was observed.
func (d *Driver) patchSpec(ctx context.Context, spec specPatch) error {
	objects := d.Objects()
	patch := struct {
		Spec specPatch `json:"spec"`
	}{Spec: spec}
	resource := rancher.ProvisioningV1.WithResource("clusters")
	clusters := kube.For[struct{}](d.CachedClient().Local(), resource, objects.Namespace)
	_, err := clusters.MergePatch(ctx, objects.Name, patch, kube.PatchOptions{
		ResourceVersion: objects.Provisioning.Metadata.ResourceVersion,
		FieldManager:    kube.FieldManager,
	})
	return err
}
