# { allowed = false, rule = "kubernetes-minor-skip", reason = "the hop from ... skips 1.28." }
output "verdict" {
  value = provider::rancherupgrade::check_hop("kubernetes", "v1.27.16+rke2r2", "1.30")
}
