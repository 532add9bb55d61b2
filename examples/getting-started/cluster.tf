resource "rancherupgrade_cluster" "staging" {
  cluster        = "staging"
  target_version = "1.30"
}
