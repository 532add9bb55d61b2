package rollout_test

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rollout"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/fakehttp"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

func TestRun_ManyClusters_ShareOneWatchOfEachManagementKind(t *testing.T) {
	simulate(t, " [{name: shop, version: v1.27.16+rke2r2, count: 6}]", func(w *world) {
		var mutex sync.Mutex
		watches := map[string]int{}
		w.estate = upgradetest.Connect(t, fakehttp.Network(func(request *http.Request) (*http.Response, error) {
			if request.URL.Query().Has("watch") && strings.Contains(request.URL.Path, "/clusters/local/") {
				mutex.Lock()
				watches[request.URL.Path]++
				mutex.Unlock()
			}
			return w.sim.Transport().RoundTrip(request)
		}), w.sim.Token())
		config := rollout.Config{Kubernetes: v("1.28"), Waves: []rollout.Wave{{Name: "all", MaxParallel: 3}}}
		w.expect(w.apply(config), 6, 0, "")
		for path, count := range watches {
			if count != 1 {
				t.Errorf("%d watches of %s", count, path)
			}
		}
		if len(watches) != 5 {
			t.Errorf("watched %v", watches)
		}
	})
}
