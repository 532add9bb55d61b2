# Another tool upgrades this cluster. The resource only reports how far it is from the target.
resource "rancherupgrade_cluster" "kops" {
  cluster        = "kops"
  target_version = "1.32"
  observe_only   = true
}

check "kops_keeps_up" {
  assert {
    condition     = rancherupgrade_cluster.kops.status == "complete"
    error_message = rancherupgrade_cluster.kops.summary
  }
}
