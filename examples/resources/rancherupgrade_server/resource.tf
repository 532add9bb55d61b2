provider "rancherupgrade" {
  # The local cluster's own API server, not a kubeconfig from Rancher.
  kubernetes = { config_path = "~/.kube/rancher-local.yaml" }
}

resource "rancherupgrade_server" "this" {
  target_version = "2.12" # in quotes: Terraform reads a bare 2.10 as 2.1
  backup         = "required"

  helm = {
    repository = "https://charts.example.com/stable"
    hop_values = {
      "2.11" = yamlencode({ restrictedAdmin = null })
      "2.12" = yamlencode({ auditLog = { enabled = true } })
    }
  }
}

# 1.33 needs Rancher 2.12, which this same apply installs first.
resource "rancherupgrade_cluster" "prod" {
  cluster                = "prod"
  target_version         = "1.33"
  assume_rancher_version = rancherupgrade_server.this.target_version
}
