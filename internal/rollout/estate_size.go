package rollout

import "github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"

// MaxClusters is the largest estate that was measured. The local cluster is not counted.
const MaxClusters = 10_000

var estateTooLarge = finding.MustRule(finding.StageRoute, "estate-too-large")

func checkEstateSize(snapshot Snapshot, accept finding.Acceptances) []finding.Finding {
	clusters := len(snapshot.Members)
	if snapshot.localKey() != "" {
		clusters--
	}
	if clusters <= MaxClusters {
		return nil
	}
	return accept.Apply([]finding.Finding{
		estateTooLarge.On(finding.Object(""), "the token sees %d clusters, and the limit is %d", clusters, MaxClusters),
	})
}
