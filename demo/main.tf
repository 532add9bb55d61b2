terraform {
  required_providers {
    rancherupgrade = { source = "rancherupgrade/rancherupgrade" }
  }
}

variable "via" {
  type    = list(string)
  default = null
}

locals {
  simulator = jsondecode(file("${path.module}/simulator.json"))
}

provider "rancherupgrade" {
  api_url       = local.simulator.url
  token_key     = local.simulator.token
  ca_certs      = local.simulator.ca_certs
  poll_interval = "250ms"
}

resource "rancherupgrade_cluster" "prod" {
  cluster        = "prod"
  target_version = "1.30"
  via            = var.via
  stable_for     = "500ms"
}

output "summary" {
  value = rancherupgrade_cluster.prod.summary
}
