output "status" {
  description = "complete once nothing is left. Apply again while it is partial."
  value       = rancherupgrade_rollout.this.status
}

output "summary" {
  description = "Where the rollout stands, and when it can go on."
  value       = rancherupgrade_rollout.this.summary
}

output "report" {
  description = "The audit record, in Markdown."
  value       = rancherupgrade_rollout.this.report
}
