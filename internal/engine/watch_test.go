package engine_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

var watchFaults = []simulator.Fault{
	{Type: "watch_ends"}, {Type: "watch_ends", Delay: 40 * time.Second},
	{Type: "watch_expires"}, {Type: "watch_expires", Delay: 40 * time.Second},
	{Type: "watch_silent"}, {Type: "watch_silent", Delay: 40 * time.Second},
	{Type: "watch_silent", Later: 6 * time.Minute},
	{Type: "watch_buffered"}, {Type: "watch_forbidden"},
}

// sinceLastNode is how long ago the simulator finished the hop.
func (b *bench) sinceLastNode(began time.Time) time.Duration {
	return time.Since(began) - time.Duration(b.Report().Filter("done", "prod")[0].MS)*time.Millisecond
}

// requestsOfHop leaves out those for the lock, whose number goes by the time that the hop takes.
func (b *bench) requestsOfHop(job engine.Job) int {
	b.t.Helper()
	before := b.Report()
	_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
	b.must(err)
	after := b.Report()
	return after.Requests - after.Leases - before.Requests
}

func TestWatch_Healthy_EndsTheHopWithoutPolling(t *testing.T) {
	var polled int
	onBench(t, "", func(b *bench) {
		job := b.job()
		job.Watch = nil
		polled = b.requestsOfHop(job)
	})
	onBench(t, "", func(b *bench) {
		began := time.Now()
		if watched := b.requestsOfHop(b.job()); watched > polled/2 {
			t.Errorf("%d requests with watches, and %d without", watched, polled)
		}
		// The add-on's Job takes half a node's time, and stable_for follows.
		if late := b.sinceLastNode(began) - 2*time.Minute; late < 0 || late > 2*time.Second {
			t.Errorf("the hop ended %s after it could have", late)
		}
	})
}

func TestWatch_EachFault_FallsBackAndFinishes(t *testing.T) {
	upgradetest.Exhaustive(t)
	for _, fault := range watchFaults {
		t.Run(fmt.Sprint(fault.Type, " ", fault.Delay+fault.Later), func(t *testing.T) {
			onBench(t, "", func(b *bench) {
				began := time.Now()
				b.must(b.AddFault("rancher", fault))
				b.succeeds(v127, v128)
				b.saw("backup start done")
				if after := b.sinceLastNode(began); after < 2*time.Minute || after > 6*time.Minute {
					t.Errorf("the hop ended %s after its last node", after)
				}
				// A broken watch must cost no more than polling would.
				if watches, polls := b.Report().Watches, int(time.Since(began)/(15*time.Second)); watches > 3*polls {
					t.Errorf("%d watches in the time of %d polls", watches, polls)
				}
			})
		})
	}
}

func TestWatch_SilentForLongerThanStallAfter_IsNoStall(t *testing.T) {
	onBench(t, "", func(b *bench) {
		b.settings.StallAfter, b.settings.Backup = 80*time.Second, "none"
		job := b.job()
		once(&job, "0 of 3 nodes done", func() { b.must(b.AddFault("rancher", simulator.Fault{Type: "watch_silent"})) })
		_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
		b.must(err)
	})
}

// duringStableFor runs a hop, and calls do when its stable_for begins. It returns how long the hop went on after that.
func (b *bench) duringStableFor(do func()) (time.Duration, error) {
	job := b.job()
	var began time.Time
	once(&job, "must stay ready", func() {
		began = time.Now()
		do()
	})
	_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
	return time.Since(began), err
}

func TestWatch_SilentWhileANodeDies_IsNotDone(t *testing.T) {
	onBench(t, "", func(b *bench) {
		_, err := b.duringStableFor(func() {
			b.must(b.AddFault("rancher", simulator.Fault{Type: "watch_silent"}))
			b.must(b.AddFault("prod", simulator.Fault{Type: "dead_node", Later: 10 * time.Second}))
		})
		b.failed(err, "worker-2")
	})
}

func TestWatch_MissesAShortOutage_RestartsStableFor(t *testing.T) {
	cordon := func(b *bench, cordoned bool) func() {
		return func() {
			b.must(b.Seed("prod", simulator.Object{
				"apiVersion": "v1", "kind": "Node",
				"metadata": simulator.Object{"name": "worker-1"}, "spec": simulator.Object{"unschedulable": cordoned},
			}))
		}
	}
	for name, outage := range map[string]func(b *bench){
		"silent, and a node is cordoned": func(b *bench) {
			b.must(b.AddFault("rancher", simulator.Fault{Type: "watch_silent"}))
			time.AfterFunc(10*time.Second, cordon(b, true))
			time.AfterFunc(40*time.Second, cordon(b, false))
		},
		"buffered until it ends, and a node is not Ready": func(b *bench) {
			b.must(b.AddFault("rancher", simulator.Fault{Type: "watch_buffered", For: time.Second}))
			b.must(b.AddFault("prod", simulator.Fault{Type: "dead_node", Later: 10 * time.Second, For: 30 * time.Second}))
			b.must(b.AddFault("rancher", simulator.Fault{Type: "watch_ends", Later: 45 * time.Second, For: time.Second}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, "", func(b *bench) {
				took, err := b.duringStableFor(func() { outage(b) })
				if b.must(err); took < 100*time.Second {
					t.Errorf("done %s after stable_for first began", took)
				}
			})
		})
	}
}

// observations records whether each write was decided on a cached observation.
type observations struct {
	driver.Driver
	unsettle      func()
	cachedAtStart []bool
}

func (o *observations) Start(ctx context.Context, hop driver.HopState, observed driver.Observation) error {
	o.cachedAtStart = append(o.cachedAtStart, observed.Cached)
	return o.Driver.Start(ctx, hop, observed)
}

// Backup leaves the cluster unsettled, so that the write has to wait.
func (o *observations) Backup(context.Context, driver.HopState, driver.Observation) (string, error) {
	o.unsettle()
	return "", nil
}

func TestWatch_WriteAfterAWait_FollowsADirectObservation(t *testing.T) {
	onBench(t, "", func(b *bench) {
		job := b.job()
		recorded := &observations{Driver: job.Driver, unsettle: func() {
			b.must(b.AddFault("prod", simulator.Fault{Type: "dead_node", For: 20 * time.Second}))
		}}
		job.Driver = recorded
		_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
		if b.must(err); len(recorded.cachedAtStart) == 0 || slices.Contains(recorded.cachedAtStart, true) {
			t.Errorf("cached at each write: %v", recorded.cachedAtStart)
		}
	})
}

func TestRateLimit_FarBelowTheLoad_NeverDelaysTheLock(t *testing.T) {
	onBench(t, "", func(b *bench) {
		client, err := rancher.New(rancher.Config{URL: simulator.URL, Token: b.token, Transport: b, RequestsPerSecond: 1})
		b.must(err)
		live := upgradetest.Connect(b.t, b, b.token)
		live.Client = client
		job := upgradetest.Job(b.t, live, "prod", b.settings)
		// Ten minutes of other requests begin to queue.
		once(&job, "0 of 3 nodes done", func() {
			for range 600 {
				go func() { _, _ = client.Setting(b.t.Context(), "server-version") }()
			}
		})
		var renewedAt time.Time
		var longest time.Duration
		b.network = func(request *http.Request) (*http.Response, error) {
			if request.Method == http.MethodPut && strings.Contains(request.URL.Path, "/local/apis/coordination") {
				if !renewedAt.IsZero() {
					longest = max(longest, time.Since(renewedAt))
				}
				renewedAt = time.Now()
			}
			return b.Transport().RoundTrip(request)
		}
		began := time.Now()
		_, err = engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
		if b.must(err); longest == 0 || longest > job.Settings.LockTTL/3+time.Second {
			t.Errorf("the lock went %s without a renewal", longest)
		}
		if sent, seconds := b.Report().Requests, int(time.Since(began).Seconds()); sent > seconds+20 {
			t.Errorf("%d requests in %d seconds", sent, seconds)
		}
	})
}

func TestWatch_HopTenTimesAsLong_MakesFewMoreRequests(t *testing.T) {
	upgradetest.Exhaustive(t)
	var requests []int
	for _, nodeTime := range []string{"30s", "5m"} {
		synctest.Test(t, func(t *testing.T) {
			sim := upgradetest.Simulate(t, fmt.Sprintf(`{rancher: {version: v2.9.3}, node_time: %s,
			  clusters: [{name: prod, version: %s, control_planes: 3, workers: 3}]}`, nodeTime, v127))
			b := &bench{Simulator: sim, t: t, token: sim.Token(), settings: driver.Settings{StableFor: time.Minute}}
			requests = append(requests, b.requestsOfHop(b.job()))
		})
	}
	// The polls during an outage vary from run to run.
	if requests[0] > 170 || requests[1]*2 > requests[0]*3 {
		t.Errorf("the hops made %v requests", requests)
	}
}

func TestBackup_SlowerThanTheGracePeriod_IsNotDiagnosed(t *testing.T) {
	onBench(t, "", func(b *bench) {
		b.settings.StableFor = 0
		b.network = func(request *http.Request) (*http.Response, error) {
			// Only a diagnosis lists events.
			isDiagnosis := request.Method == http.MethodGet && strings.HasSuffix(request.URL.Path, "/events")
			if isDiagnosis && len(b.Report().Filter("start", "")) == 0 {
				t.Errorf("asked for %s", request.URL.Path)
			}
			return b.Transport().RoundTrip(request)
		}
		job := b.job()
		job.Settings.PollInterval = 5 * time.Second
		_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
		b.must(err)
	})
}
