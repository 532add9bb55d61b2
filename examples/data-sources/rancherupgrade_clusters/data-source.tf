data "rancherupgrade_clusters" "dev" {
  labels = { env = "dev" }
}

resource "rancherupgrade_cluster" "dev" {
  for_each = { for name, cluster in data.rancherupgrade_clusters.dev.clusters : name => cluster.id if cluster.upgradable }

  cluster        = each.value
  target_version = "1.30"
}
