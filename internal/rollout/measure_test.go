package rollout_test

import (
	"flag"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rollout"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
)

// These tests are benchmarks, which a synctest bubble cannot hold.
var measure = flag.Bool("measure", false, "run the measurements in virtual time")

type measuredRollout struct {
	clusters, controlPlanes, atOnce   int
	nodeTime, pollInterval, stableFor time.Duration
}

// run takes each cluster, which has three workers, over one minor. The report leaves out the plan's requests.
func (m measuredRollout) run(t *testing.T) (took time.Duration, report simulator.Report) {
	if !*measure {
		t.Skip("a measurement: run it with make bench")
	}
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, fmt.Sprintf(`
rancher: {version: v2.9.3}
latency: 10ms
node_time: %s
clusters: [{name: shop, version: v1.27.16+rke2r2, count: %d, control_planes: %d, workers: 3}]`,
			m.nodeTime, m.clusters, m.controlPlanes))
		w.estate.PollInterval, w.settings = m.pollInterval, driver.Settings{StableFor: m.stableFor}
		began := time.Now()
		apply := w.plan(rollout.Config{Kubernetes: v("1.28"), Waves: []rollout.Wave{{Name: "all", MaxParallel: m.atOnce}}})
		planned := w.sim.Report().Requests
		w.expect(w.run(t.Context(), apply), m.clusters, 0, "")
		took, report = time.Since(began), w.sim.Report()
		report.Requests -= planned
	})
	return took, report
}

// TestMeasureInVirtualTime compares a rollout with the least time that the simulator and stable_for allow.
func TestMeasureInVirtualTime(t *testing.T) {
	const (
		// The simulator's own delays around a hop, in node times. Before it: until the planner takes
		// up the snapshot request, until the file is made, and until its object exists.
		beforeHop = 0.35 + 0.3 + 1
		// After it: the add-ons' Jobs.
		afterHop = 0.5
	)
	for _, m := range []measuredRollout{
		{nodeTime: time.Minute, pollInterval: 5 * time.Second, stableFor: time.Minute},
		{nodeTime: 2 * time.Second, pollInterval: 200 * time.Millisecond, stableFor: 2 * time.Second},
		{nodeTime: 500 * time.Millisecond, pollInterval: 100 * time.Millisecond, stableFor: 500 * time.Millisecond},
	} {
		m.clusters, m.controlPlanes, m.atOnce = 200, 1, 20
		took, report := m.run(t)
		busy := time.Duration(m.clusters) * (m.stableFor + time.Duration((beforeHop+afterHop)*float64(m.nodeTime)))
		for _, event := range report.Events {
			busy += time.Duration(map[string]int64{"start": -event.MS, "done": event.MS}[event.Type]) * time.Millisecond
		}
		least := busy / time.Duration(m.atOnce)
		t.Logf("node_time %s, poll_interval %s, stable_for %s: %s against %s, %.3f times the least; %d requests a hop",
			m.nodeTime, m.pollInterval, m.stableFor, took.Round(time.Second), least.Round(time.Second),
			float64(took)/float64(least), report.Requests/m.clusters)
	}
}

// TestMeasureRequestsInVirtualTime has six nodes and the default settings, whose times a real run cannot afford.
func TestMeasureRequestsInVirtualTime(t *testing.T) {
	for _, nodeTime := range []time.Duration{3 * time.Second, 30 * time.Second, 5 * time.Minute} {
		m := measuredRollout{
			clusters: 40, controlPlanes: 3, atOnce: 20,
			nodeTime: nodeTime, pollInterval: driver.DefaultPollInterval, stableFor: driver.DefaultStableFor,
		}
		took, report := m.run(t)
		t.Logf("node_time %s: a hop takes %s and %d requests, of which %d are for the lock",
			nodeTime, (took / 2).Round(time.Second), report.Requests/m.clusters, report.Leases/m.clusters)
	}
}
