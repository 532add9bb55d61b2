package rollout_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/gate"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/gate/custom"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/lock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rollout"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/fakehttp"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

// pair is a rollout of the cluster a and then of b, with a log of its requests.
type pair struct {
	*world

	mutex    sync.Mutex
	requests []sentRequest
	// onLockOfB is called once, when b first takes its lock.
	onLockOfB func()
	// Until aFailsUntil, the add-ons of a cannot be read.
	aFailsUntil time.Time
}

type sentRequest struct {
	at           time.Time
	method, path string
}

var oneAtATime = rollout.Config{Kubernetes: v("1.28"), Waves: []rollout.Wave{{Name: "all"}}}

func withPair(t *testing.T, test func(*pair)) {
	t.Helper()
	simulate(t, " [{name: a, version: v1.27.16+rke2r2}, {name: b, version: v1.27.16+rke2r2}]", func(w *world) {
		p := &pair{world: w}
		w.estate = upgradetest.Connect(t, fakehttp.Network(p.send), w.sim.Token())
		test(p)
	})
}

func (p *pair) send(request *http.Request) (*http.Response, error) {
	sent := sentRequest{time.Now(), request.Method, request.URL.Path}
	p.mutex.Lock()
	p.requests = append(p.requests, sent)
	if p.onLockOfB != nil && p.matches(sent, "b", http.MethodPost, "/leases") {
		p.onLockOfB()
		p.onLockOfB = nil
	}
	fails := sent.at.Before(p.aFailsUntil) && p.matches(sent, "a", http.MethodGet, "/helmcharts")
	p.mutex.Unlock()
	if fails {
		return fakehttp.Reply(http.StatusBadGateway, "")
	}
	return p.sim.Transport().RoundTrip(request)
}

func (p *pair) matches(sent sentRequest, cluster, method, suffix string) bool {
	return sent.method == method && strings.HasSuffix(sent.path, suffix) &&
		(strings.Contains(sent.path, p.sim.ClusterID(cluster)) || strings.HasSuffix(sent.path, "/clusters/"+cluster))
}

// timesOf returns when the requests about a cluster were sent.
func (p *pair) timesOf(cluster, method, suffix string) (times []time.Time) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, sent := range p.requests {
		if p.matches(sent, cluster, method, suffix) {
			times = append(times, sent.at)
		}
	}
	return times
}

// checksOfB returns when b was checked. Only the checks read the API server's metrics.
func (p *pair) checksOfB() []time.Time { return p.timesOf("b", http.MethodGet, "/metrics") }

func (p *pair) journalOf(cluster string) journal.Record {
	p.Helper()
	record, err := journal.Read(p.Context(), journal.WithFallback(p.estate.Client, p.sim.ClusterID(cluster)))
	p.must(err)
	return record
}

func (p *pair) verifiedA() time.Time {
	p.Helper()
	history := p.journalOf("a").History
	if len(history) != 1 {
		p.Fatalf("the history of a is %+v", history)
	}
	return history[0].FinishedAt
}

func (p *pair) wantBChangedOnlyAfterA() {
	p.Helper()
	if writes := p.timesOf("b", http.MethodPatch, "/clusters/b"); len(writes) == 0 || writes[0].Before(p.verifiedA()) {
		p.Errorf("b was written to at %v, and a was verified at %s", writes, p.verifiedA())
	}
}

func (p *pair) wantBUntouched() {
	p.Helper()
	if writes := p.timesOf("b", http.MethodPatch, "/clusters/b"); len(writes) > 0 {
		p.Errorf("b was written to at %v", writes)
	}
	if entry := p.journalOf("b").Hop; entry != nil {
		p.Errorf("the journal of b has %+v", entry)
	}
	if !lock.WithFallback(p.estate.Client, p.estate.Clock, p.sim.ClusterID("b"), time.Minute).IsFree(p.Context()) {
		p.Error("b is still locked")
	}
}

func TestTurns_HopAboutToEnd_NextClusterIsCheckedAndNotYetChanged(t *testing.T) {
	withPair(t, func(p *pair) {
		p.expect(p.apply(oneAtATime), 2, 0, "")
		checks := p.checksOfB()
		if len(checks) != 1 || !checks[0].Before(p.verifiedA()) || p.verifiedA().Sub(checks[0]) > 11*time.Second {
			p.Errorf("b was checked at %v, and a was verified at %s", checks, p.verifiedA())
		}
		p.wantBChangedOnlyAfterA()
	})
}

func TestTurns_HopFailsAtItsEnd_NextClusterIsLeftAsItWas(t *testing.T) {
	withPair(t, func(p *pair) {
		p.onLockOfB = func() { p.aFailsUntil = time.Now().Add(24 * time.Hour) }
		p.expect(p.apply(oneAtATime), 0, 1, "")
		if checks := p.checksOfB(); len(checks) != 1 {
			p.Errorf("b was checked at %v", checks)
		}
		p.wantBUntouched()
	})
}

func TestTurns_HopEndsLate_NextClusterIsUnlockedAndCheckedAgain(t *testing.T) {
	withPair(t, func(p *pair) {
		p.onLockOfB = func() {
			p.aFailsUntil = time.Now().Add(3 * time.Minute)
			time.AfterFunc(time.Minute, p.wantBUntouched)
		}
		p.expect(p.apply(oneAtATime), 2, 0, "")
		if checks := p.checksOfB(); len(checks) != 2 || checks[1].Before(p.verifiedA()) {
			p.Errorf("b was checked at %v, and a was verified at %s", checks, p.verifiedA())
		}
		p.wantBChangedOnlyAfterA()
	})
}

func TestTurns_BlockedOnlyBeforeItsTurn_ClusterIsUpgraded(t *testing.T) {
	withPair(t, func(p *pair) {
		p.must(p.sim.AddFault("b", simulator.Fault{Type: "cluster_user_denied"}))
		go func() {
			for len(p.checksOfB()) == 0 {
				time.Sleep(time.Second)
			}
			p.must(p.sim.ClearFaults("b", "cluster_user_denied"))
		}()
		p.settings.StallAfter = 2 * time.Minute
		p.expect(p.apply(oneAtATime), 2, 0, "")
		if checks := p.checksOfB(); len(checks) < 2 {
			p.Errorf("b was checked at %v", checks)
		}
	})
}

func TestTurns_BudgetTooShortForASecondHop_NextClusterIsLeftAsItWas(t *testing.T) {
	withPair(t, func(p *pair) {
		// It ends after b's checks, and before a second hop of a's length could.
		p.budget = 8 * time.Minute
		p.expect(p.apply(oneAtATime), 1, 0, "of run_budget is left")
		if checks := p.checksOfB(); len(checks) != 1 {
			p.Errorf("b was checked at %v", checks)
		}
		p.wantBUntouched()
	})
}

func TestTurns_GatesAtHops_NextClusterWaitsForItsTurn(t *testing.T) {
	for _, when := range []gate.When{gate.BeforeHop, gate.AfterHop} {
		withPair(t, func(p *pair) {
			apply := p.plan(oneAtATime)
			apply.Custom = custom.New(custom.Config{
				Specs:   gate.Specs{{Name: "traffic", When: when, HTTP: &gate.HTTPSpec{URL: "https://traffic.invalid"}}},
				Rancher: p.estate.Client, Clock: p.estate.Clock, PollInterval: time.Second, Timeout: time.Minute,
				Endpoints: custom.Endpoints{Network: fakehttp.Always(http.StatusOK, "")},
			})
			p.expect(p.run(p.Context(), apply), 2, 0, "")
			if checks := p.checksOfB(); slices.ContainsFunc(checks, p.verifiedA().After) {
				p.Errorf("b was checked at %v, and a was verified at %s", checks, p.verifiedA())
			}
		})
	}
}

func TestTurns_CanaryFailsDuringALongWait_NextClusterIsLeftAsItWas(t *testing.T) {
	withPair(t, func(p *pair) {
		p.must(p.sim.AddCluster(simulator.ClusterSpec{
			Name: "dev", Version: "v1.27.16+rke2r2", Labels: map[string]string{"env": "dev"},
		}))
		p.onLockOfB = func() {
			// The canaries are verified again after a third of stall_after.
			p.aFailsUntil = time.Now().Add(p.settings.StallAfter / 2)
			time.AfterFunc(time.Minute, func() { p.must(p.sim.AddFault("dev", simulator.Fault{Type: "dead_node"})) })
		}
		config := canaryFirst("1.28", 0)
		config.Waves[1].MaxParallel = 1
		outcome := p.apply(config)
		if p.expect(outcome, 2, 1, ""); !strings.Contains(outcome.Failures[0].Error(), "[canary-unhealthy] dev") {
			p.Errorf("failed with %v", outcome.Failures[0])
		}
		p.wantBUntouched()
	})
}
