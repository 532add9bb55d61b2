package provisioned

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
)

// The keys of the journal's notes on a snapshot.
const (
	// noteGeneration is the generation that requests it.
	noteGeneration = "snapshot-generation"
	// noteExisting has a short digest of the name of each snapshot that existed before the request.
	noteExisting = "snapshots-before"
	// noteRequestedAt is the server's time just before the request.
	noteRequestedAt = "snapshot-asked-at"
	// noteReusing is set until the user's own, already served, generation has been cleared.
	noteReusing = "snapshot-reusing"
	// noteOutcome is the phase that the request ended in. Clearing the request erases that from the cluster.
	noteOutcome = "snapshot-outcome"
	// noteEndedAt is our own time when that phase was first observed.
	noteEndedAt = "snapshot-ended-at"
)

// ourFirstGeneration is higher than any that a person would set. So a request
// that a killed run left behind is recognized as ours, even with no journal.
const ourFirstGeneration = 1_000_000_000

const waitingToSettle = "the cluster to settle"

// snapshotRequest is one request for an etcd snapshot. Each step is derived from the live objects.
//
// The spec's etcdSnapshotCreate ends as it began, so the rancher2 provider sees
// no drift. If it was unset, we set a generation and then remove it. If the
// user had set one, we remove it and set it again. That takes one snapshot,
// whereas changing it and changing it back would take two.
type snapshotRequest struct {
	driver  *Driver
	objects *inventory.Objects
	state   driver.HopState
	// isCached is as in driver.Observation.
	isCached bool
}

// ForecastBackup implements driver.BackupForecaster. It refuses a snapshot that would never end:
// the planner waits for it on every etcd node, and does nothing else meanwhile.
func (d *Driver) ForecastBackup(context.Context, time.Time) error {
	for _, node := range d.Objects().Nodes {
		if node.IsEtcdMember() && !node.IsReady() {
			return fmt.Errorf("%w: Rancher waits for a snapshot on every etcd node, and %s is not Ready",
				driver.ErrNoBackup, node.Metadata.Name)
		}
	}
	return nil
}

// PrepareBackup implements driver.BackupPreparer.
func (d *Driver) PrepareBackup(ctx context.Context, state driver.HopState) error {
	request := snapshotRequest{driver: d, objects: d.Objects(), state: state}
	if !request.hasControlPlane() || state.RestorePoint() != "" || state.Note(noteGeneration) != "" {
		return nil
	}
	return request.prepare(ctx)
}

// Backup implements driver.Driver.
func (d *Driver) Backup(ctx context.Context, state driver.HopState, observed driver.Observation) (string, error) {
	request := snapshotRequest{driver: d, objects: d.Objects(), state: state, isCached: observed.Cached}
	switch {
	case !request.hasControlPlane():
		return "the cluster's RKEControlPlane", nil
	case state.RestorePoint() != "":
		return "", nil
	case state.Note(noteOutcome) != "":
		return request.finish(ctx)
	case state.Note(noteGeneration) != "":
		return request.follow(ctx)
	case !request.isClusterSettled():
		return waitingToSettle, nil
	case request.isCached:
		return "", driver.ErrCached
	}
	if err := request.prepare(ctx); err != nil {
		return "", err
	}
	return request.follow(ctx)
}

func (r snapshotRequest) hasControlPlane() bool {
	return r.objects.ControlPlane != nil && r.objects.Provisioning.Spec.RKEConfig != nil
}

// isClusterSettled must hold just before the request.
// A snapshot applies any pending change to the etcd nodes, without draining them.
func (r snapshotRequest) isClusterSettled() bool {
	observed := r.driver.Observation()
	ignored := driver.IgnoredNodes(r.driver.Objects().Subject(), observed, r.state.Settings().Accept)
	return driver.Readiness(observed, ignored).Settled()
}

// requested is the generation in the provisioning cluster's spec.
func (r snapshotRequest) requested() int64 {
	return generationOf(r.objects.Provisioning.Spec.RKEConfig.EtcdSnapshotCreate)
}

// received is the generation that Rancher has copied to the RKEControlPlane.
func (r snapshotRequest) received() int64 {
	return generationOf(r.objects.ControlPlane.Spec.EtcdSnapshotCreate)
}

// served is the generation that the planner is working on, or has finished.
func (r snapshotRequest) served() int64 {
	return generationOf(r.objects.ControlPlane.Status.EtcdSnapshotCreate)
}

func generationOf(request *rancher.SnapshotRequest) int64 {
	if request == nil {
		return 0
	}
	return request.Generation
}

// prepare chooses the generation, and notes which snapshots already exist.
func (r snapshotRequest) prepare(ctx context.Context) error {
	// The cluster is settled, so a node that is down is one that the user has accepted.
	if err := r.driver.ForecastBackup(ctx, r.state.LastHopEnded()); err != nil {
		return err
	}
	existing, err := r.driver.listSnapshots(ctx)
	if err != nil {
		return err
	}
	digests := make([]string, len(existing.snapshots))
	for i, snapshot := range existing.snapshots {
		digests[i] = nameDigest(snapshot.Metadata.Name)
	}
	now := r.driver.Client.Local().ServerTime()
	notes := map[string]string{
		noteExisting:    strings.Join(digests, " "),
		noteRequestedAt: now.UTC().Format(time.RFC3339),
	}
	generation := r.requested()
	if generation != 0 && generation < ourFirstGeneration {
		notes[noteReusing] = "true"
	} else {
		generation = max(ourFirstGeneration, generation+1, r.served()+1, now.Unix())
	}
	notes[noteGeneration] = strconv.FormatInt(generation, 10)
	return r.state.SaveNotes(ctx, notes)
}

// follow makes the request, and waits for it to end.
func (r snapshotRequest) follow(ctx context.Context) (waitingFor string, err error) {
	const (
		clearing = "Rancher to clear the previous snapshot request"
		starting = "Rancher to start the etcd snapshot"
	)
	if r.state.Note(noteReusing) != "" {
		if r.requested() != 0 {
			return clearing, r.clear(ctx)
		}
		if r.served() != 0 || r.received() != 0 {
			return clearing, nil
		}
		if err := r.state.SaveNotes(ctx, map[string]string{noteReusing: ""}); err != nil {
			return "", err
		}
	}
	generation, err := strconv.ParseInt(r.state.Note(noteGeneration), 10, 64)
	if err != nil {
		return "a new snapshot request", r.state.SaveNotes(ctx, map[string]string{noteGeneration: ""})
	}
	phase := r.objects.ControlPlane.Status.EtcdSnapshotCreatePhase
	switch {
	case r.requested() != generation && !r.isClusterSettled():
		return waitingToSettle, nil
	case r.requested() != generation && r.isCached:
		return "", driver.ErrCached
	case r.requested() != generation:
		return starting, r.send(ctx, generation)
	case r.served() != generation:
		return starting, nil
	case phase != "Finished" && phase != "Failed":
		return "the etcd snapshot, in phase " + phase, nil
	}
	notes := map[string]string{noteOutcome: phase, noteEndedAt: time.Now().UTC().Format(time.RFC3339Nano)}
	if err := r.state.SaveNotes(ctx, notes); err != nil {
		return "", err
	}
	if r.isCached {
		// Rancher updates the provisioning cluster just after the phase, which would fail the next write.
		if err := r.driver.Refresh(ctx); err != nil {
			return "", err
		}
		return r.driver.Backup(ctx, r.state, driver.Observation{Cached: true})
	}
	return r.finish(ctx)
}

// finish first removes our request and waits until the planner has seen that, so that a failure leaves nothing behind.
func (r snapshotRequest) finish(ctx context.Context) (waitingFor string, err error) {
	const clearing = "Rancher to clear the snapshot request"
	if r.requested() >= ourFirstGeneration {
		return clearing, r.clear(ctx)
	}
	if r.received() != r.requested() {
		return clearing, nil
	}
	return r.verify(ctx)
}

// send must be a write of its own. Sent together with a version, a snapshot
// request would install that version on the etcd nodes without draining them.
func (r snapshotRequest) send(ctx context.Context, generation int64) error {
	config := snapshotConfig{EtcdSnapshotCreate: &rancher.SnapshotRequest{Generation: generation}}
	return r.driver.patchSpec(ctx, specPatch{RKEConfig: config})
}

func (r snapshotRequest) clear(ctx context.Context) error {
	return r.driver.patchSpec(ctx, specPatch{RKEConfig: snapshotConfig{}})
}

// snapshotConfig sets the request in a merge patch. A nil request removes it.
type snapshotConfig struct {
	EtcdSnapshotCreate *rancher.SnapshotRequest `json:"etcdSnapshotCreate"`
}
