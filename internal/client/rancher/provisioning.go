package rancher

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
)

// ProvisioningCluster is the object whose spec a provisioned cluster follows.
// Its conditions do not show progress: they stay True after a write.
type ProvisioningCluster struct {
	Metadata   Meta       `json:"metadata"`
	Provenance Provenance `json:"-"`
	Spec       struct {
		KubernetesVersion string     `json:"kubernetesVersion"`
		RKEConfig         *RKEConfig `json:"rkeConfig"`
		// CloudCredentialSecretName is the default of the machine pools.
		CloudCredentialSecretName string `json:"cloudCredentialSecretName"`
	} `json:"spec"`
	Status struct {
		ClusterName string     `json:"clusterName"`
		Conditions  Conditions `json:"conditions"`
	} `json:"status"`
}

// SpecRefusal returns the error that keeps Rancher from passing the spec on to the RKEControlPlane, if any.
func (p *ProvisioningCluster) SpecRefusal() string {
	if generated := p.Status.Conditions.Get("RKECluster"); generated.IsFalse() {
		return generated.Summary()
	}
	return ""
}

// RKEConfig is the part of a provisioned cluster's configuration that affects an upgrade.
type RKEConfig struct {
	RKEReferences

	UpgradeStrategy       UpgradeStrategy `json:"upgradeStrategy"`
	MachineGlobalConfig   RawObject       `json:"machineGlobalConfig"`
	MachineSelectorConfig []struct {
		Config RawObject `json:"config"`
	} `json:"machineSelectorConfig"`
	EtcdSnapshotCreate  *SnapshotRequest `json:"etcdSnapshotCreate"`
	EtcdSnapshotRestore *RestoreRequest  `json:"etcdSnapshotRestore"`
	Etcd                struct {
		S3 S3Location `json:"s3"`
	} `json:"etcd"`
}

// S3Location is where snapshots are uploaded. Any one field turns that on.
type S3Location struct {
	Bucket              string `json:"bucket"`
	Endpoint            string `json:"endpoint"`
	Folder              string `json:"folder"`
	Region              string `json:"region"`
	CloudCredentialName string `json:"cloudCredentialName"`
}

// UploadsSnapshots reports that S3 is set, through Rancher or as an option of RKE2 or K3s.
func (c *RKEConfig) UploadsSnapshots() bool {
	return c.Etcd.S3 != S3Location{} || Field[bool](c.MachineGlobalConfig, "etcd-s3")
}

// UpgradeStrategy says how many nodes are upgraded at once, and how they are drained.
type UpgradeStrategy struct {
	ControlPlaneConcurrency  string       `json:"controlPlaneConcurrency"`
	WorkerConcurrency        string       `json:"workerConcurrency"`
	ControlPlaneDrainOptions DrainOptions `json:"controlPlaneDrainOptions"`
	WorkerDrainOptions       DrainOptions `json:"workerDrainOptions"`
}

// DrainOptions are kubectl drain's.
type DrainOptions struct {
	Enabled            bool  `json:"enabled"`
	Force              bool  `json:"force"`
	IgnoreDaemonSets   *bool `json:"ignoreDaemonSets"`
	DeleteEmptyDirData bool  `json:"deleteEmptyDirData"`
	DisableEviction    bool  `json:"disableEviction"`
}

// SnapshotRequest asks for an etcd snapshot whenever it differs from the last one that was handled.
type SnapshotRequest struct {
	Generation int64 `json:"generation,omitempty"`
}

// RestoreRequest asks for a restore. It stays in the spec afterwards.
type RestoreRequest struct {
	Name             string `json:"name"`
	Generation       int64  `json:"generation"`
	RestoreRKEConfig string `json:"restoreRKEConfig,omitempty"`
}

// ControlPlane is an RKEControlPlane, the only object that reliably shows a provisioned cluster's progress.
type ControlPlane struct {
	Metadata Meta             `json:"metadata"`
	Spec     ControlPlaneSpec `json:"spec"`
	Status   struct {
		ObservedGeneration int64      `json:"observedGeneration"`
		Conditions         Conditions `json:"conditions"`
		// AppliedSpec is absent before Rancher 2.6.11 and in 2.7.0 and 2.7.1.
		AppliedSpec              *ControlPlaneSpec `json:"appliedSpec"`
		EtcdSnapshotCreate       *SnapshotRequest  `json:"etcdSnapshotCreate"`
		EtcdSnapshotCreatePhase  string            `json:"etcdSnapshotCreatePhase"`
		EtcdSnapshotRestore      *RestoreRequest   `json:"etcdSnapshotRestore"`
		EtcdSnapshotRestorePhase string            `json:"etcdSnapshotRestorePhase"`
	} `json:"status"`
}

// ControlPlaneSpec is copied from the provisioning cluster, a moment after that changes.
type ControlPlaneSpec struct {
	KubernetesVersion  string           `json:"kubernetesVersion"`
	EtcdSnapshotCreate *SnapshotRequest `json:"etcdSnapshotCreate"`
}

var (
	provisioningClusters = ProvisioningV1.WithResource("clusters")
	controlPlanes        = RKEV1.WithResource("rkecontrolplanes")
)

// ProvisioningCluster reads one by name, which a cluster's owner may do.
func (c *Client) ProvisioningCluster(ctx context.Context, namespace, name string) (*ProvisioningCluster, error) {
	return kube.For[*ProvisioningCluster](c.Local(), provisioningClusters, namespace).WithSharedWatch().Get(ctx, name)
}

// ProvisioningClusters lists them all, which only an administrator may do.
func (c *Client) ProvisioningClusters(ctx context.Context) ([]ProvisioningCluster, error) {
	all := kube.For[ProvisioningCluster](c.Local(), provisioningClusters, metav1.NamespaceAll)
	return all.List(ctx, metav1.ListOptions{})
}

// ControlPlane reads one by name, which a cluster's owner may do.
func (c *Client) ControlPlane(ctx context.Context, namespace, name string) (*ControlPlane, error) {
	return kube.For[*ControlPlane](c.Local(), controlPlanes, namespace).WithSharedWatch().Get(ctx, name)
}

// ControlPlanes lists them all, which only an administrator may do.
func (c *Client) ControlPlanes(ctx context.Context) ([]ControlPlane, error) {
	return kube.For[ControlPlane](c.Local(), controlPlanes, metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
}
