variable "cloud_credential_id" {
  type = string
}

resource "rancher2_cluster" "shop" {
  name = "shop"

  eks_config_v2 {
    cloud_credential_id = var.cloud_credential_id
    region              = "eu-west-1"
    kubernetes_version  = "1.30"

    node_groups {
      name          = "apps"
      instance_type = "m6i.large"
    }
  }

  lifecycle {
    ignore_changes = [eks_config_v2[0].kubernetes_version]
  }
}

resource "rancherupgrade_cluster" "shop" {
  cluster        = rancher2_cluster.shop.id
  target_version = "1.32"

  # The cloud replaces every node, which takes longer than an upgrade in place.
  hop_timeout = "4h"
}
