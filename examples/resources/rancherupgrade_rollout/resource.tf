resource "rancherupgrade_rollout" "estate" {
  rancher_version    = "2.12"
  kubernetes_version = "1.33"
  docker             = { container = "rancher" }

  waves = [
    { name = "canary", labels = { env = "dev" }, soak = "24h" },
    { name = "rest", max_parallel = 10, max_failures = 1 },
  ]

  maintenance_window = {
    days      = ["sat", "sun"]
    start     = "22:00"
    duration  = "6h"
    time_zone = "Europe/Berlin"
    freezes   = [{ from = "2026-12-19", to = "2027-01-03", reason = "year end" }]
  }
  run_budget = "4h"
}

check "rollout" {
  assert {
    condition     = !contains(["stalled", "unreachable"], rancherupgrade_rollout.estate.status)
    error_message = rancherupgrade_rollout.estate.summary
  }
}

output "audit_record" {
  value = rancherupgrade_rollout.estate.report
}
