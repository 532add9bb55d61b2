package compare

import (
	"cmp"
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
)

// maxNamespaceLists is how many namespaces have their pods listed one by one. Above it, one list covers the cluster.
const maxNamespaceLists = 4

type nodeState int

const (
	nodeUp nodeState = iota
	nodeDown
	nodeIgnored
)

type nodeStates map[string]nodeState

// counts reports a node on which pods must run.
func (n nodeStates) counts(name string) bool { return n[name] == nodeUp }

// podEvidence sums up a workload's pods that are not ready.
type podEvidence struct {
	// unready are on nodes that count, or on none, and excused are on the others.
	unready, excused int
	// failure is why one of them cannot run, and state describes the first.
	failure, state string
	// failsOnNode is unset if they only lack a node, as they do while a cluster grows.
	failsOnNode bool
	nodes       []string
}

func (c comparison) gatherEvidence(ctx context.Context, suspects []*suspect) (nodeStates, error) {
	nodes, nodesErr := c.readNodes(ctx)
	return nodes, cmp.Or(c.readPods(ctx, suspects, nodes), nodesErr)
}

// readNodes reads them after the suspects, so that it knows of a node that has only just begun to join or leave.
func (c comparison) readNodes(ctx context.Context) (nodeStates, error) {
	states := nodeStates{}
	listed, err := rancher.Nodes(ctx, c.API)
	for _, node := range c.Nodes {
		if err == nil {
			states[node.Name] = nodeIgnored // It is gone, unless it is listed.
		} else if !node.Ready {
			states[node.Name] = nodeDown
		}
	}
	for _, node := range listed {
		switch name := node.Metadata.Name; {
		case new(inventory.Objects).IsLeaving(node):
			states[name] = nodeIgnored
		case node.IsReady():
			states[name] = nodeUp
		default:
			states[name] = nodeDown
		}
	}
	for _, name := range c.IgnoredNodes {
		states[name] = nodeIgnored
	}
	return states, err
}

func (c comparison) readPods(ctx context.Context, suspects []*suspect, nodes nodeStates) error {
	byNamespace, byObject := map[string][]*suspect{}, map[*object]*suspect{}
	for _, s := range suspects {
		if s.workload != nil {
			byNamespace[s.namespace()], byObject[s.object] = append(byNamespace[s.namespace()], s), s
		}
	}
	namespaces := slices.Sorted(maps.Keys(byNamespace))
	if len(namespaces) > maxNamespaceLists {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		visitPods := list(ctx, c.now, "", "pods", namespace, func(listed pod) {
			if listed.hasEnded() || listed.isReady() && !listed.Metadata.isDeleted() {
				return
			}
			if s := byObject[c.now.ownerOf(listed, byNamespace[listed.Metadata.Namespace])]; s != nil {
				s.pods.add(listed, nodes)
			}
		})
		if err := visitPods(); err != nil {
			return err
		}
	}
	return nil
}

func (e *podEvidence) add(p pod, nodes nodeStates) {
	node := p.Spec.NodeName
	if !nodes.counts(node) {
		e.excused++
		return
	}
	if p.Metadata.isDeleted() {
		return
	}
	e.unready++
	failure := p.failure()
	e.failure = cmp.Or(e.failure, failure)
	e.state = cmp.Or(e.state, "the pod "+p.Metadata.Name+" is not ready ("+p.state()+")")
	if node != "" {
		e.failsOnNode = e.failsOnNode || failure != ""
		e.nodes = append(e.nodes, node)
	}
}
