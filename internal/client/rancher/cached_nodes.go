package rancher

import (
	"context"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
)

// CachedNode is Rancher's own copy of a Node. It stays as it was while the cluster is disconnected.
type CachedNode struct {
	ClusterID         string     `json:"clusterId"`
	NodeName          string     `json:"nodeName"`
	RequestedHostname string     `json:"requestedHostname"`
	ControlPlane      bool       `json:"controlPlane"`
	Etcd              bool       `json:"etcd"`
	Unschedulable     bool       `json:"unschedulable"`
	Conditions        Conditions `json:"conditions"`
	Info              struct {
		Kubernetes struct {
			KubeletVersion string `json:"kubeletVersion"`
		} `json:"kubernetes"`
	} `json:"info"`
	Labels NodeLabels `json:"labels"`
	// AppliedNodeVersion reaches the cluster's NodeVersion when an RKE1 worker has its latest plan.
	AppliedNodeVersion int `json:"appliedNodeVersion"`
}

// CachedNodes lists the nodes of one cluster.
func (c *Client) CachedNodes(ctx context.Context, clusterID string) ([]CachedNode, error) {
	return list[CachedNode](ctx, c, nodeType, clusterID)
}

var errManyPages = errors.New("the list has more than one page")

// CachedNodesByCluster lists the nodes of every cluster, by its id.
//
// /v3 reads all nodes again for each page of 1,000. So a longer list comes from the objects behind it, if the token
// may list those.
func (c *Client) CachedNodesByCluster(ctx context.Context) (map[string][]CachedNode, error) {
	nodes, err := c.nodesFromV3(ctx, true)
	if errors.Is(err, errManyPages) {
		if nodes, err = c.nodesFromObjects(ctx); transport.IsForbidden(err) {
			nodes, err = c.nodesFromV3(ctx, false)
		}
	}
	for id, ofCluster := range nodes {
		nodes[id] = slices.Clone(ofCluster) // This frees what append has reserved.
	}
	return nodes, err
}

type nodesByCluster map[string][]CachedNode

// add keeps only the conditions that are used. The others are most of a large estate's memory.
func (n nodesByCluster) add(node CachedNode) {
	var used Conditions
	for _, name := range []string{"Ready", "Registered", "Provisioned"} {
		// Of two conditions with one name, the first counts.
		if condition := node.Conditions.Get(name); condition.IsTrue() {
			used = append(used, Condition{Type: name, Status: "True"})
		}
	}
	node.Conditions = used
	n[node.ClusterID] = append(n[node.ClusterID], node)
}

func (c *Client) nodesFromV3(ctx context.Context, onePageOnly bool) (nodesByCluster, error) {
	nodes := nodesByCluster{}
	return nodes, eachPage(ctx, c, nodeType, "", func(page []CachedNode, hasMore bool) error {
		if hasMore && onePageOnly {
			return errManyPages
		}
		for _, node := range page {
			nodes.add(node)
		}
		return nil
	})
}

// managementNode is the object that /v3 shows as a node.
type managementNode struct {
	Metadata struct {
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Spec struct {
		RequestedHostname string `json:"requestedHostname"`
		ControlPlane      bool   `json:"controlPlane"`
		Etcd              bool   `json:"etcd"`
		InternalNodeSpec  struct {
			Unschedulable bool `json:"unschedulable"`
		} `json:"internalNodeSpec"`
	} `json:"spec"`
	Status struct {
		NodeName           string     `json:"nodeName"`
		NodeLabels         NodeLabels `json:"nodeLabels"`
		Conditions         Conditions `json:"conditions"`
		AppliedNodeVersion int        `json:"appliedNodeVersion"`
		InternalNodeStatus struct {
			Conditions Conditions `json:"conditions"`
			NodeInfo   struct {
				KubeletVersion string `json:"kubeletVersion"`
			} `json:"nodeInfo"`
		} `json:"internalNodeStatus"`
	} `json:"status"`
}

func (c *Client) nodesFromObjects(ctx context.Context) (nodesByCluster, error) {
	const pageSize = 2000
	nodes := nodesByCluster{}
	all := kube.For[managementNode](c.Local(), ManagementV3.WithResource("nodes"), metav1.NamespaceAll)
	return nodes, all.Each(ctx, metav1.ListOptions{Limit: pageSize}, func(stored managementNode) error {
		spec, status := stored.Spec, stored.Status
		node := CachedNode{
			ClusterID: stored.Metadata.Namespace, NodeName: status.NodeName, RequestedHostname: spec.RequestedHostname,
			ControlPlane: spec.ControlPlane, Etcd: spec.Etcd, Unschedulable: spec.InternalNodeSpec.Unschedulable,
			Conditions: slices.Concat(status.Conditions, status.InternalNodeStatus.Conditions),
			Labels:     status.NodeLabels, AppliedNodeVersion: status.AppliedNodeVersion,
		}
		node.Info.Kubernetes.KubeletVersion = status.InternalNodeStatus.NodeInfo.KubeletVersion
		nodes.add(node)
		return nil
	})
}
