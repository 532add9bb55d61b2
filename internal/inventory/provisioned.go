package inventory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/owner"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// readProvisioned reads the provisioning cluster, its RKEControlPlane and its Machines.
func (o *Objects) readProvisioned(ctx context.Context, client *rancher.Client) error {
	reads, ctx := errgroup.WithContext(ctx)
	reads.Go(func() error { return o.readSpecs(ctx, client) })
	if o.ClusterAPI.Empty() {
		o.ClusterAPI, o.MachinesErr = readClusterAPI(ctx, client)
	}
	if o.MachinesErr == nil {
		o.Machines, o.MachinesErr = client.ClusterMachines(ctx, o.ClusterAPI, o.Namespace, o.Name)
	}
	err := reads.Wait()
	if transport.IsForbidden(err) {
		return fmt.Errorf("reading a provisioned cluster needs the cluster-owner role on it: %w", err)
	}
	return err
}

// readSpecs reads the provisioning cluster first. Its resourceVersion is the precondition
// of a write, so it must be older than the RKEControlPlane that showed the cluster idle.
func (o *Objects) readSpecs(ctx context.Context, client *rancher.Client) error {
	provisioning, err := client.ProvisioningCluster(ctx, o.Namespace, o.Name)
	if err != nil {
		return err
	}
	o.SetProvisioning(provisioning)
	o.ControlPlane, err = client.ControlPlane(ctx, o.Namespace, o.Name)
	if transport.IsGone(err) {
		// A cluster that was created a moment ago has none yet.
		return nil
	}
	return err
}

// SetProvisioning adds the provisioning cluster, which also decides the owner and whether the kind is K3s.
func (o *Objects) SetProvisioning(provisioning *rancher.ProvisioningCluster) {
	o.Provisioning = provisioning
	o.Owner = owner.Of(o.versionHolder(rancher.Provenance{}))
	if strings.Contains(provisioning.Spec.KubernetesVersion, "k3s") {
		o.Kind = version.KindK3s
	}
}

// listProvisioned adds their provisioning cluster and RKEControlPlane to those clusters that are provisioned.
func listProvisioned(ctx context.Context, client *rancher.Client, all []*Objects) error {
	clusters := slices.DeleteFunc(slices.Clone(all), func(o *Objects) bool { return !o.Kind.IsProvisioned() })
	if len(clusters) == 0 {
		return nil
	}
	specs, err := client.ProvisioningClusters(ctx)
	var planes []rancher.ControlPlane
	if err == nil {
		planes, err = client.ControlPlanes(ctx)
	}
	if transport.IsForbidden(err) {
		return readEachProvisioned(ctx, client, clusters)
	}
	if err != nil {
		return err
	}

	byName := make(map[string]*Objects, len(clusters))
	for _, objects := range clusters {
		byName[objects.FullName()] = objects
	}
	for i, spec := range specs {
		if objects := byName[spec.Metadata.Namespace+"/"+spec.Metadata.Name]; objects != nil {
			objects.SetProvisioning(&specs[i])
		}
	}
	for i, plane := range planes {
		if objects := byName[plane.Metadata.Namespace+"/"+plane.Metadata.Name]; objects != nil {
			objects.ControlPlane = &planes[i]
		}
	}
	return nil
}

// readEachProvisioned is for a token that may get these objects by name, but may not list them.
func readEachProvisioned(ctx context.Context, client *rancher.Client, clusters []*Objects) error {
	const concurrentReads = 8
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(concurrentReads)
	for _, objects := range clusters {
		reads.Go(func() error {
			err := objects.readSpecs(ctx, client)
			if transport.IsForbidden(err) || transport.IsGone(err) {
				return nil
			}
			return err
		})
	}
	return reads.Wait()
}
