# terraform apply -invoke=action.rancherupgrade_wait.prod
action "rancherupgrade_wait" "prod" {
  config {
    cluster        = "prod"
    target_version = "1.32"
    hop_timeout    = "6h"
  }
}
