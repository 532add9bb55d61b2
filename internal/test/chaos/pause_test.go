package chaos

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/fakehttp"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Each write of a run is in turn its last, and everything is paused at that moment.
func TestPause_RunKilledAtEveryWrite_NextRunStartsNoHop(t *testing.T) {
	upgradetest.Exhaustive(t)
	for name, j := range jobs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stride, held := 1, 0
			if os.Getenv("CHAOS_RUNS") == "" {
				stride = 10*quickStrides[name] + 1
			}
			for tried, killed := 0, true; killed; tried += stride {
				point := killPoint{write: tried/2 + 1, after: tried%2 == 1}
				killed = false
				t.Run(fmt.Sprintf("%+v", point), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						w := newWorld(t, j, 1, "")
						if killed = errors.Is(w.apply(w.start(point, 0)), errKilled); killed && w.pauseAndApply() {
							held++
						}
					})
				})
			}
			if held == 0 {
				t.Error("no pause held a hop back")
			}
		})
	}
}

func (w *world) hopsStarted() int {
	report := w.Report()
	return len(report.Filter("start", "")) + len(report.Filter("app_start", ""))
}

// pauseAndApply reports whether the pause has held a hop back.
func (w *world) pauseAndApply() (held bool) {
	admin := w.operator()
	if _, err := admin.Pause(w.t.Context(), "", "incident"); err != nil {
		// The kill has left Rancher stopped, so nobody can pause.
		w.t.Log(err)
		return false
	}
	before := w.hopsStarted()
	// A hop of Rancher whose containers may have been created is seen to its end. The simulator counts it only later.
	record, err := journal.Read(w.t.Context(), journal.ForServer(admin.Client.Local()))
	w.must(err)
	begun := 0
	running := version.MustParse(w.RancherVersion())
	if hop := record.Hop; hop != nil && hop.Step == journal.StepWrite && !hop.To.Matches(running) {
		begun = 1
	}
	w.must(w.apply(w.start(killPoint{}, 0)))
	if started := w.hopsStarted() - before; started > begun {
		w.t.Errorf("%d hops were started during a pause", started)
	}
	_, err = admin.Resume(w.t.Context(), "")
	w.must(err)
	w.must(w.apply(w.start(killPoint{}, 0)))
	w.checkFinished()
	return w.hopsStarted() > before
}

// Each request of a paused run is in turn the first of several that fail.
func TestPause_RequestsFail_NoHopStarts(t *testing.T) {
	upgradetest.Exhaustive(t)
	answers := []fakehttp.Network{
		fakehttp.Always(http.StatusForbidden, `{"kind":"Status","reason":"Forbidden","code":403}`),
		fakehttp.Always(http.StatusNotFound, "<html>no backend</html>"),
		fakehttp.Always(http.StatusBadGateway, ""),
		fakehttp.Always(http.StatusOK, `{"status":"ok"}`),
	}
	if os.Getenv("CHAOS_RUNS") == "" {
		answers = answers[:1]
	}
	for _, name := range []string{"cluster", "owner"} {
		for _, answer := range answers {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, jobs[name], 1, "")
				_, err := w.operator().Pause(t.Context(), "", "incident")
				w.must(err)
				for first, reached := int32(1), true; reached; first++ {
					var sent atomic.Int32
					w.network = fakehttp.Network(func(request *http.Request) (*http.Response, error) {
						if n := sent.Add(1); n >= first && n < first+6 {
							return answer(request)
						}
						return w.Transport().RoundTrip(request)
					})
					if err := w.apply(w.start(killPoint{}, 0)); w.hopsStarted() > 0 {
						t.Fatalf("%s: a hop was started after request %d failed: %v", name, first, err)
					}
					reached = sent.Load() >= first
				}
			})
		}
	}
}

// operator is an administrator at the command line.
func (w *world) operator() *upgrade.Estate {
	token, err := w.NewToken(simulator.TokenSpec{})
	w.must(err)
	return upgradetest.Connect(w.t, w.Transport(), token)
}
