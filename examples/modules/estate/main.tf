# A whole estate: a canary wave that soaks, then everything else, inside one maintenance window.
terraform {
  required_providers {
    rancherupgrade = { source = "rancherupgrade/rancherupgrade" }
  }
}

resource "rancherupgrade_rollout" "this" {
  rancher_version    = var.rancher_version
  kubernetes_version = var.kubernetes_version
  helm               = var.chart_repository == null ? null : { repository = var.chart_repository }
  docker             = var.container == null ? null : { container = var.container }

  waves = [
    { name = "canary", labels = var.canary_labels, soak = var.soak },
    { name = "rest", max_parallel = var.max_parallel },
  ]
  exclude = var.exclude
  accept  = var.accept

  maintenance_window = var.maintenance_window
  run_budget         = var.run_budget
  stable_for         = var.stable_for
}

check "rollout" {
  assert {
    condition     = !contains(["stalled", "unreachable"], rancherupgrade_rollout.this.status)
    error_message = rancherupgrade_rollout.this.summary
  }
}
