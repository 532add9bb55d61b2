terraform {
  required_providers {
    rancherupgrade = {
      source = "rancherupgrade/rancherupgrade"
    }
  }
}

# The token comes from RANCHER_TOKEN_KEY, as for the rancher2 provider.
provider "rancherupgrade" {
  api_url = "https://rancher.example.com"
}
