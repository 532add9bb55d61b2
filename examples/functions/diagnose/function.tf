# "probe-failing"
output "cause" {
  value = provider::rancherupgrade::diagnose("Configuring worker node(s) custom-1a2b: waiting for probes: calico").cause
}
