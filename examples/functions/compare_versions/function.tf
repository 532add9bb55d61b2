# 1, though semantic versioning calls these equal.
output "order" {
  value = provider::rancherupgrade::compare_versions("v1.30.4+rke2r10", "v1.30.4+rke2r2")
}
