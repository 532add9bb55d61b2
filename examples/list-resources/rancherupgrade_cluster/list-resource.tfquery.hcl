# terraform query -generate-config-out=clusters.tf
list "rancherupgrade_cluster" "production" {
  provider = rancherupgrade
  limit    = 1000

  config {
    labels = { env = "prod" }
  }
}
