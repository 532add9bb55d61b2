data "rancherupgrade_preflight" "prod" {
  cluster        = "prod"
  target_version = "1.30"

  accept = {
    "drain-blocked:shop/cart" = "Scaled up by the release job before each upgrade."
  }
}

check "prod_can_be_upgraded" {
  assert {
    condition = data.rancherupgrade_preflight.prod.passed
    error_message = join("\n", [
      for finding in data.rancherupgrade_preflight.prod.findings :
      "[${finding.id}] ${finding.subject}: ${finding.summary} ${finding.remedy}"
      if contains(["block", "unknown"], finding.severity)
    ])
  }
}
