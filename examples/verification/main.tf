resource "rancherupgrade_cluster" "prod" {
  cluster        = "prod"
  target_version = "1.30"

  wait_for = [
    { namespace = "shop", name = "cart" },
    { kind = "StatefulSet", namespace = "shop", name = "orders-db" },
  ]

  repair       = ["stale-machine", "addon-drift"]
  watch_addons = true
}

check "prod_addons_match_their_config" {
  assert {
    condition     = !anytrue([for found in rancherupgrade_cluster.prod.findings : startswith(found.id, "addon-") && found.severity != "info"])
    error_message = rancherupgrade_cluster.prod.summary
  }
}
