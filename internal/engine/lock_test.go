package engine_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/lock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

// otherRunHolds takes a lock as another run would, and never renews it.
func (b *bench) otherRunHolds(server bool, ttl time.Duration) {
	b.t.Helper()
	local := upgradetest.Connect(b.t, b.Transport(), b.Token()).Client.Local()
	lease := lock.ForCluster(local, clock.System{}, b.ClusterID("prod"), ttl)
	if server {
		lease = lock.ForServer(local, clock.System{}, ttl)
	}
	holder, err := lease.Hold(b.t.Context())
	if holder != "" {
		// It takes over only a Lease that it has watched expire.
		time.Sleep(driver.DefaultLockTTL + time.Second)
		holder, err = lease.Hold(b.t.Context())
	}
	if holder != "" || err != nil {
		b.t.Fatalf("the lock is held by %q: %v", holder, err)
	}
}

func TestLock_HeldByAnotherRun_WaitsAndNamesTheHolder(t *testing.T) {
	t.Setenv("TFC_RUN_ID", "run-abc123")
	for want, server := range map[string]bool{
		"Terraform Cloud run run-abc123": false, "which is upgrading Rancher": true,
	} {
		onBench(t, "", func(b *bench) {
			b.otherRunHolds(server, 3*time.Hour)
			began := time.Now()
			_, err := b.run(v127, v128)
			b.failed(err, "[lock-held]", want)
			b.saw("")

			b.succeeds(v127, v128)
			if waited := time.Duration(b.Report().Events[0].MS) * time.Millisecond; waited < 3*time.Hour {
				t.Errorf("began %s after %s, before the dead run's lock expired", waited, began)
			}
		})
	}
}

func TestLock_DuringAHop_ExcludesOtherRunsUntilReleased(t *testing.T) {
	onBench(t, "", func(b *bench) {
		local := upgradetest.Connect(b.t, b, b.Token()).Client.Local()
		others := []*lock.Lease{
			lock.ForCluster(local, clock.System{}, b.ClusterID("prod"), time.Minute),
			lock.ForServer(local, clock.System{}, time.Minute),
		}
		held := func() (count int) {
			for _, lease := range others {
				if holder, _ := lease.Hold(b.t.Context()); holder != "" {
					count++
				}
				_ = lease.Release(b.t.Context())
			}
			return count
		}
		job := b.job()
		var during int
		once(&job, "must stay ready", func() { during = held() })
		_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
		if b.must(err); during != 2 || held() != 0 {
			t.Errorf("%d other runs were kept out during the hop, and %d after it", during, held())
		}
	})
}

func TestLock_Lost_StartsNoNewHop(t *testing.T) {
	onBench(t, "", func(b *bench) {
		var cutOff atomic.Bool
		b.network = func(request *http.Request) (*http.Response, error) {
			if cutOff.Load() && strings.Contains(request.URL.Path, "/leases") {
				return nil, errors.New("cut off")
			}
			return b.Transport().RoundTrip(request)
		}
		job := b.job()
		once(&job, "1 of 3 nodes done", func() {
			cutOff.Store(true)
			b.otherRunHolds(false, time.Hour)
			cutOff.Store(false)
		})
		_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128, v129))
		b.failed(err, "[lock-lost]", "1 of 2 planned hops done")
		b.saw("backup start done")
	})
}

func TestLock_LostDuringASlowReadBeforeTheWrite_VersionIsNotWritten(t *testing.T) {
	onBench(t, "", func(b *bench) {
		var hasRestorePoint atomic.Bool
		b.network = func(request *http.Request) (*http.Response, error) {
			switch path := request.URL.Path; {
			case request.Method == http.MethodPatch && strings.HasSuffix(path, "-journal"):
				body, _ := request.GetBody()
				sent, _ := io.ReadAll(body)
				hasRestorePoint.CompareAndSwap(false, bytes.Contains(sent, []byte("restore_point")))
			case strings.HasSuffix(path, "/v1/nodes") && hasRestorePoint.CompareAndSwap(true, false):
				time.Sleep(5 * time.Second)
				b.otherRunTakesOver()
			}
			return b.Transport().RoundTrip(request)
		}
		_, err := b.run(v127, v128)
		b.failed(err, "[lock-lost]")
		b.saw("backup")
	})
}

// otherRunTakesOver writes another holder into the Lease, as a run does that has seen it expire. It uses a patch,
// which a renewal at the same moment cannot make fail.
func (b *bench) otherRunTakesOver() {
	b.t.Helper()
	leases := upgradetest.Connect(b.t, b.Transport(), b.Token()).Client.Local().Leases(b.ClusterID("prod"))
	patch := json.RawMessage(`{"spec": {"holderIdentity": "another run"}}`)
	if _, err := leases.MergePatch(b.t.Context(), "rancherupgrade-lock", patch, kube.PatchOptions{}); err != nil {
		b.t.Error(err)
	}
}
