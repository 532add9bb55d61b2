resource "rancherupgrade_cluster" "prod" {
  cluster        = "prod" # an id, a name, or namespace/name
  target_version = "1.30" # in quotes: Terraform reads a bare 1.30 as 1.3

  max_hops = 2
  backup   = "required"

  accept = {
    "node-not-ready:worker-7" = "Being retired this week."
  }
}

check "prod_is_at_its_target" {
  assert {
    condition     = rancherupgrade_cluster.prod.status == "complete"
    error_message = rancherupgrade_cluster.prod.summary
  }
}
