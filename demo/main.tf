terraform {
  required_providers {
    rancherupgrade = { source = "rancherupgrade/rancherupgrade" }
  }
}

variable "rancher_version" {
  type    = string
  default = "2.12"
}

locals {
  simulator = jsondecode(file("${path.module}/simulator.json"))
}

provider "rancherupgrade" {
  api_url       = local.simulator.url
  token_key     = local.simulator.token
  ca_certs      = local.simulator.ca_certs
  docker        = { host = local.simulator.docker_host }
  poll_interval = "100ms"
}

resource "rancherupgrade_rollout" "estate" {
  rancher_version    = var.rancher_version
  kubernetes_version = "1.33"
  docker             = { container = "rancher" }
  repair             = ["stale-machine"]
  stable_for         = "200ms"
  stall_after        = "20s"
}

output "report" {
  value = rancherupgrade_rollout.estate.report
}
