# Every cluster: report what would be refused.
resource "rancherupgrade_guard" "all" {
  mode = "warn"
}

# Production: refuse it.
resource "rancherupgrade_guard" "prod" {
  name   = "rancherupgrade-guard-prod"
  labels = { env = "prod" }
}
