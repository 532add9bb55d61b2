package check

import "github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"

var (
	allAtOnce = define("all-nodes-at-once", finding.Block,
		"The upgrade strategy takes every control plane node, or every worker, at the same time. In Rancher, a concurrency of `0` means all. Workers that are not drained only warn.",
		"Lower the concurrency in the cluster's upgrade strategy.")
	configurationUnread = define("configuration-unreadable", finding.Unknown,
		"Part of the cluster's configuration is in a form that the provider does not know, so the checks of drains, concurrency and cloud providers may miss something.",
		"Check those by hand.")
)

func concurrencySafe(o *observation) []finding.Finding {
	var findings []finding.Finding
	if o.config.err != nil {
		findings = append(findings, configurationUnread.On(o.Objects.Name, "%v", o.config.err))
	}
	servers, workers := tierSizes(o)
	if o.config.controlPlane.takesAll(servers) {
		findings = append(findings, allAtOnce.On("control-plane", "the upgrade strategy takes all %d control plane nodes at once, and the API with them", servers))
	}
	if o.config.workers.takesAll(workers) {
		all := allAtOnce.On("workers", "the upgrade strategy takes all %d workers at once", workers)
		if !o.config.workers.drain.Enabled {
			all = all.WithSeverity(finding.Warn)
		}
		findings = append(findings, all)
	}
	return findings
}

func (t tier) takesAll(nodes int) bool {
	return nodes > 1 && t.atOnce != nil && t.atOnce(nodes) >= nodes
}

// tierSizes counts the nodes that each concurrency governs. Rancher's planner takes etcd nodes one at a time
// whatever it is, so there is no count of servers where one of those also serves the API.
func tierSizes(o *observation) (servers, workers int) {
	apiStaysUp := false
	for _, node := range o.Objects.Nodes {
		has := func(role string) bool { _, ok := node.Metadata.Labels["node-role.kubernetes.io/"+role]; return ok }
		switch {
		case has("control-plane") || has("controlplane") || has("master"):
			servers++
			apiStaysUp = apiStaysUp || has("etcd") && o.Objects.Kind.IsProvisioned()
		case !has("etcd"):
			workers++
		}
	}
	if apiStaysUp {
		return 0, workers
	}
	return servers, workers
}
