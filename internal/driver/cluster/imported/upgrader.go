package imported

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/diagnose"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

var (
	upgraderDown = finding.MustRule(finding.StageCause, "upgrade-controller-unavailable")
	nodeOptedOut = finding.MustRule(finding.StageCheck, "node-upgrade-disabled")
)

// upgraderState is the work of the cluster's system-upgrade-controller. A failed upgrade shows nowhere else.
type upgraderState struct {
	jobs   []rancher.Job
	pods   []corev1.Pod
	isDown bool
	// err says why some of this could not be read. It only becomes a finding: readiness depends on the nodes alone.
	err error
}

// readUpgrader makes requests only while some node is behind.
func (d *Driver) readUpgrader(ctx context.Context) upgraderState {
	objects := d.Objects()
	if objects.UnreachableReason != "" {
		return upgraderState{pods: d.upgrader.pods}
	}
	observed, _ := observeNodes(objects)
	if !objects.UpgradesByPlans() || objects.PlansErr != nil || len(nodesBehind(observed)) == 0 {
		return upgraderState{}
	}

	downstream := d.CachedClient().Kube(objects.ID)
	distribution := objects.Kind.Distribution()
	ofRanchersPlans := metav1.ListOptions{LabelSelector: fmt.Sprintf("%s in (%s,%s)", rancher.UpgradePlanLabel,
		rancher.UpgradePlanName(distribution, true), rancher.UpgradePlanName(distribution, false))}
	jobs, jobsErr := kube.As[rancher.Job](downstream.Jobs(rancher.UpgraderNamespace)).List(ctx, ofRanchersPlans)
	pods, podsErr := downstream.Pods(rancher.UpgraderNamespace).List(ctx, ofRanchersPlans)
	controller, controllerErr := rancher.ReadUpgradeController(ctx, downstream)
	return upgraderState{
		jobs:   jobs,
		pods:   append(pods, deletedWithProblem(d.upgrader.pods, pods)...),
		isDown: controllerErr == nil && !controller.Available,
		err:    cmp.Or(jobsErr, podsErr, controllerErr),
	}
}

// deletedWithProblem returns the earlier pods that had a problem and have no successor. Kubernetes
// deletes a Job's pod at the deadline, and with it the only record of why it never started.
func deletedWithProblem(earlier, current []corev1.Pod) []corev1.Pod {
	return slices.DeleteFunc(slices.Clone(earlier), func(old corev1.Pod) bool {
		_, hadProblem := diagnose.PodProblem(old)
		hasSuccessor := slices.ContainsFunc(current, func(pod corev1.Pod) bool {
			return pod.Labels[rancher.UpgradeNodeLabel] == old.Labels[rancher.UpgradeNodeLabel]
		})
		return !hadProblem || hasSuccessor
	})
}

// upgraderFindings reports what keeps the system-upgrade-controller from upgrading every node.
func (d *Driver) upgraderFindings(observed driver.Observation) []finding.Finding {
	objects := d.Objects()
	var findings []finding.Finding
	if err := cmp.Or(objects.PlansErr, d.upgrader.err); err != nil {
		const needs = "to list plans.upgrade.cattle.io, and the Jobs and pods of cattle-system"
		findings = append(findings, planLeftHigher.Unknown(objects.Subject(), err, needs))
	}
	findings = append(findings, planFindings(objects, observed.Desired)...)
	behind := nodesBehind(observed)
	if d.upgrader.isDown {
		findings = append(findings, upgraderDown.On(objects.Subject(),
			"the system-upgrade-controller is not running, and %s must still be upgraded", text.List(behind)))
	}
	for _, node := range objects.Nodes {
		label, hasLabel := node.UpgradeOptOut(objects.Kind.Distribution())
		if hasLabel && node.IsReady() && node.Labels().OS != "windows" {
			findings = append(findings, optedOut(node.Metadata.Name, label))
		}
	}
	return append(findings, d.jobFindings(observed.Desired, behind)...)
}

func optedOut(node, label string) finding.Finding {
	const remedy = "To remove the label, run `kubectl label node %s %s-`. " +
		"To leave a worker out of the hop, accept this finding for it."
	key, _, _ := strings.Cut(label, "=")
	return nodeOptedOut.On(finding.Node(node), "the node has the label %s", label).WithRemedy(remedy, node, key)
}
