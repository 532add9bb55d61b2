package chaos

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

var badResponses = []simulator.Fault{
	{Type: "forbidden"},
	{Type: "ingress_html", Status: http.StatusNotFound},
	{Type: "ingress_html", Status: http.StatusBadGateway},
	{Type: "foreign_json"},
	{Type: "cut_body"},
	{Type: "date_ahead"},
}

// call names one request of a job in a way that holds from run to run,
// although requests that are sent together change places.
type call struct {
	method, path string
	// number counts the job's requests with this method and path, from 1.
	number int
}

// generated matches the ids and names that differ between runs.
var generated = regexp.MustCompile(`[0-9a-f]{64}|\d{8}-\d{6}-\w+|-\d+$`)

// gateway is in front of everything that a job talks to, and gives the calls that injections selects a bad response.
type gateway struct {
	good, bad  http.RoundTripper
	injections func(call) bool

	mu       sync.Mutex
	counts   map[call]int
	injected int
}

func (w *world) addGateway(fault simulator.Fault, injections func(call) bool) *gateway {
	bad, err := w.FaultyTransport(fault)
	w.must(err)
	g := &gateway{good: w.network, bad: bad, injections: injections, counts: map[call]int{}}
	w.network = g
	return g
}

func (g *gateway) RoundTrip(request *http.Request) (*http.Response, error) {
	next := g.good
	made := call{method: request.Method, path: generated.ReplaceAllString(request.URL.Host+request.URL.Path, "*")}
	if request.URL.Query().Has("watch") {
		made.path += "?watch"
	}
	g.mu.Lock()
	g.counts[made]++
	made.number = g.counts[made]
	if g.injections(made) {
		next = g.bad
		g.injected++
	}
	g.mu.Unlock()
	return next.RoundTrip(request)
}

// sweep runs a case behind a gateway, and then without it. It returns the first apply's error.
func (c sweepCase) sweep(t *testing.T, fault simulator.Fault, injections func(call) bool) (g *gateway, first error) {
	w := newWorld(t, c.job, 1, "")
	if c.heldLock != "" {
		w.holdLock(c.heldLock)
	}
	g = w.addGateway(fault, injections)
	first = w.apply(w.start(killPoint{}, 0))
	last := first
	if c.stoppedBy != "" {
		w.checkStopped(c, first)
	}
	// Applying again must not get past a hop that failed its verification.
	if len(c.written) > 0 {
		last = w.apply(w.start(killPoint{}, 0))
		w.checkStopped(c, last)
	}
	w.network = g.good
	if c.stoppedBy != "" {
		if !strings.Contains(fmt.Sprint(last), "["+c.stoppedBy+"]") {
			last = w.apply(w.start(killPoint{}, 0))
			if w.checkStopped(c, last); !strings.Contains(fmt.Sprint(last), "["+c.stoppedBy+"]") {
				t.Errorf("with the bad responses gone, want %s and got: %v", c.stoppedBy, last)
			}
		}
		return g, nil
	}
	if first != nil {
		if err := w.apply(w.start(killPoint{}, 0)); err != nil {
			t.Fatalf("with the bad responses gone: %v\n\nThe apply before it: %v", err, first)
		}
	}
	w.checkFinished()
	w.checkEachOnce()
	return g, first
}

// callsOf lists the requests of a case that gets no bad response.
func callsOf(t *testing.T, c sweepCase) (calls []call) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		if _, err := c.sweep(t, badResponses[0], func(made call) bool {
			// The rest is what the case "docker" has, or the same job with no lock to wait for.
			swapsContainers := strings.HasPrefix(made.path, "docker.") && !strings.Contains(made.path, "/volumes")
			if (c.heldLock == "" || time.Since(began) < lockHeldFor) && (len(c.written) == 0 || !swapsContainers) {
				calls = append(calls, made)
			}
			return false
		}); err != nil {
			t.Fatal(err)
		}
	})
	return slices.SortedFunc(slices.Values(calls), func(a, b call) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.method, b.method), cmp.Compare(a.number, b.number))
	})
}

// sweepStride skips some runs, unless CHAOS_RUNS is set. It is prime, so that every bad response has its turn.
func sweepStride(quick int) int {
	if os.Getenv("CHAOS_RUNS") == "" {
		return quick
	}
	return 1
}

type injection struct {
	call  call
	fault simulator.Fault
}

// injectionsFor gives every bad response to the first request of each method and path, and to every write that
// is not to a Docker volume. The other requests are mostly polls, which take turns at the bad responses
// unless CHAOS_EVERY is set.
func injectionsFor(calls []call) (injections []injection) {
	for i, made := range calls {
		isPoll := made.number > 1 && (made.method == http.MethodGet || strings.Contains(made.path, "/volumes/"))
		for j, fault := range badResponses {
			if !isPoll || i%len(badResponses) == j || os.Getenv("CHAOS_EVERY") != "" {
				injections = append(injections, injection{made, fault})
			}
		}
	}
	return injections
}

func TestApply_OneBadResponseToEachRequest_StaysSafe(t *testing.T) {
	upgradetest.Exhaustive(t)
	cases := sweepCases()
	for offset, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			calls, stride, runs, injected := callsOf(t, cases[name]), sweepStride(211), 0, 0
			injections := injectionsFor(calls)
			for i := offset * 7 % stride; i < len(injections); i += stride {
				target, fault := injections[i].call, injections[i].fault
				runName := fmt.Sprintf("%s %d %s %d %s", fault.Type, fault.Status, target.method, target.number, target.path)
				t.Run(runName, func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						g, err := cases[name].sweep(t, fault, func(made call) bool { return made == target })
						if err != nil && target.method == http.MethodGet {
							t.Errorf("one bad response to a read failed the apply: %v", err)
						}
						runs, injected = runs+1, injected+g.injected
					})
				})
			}
			// A poll more or less can take a call away from a run.
			if stride == 1 && injected < runs*9/10 {
				t.Errorf("only %d of %d runs made the request that was to get the bad response", injected, runs)
			}
			t.Logf("%d requests, %d runs, %d injected", len(calls), runs, injected)
		})
	}
}

// The client asks again after one bad response. These last longer than its retries, and so test the rules.
func TestApply_LastingBadResponses_DisableNoSafetyRule(t *testing.T) {
	upgradetest.Exhaustive(t)
	cases := sweepCases()
	for offset, name := range slices.Sorted(maps.Keys(cases)) {
		c := cases[name]
		if c.stoppedBy == "" {
			continue
		}
		// A check that cannot run in the end does not block. Verification and Rancher's window always block.
		length := 15 * time.Second
		if len(c.written) > 0 || name == "below-window" {
			length = time.Hour
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			faults := []simulator.Fault{{Type: "foreign_json"}, {Type: "no_route"}}
			reads := slices.DeleteFunc(callsOf(t, c), func(made call) bool {
				return made.number > 1 || made.method != http.MethodGet
			})
			stride, runs := sweepStride(41), 0
			for i := offset % stride; i < len(reads)*len(faults); i += stride {
				target, fault := reads[i/len(faults)], faults[i%len(faults)]
				t.Run(fault.Type+" "+target.path, func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						var began time.Time
						_, _ = c.sweep(t, fault, func(made call) bool {
							if made == target {
								began = time.Now()
							}
							return made.path == target.path && made.method == target.method && time.Since(began) < length
						})
					})
				})
				runs++
			}
			t.Logf("%d runs", runs)
		})
	}
}

// The first hop is checked again after any wait, so the outage begins with the checks of the second.
func TestApply_OutageDuringChecks_StartsNoHop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := sweepCases()["removed-api"]
		c.scenario, c.stallAfter = strings.Replace(c.scenario, "v1.25.16", "v1.24.17", 1), 10*time.Minute
		c.written = []string{"v1.25.16+rke2r1"}
		w := newWorld(t, c.job, 1, "")
		var began time.Time
		w.addGateway(simulator.Fault{Type: "ingress_html"}, func(made call) bool {
			throughTunnel := strings.Contains(made.path, "/k8s/clusters/c-")
			if began.IsZero() && strings.Contains(made.path, "/v3/tokens/") && len(w.Report().Filter("done", "")) > 0 {
				began = time.Now()
			}
			readsReleases := strings.HasSuffix(made.path, "/api/v1/secrets") && len(w.Report().Filter("done", "")) > 0
			return throughTunnel && (time.Since(began) < 4*time.Minute || began.IsZero() && readsReleases)
		})
		err := w.apply(w.start(killPoint{}, 0))
		if w.checkStopped(c, err); !strings.Contains(fmt.Sprint(err), "could not be reached while its checks ran") {
			t.Errorf("got %v", err)
		}
	})
}

func TestApply_ClustersUnreadable_BlocksRancherUntilAccepted(t *testing.T) {
	for _, accepted := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, sweepCases()["docker"].job, 1, "")
			w.must(w.AddFault("rancher", simulator.Fault{Type: "foreign_json", Path: "/v3/nodes"}))
			if accepted {
				w.accept["clusters-unread"] = "looked at by hand"
			}
			err := w.apply(w.start(killPoint{}, 0))
			moved := len(w.Report().Events) > 0
			if moved != accepted || strings.Contains(fmt.Sprint(err), "[clusters-unread]") == accepted {
				t.Errorf("accepted: %t, moved: %t, error: %v", accepted, moved, err)
			}
		})
	}
}
