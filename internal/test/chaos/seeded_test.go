package chaos

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

const quickRuns = 30

func fromEnvironment(t *testing.T, name string, unset uint64) uint64 {
	t.Helper()
	typed := strings.TrimSpace(os.Getenv(name))
	if typed == "" {
		return unset
	}
	value, err := strconv.ParseUint(typed, 10, 32)
	if err != nil {
		t.Fatalf("%s is %q: expected a whole number", name, typed)
	}
	return value
}

func TestApply_SeededFaults_FinishesOnceTheyEnd(t *testing.T) {
	upgradetest.Exhaustive(t)
	t.Parallel()
	first, runs := fromEnvironment(t, "CHAOS_SEED", 1), fromEnvironment(t, "CHAOS_RUNS", quickRuns)
	for seed := first; seed < first+runs; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("to repeat: make chaos CHAOS_SEED=%d CHAOS_RUNS=1 TESTARGS=-run=Seeded", seed)
				}
			})
			synctest.Test(t, func(t *testing.T) { runSeed(t, seed) })
		})
	}
}

// chaosRun is the faults of one seed.
type chaosRun struct {
	*world
	jobName string
	random  *rand.Rand
	// hasOtherWriter is set where another writer sets versions, so that hops may be repeated, or made by that writer.
	hasOtherWriter bool
	events         sync.WaitGroup
}

// faultPeriod is about how long the job takes. Each fault begins within it.
const faultPeriod = 4 * time.Minute

// longestRestart is how long a seed may keep Rancher stopped.
const longestRestart = 3 * time.Minute

// runSeed applies, again and again until an apply succeeds. Once the faults have ended, one must.
func runSeed(t *testing.T, seed uint64) {
	s := &chaosRun{random: rand.New(rand.NewPCG(seed, 0)), jobName: "cluster"}
	if s.chance(0.5) {
		s.jobName = pick(s, "docker", "rollout", "owner", "imported", "rke1", "eks", "one-at-a-time")
	}
	j := jobs[s.jobName]
	// Every fourth seed upgrades apps.
	if withApps := appJobs(); seed%4 == 0 {
		s.jobName = pick(s, slices.Sorted(maps.Keys(withApps))...)
		j = withApps[s.jobName]
	}
	t.Log("the job is", s.jobName)
	timing := fmt.Sprintf("latency: %s\nclock_skew: %s", s.upTo(200*time.Millisecond), s.skew())
	s.world = newWorld(t, j, seed, timing)
	defer func() {
		if t.Failed() {
			t.Logf("events: %+v", s.Report().Events)
		}
	}()
	// Otherwise a seed that fails early would end the whole test as a deadlock.
	defer s.events.Wait()
	s.breakRequests()
	s.breakWatches()
	s.breakEngine()
	s.addDisruptions()

	for range 2 {
		if s.applyWithFaults() == nil && !s.hasOtherWriter {
			// The check makes requests too.
			s.must(s.ClearFaults("rancher", ""))
			s.checkFinished()
			break
		}
	}
	s.events.Wait()
	s.must(s.ClearFaults("rancher", ""))
	s.token, s.network = s.Token(), s.Transport()
	if s.hasOtherWriter {
		// The first apply that finds a write-back reports it, and the operator accepts it.
		s.accept = finding.Acceptances{"version-written-back": "a stale plan"}
	}
	time.Sleep(time.Minute)
	err := s.apply(s.start(killPoint{}, s.skew()))
	if err != nil && s.hasOtherWriter {
		t.Log(err)
		err = s.apply(s.start(killPoint{}, s.skew()))
	}
	if err != nil {
		t.Fatalf("with every fault gone: %v", err)
	}
	s.checkFinished()
	if !s.hasOtherWriter {
		s.checkEachOnce()
	}
}

func (s *chaosRun) chance(of float64) bool { return s.random.Float64() < of }

func (s *chaosRun) upTo(most time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(most))).Truncate(time.Millisecond)
}

func (s *chaosRun) skew() time.Duration {
	if s.chance(0.7) {
		return 0
	}
	return s.upTo(40*time.Minute) - 20*time.Minute
}

func pick[T any](s *chaosRun, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *chaosRun) later(what string, do func() error) {
	delay := s.upTo(faultPeriod)
	s.t.Logf("at %s: %s", delay, what)
	s.events.Go(func() {
		if (clock.System{}).Sleep(context.WithoutCancel(s.t.Context()), delay) == nil {
			if err := do(); err != nil {
				s.t.Errorf("%s: %v", what, err)
			}
		}
	})
}

// breakRequests adds faults: some hit a few of all requests, and some most of those that matter.
func (s *chaosRun) breakRequests() {
	for range 1 + s.random.IntN(4) {
		fault := pick(s,
			simulator.Fault{Type: "dropped_request"},
			simulator.Fault{Type: "late_reply", Delay: time.Second + s.upTo(time.Minute)},
			simulator.Fault{Type: "lost_reply"},
			simulator.Fault{Type: "lost_reply", Status: 504},
			simulator.Fault{Type: "conflict"},
			simulator.Fault{Type: "throttled", Delay: s.upTo(20 * time.Second)},
			simulator.Fault{Type: "server_error", Status: pick(s, 500, 503), Text: "upstream refused Bearer " + s.token},
			simulator.Fault{Type: "ingress_html", Status: pick(s, 404, 502, 503, 504)},
			simulator.Fault{Type: "foreign_json"},
			simulator.Fault{Type: "cut_body"},
			simulator.Fault{Type: "stale_list"},
			simulator.Fault{Type: "v1_not_found"},
			simulator.Fault{Type: "hung_proxy"},
		)
		readsOnly := fault.Type == "stale_list" || fault.Type == "v1_not_found" || fault.Type == "hung_proxy"
		switch shape := s.random.IntN(4); {
		case shape == 0:
			fault.Rate = 0.01 + 0.1*s.random.Float64()
		case shape < 3 && readsOnly:
			fault.Rate = 0.3
		case shape == 1:
			fault.Method, fault.Rate = "write", 0.3
		case shape == 2:
			fault.Path = pick(s, "provisioning", "/v3/", "configmaps", "leases")
			if len(s.job.apps) > 0 && s.chance(0.5) {
				fault.Path = pick(s, "action=upgrade", "secrets")
			}
			fault.Method, fault.Rate, fault.Times = "write", 0.7, 8
		default:
			fault.For = time.Second + s.upTo(3*time.Minute)
			s.later(fmt.Sprintf("%+v", fault), func() error { return s.AddFault("rancher", fault) })
			continue
		}
		s.t.Logf("from the start: %+v", fault)
		s.must(s.AddFault("rancher", fault))
	}
}

// breakWatches leaves them alone in a third of the runs.
func (s *chaosRun) breakWatches() {
	for range s.random.IntN(3) {
		fault := simulator.Fault{
			Type: pick(s, "watch_ends", "watch_expires", "watch_silent", "watch_buffered", "watch_forbidden"),
			Path: pick(s, "", "", "/nodes", "/local/", "rkecontrolplanes", "provisioning"),
			Rate: pick(s, 0, 0.5), Delay: pick(s, 0, s.upTo(time.Minute)), Later: pick(s, 0, s.upTo(faultPeriod)),
		}
		s.t.Logf("from the start: %+v", fault)
		s.must(s.AddFault("rancher", fault))
	}
}

// addDisruptions adds what is not a fault of requests: restarts, an expiring token, and other writers.
func (s *chaosRun) addDisruptions() {
	// Some jobs restart Rancher themselves.
	if down := s.upTo(longestRestart); s.job.stops["rancher"] == nil && s.chance(0.25) {
		s.later(fmt.Sprint("Rancher restarts in ", down), func() error {
			s.StopRancher()
			time.Sleep(down)
			return s.StartRancher("")
		})
	}
	if ttl := time.Second + s.upTo(faultPeriod); s.chance(0.15) {
		s.t.Log("the token expires after", ttl)
		token, err := s.NewToken(simulator.TokenSpec{Role: s.job.role, TTL: ttl, Secret: tokenSecret})
		s.must(err)
		s.token, s.accept = token, finding.Acceptances{"token-expiring": "to see it expire"}
	}
	edits := s.random.IntN(8)
	if !strings.Contains(string(s.localObjects("clusters.provisioning.cattle.io")), "rkeConfig") ||
		s.ClusterID("prod") == "" {
		edits = 0 // Other kinds are not written through this object.
	}
	for i := range edits {
		s.later("another writer edits the cluster", func() error {
			return s.Seed("local", simulator.Object{
				"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster",
				"metadata": simulator.Object{
					"namespace": "fleet-default", "name": "prod", "annotations": simulator.Object{"edit": strconv.Itoa(i)},
				},
			})
		})
	}
	backwards := s.chance(0.5)
	// The other writer knows only one job's route.
	switch s.hasOtherWriter = s.jobName == "cluster" && s.chance(0.3); {
	case !s.hasOtherWriter:
	case s.chance(0.5):
		what := fmt.Sprint("another writer sets the version; backwards: ", backwards)
		s.later(what, func() error { return s.otherWriterSetsVersion(backwards) })
	default:
		race := &race{chaosRun: s, next: s.network, backwards: backwards}
		race.writesLeft.Store(1 + s.random.Int32N(6))
		const format = "another writer sets the version just before write %d to the cluster; backwards: %t"
		s.t.Logf(format, race.writesLeft.Load(), backwards)
		s.network = race
	}
}

// race lets the other writer write at the worst moment: between an observation and the write that depends on it.
type race struct {
	chaosRun   *chaosRun
	next       http.RoundTripper
	backwards  bool
	writesLeft atomic.Int32
}

func (r *race) RoundTrip(request *http.Request) (*http.Response, error) {
	if isWrite(request) && strings.Contains(request.URL.Path, "/provisioning.") && r.writesLeft.Add(-1) == 0 {
		if err := r.chaosRun.otherWriterSetsVersion(r.backwards); err != nil {
			r.chaosRun.t.Error(err)
		}
	}
	return r.next.RoundTrip(request)
}

// otherWriterSetsVersion undoes the last hop, or makes the next one of the same route.
func (s *chaosRun) otherWriterSetsVersion(backwards bool) error {
	last := simulator.Event{From: v127, To: v127}
	if starts := s.Report().Filter("start", "prod"); len(starts) > 0 {
		last = starts[len(starts)-1]
	}
	if backwards {
		return s.SetVersion("prod", last.From)
	}
	return s.SetVersion("prod", map[string]string{v127: v128, v128: v129, v129: v129}[last.To])
}

// applyWithFaults may be killed, and may have a second workspace beside it.
func (s *chaosRun) applyWithFaults() error {
	var kill killPoint
	if s.chance(0.25) {
		kill = killPoint{write: 1 + s.random.IntN(60), after: s.chance(0.5)}
	}
	var secondApply sync.WaitGroup
	defer secondApply.Wait()
	if lag := s.upTo(time.Minute); s.chance(0.15) {
		second := s.start(killPoint{}, s.skew())
		secondApply.Go(func() {
			time.Sleep(lag)
			s.t.Logf("a second workspace, %s later: %v", lag, s.apply(second))
		})
	}
	err := s.apply(s.start(kill, s.skew()))
	s.t.Logf("an apply with the kill %+v ended at %s: %v", kill, time.Since(s.began), err)
	return err
}
