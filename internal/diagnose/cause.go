// Package diagnose names the cause of a stall, from one status line or from
// all that was read of a cluster. It does no I/O.
package diagnose

import "github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"

// RepairStaleMachine is the repair that copies a Node's kubelet version to its Machine.
const RepairStaleMachine = "stale-machine"

func cause(id, meaning, remedy string) finding.Rule {
	return finding.Define(finding.Rule{ID: id, Stage: finding.StageCause, Severity: finding.Block, Meaning: meaning, Remedy: remedy})
}

// The causes that a status line can name.
var (
	kubeletNotUpdated = cause("kubelet-not-updated",
		"A node has not reported the new kubelet version. Every hop shows this briefly.",
		"If the Node still has the old version, read the journals of rancher-system-agent and of the RKE2 or K3s service on it. If only its Machine does, Cluster API has stopped copying it: see stale-machine.")
	probeFailing = cause("probe-failing",
		"A component on a node does not pass its health probe. Every hop shows this briefly.",
		"Read the log of the component that is named, on that node. For kube-controller-manager and kube-scheduler, check first whether their serving certificates have expired.")
	nodeNotRegistered = cause("node-not-registered",
		"A machine has not joined the cluster, or its Node cannot be found under the name that Rancher expects.",
		"Compare the machine's host name with the Node's name and its kubernetes.io/hostname label, and read the kubelet's log for why it could not register.")
	nodeNotReady = cause("node-not-ready",
		"A node is not Ready, or no longer reports.",
		"Bring the host, its container runtime and its network plugin back, or remove the node from the cluster.")
	drainBlocked = cause("drain-blocked",
		"A node cannot be drained. Rancher retries, and never skips a drain.",
		"Give the disruption budget room, move the pods that are named, or change the cluster's drain options to let them be deleted.")
	planNotApplied = cause("plan-not-applied",
		"A node's system agent has not carried out Rancher's plan. Every hop waits for this briefly.",
		"On that node, check that rancher-system-agent runs and can reach Rancher and the registry, then read its journal and that of the RKE2 or K3s service.")
	agentDisconnected = cause("agent-disconnected",
		"The cluster's agent has no tunnel to Rancher. That is brief while Rancher or a control plane restarts.",
		"With a kubeconfig that does not go through Rancher, read the log of cattle-cluster-agent in cattle-system. Check that it can resolve and reach server-url, and trusts its certificate.")
	rbacDenied = cause("rbac-denied",
		"A user or service account was refused a permission that the upgrade needs.",
		"Grant the verb and resource that are named. For a user u-… that may not get its own cluster, restore that user's cluster-owner binding.")
	webhookUnavailable = cause("webhook-unavailable",
		"The API server cannot call an admission or conversion webhook, so the writes that it guards fail.",
		"Get the webhook's pods running and reachable from the API server. If what served it was removed, delete its webhook configuration.")
	helmReleaseStuck = cause("helm-release-stuck",
		"An interrupted Helm operation left a release in a state that stops the next one.",
		"Look at helm history. When no operation is running, roll the release back to its last deployed revision and try again.")
	imagePullFailed = cause("image-pull-failed",
		"An image cannot be pulled.",
		"Check that the tag exists in the registry that the node uses, and the node's credentials and route to it. In an air gap, mirror the new version's images.")
	etcdUnhealthy = cause("etcd-unhealthy",
		"etcd, or one of its members, is down or unhealthy.",
		"Read etcd's log on each etcd node, and check the member list, the alarms and the disk. Without a quorum, restore a snapshot.")
	snapshotFailed = cause("snapshot-failed",
		"An etcd snapshot was not taken, stored or restored.",
		"Check the etcd nodes' free disk and the S3 settings, and read the log on the node that is named.")
	certificateExpired = cause("certificate-expired",
		"A certificate has expired, or is not valid yet by that host's clock.",
		"Check the clock, then renew the certificate of the endpoint that is named.")
	removedAPI = cause("removed-api",
		"A chart, a stored release or a client uses an API that this Kubernetes version does not serve.",
		"Move to a chart version, or chart values, that do without it. Rewrite a stored release with helm mapkubeapis.")
	versionUnsupported = cause("version-unsupported",
		"The version, or the step to it, was refused.",
		"Set the version back to the one that runs, and go one minor at a time to a version that is on offer.")
	cloudProviderError = cause("cloud-provider-error",
		"The cloud refused or failed the change, for a reason other than the version.",
		"Check the cloud credential, its permissions and the quotas, and read the operation's own error in the cloud's console.")
	transient = finding.Define(finding.Rule{
		ID: "transient", Stage: finding.StageCause, Severity: finding.Info,
		Meaning: "A healthy upgrade shows this too. It names no fault, and is no proof that anything moves.",
		Remedy:  "Wait. If it stays, look at the nodes' versions and at each Machine's conditions.",
	})
	unknown = cause("unknown",
		"The message names no cause that is known.",
		"Read Rancher's log and the cluster's provisioning log from around that time.")
)

// The causes that only a cluster's objects can show.
var (
	staleMachine = finding.Define(finding.Rule{
		ID: "stale-machine", Stage: finding.StageCause, Severity: finding.Block, Repair: RepairStaleMachine,
		Meaning: "A Node is Ready at the new version while its Machine still has the old one. Rancher reads only the Machine, so it waits for ever.",
		Remedy:  `Restart capi-controller-manager in Rancher's own cluster, or set repair = ["stale-machine"] to have the version copied from the Node.`,
	})
	plannerSilent = cause("planner-silent",
		"The version is written, and Rancher neither works on it nor says why. Its planner only logs a hard error.",
		`Search Rancher's log for "[planner]" and the cluster's name.`)
	clusterPaused = cause("cluster-paused",
		"The Cluster API cluster is paused, so Rancher moves no node. A restore or a rotation pauses it too, until it ends.",
		"When no such operation is running, set spec.paused to false on the clusters.cluster.x-k8s.io object.")
	apiUnreachable = cause("api-server-unreachable",
		"Rancher cannot reach the cluster's API server. That is brief while a control plane restarts.",
		"Read the logs of kube-apiserver and etcd on the control plane nodes.")
	nodeCordoned = cause("node-cordoned",
		"A node has the new version and is still cordoned.",
		"Uncordon it, or accept this finding if it is meant to stay so.")
	podFailing = cause("system-pod-failing",
		"A pod in a system namespace keeps crashing, or cannot be started or scheduled.",
		"Describe the pod, and read the log of its last run.")
)
