# From the live estate. A read-only token is enough.
data "rancherupgrade_route" "live" {
  rancher_version    = "2.12"
  kubernetes_version = "1.33"
}

# With no server at all.
data "rancherupgrade_route" "offline" {
  rancher_version    = "2.12"
  kubernetes_version = "1.33"

  from = {
    rancher_version = "2.7.1"
    edition         = "community"
    install         = "docker"
    clusters = [
      { name = "prod", kind = "rke2", version = "v1.24.9+rke2r2" },
    ]
  }
}

output "change_request" {
  value = data.rancherupgrade_route.live.markdown
}
