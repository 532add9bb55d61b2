package provider

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/tftest"
)

const destroyScenario = `
rancher: { version: v2.11.3, install: docker }
clusters: [{ name: prod, version: v1.30.14+rke2r2, workers: 1 }]`

// everythingAt has one of each resource whose destroy only removes it from state, and data sources that feed them.
func everythingAt(rancher, kubernetes string) string {
	return fmt.Sprintf(`
data "rancherupgrade_clusters" "all" {}
data "rancherupgrade_cluster" "prod" { cluster = "prod" }
data "rancherupgrade_route" "live" { rancher_version = %[1]q }
data "rancherupgrade_preflight" "prod" {
  cluster        = "prod"
  target_version = %[2]q
}
resource "rancherupgrade_cluster" "named" {
  cluster        = "prod"
  target_version = %[2]q
  lifecycle {
    precondition {
      condition     = data.rancherupgrade_preflight.prod.passed || data.rancherupgrade_preflight.prod.blocked
      error_message = "The checks could not run."
    }
  }
}
resource "rancherupgrade_cluster" "listed" {
  for_each = {
    for name, cluster in data.rancherupgrade_clusters.all.clusters : name => cluster.id if cluster.upgradable
  }
  cluster        = each.value
  target_version = %[2]q
  observe_only   = true
}
resource "rancherupgrade_server" "this" {
  target_version = %[1]q
  docker         = { container = "rancher" }
}
resource "rancherupgrade_rollout" "this" {
  kubernetes_version = %[2]q
}`, rancher, kubernetes)
}

func TestDestroy_PlanIsRefused_SucceedsAndWritesNothing(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		// breakPlan makes the ordinary plan fail, with each of refusals.
		breakPlan func(f *fixture, configure func(hcl string))
		refusals  []string
		destroy   string
	}{
		"a refused route": {
			breakPlan: func(_ *fixture, configure func(string)) { configure(everythingAt("2.10", "1.36")) },
			refusals: []string{"[rancher-downgrade]", "with rancherupgrade_rollout.this",
				"with rancherupgrade_cluster.named"},
			destroy: "destroy -auto-approve",
		},
		"a cluster that is gone": {
			breakPlan: func(f *fixture, _ func(string)) { f.must(f.RemoveCluster("prod")) },
			refusals:  []string{"[cluster-not-found]"},
			destroy:   "apply -destroy -auto-approve",
		},
		"a Rancher that is gone": {
			breakPlan: func(f *fixture, _ func(string)) { f.must(f.endpoint.Close()) },
			refusals:  []string{"Cannot list the clusters"},
			destroy:   "-chdir=. destroy -auto-approve",
		},
		"a token that is refused": {
			breakPlan: func(f *fixture, configure func(string)) {
				f.endpoint.Token = "token-other:secret"
				configure(everythingAt("2.11", "1.30"))
			},
			refusals: []string{"Cannot read from Rancher"},
			destroy:  "plan -destroy -out=destroy.tfplan; apply destroy.tfplan",
		},
		"no token": {
			breakPlan: func(f *fixture, configure func(string)) {
				f.endpoint.Token = ""
				configure(everythingAt("2.11", "1.30"))
			},
			destroy: "destroy -auto-approve",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, workspace := newFixture(t, destroyScenario), tftest.NewWorkspace(t)
			configure := func(hcl string) {
				workspace.Configure(f.endpoint, hcl, f.dockerArgument())
			}
			configure(everythingAt("2.11", "1.30"))
			workspace.Run(0, "apply", "-auto-approve").Says("4 added")
			test.breakPlan(f, configure)
			workspace.Run(1, "plan").Says(test.refusals...)

			written := f.Report().Mutations
			var last tftest.Output
			for command := range strings.SplitSeq(test.destroy, ";") {
				last = workspace.Run(0, strings.Fields(command)...)
			}
			last.Says("4 destroyed")
			if state := workspace.Read("terraform.tfstate"); strings.Contains(state, `"managed"`) {
				t.Errorf("resources are left in the state:\n%s", state)
			}
			if now := f.Report().Mutations; now != written {
				t.Errorf("the destroy made %d changes", now-written)
			}
		})
	}
}

func TestDestroy_Guard_StaysInStateUntilItsPoliciesAreRemoved(t *testing.T) {
	t.Parallel()
	const guard = `resource "rancherupgrade_guard" "this" {}`
	f, workspace := newFixture(t, "rancher: { version: v2.11.3 }"), tftest.NewWorkspace(t)
	policies := func(want int) {
		t.Helper()
		stored, err := f.Objects("local", "validatingadmissionpolicies.admissionregistration.k8s.io")
		if len(stored) != want {
			t.Errorf("%d policies are stored, want %d (error: %v)", len(stored), want, err)
		}
	}
	workspace.Configure(f.endpoint, guard)
	workspace.Run(0, "apply", "-auto-approve")
	// This cluster was never in the state, and its Create is refused.
	workspace.Configure(f.endpoint, guard+prodTo("1.31", ""))
	workspace.Run(1, "plan").Says("[cluster-not-found]")

	f.must(f.AddFault("rancher", simulator.Fault{Type: "forbidden"}))
	workspace.Run(1, "destroy", "-auto-approve").Says("Cannot remove the guard", "terraform state rm")
	policies(2)

	f.must(f.ClearFaults("rancher", ""))
	workspace.Run(0, "destroy", "-auto-approve").Says("1 destroyed")
	policies(0)
}

// Terraform 1.5 carries out an import block before it destroys. Later versions skip it.
func TestDestroy_UnappliedImportBlock_Succeeds(t *testing.T) {
	t.Parallel()
	f, workspace := newFixture(t, destroyScenario), tftest.NewWorkspace(t)
	const rollout = `resource "rancherupgrade_rollout" "this" { kubernetes_version = "1.30" }`
	workspace.Configure(f.endpoint, rollout)
	workspace.Run(0, "apply", "-auto-approve")
	workspace.Configure(f.endpoint, rollout+prodTo("1.36", "")+`
import {
  to = rancherupgrade_cluster.prod
  id = "prod"
}`)
	workspace.Run(0, "destroy", "-auto-approve").Says("Destroy complete")
}
