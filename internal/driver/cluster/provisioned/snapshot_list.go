package provisioned

import (
	"context"
	"encoding/base64"
	"encoding/json"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
)

// snapshotList is what a token can see of a cluster's snapshots.
type snapshotList struct {
	snapshots []rancher.EtcdSnapshot
	// fromFiles marks snapshots that were read from the cluster itself, and are named after their files.
	// In Rancher 2.12.0 to 2.12.3 a cluster owner may not read any ETCDSnapshot, and gets an empty list.
	fromFiles bool
}

func (d *Driver) listSnapshots(ctx context.Context) (snapshotList, error) {
	objects := d.Objects()
	snapshots, isComplete, err := d.CachedClient().EtcdSnapshots(ctx, objects.Namespace, objects.Name)
	if err != nil || isComplete || len(snapshots) > 0 {
		return snapshotList{snapshots: snapshots}, err
	}

	files, err := rancher.SnapshotFiles(ctx, d.Client.Kube(objects.ID))
	// Older releases lack the kind. With no files either, the wait names the permission that would show the objects.
	if transport.IsNotFound(err) || transport.IsForbidden(err) {
		err = nil
	}
	list := snapshotList{fromFiles: true}
	for _, file := range files {
		list.snapshots = append(list.snapshots, asEtcdSnapshot(file))
	}
	return list, err
}

func asEtcdSnapshot(file rancher.SnapshotFile) rancher.EtcdSnapshot {
	var snapshot rancher.EtcdSnapshot
	snapshot.Metadata.Name = file.Spec.SnapshotName
	record := &snapshot.SnapshotFile
	record.Name = file.Spec.SnapshotName
	record.NodeName = file.Spec.NodeName
	record.CreatedAt = file.Status.CreationTime
	record.Message = file.Status.Error.Message
	record.Status = "failed"
	if file.Status.ReadyToUse {
		record.Status = "successful"
	}
	if file.Spec.S3 != nil {
		record.S3 = &rancher.S3Location{}
	}
	return snapshot
}

// listPermission names the permission that shows a token the cluster's snapshots.
func listPermission(objects *inventory.Objects) string {
	return "list on etcdsnapshots.rke.cattle.io in " + objects.Namespace + " of the local cluster"
}

// bestSnapshot prefers one that can restore its version, and then one in S3: a local one is deleted with its machine.
func bestSnapshot(snapshots []rancher.EtcdSnapshot) (best rancher.EtcdSnapshot, found bool) {
	rank := func(snapshot rancher.EtcdSnapshot) (points int) {
		if holdsClusterSpec(snapshot) {
			points += 2
		}
		if snapshot.SnapshotFile.S3 != nil {
			points++
		}
		return points
	}
	for _, snapshot := range snapshots {
		isUsable := snapshot.SnapshotFile.Status == "successful" && !snapshot.Status.Missing
		if isUsable && (!found || rank(snapshot) > rank(best)) {
			best, found = snapshot, true
		}
	}
	return best, found
}

// holdsClusterSpec reports whether a snapshot has the metadata from which Rancher restores the version.
func holdsClusterSpec(snapshot rancher.EtcdSnapshot) bool {
	var metadata struct {
		Spec string `json:"provisioning-cluster-spec"`
	}
	decoded, err := base64.StdEncoding.DecodeString(snapshot.SnapshotFile.Metadata)
	return err == nil && json.Unmarshal(decoded, &metadata) == nil && metadata.Spec != ""
}
