package provider

import (
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/tftest"
)

func TestApply_WatchesBreak_FinishesEachHop(t *testing.T) {
	t.Parallel()
	f := newFixture(t, prodOn127)
	for path, fault := range map[string]string{
		"/nodes": "watch_silent", "rkecontrolplanes": "watch_expires", "machines": "watch_ends", "jobs": "watch_buffered",
	} {
		f.must(f.AddFault("rancher", simulator.Fault{Type: fault, Path: path, Delay: 30 * time.Millisecond}))
	}
	workspace := tftest.NewWorkspace(t)
	workspace.Configure(f.endpoint, prodTo("1.28", `stall_after = "3s"`))
	workspace.Run(0, "apply", "-auto-approve")
	f.must(f.hasEvents(eventsOfHops(rke2128)...)(nil))
	if f.Report().Watches == 0 {
		t.Error("nothing was watched")
	}
}

func TestRequestsPerSecond_ArgumentOrVariable_SetsTheLimit(t *testing.T) {
	for _, c := range []struct {
		argument *int64
		variable string
		want     int
	}{
		{nil, "", 100}, {nil, " 25\r\n", 25}, {nil, "0", 0}, {new(int64(7)), "25", 7}, {new(int64(0)), "junk", 0},
	} {
		t.Setenv("RANCHER_MAX_REQUESTS_PER_SECOND", c.variable)
		model := providerModel{MaxRequestRate: types.Int64PointerValue(c.argument)}
		if got, err := model.requestsPerSecond(); got != c.want || err != nil {
			t.Errorf("with %q: got %d (%v), want %d", c.variable, got, err, c.want)
		}
	}
}

func TestRequestsPerSecond_InTerraform_IsCheckedAndApplied(t *testing.T) {
	t.Parallel()
	const clusters = `data "rancherupgrade_clusters" "all" {}`
	f := newFixture(t, prodOn127)
	workspace := tftest.NewWorkspace(t)
	workspace.Configure(f.endpoint, clusters, "max_requests_per_second = -1")
	workspace.Run(1, "plan").Says("max_requests_per_second", "must be at least 0")

	workspace.Configure(f.endpoint, clusters)
	workspace.Env = append(workspace.Env, "RANCHER_MAX_REQUESTS_PER_SECOND=fast")
	workspace.Run(1, "plan").Says(`RANCHER_MAX_REQUESTS_PER_SECOND is "fast": expected a whole number`)

	workspace.Configure(f.endpoint, clusters, "max_requests_per_second = 2")
	began := time.Now()
	workspace.Run(0, "plan")
	// A slow machine only makes this easier to meet.
	if sent, allowed := f.Report().Requests, 2+2*time.Since(began).Seconds(); sent < 6 || float64(sent) > allowed {
		t.Errorf("%d requests were sent, and %.1f allowed", sent, allowed)
	}
}
