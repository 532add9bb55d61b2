variable "kubeconfig" {
  description = "A kubeconfig for the local cluster's own API server."
  type        = string
}

variable "repository" {
  description = "The Helm repository of Rancher's chart."
  type        = string
}

variable "replicas" {
  type    = number
  default = 3
}

provider "helm" {
  kubernetes = { config_path = var.kubeconfig }
}

provider "rancherupgrade" {
  kubernetes = { config_path = var.kubeconfig }
}

# helm_release owns the values.
resource "helm_release" "rancher" {
  name       = "rancher"
  namespace  = "cattle-system"
  repository = var.repository
  chart      = "rancher"
  version    = "2.9.3" # only for the first install
  values     = [yamlencode({ hostname = "rancher.example.com", replicas = var.replicas })]

  lifecycle {
    ignore_changes = [version]
  }
}

# rancherupgrade_server owns the version.
resource "rancherupgrade_server" "this" {
  target_version = "2.10"

  helm = {
    repository = var.repository
    release    = helm_release.rancher.name
    namespace  = helm_release.rancher.namespace
  }
}
