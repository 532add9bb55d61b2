# Warns on every plan while the cluster has a fault, also one that Rancher shows as Active.
check "prod_has_no_fault" {
  data "rancherupgrade_cluster" "prod" {
    cluster = "prod"
  }

  assert {
    condition     = data.rancherupgrade_cluster.prod.cause == ""
    error_message = data.rancherupgrade_cluster.prod.summary
  }
}
