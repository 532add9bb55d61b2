data "rancherupgrade_route" "estate" {
  rancher_version    = "2.12"
  kubernetes_version = "1.33"
}

output "route" {
  value = data.rancherupgrade_route.estate.markdown
}
