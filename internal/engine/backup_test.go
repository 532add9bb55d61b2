package engine_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

func (b *bench) spec() string {
	b.t.Helper()
	spec, err := upgradetest.Connect(b.t, b, b.Token()).Client.ProvisioningCluster(b.t.Context(), "fleet-default", "prod")
	b.must(err)
	encoded, err := json.Marshal(spec.Spec.RKEConfig)
	b.must(err)
	return string(encoded)
}

func TestBackup_EachHop_TakesOneSnapshotAndRestoresTheSpec(t *testing.T) {
	for _, cluster := range []string{
		"", "rke_config: { etcdSnapshotCreate: { generation: 3 } }", "node_driver: true, control_planes: 3",
	} {
		t.Run(cluster, func(t *testing.T) {
			onBench(t, cluster, func(b *bench) {
				before := b.spec()
				result := b.succeeds(v127, v128, v129)
				b.saw("backup start done backup start done")
				if after := b.spec(); after != before {
					t.Errorf("rkeConfig was\n%s\nand is\n%s", before, after)
				}
				if first, second := result.Finished[0].RestorePoint, result.Finished[1].RestorePoint; first == "" ||
					first == second {
					t.Errorf("the restore points are %q and %q", first, second)
				}
			})
		})
	}
}

func TestBackup_SnapshotFailsOrIsMissing_WritesNoVersion(t *testing.T) {
	upgradetest.Exhaustive(t)
	for fault, want := range map[string]string{
		"snapshot_failed": "[snapshot-failed]", "snapshot_missing": "the ETCDSnapshot object",
	} {
		t.Run(fault, func(t *testing.T) {
			onBench(t, "", func(b *bench) {
				before := b.spec()
				b.must(b.AddFault("prod", simulator.Fault{Type: fault}))
				_, err := b.run(v127, v128)
				b.failed(err, want)
				if starts := b.Report().Filter("start", ""); len(starts) > 0 || b.spec() != before {
					t.Errorf("started %v, and left %s", starts, b.spec())
				}

				b.must(b.ClearFaults("prod", ""))
				if result := b.succeeds(v127, v128); result.Finished[0].RestorePoint == "" {
					t.Error("the next run took no snapshot")
				}
			})
		})
	}
}

func TestBackup_AfterInterruption_IsReusedOnlyWhileFresh(t *testing.T) {
	for pause, want := range map[time.Duration]string{
		time.Minute: "backup start done", 72 * time.Hour: "backup backup start done",
	} {
		t.Run(pause.String(), func(t *testing.T) {
			onBench(t, "", func(b *bench) {
				ctx, cancel := context.WithCancel(b.t.Context())
				job := b.job()
				once(&job, "to clear the snapshot request", cancel)
				_, err := engine.Run(ctx, job, upgradetest.Hops(v127, v128))
				b.failed(err, "[interrupted]")
				time.Sleep(pause)
				b.succeeds(v127, v128)
				b.saw(want)
			})
		})
	}
}

func TestBackup_TurnedOffAfterInterruption_ClearsTheSnapshotRequest(t *testing.T) {
	onBench(t, "", func(b *bench) {
		before := b.spec()
		ctx, cancel := context.WithCancel(b.t.Context())
		job := b.job()
		once(&job, "the etcd snapshot, in phase", cancel)
		_, err := engine.Run(ctx, job, upgradetest.Hops(v127, v128))
		b.failed(err, "[interrupted]")
		b.settings.Backup = driver.BackupNone
		if b.succeeds(v127, v128); b.spec() != before {
			t.Errorf("left %s", b.spec())
		}
	})
}

type withoutBackup struct{ driver.Driver }

func (withoutBackup) Backup(context.Context, driver.HopState, driver.Observation) (string, error) {
	return "", fmt.Errorf("%w: it has no etcd", driver.ErrNoBackup)
}

func TestBackup_PlatformHasNone_WarnsOrRefuses(t *testing.T) {
	onBench(t, "", func(b *bench) {
		job := b.job()
		job.Driver, job.Settings.Backup = withoutBackup{job.Driver}, driver.BackupRequired
		_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
		b.failed(err, "[backup-required]", "it has no etcd")
		b.saw("")

		job.Settings.Backup = driver.BackupAuto
		result, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
		b.must(err)
		b.warned(result, "no-restore-point")
	})
}

func TestJournal_DamagedOrNewer_ReplacesDamagedAndKeepsNewer(t *testing.T) {
	for stored, id := range map[string]string{
		`{"format": 1, "hop": `: "journal-damaged", `{"format": 99}`: "journal-newer",
	} {
		t.Run(id, func(t *testing.T) {
			onBench(t, "", func(b *bench) {
				store := b.job().Journal
				b.must(store.Save(b.t.Context(), []byte(stored)))
				b.warned(b.succeeds(v127, v128), id)
				after, err := store.Load(b.t.Context())
				b.must(err)
				record, _ := journal.Decode(after)
				if kept := string(after) == stored; kept != (id == "journal-newer") || !kept && len(record.History) != 1 {
					t.Errorf("the journal is now %s", after)
				}
			})
		})
	}
}

func TestProgress_DuringAHop_IsInTheJournalAndInEvents(t *testing.T) {
	onBench(t, "", func(b *bench) {
		job := b.job()
		var during journal.Record
		once(&job, "2 of 3 nodes done", func() { during, _ = journal.Read(b.t.Context(), job.Journal) })
		_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
		b.must(err)
		if !during.Hop.Written() || !strings.Contains(during.Hop.Progress, "hop 1 of 1") {
			t.Errorf("the journal had %+v", during.Hop)
		}
		events, err := b.Objects("local", "events")
		if b.must(err); len(events) != 2 || events[0]["reason"] != "HopStarted" || events[1]["reason"] != "HopFinished" {
			t.Errorf("events: %v", events)
		}
	})
}

// restoredDuringBackup is a driver whose subject someone restores, at the same version, once the backup has begun.
type restoredDuringBackup struct {
	driver.Driver
	restore string
}

func (d *restoredDuringBackup) Backup(
	ctx context.Context, hop driver.HopState, observed driver.Observation,
) (string, error) {
	d.restore = "etcd-1"
	return d.Driver.Backup(ctx, hop, observed)
}

func (d *restoredDuringBackup) Observe(ctx context.Context) (driver.Observation, error) {
	observed, err := d.Driver.Observe(ctx)
	observed.Restore = d.restore
	return observed, err
}

func TestBackup_RestoredAfterTheChecks_WritesNoVersion(t *testing.T) {
	onBench(t, "", func(b *bench) {
		job := b.job()
		job.Driver = &restoredDuringBackup{Driver: job.Driver}
		_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
		b.failed(err, "[restored]", "etcd-1")
		for _, event := range b.Report().Events {
			if event.Type == "start" {
				b.t.Errorf("the version was written: %+v", event)
			}
		}
	})
}
