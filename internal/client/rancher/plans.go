package rancher

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// The namespace of an imported cluster's system-upgrade-controller, and the labels of its Jobs and pods.
const (
	UpgraderNamespace = "cattle-system"
	UpgradePlanLabel  = "upgrade.cattle.io/plan"
	UpgradeNodeLabel  = "upgrade.cattle.io/node"
	// UpgradeVersionLabel holds the version in the form of an image tag.
	UpgradeVersionLabel = "upgrade.cattle.io/version"
)

// Plan is a system-upgrade-controller Plan.
type Plan struct {
	Metadata Meta `json:"metadata"`
	Spec     struct {
		Version            string `json:"version"`
		ServiceAccountName string `json:"serviceAccountName"`
		// Drain stays in Rancher's Plan after the cluster's strategy has turned drains off.
		Drain        *struct{} `json:"drain"`
		NodeSelector struct {
			MatchExpressions []struct {
				Key      string `json:"key"`
				Operator string `json:"operator"`
			} `json:"matchExpressions"`
		} `json:"nodeSelector"`
	} `json:"spec"`
	Status struct {
		// Applying has the host names of the nodes that use up the Plan's concurrency.
		Applying   []string   `json:"applying"`
		Conditions Conditions `json:"conditions"`
	} `json:"status"`
}

// UpgradePlanName names Rancher's Plan for an imported cluster's servers, or the one for all its other nodes.
func UpgradePlanName(distribution version.Distribution, servers bool) string {
	if servers {
		return string(distribution) + "-master-plan"
	}
	return string(distribution) + "-worker-plan"
}

// InMasterPlan is false for a node that runs only etcd: Rancher upgrades that one as a worker.
func (n Node) InMasterPlan() bool {
	labels := n.Metadata.Labels
	return labels["node-role.kubernetes.io/control-plane"] == "true" ||
		labels["node-role.kubernetes.io/master"] == "true"
}

// IsEtcdMember reports the etcd role of an RKE2 or K3s node.
func (n Node) IsEtcdMember() bool { return n.Metadata.Labels["node-role.kubernetes.io/etcd"] == "true" }

// IsReady reports the node's condition Ready.
func (n Node) IsReady() bool { return n.Status.Conditions.Get("Ready").IsTrue() }

// UpgradeOptOut gives the label, as key=value, that keeps a node out of its Plan, and whether the node has it.
func (n Node) UpgradeOptOut(distribution version.Distribution) (label string, has bool) {
	key := "plan.upgrade.cattle.io/" + UpgradePlanName(distribution, n.InMasterPlan())
	return key + "=disabled", n.Metadata.Labels[key] == "disabled"
}

// UpgradeController is the state of the system-upgrade-controller's Deployment.
type UpgradeController struct{ Installed, Available bool }

// ReadUpgradeController reads that Deployment.
func ReadUpgradeController(ctx context.Context, cluster kube.Client) (UpgradeController, error) {
	deployment, err := cluster.Deployments(UpgraderNamespace).Get(ctx, "system-upgrade-controller")
	if transport.IsGone(err) {
		return UpgradeController{}, nil
	}
	return UpgradeController{Installed: err == nil, Available: deployment.Status.AvailableReplicas > 0}, err
}

// Job is the part of a batch Job that says how it ended.
type Job struct {
	Metadata Meta `json:"metadata"`
	Status   struct {
		// Succeeded and Failed count its pods.
		Succeeded  int        `json:"succeeded"`
		Failed     int        `json:"failed"`
		Conditions Conditions `json:"conditions"`
	} `json:"status"`
}

// Plans lists the Plans of every namespace. A cluster that never had the controller has none.
func Plans(ctx context.Context, cluster kube.Client) ([]Plan, error) {
	all := kube.For[Plan](cluster, UpgradeV1.WithResource("plans"), metav1.NamespaceAll)
	plans, err := all.List(ctx, metav1.ListOptions{})
	if transport.IsNotFound(err) {
		return nil, nil
	}
	return plans, err
}
