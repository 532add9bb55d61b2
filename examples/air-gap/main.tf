variable "registry_password" {
  type      = string
  sensitive = true
}

variable "registry_ca" {
  description = "The PEM certificate that signs the registry's."
  type        = string
}

provider "rancherupgrade" {
  kubernetes = { config_path = "~/.kube/rancher-local.yaml" }

  registries = [{
    url      = "oci://registry.example.com"
    username = "terraform"
    password = var.registry_password
    ca_certs = var.registry_ca
  }]
}

resource "rancherupgrade_server" "this" {
  target_version = "2.11"

  helm = {
    # Or a folder of archives: "${path.module}/charts"
    repository = "oci://registry.example.com/charts"
  }
}
