resource "rancherupgrade_cluster" "local" {
  cluster        = "local"
  target_version = "1.32"

  # Rancher is away while its own nodes restart. Allow for its slowest start.
  stall_after = "45m"
  lock_ttl    = "15m"
}
