variable "cloud_credential_id" {
  type = string
}

resource "rancher2_cluster" "shop" {
  name = "shop"

  gke_config_v2 {
    name                     = "shop"
    google_credential_secret = var.cloud_credential_id
    project_id               = "shop-production"
    zone                     = "europe-west1-b"
    kubernetes_version       = "1.30.5-gke.1014001"

    node_pools {
      name               = "apps"
      initial_node_count = 3
      version            = "1.30.5-gke.1014001"
    }
  }

  lifecycle {
    ignore_changes = [
      gke_config_v2[0].kubernetes_version,
      gke_config_v2[0].node_pools[0].version, # One line for each pool.
    ]
  }
}

resource "rancherupgrade_cluster" "shop" {
  cluster        = rancher2_cluster.shop.id
  target_version = "1.32"
}
