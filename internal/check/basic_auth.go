package check

import (
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rancher"
)

func basicAuthOff(o *observation) []finding.Finding {
	due := o.hazard("gke-basic-auth-1.19")
	if due == nil || rancher.Field[string](o.Objects.Management.GKEConfig, "masterAuth", "username") == "" {
		return nil
	}
	return one(due.on(o.Objects.Name, "gkeConfig.masterAuth has a user name"))
}
