# terraform apply -invoke=action.rancherupgrade_restore.prod -var=confirm_restore=prod
variable "confirm_restore" {
  description = "The name of the cluster to restore. Give it on the command line, and never in a file."
  type        = string
  default     = "not confirmed"
}

action "rancherupgrade_restore" "prod" {
  config {
    cluster = "prod"
    confirm = var.confirm_restore
  }
}
