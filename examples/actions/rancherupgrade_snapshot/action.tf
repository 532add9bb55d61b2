# By hand: terraform apply -invoke=action.rancherupgrade_snapshot.prod
action "rancherupgrade_snapshot" "prod" {
  config {
    cluster = "prod"
  }
}

variable "release" {
  type = string
}

# Or before any change that you might want to take back.
resource "terraform_data" "release" {
  input = var.release

  lifecycle {
    action_trigger {
      events  = [before_update]
      actions = [action.rancherupgrade_snapshot.prod]
    }
  }
}
