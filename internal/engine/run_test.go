package engine_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

func TestVerify_NodesDone_WaitsForStableFor(t *testing.T) {
	onBench(t, "", func(b *bench) {
		began := time.Now()
		b.settings.StableFor = 45 * time.Minute
		result := b.succeeds(v127, v128)
		lastNode := began.Add(time.Duration(b.Report().Filter("done", "prod")[0].MS) * time.Millisecond)
		if held := result.Finished[0].FinishedAt.Sub(lastNode); held < 44*time.Minute || !result.Finished[0].Verified {
			t.Errorf("called done %s after the last node", held)
		}
	})
}

func TestVerify_Outage_RestartsStableFor(t *testing.T) {
	onBench(t, "", func(b *bench) {
		b.settings.StableFor = 10 * time.Minute
		job := b.job()
		var stableBegan time.Time
		once(&job, "must stay ready", func() {
			stableBegan = time.Now()
			time.AfterFunc(8*time.Minute, b.StopRancher)
			time.AfterFunc(9*time.Minute, func() { _ = b.StartRancher("") })
		})
		_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
		if b.must(err); time.Since(stableBegan) < 19*time.Minute {
			t.Errorf("done %s after stable_for first began", time.Since(stableBegan))
		}
	})
}

func TestRun_HopMadeByOthers_IsSkipped(t *testing.T) {
	onBench(t, "", func(b *bench) {
		b.must(b.SetVersion("prod", v128))
		if result := b.succeeds(v127, v128, v129); result.HopsDone != 2 {
			t.Errorf("%d hops done", result.HopsDone)
		}
		b.saw("start done backup start done")
	})
}

func TestRun_UnplannedOrUnsupportedHop_IsRefused(t *testing.T) {
	for name, hops := range map[string][]string{
		"another start":        {"v1.27.15+rke2r1", v128},
		"a skipped minor":      {v127, v129},
		"another distribution": {v127, "v1.28.15+k3s1"},
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, "", func(b *bench) {
				_, err := b.run(hops...)
				b.failed(err, "[off-planned-path]")
				b.saw("")
			})
		})
	}
}

func TestRun_HopPlannedByMinor_TakesNewestPatchWithinRancherWindow(t *testing.T) {
	onBench(t, "", func(b *bench) {
		result, err := b.run("1.27", "1.28", "1.29", "1.30", "1.31")
		b.failed(err, "[kubernetes-above-rancher-window]", "3 of 4 planned hops done")
		if got := result.Finished[0].To.String(); got != v128 {
			t.Errorf("the first hop went to %s", got)
		}
	})
}

func TestWait_EndsForAnyReason_SaysWhatItWaitedFor(t *testing.T) {
	upgradetest.Exhaustive(t)
	for id, limit := range map[string]func(*bench) (context.Context, context.CancelFunc){
		"[stalled]": func(b *bench) (context.Context, context.CancelFunc) { return context.WithCancel(b.t.Context()) },
		"hop_timeout (25m0s)": func(b *bench) (context.Context, context.CancelFunc) {
			b.settings.HopTimeout = 25 * time.Minute
			return context.WithCancel(b.t.Context())
		},
		"`timeouts`": func(b *bench) (context.Context, context.CancelFunc) {
			return context.WithTimeout(b.t.Context(), 25*time.Minute)
		},
		"[interrupted]": func(b *bench) (context.Context, context.CancelFunc) {
			ctx, cancel := context.WithCancel(b.t.Context())
			time.AfterFunc(25*time.Minute, cancel)
			return ctx, cancel
		},
	} {
		t.Run(id, func(t *testing.T) {
			onBench(t, `faults: [{ type: message, at: "1.28", text: "waiting for probes: calico" }]`, func(b *bench) {
				ctx, cancel := limit(b)
				defer cancel()
				_, err := engine.Run(ctx, b.job(), upgradetest.Hops(v127, v128))
				b.failed(
					err,
					id,
					v127+" -> "+v128,
					"worker-2",
					"waiting for probes: calico",
					"Restore point: prod-",
					"Rancher is still trying",
				)

				b.must(b.ClearFaults("prod", ""))
				if result := b.succeeds(v128); len(result.Finished) != 1 || result.Finished[0].RestorePoint == "" {
					t.Errorf("the next run, with no hop to start, finished %+v", result.Finished)
				}
				b.saw("backup start done")
			})
		})
	}
}

func TestStart_ResponseLost_DoesNotWriteAgain(t *testing.T) {
	onBench(t, "", func(b *bench) {
		b.must(
			b.AddFault(
				"rancher",
				simulator.Fault{Type: "lost_reply", Method: http.MethodPatch, Path: "provisioning.cattle.io"},
			),
		)
		b.succeeds(v127, v128)
		b.saw("backup start done")
	})
}

func TestStart_ConcurrentChange_IsNotOverwritten(t *testing.T) {
	onBench(t, "", func(b *bench) {
		b.settings.Backup = driver.BackupNone
		b.network = func(request *http.Request) (*http.Response, error) {
			if request.Method == http.MethodPatch && strings.Contains(request.URL.Path, "provisioning") {
				b.must(b.SetVersion("prod", "v1.28.9+rke2r1"))
			}
			return b.Transport().RoundTrip(request)
		}
		_, err := b.run(v127, v128)
		b.failed(err, "[off-planned-path]", "is at v1.28.9+rke2r1")
	})
}

func TestRun_VersionWrittenBack_FailsAndRevertsOnceAccepted(t *testing.T) {
	onBench(t, "", func(b *bench) {
		job := b.job()
		once(&job, "2 of 3 nodes done", func() { b.must(b.SetVersion("prod", v127)) })
		_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
		b.failed(err, "[version-written-back]", "ignore_changes")
		_, err = b.run(v127, v128)
		b.failed(err, "[version-written-back]")

		b.accept("version-written-back")
		result := b.succeeds(v127, v128)
		if hop := result.Finished[0]; len(hop.Accepted) != 1 || hop.RestorePoint == "" {
			t.Errorf("the history has %+v", hop)
		}
		// The downgrade was not waited out, and no snapshot was taken in the middle of it.
		b.saw("backup start start start done")
	})
}

func TestRun_DeadNode_BlocksUntilAccepted(t *testing.T) {
	onBench(t, "faults: [{ type: dead_node, node: worker-2 }]", func(b *bench) {
		_, err := b.run(v127, v128)
		b.failed(err, "worker-2")
		b.saw("")

		b.accept("node-not-ready:worker-2")
		result := b.succeeds(v127, v128)
		nodes, err := b.NodeVersions("prod")
		if b.must(err); nodes["worker-1"] != v128 || result.State.InFlight || result.State.NodesTotal != 2 {
			t.Errorf("nodes %v, state %+v", nodes, result.State)
		}
	})
}

func TestRun_InterruptedJustAfterTheWrite_ReportsAHopInFlight(t *testing.T) {
	onBench(t, "", func(b *bench) {
		ctx, cancel := context.WithCancel(b.t.Context())
		job := b.job()
		once(&job, "the version is written", cancel)
		result, err := engine.Run(ctx, job, upgradetest.Hops(v127, v128))
		b.failed(err, "[interrupted]", "Rancher is still trying")
		if got := result.State; !got.InFlight || got.Desired.String() != v128 || got.NodesDone != 0 ||
			len(got.Findings) > 0 {
			t.Errorf("the state is %+v", got)
		}
	})
}

func TestWait_SlowHopTimesOut_IsNotStalled(t *testing.T) {
	onBench(t, "", func(b *bench) {
		b.settings.HopTimeout, b.settings.Backup = 3*time.Minute, driver.BackupNone
		result, err := b.run(v127, v128)
		b.failed(err, "not yet at "+v128, "worker-2")
		if failure, _ := errors.AsType[*engine.Failure](
			err,
		); failure.Causes[0].ID != "timed-out" || result.State.Stalled ||
			!result.State.InFlight {
			t.Errorf("the title is %s, and the state %+v", failure.Title(), result.State)
		}
	})
}

func TestWait_AcceptedDeadNodeUsesUpConcurrency_WarnsAndNamesTheCause(t *testing.T) {
	onBench(t, "faults: [{ type: dead_node }]", func(b *bench) {
		b.accept("node-not-ready:worker-2")
		b.warned(b.succeeds(v127, v128), "concurrency-used-up")
		_, err := b.run(v128, v129)
		b.failed(err, "no turn for worker-1 while these are down: worker-2")
		if failure, _ := errors.AsType[*engine.Failure](err); failure.Causes[0].ID != "concurrency-used-up" {
			t.Errorf("the title is %s", failure.Title())
		}
	})
}

func TestRun_IgnoredNodeWouldSkipAMinor_IsRefused(t *testing.T) {
	onBench(t, `faults: [{ type: old_kubelet, at: "1.28", node: worker-2 }]`, func(b *bench) {
		b.accept("kubelet-not-updated:worker-2", "kubernetes-minor-skip")
		_, err := b.run(v127, v128, v129)
		b.failed(err, "hop 2 of 2", "[kubernetes-minor-skip] worker-2")
		if starts := b.Report().Filter("start", ""); len(starts) != 1 {
			t.Errorf("started %v", starts)
		}
	})
}
