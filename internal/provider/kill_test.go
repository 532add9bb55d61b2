//go:build unix

package provider

import (
	"context"
	"syscall"
	"testing"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/tftest"
)

// internal/chaos kills a run at every write. This is a sample of those with real processes and signals.
func TestAnApplyThatWasKilledIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	for name, kill := range map[string]struct {
		signal syscall.Signal
		at     string
	}{
		"SIGKILL in a backup": {syscall.SIGKILL, "backup"},
		"SIGKILL in a hop":    {syscall.SIGKILL, "start"},
		"SIGTERM in a hop":    {syscall.SIGTERM, "start"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "{rancher: {version: v2.9.3}, node_time: 200ms, clusters: [{name: prod, version: v1.27.16+rke2r2, workers: 1}]}")
			workspace := tftest.NewWorkspace(t)
			workspace.Configure(w.endpoint, `
resource "rancherupgrade_cluster" "prod" {
  cluster        = "prod"
  target_version = "1.29"
  stable_for     = "50ms"
  lock_ttl       = "1s"
}`)
			// In a group of its own, the provider gets the signal too, as when a worker is lost.
			apply := workspace.Command("apply", "-auto-approve")
			apply.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			w.must(apply.Start())
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			w.must(clock.Poll(ctx, clock.System{}, 5*time.Millisecond, func() (bool, error) {
				return len(w.Report().Filter(kill.at, "prod")) > 0, nil
			}))
			w.must(syscall.Kill(-apply.Process.Pid, kill.signal))
			if apply.Wait() == nil {
				t.Fatal("the apply succeeded in spite of the signal")
			}

			workspace.Run(0, "apply", "-auto-approve")
			w.must(w.happened(
				"backup prod", "start prod v1.28.15+rke2r1", "done prod v1.28.15+rke2r1",
				"backup prod", "start prod v1.29.15+rke2r1", "done prod v1.29.15+rke2r1",
			)(nil))
		})
	}
}
