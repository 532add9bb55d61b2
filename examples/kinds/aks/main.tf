variable "cloud_credential_id" {
  type = string
}

resource "rancher2_cluster" "shop" {
  name = "shop"

  aks_config_v2 {
    cloud_credential_id = var.cloud_credential_id
    resource_group      = "shop"
    resource_location   = "westeurope"
    dns_prefix          = "shop"
    network_plugin      = "kubenet"
    kubernetes_version  = "1.30.14"

    node_pools {
      name                 = "system"
      vm_size              = "Standard_D4s_v5"
      orchestrator_version = "1.30.14"
    }
  }

  lifecycle {
    ignore_changes = [
      aks_config_v2[0].kubernetes_version,
      aks_config_v2[0].node_pools[0].orchestrator_version, # One line for each pool.
    ]
  }
}

resource "rancherupgrade_cluster" "shop" {
  cluster        = rancher2_cluster.shop.id
  target_version = "1.32"
}
