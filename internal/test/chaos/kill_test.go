package chaos

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

// quickStrides skip some kills, unless CHAOS_RUNS is set.
// They are odd, so that some come before a write and some after.
var quickStrides = map[string]int{
	"cluster": 3, "docker": 3, "rollout": 13, "owner": 3, "imported": 3, "rke1": 3, "eks": 3, "one-at-a-time": 7,
}

func TestApply_KilledBeforeAndAfterEveryWrite_MakesEachHopOnce(t *testing.T) {
	upgradetest.Exhaustive(t)
	for name, j := range jobs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			killAtEveryWrite(t, j, quickStrides[name])
		})
	}
}

func killAtEveryWrite(t *testing.T, j job, quickStride int) {
	stride, tried := 1, 0
	if os.Getenv("CHAOS_RUNS") == "" {
		stride = quickStride
	}
	// The count of writes is not fixed, so go on until a run outlives its kill.
	for killed := true; killed; tried++ {
		point := killPoint{write: tried*stride/2 + 1, after: tried*stride%2 == 1}
		killed = false
		t.Run(fmt.Sprintf("%+v", point), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { killed = killAndApplyAgain(t, j, point) })
		})
	}
	if tried < 5 {
		t.Errorf("only %d kills were tried", tried-1)
	}
	t.Logf("%d kills", tried-1)
}

func killAndApplyAgain(t *testing.T, j job, point killPoint) (killed bool) {
	w := newWorld(t, j, 1, "")
	first := w.start(point, 0)
	err := w.apply(first)
	if killed = errors.Is(err, errKilled); killed {
		t.Log("killed at", first.written()[point.write-1])
		err = w.apply(w.start(killPoint{}, 0))
	}
	if err != nil {
		t.Error(err)
		return killed
	}
	w.checkFinished()
	w.checkEachOnce()

	idle := w.start(killPoint{}, 0)
	if err := w.apply(idle); err != nil || len(idle.written()) > 0 {
		t.Errorf("one more apply wrote %v (error: %v)", idle.written(), err)
	}
	return killed
}

// Both runs come back from the outage with a lock that has expired.
func TestApply_OutageLongerThanTheLock_TakesNoSecondBackup(t *testing.T) {
	upgradetest.Exhaustive(t)
	for _, outageAt := range []time.Duration{2 * time.Second, 12 * time.Second} {
		for _, length := range []time.Duration{130 * time.Second, 165 * time.Second, 175 * time.Second} {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, jobs["cluster"], uint64(length), "latency: 10ms")
				var workspaces sync.WaitGroup
				for _, p := range []*process{w.start(killPoint{}, 0), w.start(killPoint{}, 0)} {
					workspaces.Go(func() { t.Log(w.apply(p)) })
				}
				time.Sleep(outageAt)
				w.StopRancher()
				time.Sleep(length)
				w.must(w.StartRancher(""))
				workspaces.Wait()
				w.checkFinished()
				w.checkEachOnce()
			})
		}
	}
}

func TestApply_TwoWorkspaces_MakeEachHopOnce(t *testing.T) {
	for name, j := range jobs {
		for _, lag := range []time.Duration{
			0, 15 * time.Millisecond, 20 * time.Second, 50 * time.Second, 100 * time.Second,
		} {
			t.Run(fmt.Sprint(name, "/", lag), func(t *testing.T) {
				if lag > 0 {
					upgradetest.Exhaustive(t)
				}
				synctest.Test(t, func(t *testing.T) {
					// Latency lets their requests interleave, and their clocks disagree by more than a lock lasts.
					w := newWorld(t, j, 1, "latency: 10ms")
					var workspaces sync.WaitGroup
					for i, p := range []*process{w.start(killPoint{}, 0), w.start(killPoint{}, 10*time.Minute)} {
						workspaces.Go(func() {
							time.Sleep(time.Duration(i) * lag)
							if err := w.apply(p); err != nil {
								t.Errorf("workspace %d: %v", i, err)
							}
						})
					}
					workspaces.Wait()
					w.checkFinished()
					w.checkEachOnce()
				})
			})
		}
	}
}
