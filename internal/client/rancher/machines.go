package rancher

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
)

// Machine is a Cluster API Machine, in any of the API versions that Rancher has used.
type Machine struct {
	Metadata Meta `json:"metadata"`
	Status   struct {
		Phase   string `json:"phase"`
		NodeRef struct {
			Name string `json:"name"`
		} `json:"nodeRef"`
		NodeInfo struct {
			KubeletVersion string `json:"kubeletVersion"`
		} `json:"nodeInfo"`
		FailureMessage string        `json:"failureMessage"`
		Conditions     Conditions    `json:"conditions"`
		V1Beta2        conditionList `json:"v1beta2"`
		Deprecated     struct {
			V1Beta1 struct {
				Conditions     Conditions `json:"conditions"`
				FailureMessage string     `json:"failureMessage"`
			} `json:"v1beta1"`
		} `json:"deprecated"`
	} `json:"status"`
}

type conditionList struct {
	Conditions Conditions `json:"conditions"`
}

// Conditions joins the three places where Cluster API keeps them.
func (m Machine) Conditions() Conditions {
	return slices.Concat(m.Status.Conditions, m.Status.V1Beta2.Conditions, m.Status.Deprecated.V1Beta1.Conditions)
}

// Failure is the error that Cluster API has copied from the infrastructure machine or the bootstrap object, or "".
func (m Machine) Failure() string {
	return cmp.Or(m.Status.FailureMessage, m.Status.Deprecated.V1Beta1.FailureMessage)
}

// ClusterAPI returns the version of Cluster API that this Rancher serves.
func (c *Client) ClusterAPI(ctx context.Context) (schema.GroupVersion, error) {
	const name = "cluster.x-k8s.io"
	group, err := c.Local().Group(ctx, name)
	if err != nil {
		return schema.GroupVersion{}, fmt.Errorf("finding the version of Cluster API: %w", err)
	}
	return schema.GroupVersion{Group: name, Version: group.PreferredVersion.Version}, nil
}

// ClusterMachines lists one cluster's Machines, in the version from ClusterAPI. A cluster's owner may not.
func (c *Client) ClusterMachines(
	ctx context.Context, clusterAPI schema.GroupVersion, namespace, clusterName string,
) ([]Machine, error) {
	machines := kube.For[Machine](c.Local(), clusterAPI.WithResource("machines"), namespace)
	return machines.WithSharedWatch().List(ctx, kube.WithLabel("cluster.x-k8s.io/cluster-name", clusterName))
}
