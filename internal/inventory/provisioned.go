package inventory

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/background"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/owner"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// provisionedObjects are what Rancher keeps for a provisioned cluster.
type provisionedObjects struct {
	specs
	clusterAPI  schema.GroupVersion
	machines    []rancher.Machine
	machinesErr error
}

// specs has no controlPlane for a cluster that was created a moment ago.
type specs struct {
	provisioning *rancher.ProvisioningCluster
	controlPlane *rancher.ControlPlane
}

// startProvisioned reads a cluster that o is the last read of.
func (o *Objects) startProvisioned(
	ctx context.Context, client *rancher.Client, cluster Cluster,
) *background.Read[provisionedObjects] {
	return background.Start(ctx, func(ctx context.Context) (provisionedObjects, error) {
		listing := background.Start(ctx, func(ctx context.Context) (provisionedObjects, error) {
			return o.readMachines(ctx, client, cluster), nil
		})
		defer listing.Stop()
		read, err := readSpecs(ctx, client, cluster, o.Provisioning)
		if err != nil {
			return provisionedObjects{}, err
		}
		objects, _ := listing.Wait()
		objects.specs = read
		return objects, nil
	})
}

func (o *Objects) readMachines(ctx context.Context, client *rancher.Client, cluster Cluster) (read provisionedObjects) {
	if o.MachinesErr == nil || transport.IsForbidden(o.MachinesErr) {
		read.clusterAPI = o.ClusterAPI
	}
	if read.clusterAPI.Empty() {
		read.clusterAPI, read.machinesErr = readClusterAPI(ctx, client)
	}
	if read.machinesErr == nil {
		read.machines, read.machinesErr = client.ClusterMachines(ctx, read.clusterAPI, cluster.Namespace, cluster.Name)
	}
	return read
}

func (o *Objects) addProvisioned(reading *background.Read[provisionedObjects]) error {
	read, err := reading.Wait()
	if transport.IsForbidden(err) {
		return fmt.Errorf("reading a provisioned cluster needs the cluster-owner role on it: %w", err)
	} else if err != nil {
		return err
	}
	o.setSpecs(read.specs)
	o.ClusterAPI, o.Machines, o.MachinesErr = read.clusterAPI, read.machines, read.machinesErr
	return nil
}

// readSpecs returns an RKEControlPlane that was read after the provisioning cluster got its resourceVersion. That
// is the precondition of a write, so it must be older than what showed the cluster idle. Both are read at once if
// the provisioning cluster is still as known, which may be nil.
func readSpecs(
	ctx context.Context, client *rancher.Client, cluster Cluster, known *rancher.ProvisioningCluster,
) (read specs, err error) {
	readPlane := func(ctx context.Context) (*rancher.ControlPlane, error) {
		return client.ControlPlane(ctx, cluster.Namespace, cluster.Name)
	}
	var early *background.Read[*rancher.ControlPlane]
	if known != nil && !client.Cache().AllowsCached() {
		early = background.Start(ctx, readPlane)
		defer early.Stop()
	}
	if read.provisioning, err = client.ProvisioningCluster(ctx, cluster.Namespace, cluster.Name); err != nil {
		return specs{}, err
	}
	if early != nil {
		read.controlPlane, err = early.Wait()
	}
	if early == nil || read.provisioning.Metadata.ResourceVersion != known.Metadata.ResourceVersion {
		read.controlPlane, err = readPlane(transport.Unshared(ctx))
	}
	if transport.IsGone(err) {
		return read, nil
	}
	return read, err
}

func (o *Objects) setSpecs(read specs) {
	if read.provisioning != nil {
		o.SetProvisioning(read.provisioning)
	}
	o.ControlPlane = read.controlPlane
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
	listingPlanes := background.Start(ctx, client.ControlPlanes)
	defer listingPlanes.Stop()
	specs, err := client.ProvisioningClusters(ctx)
	var planes []rancher.ControlPlane
	if err == nil {
		planes, err = listingPlanes.Wait()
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
			read, err := readSpecs(ctx, client, objects.Cluster, nil)
			if objects.setSpecs(read); transport.IsForbidden(err) || transport.IsGone(err) {
				return nil
			}
			return err
		})
	}
	return reads.Wait()
}
