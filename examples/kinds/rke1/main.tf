# The rancher2 provider manages RKE1 up to its 7.x releases.
resource "rancher2_cluster" "legacy" {
  name = "legacy"

  rke_config {
    kubernetes_version = "v1.27.16-rancher1-1"

    services {
      etcd {
        # Without this block, Rancher offers no backup.
        backup_config {
          enabled = true
        }
      }
    }
  }

  lifecycle {
    ignore_changes = [rke_config[0].kubernetes_version]
  }
}

resource "rancherupgrade_cluster" "legacy" {
  cluster        = rancher2_cluster.legacy.id
  target_version = "1.30"
  backup         = "required"
}
