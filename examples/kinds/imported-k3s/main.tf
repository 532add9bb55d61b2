resource "rancher2_cluster" "edge" {
  name = "edge"

  # Leave version out of this block, and rancher2 follows whatever runs.
  k3s_config {
    upgrade_strategy {
      server_concurrency = 1
      worker_concurrency = 2
      drain_worker_nodes = true
    }
  }

  lifecycle {
    ignore_changes = [k3s_config[0].version]
  }
}

resource "rancherupgrade_cluster" "edge" {
  cluster        = rancher2_cluster.edge.id
  target_version = "1.32"
}
