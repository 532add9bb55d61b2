//go:build unix

package live

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/tftest"
)

var scenarios = map[string]func(*testing.T, *scenario){
	"ProvisionedRKE2": func(t *testing.T, s *scenario) { upgradeTwoMinors(t, s, "rke2") },
	"ProvisionedK3s":  func(t *testing.T, s *scenario) { upgradeTwoMinors(t, s, "k3s") },
	"ImportedRKE2":    func(t *testing.T, s *scenario) { upgradeTwoMinors(t, s, "imported-rke2") },
	"ImportedK3s":     func(t *testing.T, s *scenario) { upgradeTwoMinors(t, s, "imported-k3s") },
	"Readiness":       reportReadiness,
	"Rollout":         rollOutBehindACanary,
	"OneAtATime":      rollOutOneAtATime,
	"Patches":         patchWhenOldEnough,
	"Gates":           passAnApprovalAPauseAndAGate,
	"Apps":            upgradeAnApp,
	"Guard":           refuseADowngradeByRancher2,
	"StaleMachine":    repairAStaleMachine,
	"Restore":         restoreAfterAHop,
	"StoredClusters":  readWhatARestoreCompares,
	"KillAndResume":   killAndResume,
}

func runScenarios(t *testing.T, newEstate func(*testing.T) estate) {
	for name, run := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, newScenario(t, newEstate(t)))
		})
	}
}

func upgradeTwoMinors(t *testing.T, s *scenario, kind string) {
	releases := s.releases(kind, 3)
	c := s.addCluster(kind, releases[0], nil)
	s.configure(s.clusterResource(c, releases[2], "") + `
output "restore_points" {
  value = length(distinct(compact(rancherupgrade_cluster.this.history[*].restore_point)))
}`)

	s.Run(2, "plan", "-detailed-exitcode", "-out=hops.tfplan").Says(releases[1].String(), releases[2].String())
	wantEvents(t, c)
	s.apply("hops.tfplan").Says(`status = "complete"`, "restore_points = 2")

	wantEvents(t, c, slices.Concat(hopTo(releases[1]), hopTo(releases[2]))...)
	s.wantEmptyPlan()
}

func refuseADowngradeByRancher2(t *testing.T, s *scenario) {
	folder := os.Getenv("RANCHER2_PROVIDER")
	if folder == "" {
		t.Skip("RANCHER2_PROVIDER does not name the folder of the rancher2 provider's binary")
	}
	releases, labels := s.releases("rke2", 2), map[string]string{"guarded": s.id}
	c := s.addCluster("rke2", releases[1], labels)
	s.UseProviders(map[string]string{"rancher/rancher2": folder})
	s.Write("main.tf", fmt.Sprintf(`
terraform {
  required_providers {
    rancher2       = { source = "rancher/rancher2" }
    rancherupgrade = { source = "rancherupgrade/rancherupgrade" }
  }
}

variable "kubernetes_version" {}

resource "rancherupgrade_guard" "this" {
  name   = "rancherupgrade-guard-%[1]s"
  labels = { guarded = %[1]q }
}

import {
  to = rancher2_cluster_v2.this
  id = "fleet-default/%[2]s"
}

resource "rancher2_cluster_v2" "this" {
  name               = %[2]q
  kubernetes_version = var.kubernetes_version
  lifecycle { ignore_changes = [labels, annotations, rke_config] }
}`, s.id, c.name()))
	at := func(release fmt.Stringer) string { return "-var=kubernetes_version=" + release.String() }
	// Deferred, not a cleanup: those run after the test's context has ended.
	defer s.Run(0, "destroy", "-auto-approve", "-target=rancherupgrade_guard.this", at(releases[1]))
	s.apply(at(releases[1]))

	s.Run(1, "apply", "-auto-approve", at(releases[0])).Says("[kubernetes-downgrade]")

	s.Run(0, "plan", "-detailed-exitcode", at(releases[1]))
	wantEvents(t, c)
}

func repairAStaleMachine(t *testing.T, s *scenario) {
	releases := s.releases("rke2", 2)
	c := s.addCluster("rke2", releases[0], nil)
	c.freezeMachines()
	s.configure(s.clusterResource(c, releases[1], fmt.Sprintf("stall_after = %q", s.timings().stallAfter)))

	s.Run(1, "apply", "-auto-approve").Says("[stale-machine] server-1", "waiting for kubelet to update")
	wantEvents(t, c, "snapshot", "start "+releases[1].String())

	s.configure(s.clusterResource(c, releases[1], `repair = ["stale-machine"]`) + `
output "repairs" { value = length(flatten(rancherupgrade_cluster.this.history[*].repairs)) }`)
	s.apply().Says(`status = "complete"`, "repairs = 2")

	wantEvents(t, c, hopTo(releases[1])...)
	s.wantEmptyPlan()
}

func restoreAfterAHop(t *testing.T, s *scenario) {
	tftest.NeedsTerraform(t, "1.14")
	releases := s.releases("rke2", 2)
	c := s.addCluster("rke2", releases[0], nil)
	s.configure(s.clusterResource(c, releases[1], "") + fmt.Sprintf(`
action "rancherupgrade_restore" "this" {
  config {
    cluster    = %[1]q
    confirm    = %[1]q
    stable_for = %[2]q
  }
}`, c.name(), s.timings().stableFor))
	s.apply()

	s.apply("-invoke=action.rancherupgrade_restore.this").Says("is back at " + releases[0].String())

	s.Run(1, "apply", "-auto-approve").Says("[restored] " + c.name())
	wantEvents(t, c, append(hopTo(releases[1]), "restore")...)

	s.configure(s.clusterResource(c, releases[1], `accept = { restored = "the cause is fixed" }`))
	s.apply().Says(`status = "complete"`)
	wantEvents(t, c, slices.Concat(hopTo(releases[1]), []string{"restore"}, hopTo(releases[1]))...)
	s.wantEmptyPlan()
}

func killAndResume(t *testing.T, s *scenario) {
	releases := s.releases("rke2", 3)
	c := s.addCluster("rke2", releases[0], nil)
	s.configure(s.clusterResource(c, releases[2], fmt.Sprintf("lock_ttl = %q", s.timings().lockTTL)))
	c.hold(releases[1])
	var output bytes.Buffer
	apply := s.Command("apply", "-auto-approve")
	apply.Stdout, apply.Stderr, apply.SysProcAttr = &output, &output, &syscall.SysProcAttr{Setpgid: true}
	must(t, apply.Start())
	ended := make(chan error, 1)
	go func() { ended <- apply.Wait() }()
	await(t, "the hop to start", func() bool { return len(ended) > 0 || len(c.events()) >= 2 })
	if len(ended) > 0 {
		t.Fatalf("the apply ended while its hop was held:\n%s", &output)
	}

	// The whole group, so that the provider dies too and releases nothing.
	must(t, syscall.Kill(-apply.Process.Pid, syscall.SIGKILL))
	<-ended
	c.release()
	s.apply().Says(`status = "complete"`)

	wantEvents(t, c, slices.Concat(hopTo(releases[1]), hopTo(releases[2]))...)
	s.wantEmptyPlan()
}
