package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
)

// noteOperation is the journal's note of the ETCDSnapshotSave that asks for a snapshot.
const noteOperation = "snapshot-operation"

// recentFor is twice the 12 hours between the snapshots that RKE2 and K3s take by default.
const recentFor = 24 * time.Hour

var earlierSnapshot = finding.Define(finding.Rule{
	ID: "restore-point-not-fresh", Stage: finding.StageRun, Severity: finding.Warn,
	Meaning: "Rancher cannot ask this imported cluster for a snapshot, so the restore point is the newest that it took by itself: at most a day old, and later than the last hop.",
	Remedy:  "For a fresher one, run `rke2 etcd-snapshot save` or `k3s etcd-snapshot save` on a server before the apply.",
})

// snapshotSave is Rancher 2.15's request for a snapshot.
type snapshotSave struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Metadata   rancher.Meta `json:"metadata"`
	Spec       struct {
		ClusterRef struct {
			APIVersion string `json:"apiVersion"`
			Kind       string `json:"kind"`
			Name       string `json:"name"`
		} `json:"clusterRef"`
		Args struct {
			Name string `json:"name"`
		} `json:"args"`
		// TTL, in seconds, is how long it outlives its end. With none, it would be gone before we saw the result.
		TTL int `json:"ttl"`
	} `json:"spec"`
	Status struct {
		Phase      string             `json:"phase"`
		Conditions rancher.Conditions `json:"conditions"`
	} `json:"status,omitzero"`
}

func newSnapshotSave(clusterID, name string) snapshotSave {
	save := snapshotSave{APIVersion: "operation.cattle.io/v1alpha1", Kind: "ETCDSnapshotSave", Metadata: rancher.Meta{Name: name, Namespace: clusterID}}
	save.Spec.ClusterRef.APIVersion, save.Spec.ClusterRef.Kind, save.Spec.ClusterRef.Name = "management.cattle.io/v3", "Cluster", clusterID
	save.Spec.Args.Name, save.Spec.TTL = name, int(recentFor.Seconds())
	return save
}

var errNoEtcd = fmt.Errorf("%w: no node runs etcd, so the datastore is SQLite or an external database, which you must back up yourself", upgrade.ErrNoBackup)

func (imported) forecastBackup(ctx context.Context, client *rancher.Client, objects *Objects, lastHopEnded time.Time) error {
	switch {
	case objects.Blind != "":
		return nil
	case !objects.runsEtcd():
		return errNoEtcd
	}
	obstacle, err := snapshotObstacle(ctx, client, objects)
	if err == nil && obstacle != "" {
		_, _, err = recentSnapshot(ctx, client, objects, obstacle, lastHopEnded)
	}
	return err
}

func (imported) backUp(ctx context.Context, client *rancher.Client, objects *Objects, work *upgrade.Work) (string, error) {
	switch {
	case work.RestorePoint() != "":
		return "", nil
	case objects.Blind != "":
		return "the cluster to answer", nil
	case !objects.runsEtcd():
		return "", errNoEtcd
	}
	if work.Note(noteOperation) == "" {
		obstacle, err := snapshotObstacle(ctx, client, objects)
		if err != nil {
			return "", err
		}
		if obstacle != "" {
			return "", adoptSnapshot(ctx, client, objects, work, obstacle)
		}
		name := fmt.Sprintf("rancherupgrade-%d", client.Local().ServerTime().UnixMilli())
		if err := work.Keep(ctx, map[string]string{noteOperation: name}); err != nil {
			return "", err
		}
	}
	return saveSnapshot(ctx, client, objects, work)
}

func (o *Objects) runsEtcd() bool {
	return slices.ContainsFunc(o.Nodes, func(node rancher.Node) bool { return node.Metadata.Labels["node-role.kubernetes.io/etcd"] == "true" })
}

// snapshotObstacle says why Rancher cannot ask the cluster for a snapshot, if it cannot.
func snapshotObstacle(ctx context.Context, client *rancher.Client, objects *Objects) (string, error) {
	if objects.Local {
		return "Rancher takes no snapshot of its own cluster", nil
	}
	setting, err := optionalSetting(ctx, client, "imported-cluster-day2-ops-enabled")
	switch {
	case err != nil:
		return "", err
	case setting == "":
		return "Rancher takes no snapshot of an imported cluster before 2.15", nil
	case !switchedOn(objects.Management.Annotations["rancher.io/operations-enabled"], setting):
		return "Rancher's operations are off for this cluster (the annotation rancher.io/operations-enabled)", nil
	}
	var feature struct {
		Spec struct {
			Value *bool `json:"value"`
		} `json:"spec"`
	}
	// It is on by default, and not every token may read it.
	if err := client.Local().Get(ctx, "/apis/management.cattle.io/v3/features/imported-day-2-ops", &feature); rancher.IsTransient(err) {
		return "", err
	}
	if feature.Spec.Value != nil && !*feature.Spec.Value {
		return "Rancher's feature imported-day-2-ops is off", nil
	}
	return "", nil
}

func saveSnapshot(ctx context.Context, client *rancher.Client, objects *Objects, work *upgrade.Work) (string, error) {
	name := work.Note(noteOperation)
	saves := rancher.Path("/apis/operation.cattle.io/v1alpha1/namespaces/%s/etcdsnapshotsaves", objects.ID)
	var save snapshotSave
	err := client.Local().Get(ctx, saves+rancher.Path("/%s", name), &save)
	if rancher.IsGone(err) {
		err = client.Local().Create(ctx, saves, newSnapshotSave(objects.ID, name), nil)
	}
	switch phase := save.Status.Phase; {
	case rancher.IsForbidden(err):
		return "", adoptSnapshot(ctx, client, objects, work, "the token may not create etcdsnapshotsaves.operation.cattle.io")
	case err != nil:
		return "", err
	case phase == "Failed" || phase == "Canceled":
		if err := work.Keep(ctx, map[string]string{noteOperation: ""}); err != nil {
			return "", err
		}
		return "", snapshotFailed.On(objects.Name, "ETCDSnapshotSave %s/%s ended as %s: %s", objects.ID, name, phase, save.Status.Conditions.Get(phase).Words())
	case phase != "Succeeded":
		phase = cmp.Or(phase, "Pending")
		return "the etcd snapshot: " + save.Status.Conditions.Get(phase).Words(), nil
	}
	files, err := client.Kube(objects.ID).SnapshotFiles(ctx)
	if file, found := newestSnapshot(files, name); found {
		return "", work.SetRestorePoint(ctx, file.Spec.SnapshotName)
	}
	return "the ETCDSnapshotFile of a snapshot that Rancher calls finished", err
}

// adoptSnapshot makes a restore point of one that the cluster took by itself.
func adoptSnapshot(ctx context.Context, client *rancher.Client, objects *Objects, work *upgrade.Work, obstacle string) error {
	if work.IsBackupOnly() {
		return noSnapshot(objects, obstacle, "a new one is wanted")
	}
	name, age, err := recentSnapshot(ctx, client, objects, obstacle, work.LastHopEnded())
	if err != nil {
		return err
	}
	work.Warn(earlierSnapshot.On(objects.Name, "%s, so the restore point is %s, which is %s old", obstacle, name, age))
	return work.SetRestorePoint(ctx, name)
}

func recentSnapshot(ctx context.Context, client *rancher.Client, objects *Objects, obstacle string, lastHopEnded time.Time) (name string, age time.Duration, err error) {
	files, err := client.Kube(objects.ID).SnapshotFiles(ctx)
	file, found := newestSnapshot(files, "")
	name, taken := file.Spec.SnapshotName, file.Status.CreationTime
	age = client.Local().ServerTime().Sub(taken).Round(time.Minute)
	switch {
	case rancher.IsNotFound(err) || rancher.IsForbidden(err):
		err = noSnapshot(objects, obstacle, "the cluster's own snapshots cannot be listed (%v)", err)
	case err != nil:
	case !found:
		err = noSnapshot(objects, obstacle, "the cluster lists none that is ready to use")
	case age > recentFor:
		err = noSnapshot(objects, obstacle, "its newest, %s, is %s old", name, age)
	case taken.Before(lastHopEnded.Truncate(time.Second)):
		err = noSnapshot(objects, obstacle, "its newest, %s, is from before the last hop", name)
	}
	return name, age, err
}

func noSnapshot(objects *Objects, obstacle, format string, args ...any) error {
	return fmt.Errorf("%w: %s, and %s. Run `%s etcd-snapshot save` on a server",
		upgrade.ErrNoBackup, obstacle, fmt.Sprintf(format, args...), objects.Kind.Distribution())
}

func newestSnapshot(files []rancher.SnapshotFile, prefix string) (newest rancher.SnapshotFile, found bool) {
	for _, file := range files {
		usable := file.Status.ReadyToUse && strings.HasPrefix(file.Spec.SnapshotName, prefix)
		if usable && (!found || file.Status.CreationTime.After(newest.Status.CreationTime)) {
			newest, found = file, true
		}
	}
	return newest, found
}
