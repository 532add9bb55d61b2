# The provider reads RANCHER_URL and RANCHER_TOKEN_KEY from the workspace's environment variables.

resource "rancherupgrade_cluster" "prod" {
  cluster        = "prod"
  target_version = "1.30"
  backup         = "required"

  # Each run makes two hops at most, and the next run has the rest.
  max_hops = 2
}

check "prod_is_upgraded" {
  assert {
    condition     = rancherupgrade_cluster.prod.status == "complete"
    error_message = rancherupgrade_cluster.prod.summary
  }
}
