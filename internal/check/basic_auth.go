package check

import (
	"encoding/json"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
)

func basicAuthOff(o *observation) []finding.Finding {
	due := o.hazard("gke-basic-auth-1.19")
	var auth struct{ Username string }
	if due == nil || json.Unmarshal(o.Objects.Management.GKEConfig["masterAuth"], &auth) != nil || auth.Username == "" {
		return nil
	}
	return one(due.on(o.Objects.Name, "gkeConfig.masterAuth has a user name"))
}
