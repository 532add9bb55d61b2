variable "kubernetes_version" {
  description = "Every cluster's target, such as \"1.33\"."
  type        = string
}

variable "rancher_version" {
  description = "Rancher's target, such as \"2.12\". It needs chart_repository or container. Without it, only clusters move."
  type        = string
  default     = null
}

variable "chart_repository" {
  description = "Where Rancher's chart comes from, if Helm installed it."
  type        = string
  default     = null
}

variable "container" {
  description = "Rancher's container, if it runs in Docker."
  type        = string
  default     = null
}

variable "canary_labels" {
  description = "The labels of the clusters that take each minor first."
  type        = map(string)
  default     = { env = "dev" }
}

variable "soak" {
  description = "How long the canaries run each minor before the rest take it."
  type        = string
  default     = "24h"
}

variable "max_parallel" {
  description = "How many of the rest move at once."
  type        = number
  default     = 5
}

variable "exclude" {
  description = "Clusters to leave as they are."
  type        = list(string)
  default     = []
}

variable "accept" {
  description = "Findings to go on in spite of, each with its reason."
  type        = map(string)
  default     = {}
}

variable "maintenance_window" {
  description = "When hops may start. Any time by default."
  type = object({
    days      = optional(list(string))
    start     = optional(string)
    duration  = optional(string)
    time_zone = optional(string)
    freezes   = optional(list(object({ from = string, to = string, reason = optional(string) })))
  })
  default = null
}

variable "run_budget" {
  description = "How long one apply may go on starting hops. Keep it under your runner's limit."
  type        = string
  default     = "4h"
}

variable "stable_for" {
  description = "How long a cluster must stay ready before its hop is done."
  type        = string
  default     = "1m"
}
