package rancher

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
)

// Node is the part of a Kubernetes Node that we read. Its list of images, most of its size, is left out.
type Node struct {
	Metadata Meta `json:"metadata"`
	Spec     struct {
		Unschedulable bool    `json:"unschedulable"`
		Taints        []Taint `json:"taints"`
	} `json:"spec"`
	Status struct {
		Conditions Conditions `json:"conditions"`
		Addresses  []struct {
			Type    string `json:"type"`
			Address string `json:"address"`
		} `json:"addresses"`
		NodeInfo struct {
			KubeletVersion          string `json:"kubeletVersion"`
			ContainerRuntimeVersion string `json:"containerRuntimeVersion"`
			OperatingSystem         string `json:"operatingSystem"`
			OSImage                 string `json:"osImage"`
			KernelVersion           string `json:"kernelVersion"`
			Architecture            string `json:"architecture"`
		} `json:"nodeInfo"`
	} `json:"status"`
}

// Taint is a taint of a Node.
type Taint struct {
	Key string `json:"key"`
}

// Nodes lists a cluster's nodes from its own API server.
func Nodes(ctx context.Context, cluster kube.Client) ([]Node, error) {
	return kube.As[Node](cluster.Nodes()).List(ctx, metav1.ListOptions{})
}

// NodeLabels are the few labels that the inventory needs. It holds every node of the estate, so the rest are not kept.
type NodeLabels struct {
	OS       string `json:"kubernetes.io/os"`
	Hostname string `json:"kubernetes.io/hostname"`
	EKSPool  string `json:"eks.amazonaws.com/nodegroup"`
	AKSPool  string `json:"kubernetes.azure.com/agentpool"`
	GKEPool  string `json:"cloud.google.com/gke-nodepool"`
	// OldAKSPool is the label that Azure has deprecated.
	OldAKSPool        string `json:"agentpool"`
	EKSLaunchTemplate string `json:"eks.amazonaws.com/sourceLaunchTemplateId"`
}

// Labels returns the labels that a CachedNode has too.
func (n Node) Labels() NodeLabels {
	all := n.Metadata.Labels
	return NodeLabels{
		OS:                all["kubernetes.io/os"],
		Hostname:          all["kubernetes.io/hostname"],
		EKSPool:           all["eks.amazonaws.com/nodegroup"],
		EKSLaunchTemplate: all["eks.amazonaws.com/sourceLaunchTemplateId"],
		AKSPool:           all["kubernetes.azure.com/agentpool"],
		OldAKSPool:        all["agentpool"],
		GKEPool:           all["cloud.google.com/gke-nodepool"],
	}
}
