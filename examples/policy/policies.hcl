policy "hops" {
  query             = "data.terraform.policies.hops.deny"
  enforcement_level = "mandatory"
}
