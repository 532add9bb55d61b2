variable "ssh_private_key" {
  type      = string
  sensitive = true
}

variable "ssh_host_key" {
  type        = string
  description = "The content of /etc/ssh/ssh_host_ed25519_key.pub on Rancher's host."
}

provider "rancherupgrade" {
  api_url = "https://rancher.example.com"

  docker = {
    host            = "ssh://deploy@rancher.example.com"
    ssh_private_key = var.ssh_private_key
    ssh_host_key    = var.ssh_host_key
  }
}

resource "rancherupgrade_server" "this" {
  target_version = "2.11"

  docker = {
    container = "rancher"
    archives  = "/srv/rancher-archives"
  }
}
