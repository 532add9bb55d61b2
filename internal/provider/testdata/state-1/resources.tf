resource "rancherupgrade_server" "this" {
  target_version = "2.11"
  docker         = { container = "rancher" }
  stable_for     = "50ms"
}

resource "rancherupgrade_cluster" "prod" {
  cluster        = "prod"
  target_version = "1.31"
  stable_for     = "50ms"
  depends_on     = [rancherupgrade_server.this]
}

resource "rancherupgrade_rollout" "rest" {
  kubernetes_version = "1.31"
  waves              = [{ name = "all", soak = "1ms" }]
  stable_for         = "50ms"
  exclude            = ["prod"]
  depends_on         = [rancherupgrade_server.this]
}

resource "rancherupgrade_guard" "this" {
  depends_on = [rancherupgrade_server.this]
}
