package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/diagnose"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Upgrader is what an imported cluster's system-upgrade-controller shows. It is the only place where a failed upgrade does.
type Upgrader struct {
	Plans []rancher.Plan
	// The rest is read only while some node is behind.
	Jobs           []rancher.Job
	Pods           []diagnose.Pod
	ControllerDown bool
	// Err is why some of it could not be read.
	Err error
}

var (
	foreignPlan = finding.Define(finding.Rule{
		ID: "foreign-upgrade-plan", Stage: finding.StageCheck, Severity: finding.Warn,
		Meaning: "An imported cluster has a system-upgrade-controller Plan of your own. A hop makes Rancher switch it off, and nothing switches it on again.",
		Remedy:  "After the hop, remove the term upgrade.cattle.io/disable from the Plan's node selector.",
	})
	planLeftHigher = finding.Define(finding.Rule{
		ID: "upgrade-plan-left-higher", Stage: finding.StageCheck, Severity: finding.Block,
		Meaning: "A version was written to an imported cluster and taken back, and Rancher left it in its Plans. They can still carry nodes there. " +
			"Only a warning where that would skip no minor.",
		Remedy: "Delete the rancher-managed Plans in cattle-system. Rancher makes them again for the next hop.",
	})
	upgradeJobFailed = finding.Define(finding.Rule{
		ID: "upgrade-job-failed", Stage: finding.StageCause, Severity: finding.Block, Permanent: true,
		Meaning: "The Job that upgrades a node of an imported cluster has used up its tries or its time. Rancher goes on saying that the node is being upgraded.",
		Remedy:  "Read the logs of the Job's pods, mend the cause, and delete the Job so that it is made again.",
	})
	upgraderDown = finding.Define(finding.Rule{
		ID: "upgrade-controller-unavailable", Stage: finding.StageCause, Severity: finding.Block,
		Meaning: "Nodes of an imported cluster are waiting for an upgrade, and the system-upgrade-controller is missing or has no available pod.",
		Remedy:  "Look at the Deployment cattle-system/system-upgrade-controller, and at the app of that name that Rancher installs.",
	})
)

// readUpgrader keeps its error for a finding: the verdict rests on the nodes, and needs none of this.
func (o *Objects) readUpgrader(ctx context.Context, kube rancher.Kube) {
	u := &o.Upgrader
	if u.Plans, u.Err = kube.Plans(ctx); u.Err != nil || len(nodesBehind(o.Observation())) == 0 {
		return
	}
	distribution := o.Kind.Distribution()
	ours := url.Values{"labelSelector": {fmt.Sprintf("%s in (%s-master-plan,%s-worker-plan)", rancher.UpgradePlanLabel, distribution, distribution)}}
	var controller struct {
		Status struct {
			AvailableReplicas int `json:"availableReplicas"`
		} `json:"status"`
	}
	var jobsErr, podsErr error
	u.Jobs, jobsErr = rancher.List[rancher.Job](ctx, kube, "/apis/batch/v1/namespaces/cattle-system/jobs", ours)
	u.Pods, podsErr = rancher.List[diagnose.Pod](ctx, kube, "/api/v1/namespaces/cattle-system/pods", ours)
	err := kube.Get(ctx, "/apis/apps/v1/namespaces/cattle-system/deployments/system-upgrade-controller", &controller)
	if err == nil || rancher.IsGone(err) {
		u.ControllerDown, err = controller.Status.AvailableReplicas == 0, nil
	}
	u.Err = cmp.Or(jobsErr, podsErr, err)
}

func (u Upgrader) findings(cluster string, desired version.Version, behind []string) []finding.Finding {
	var findings []finding.Finding
	if u.Err != nil {
		findings = append(findings, planLeftHigher.CouldNotTell(cluster, u.Err, "to list plans.upgrade.cattle.io, and the Jobs and pods of cattle-system"))
	}
	for _, plan := range u.Plans {
		findings = append(findings, judgePlan(plan, desired)...)
	}
	if u.ControllerDown {
		findings = append(findings, upgraderDown.On(cluster, "the system-upgrade-controller is not running, and %s must still be upgraded", text.List(behind)))
	}
	for _, node := range behind {
		findings = append(findings, u.trouble(node, desired)...)
	}
	return findings
}

func judgePlan(plan rancher.Plan, desired version.Version) []finding.Finding {
	name := plan.Metadata.Namespace + "/" + plan.Metadata.Name
	_, managed := plan.Metadata.Labels["rancher-managed"]
	planned := reported(plan.Spec.Version)
	switch {
	case plan.Metadata.Namespace == rancher.UpgraderNamespace && strings.HasPrefix(plan.Metadata.Name, "system-agent-upgrader"):
		// Rancher's own, for its agent: the version in it is not one of Kubernetes.
		return nil
	case !managed && !isSwitchedOff(plan):
		return []finding.Finding{foreignPlan.On(name, "Rancher will switch this Plan off when it upgrades the cluster")}
	case !managed || planned.Major() != desired.Major() || planned.CompareStated(desired) <= 0:
		return nil
	}
	found := planLeftHigher.On(name, "the Plan still names %s, and the cluster is set to %s", planned, desired)
	if planned.MinorsAbove(desired) <= 1 {
		found = found.WithSeverity(finding.Warn)
	}
	return []finding.Finding{found}
}

func isSwitchedOff(plan rancher.Plan) bool {
	for _, term := range plan.Spec.NodeSelector.MatchExpressions {
		if term.Key == "upgrade.cattle.io/disable" && term.Operator == "Exists" {
			return true
		}
	}
	return false
}

// trouble explains a node from its Job and that Job's pods. Those of an earlier hop linger, and are passed over.
func (u Upgrader) trouble(node string, desired version.Version) []finding.Finding {
	isOurs := func(meta rancher.Meta) bool {
		tagged := reported(meta.Labels[rancher.UpgradeVersionLabel])
		return meta.Labels[rancher.UpgradeNodeLabel] == node && (tagged.IsZero() || tagged.Matches(desired))
	}
	var findings []finding.Finding
	for _, pod := range u.Pods {
		if trouble, found := pod.Trouble(); found && isOurs(pod.Metadata) {
			// Each try has a pod of a new name, and a cause must keep its subject to be believed.
			trouble.Subject = node
			findings = append(findings, trouble)
		}
	}
	for _, job := range u.Jobs {
		if failed := job.Status.Conditions.Get("Failed"); isOurs(job.Metadata) && failed.IsTrue() {
			found := upgradeJobFailed.On(node, "Job %s/%s failed: %s", job.Metadata.Namespace, job.Metadata.Name, failed.Words())
			found.Since = failed.Since()
			findings = append(findings, found)
		}
	}
	return findings
}
