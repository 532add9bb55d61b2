package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// NodeOptions adapt ObserveNodes to a kind.
type NodeOptions struct {
	// Extra are machines that a hop must reach, although they have no Node.
	Extra []driver.Node
	// CanSkipJoining reports whether a hop need not wait for a worker that is joining.
	// By default that is one whose kubelet already runs the desired version.
	CanSkipJoining func(node rancher.Node, desired version.Version) bool
}

// ObserveNodes starts an observation of any kind: it compares the nodes and the API server with the
// desired version. If that is zero, the lowest running version counts as desired.
// Workers that are joining or leaving are omitted, because a cluster that autoscales may always have one.
func ObserveNodes(objects *inventory.Objects, desired version.Version, options NodeOptions) driver.Observation {
	observed := driver.Observation{
		Desired:           desired,
		Reported:          ParseVersion(objects.APIServerVersion()),
		UnreachableReason: objects.UnreachableReason,
	}
	// A version in the spec that Rancher ignores has not taken the cluster anywhere.
	if objects.Kind.IsProvisioned() || ParseVersion(objects.ConfigVersion()).Matches(desired) {
		observed.Origin.SetBy = objects.VersionSetBy()
	}
	for _, node := range objects.Nodes {
		if !isTransient(objects, node, desired, options) {
			observed.Nodes = append(observed.Nodes, observeNode(node))
		}
	}
	observed.Nodes = append(observed.Nodes, options.Extra...)
	for _, node := range objects.CachedNodes {
		observed.Nodes = append(observed.Nodes, observeCachedNode(node))
	}
	slices.SortFunc(observed.Nodes, func(a, b driver.Node) int { return strings.Compare(a.Name, b.Name) })

	if desired.IsZero() {
		observed.Desired = observed.Running()
	}
	for i, node := range observed.Nodes {
		observed.Nodes[i].Updated = node.Version.Matches(observed.Desired)
	}
	if !observed.Reported.IsZero() && !observed.Reported.Matches(observed.Desired) {
		message := fmt.Sprintf("the API server runs %s", observed.Reported)
		observed.Pending = append(observed.Pending, driver.Pending{Message: message, InProgress: true})
	}
	return observed
}

func observeNode(node rancher.Node) driver.Node {
	return driver.Node{
		Name:         node.Metadata.Name,
		Version:      KubeletVersion(node),
		Ready:        node.IsReady(),
		ReadySince:   node.Status.Conditions.Get("Ready").Since(),
		Cordoned:     node.Spec.Unschedulable,
		ControlPlane: inventory.IsServerNode(node),
	}
}

func observeCachedNode(node rancher.CachedNode) driver.Node {
	return driver.Node{
		Name:         inventory.CachedNodeName(node),
		Version:      ParseVersion(node.Info.Kubernetes.KubeletVersion),
		Ready:        node.Conditions.Get("Ready").IsTrue(),
		Cordoned:     node.Unschedulable,
		ControlPlane: node.ControlPlane || node.Etcd,
	}
}

func isTransient(objects *inventory.Objects, node rancher.Node, desired version.Version, options NodeOptions) bool {
	switch {
	case inventory.IsServerNode(node):
		return false
	case objects.IsLeaving(node):
		return true
	case !objects.IsJoining(node):
		return false
	}
	if desired.IsZero() {
		desired = ParseVersion(objects.APIServer)
	}
	if options.CanSkipJoining != nil {
		return options.CanSkipJoining(node, desired)
	}
	return KubeletVersion(node).Matches(desired)
}

// AddUnmetCondition adds a condition of the management cluster to what is pending, unless it is True.
// True proves nothing, for any kind. waitsFor names the nodes that keep the condition unmet:
// it is ignored once the user has accepted all of them. With no nodes, it is never ignored.
func AddUnmetCondition(observed *driver.Observation, condition rancher.Condition, waitsFor ...string) {
	if condition.IsUnmet() {
		pending := driver.Pending{Message: "Rancher says: " + condition.Summary(), Nodes: waitsFor}
		observed.Pending = append(observed.Pending, pending)
		observed.LastChange = condition.Since()
	}
}

// WithBootstrap ends an observation of any kind: it keeps a cluster that has never been up from looking settled.
func WithBootstrap(objects *inventory.Objects, observed driver.Observation) driver.Observation {
	observed.Bootstrapping = objects.Bootstrapping()
	if observed.Bootstrapping != "" && len(observed.Pending) == 0 {
		message := "it has not been up yet: " + observed.Bootstrapping
		observed.Pending = []driver.Pending{{Message: message, Nodes: observed.Unfinished()}}
	}
	return observed
}

// ParseVersion parses a version that a server reported. An invalid one becomes zero, which matches nothing.
func ParseVersion(reported string) version.Version {
	parsed, _ := version.ParseReported(reported)
	return parsed
}

// KubeletVersion is the version that a node runs, or zero.
func KubeletVersion(node rancher.Node) version.Version {
	return ParseVersion(node.Status.NodeInfo.KubeletVersion)
}
