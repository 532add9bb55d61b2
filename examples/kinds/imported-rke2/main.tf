resource "rancher2_cluster" "factory" {
  name = "factory"

  # Leave version out of this block, and rancher2 follows whatever runs.
  rke2_config {
    upgrade_strategy {
      server_concurrency = 1
      worker_concurrency = 2
      drain_worker_nodes = true
    }
  }

  lifecycle {
    ignore_changes = [rke2_config[0].version]
  }
}

resource "rancherupgrade_cluster" "factory" {
  cluster        = rancher2_cluster.factory.id
  target_version = "1.32"

  # Before Rancher 2.15 this needs a snapshot that the cluster took itself, so one hop at a time.
  backup   = "required"
  max_hops = 1
}
