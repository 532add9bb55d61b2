package rancher

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
)

// EtcdSnapshot is Rancher's record of one snapshot file.
type EtcdSnapshot struct {
	Metadata     Meta `json:"metadata"`
	SnapshotFile struct {
		Name      string    `json:"name"`
		NodeName  string    `json:"nodeName"`
		CreatedAt time.Time `json:"createdAt"`
		Status    string    `json:"status"`
		Message   string    `json:"message"`
		// S3 is nil for the copy on a node's disk. Where S3 is set, each file has both.
		S3 *S3Location `json:"s3"`
		// Metadata is JSON in base64.
		Metadata string `json:"metadata"`
	} `json:"snapshotFile"`
	Status struct {
		Missing bool `json:"missing"`
	} `json:"status"`
}

// EtcdSnapshots lists one cluster's snapshots. isComplete is false if they are only those that the token may read.
func (c *Client) EtcdSnapshots(
	ctx context.Context, namespace, clusterName string,
) (snapshots []EtcdSnapshot, isComplete bool, err error) {
	all := kube.For[EtcdSnapshot](c.Local(), RKEV1.WithResource("etcdsnapshots"), namespace).WithSharedWatch()
	if snapshots, err = all.List(ctx, kube.WithLabel(clusterNameLabel, clusterName)); !transport.IsForbidden(err) {
		return snapshots, true, err
	}
	// An owner's permissions name single objects, and only Steve can list those. It ignores label selectors.
	snapshots, err = list[EtcdSnapshot](ctx, c, steveSnapshotType, "")
	return slices.DeleteFunc(snapshots, func(snapshot EtcdSnapshot) bool {
		return snapshot.Metadata.Namespace != namespace || snapshot.Metadata.Labels[clusterNameLabel] != clusterName
	}), false, err
}

// Steve's collections have the form of Norman's.
var steveSnapshotType = normanType{"rke.cattle.io.etcdsnapshot", "/v1/rke.cattle.io.etcdsnapshots"}

const clusterNameLabel = "rke.cattle.io/cluster-name"

// SnapshotFile is the record that RKE2 and K3s keep of one etcd snapshot.
type SnapshotFile struct {
	Spec struct {
		SnapshotName string `json:"snapshotName"`
		NodeName     string `json:"nodeName"`
		Location     string `json:"location"`
		// S3 is set on the record of an upload. The file on the node has a record of its own, with the same name.
		S3 *struct{} `json:"s3"`
	} `json:"spec"`
	Status struct {
		ReadyToUse   bool      `json:"readyToUse"`
		CreationTime time.Time `json:"creationTime"`
		Error        struct {
			Message string `json:"message"`
		} `json:"error"`
	} `json:"status"`
}

// SnapshotFiles lists the snapshots that a cluster knows of. Older releases lack the kind, and return 404.
func SnapshotFiles(ctx context.Context, cluster kube.Client) ([]SnapshotFile, error) {
	files := kube.For[SnapshotFile](cluster, K3sV1.WithResource("etcdsnapshotfiles"), "")
	return files.List(ctx, metav1.ListOptions{})
}
