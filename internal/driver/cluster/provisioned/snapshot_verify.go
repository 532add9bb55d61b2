package provisioned

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/cluster"
)

// verify waits for the snapshot's own object. The phase reads Finished whether or not a file was written.
func (r snapshotRequest) verify(ctx context.Context) (waitingFor string, err error) {
	const object = "the ETCDSnapshot object of a snapshot that Rancher calls finished"
	list, err := r.driver.listSnapshots(ctx)
	if err != nil {
		return "", err
	}
	created := r.createdSinceRequest(list.snapshots)
	localFailure, uploadFailure := failuresOf(created)
	failure := cmp.Or(localFailure, uploadFailure)
	if r.state.Note(noteOutcome) == "Failed" {
		return "", r.failed(cmp.Or(failure, "Rancher reports the phase Failed"))
	}
	best, found := bestSnapshot(created)
	lacksUpload := r.objects.Provisioning.Spec.RKEConfig.UploadsSnapshots() && best.SnapshotFile.S3 == nil
	switch {
	// Each node's objects appear separately, so one failure says nothing yet about the other nodes.
	case !found && failure != "" && r.objectsAreOverdue():
		return "", r.failed(failure)
	case !found && list.fromFiles:
		return object + ", which may need " + listPermission(r.objects), nil
	case !found, list.fromFiles && !r.objectsAreOverdue():
		return object, nil
	case lacksUpload && !r.objectsAreOverdue():
		return "the snapshot's copy in S3", nil
	case lacksUpload:
		reason := cmp.Or(uploadFailure, "Rancher shows no copy in S3 that it can restore")
		r.state.Warn(cluster.SnapshotLocalOnly(r.objects.Subject(), best.Metadata.Name, best.SnapshotFile.NodeName, reason))
	}
	return "", r.state.SetRestorePoint(ctx, best.Metadata.Name)
}

func (r snapshotRequest) failed(reason string) error {
	return cluster.SnapshotFailed.On(r.objects.Subject(), "the etcd snapshot failed: %s", reason)
}

// objectsAreOverdue reports whether Rancher has had time to record every file.
func (r snapshotRequest) objectsAreOverdue() bool {
	endedAt, _ := time.Parse(time.RFC3339Nano, r.state.Note(noteEndedAt))
	return time.Since(endedAt).Abs() >= r.state.Settings().RestorePointPeriod()
}

func nameDigest(name string) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(name))) }

// createdSinceRequest omits the snapshots that existed before the request.
func (r snapshotRequest) createdSinceRequest(snapshots []rancher.EtcdSnapshot) []rancher.EtcdSnapshot {
	// The etcd node dates the file by its own clock.
	const clockSkew = 5 * time.Minute
	requestedAt, _ := time.Parse(time.RFC3339, r.state.Note(noteRequestedAt))
	existed := func(name string) bool { return strings.Contains(r.state.Note(noteExisting), nameDigest(name)) }
	return slices.DeleteFunc(slices.Clone(snapshots), func(snapshot rancher.EtcdSnapshot) bool {
		file := snapshot.SnapshotFile
		isOlder := !file.CreatedAt.IsZero() && file.CreatedAt.Before(requestedAt.Add(-clockSkew))
		return isOlder || existed(snapshot.Metadata.Name) || file.Name != "" && existed(file.Name)
	})
}

// failuresOf describes one snapshot that failed on a node's disk, and one upload that failed.
func failuresOf(snapshots []rancher.EtcdSnapshot) (local, upload string) {
	for _, snapshot := range snapshots {
		file := snapshot.SnapshotFile
		if file.Status != "failed" {
			continue
		}
		message := fmt.Sprintf("%s failed: %s", snapshot.Metadata.Name, decodeMessage(file.Message))
		if file.S3 == nil {
			local = message
		} else {
			upload = message
		}
	}
	return local, upload
}

// decodeMessage reads a snapshot's error, which some releases store in base64.
func decodeMessage(message string) string {
	if decoded, err := base64.StdEncoding.DecodeString(message); err == nil && utf8.Valid(decoded) {
		return string(decoded)
	}
	return message
}
