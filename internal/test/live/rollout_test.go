//go:build unix

package live

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func rollOutBehindACanary(t *testing.T, s *scenario) {
	var isSick atomic.Bool
	smoke := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if isSick.Load() {
			http.Error(w, "checkout is down", http.StatusServiceUnavailable)
		}
	}))
	defer smoke.Close()
	rke2, k3s := s.releases("rke2", 2), s.releases("k3s", 2)
	// The labels hold this run's id, so that no other cluster of a real Rancher is in a wave.
	first, second := map[string]string{"wave": s.id + "-1"}, map[string]string{"wave": s.id + "-2"}
	// Added in the other order, so that only the waves can put the canary first.
	rest, canary := s.addCluster("imported-k3s", k3s[0], second), s.addCluster("rke2", rke2[0], first)
	s.configure(fmt.Sprintf(`
variable "soak" { default = "1h" }

resource "rancherupgrade_rollout" "this" {
  kubernetes_version = %q
  stable_for         = %q
  waves = [
    { name = "canary", labels = { wave = %q }, soak = var.soak },
    { name = "rest", labels = { wave = %q } },
  ]
  gates = [{ name = "smoke", when = "after_hop", timeout = "100ms", http = { url = %q } }]
}

output "status" { value = rancherupgrade_rollout.this.status }`,
		rke2[1].Line().String(), s.timings().stableFor, first["wave"], second["wave"], smoke.URL))

	s.apply().Says(`status = "partial"`)
	isSick.Store(true)
	s.Run(1, "apply", "-auto-approve").Says("[canary-unhealthy] "+canary.name(), "checkout is down")
	if printed := s.program(3, "status", "--check"); !strings.Contains(printed, "canary-unhealthy") {
		t.Errorf("status printed %q", printed)
	}
	wantEvents(t, rest)

	isSick.Store(false)
	s.apply("-var=soak=200ms").Says(`status = "complete"`)
	wantEvents(t, canary, hopTo(rke2[1])...)
	wantEvents(t, rest, hopTo(k3s[1])...)
	s.Run(0, "plan", "-detailed-exitcode", "-var=soak=200ms")
}

// The second cluster is checked and locked while the first one's hop ends.
func rollOutOneAtATime(t *testing.T, s *scenario) {
	releases, labels := s.releases("rke2", 2), map[string]string{"wave": s.id}
	first, second := s.addCluster("rke2", releases[0], labels), s.addCluster("rke2", releases[0], labels)
	s.configure(fmt.Sprintf(`
resource "rancherupgrade_rollout" "this" {
  kubernetes_version = %q
  stable_for         = %q
  waves              = [{ name = "all", labels = { wave = %q } }]
}`, releases[1].Line().String(), s.timings().stableFor, s.id))

	s.Run(2, "plan", "-detailed-exitcode", "-out=hops.tfplan")
	s.apply("hops.tfplan")
	wantEvents(t, first, hopTo(releases[1])...)
	wantEvents(t, second, hopTo(releases[1])...)
	if t.Failed() {
		return
	}
	stableFor, err := time.ParseDuration(s.timings().stableFor)
	must(t, err)
	if done, snapshot := first.events()[2].at, second.events()[0].at; snapshot.Sub(done) < stableFor {
		t.Errorf("the first cluster's nodes were done at %s, and the second had its snapshot at %s", done, snapshot)
	}
	s.wantEmptyPlan()
}
