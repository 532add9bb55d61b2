package diagnose

import (
	"strings"
	"testing"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/recording"
)

func TestMessageOnPublicReports(t *testing.T) {
	var labelled struct {
		Cases []struct{ ID, Message, Cause string }
	}
	recording.Decode(t, "data/stall-messages.json", &labelled)
	right := 0
	for _, c := range labelled.Cases {
		switch got := Message(c.Message).Cause; got {
		case c.Cause:
			right++
		case transient.ID:
			t.Errorf("%s: the fault %s was called transient", c.ID, c.Cause)
		default:
			t.Logf("%s: got %s, labelled %s", c.ID, got, c.Cause)
		}
	}
	t.Logf("%d of %d", right, len(labelled.Cases))
	if right == 0 || right*100 < len(labelled.Cases)*95 {
		t.Errorf("only %d of %d got their label", right, len(labelled.Cases))
	}
}

// examples fill upstream's message formats with names of our own.
var examples = map[string][]string{
	"kubelet-not-updated": {"configuring etcd node(s) custom-0a: waiting for kubelet to update"},
	"probe-failing": {
		"configuring worker node(s) custom-0a: waiting for probes: calico, etcd",
		"non-ready bootstrap machine(s) custom-0a: waiting for probes: kubelet",
	},
	"node-not-registered": {
		`[controlPlane] Failed to upgrade Control Plane: [[controlplane] Error getting node cp1:  "cp1" not found]`,
		"waiting for at least one control plane, etcd, and worker node to be registered",
	},
	"node-not-ready": {
		"non-ready worker machine(s) custom-0a,custom-0b",
		"cannot proceed with upgrade of controlplane since 1 host(s) cannot be reached prior to upgrade",
	},
	"drain-blocked": {
		"draining worker node(s) custom-0a: error draining machine custom-0a: context deadline exceeded",
		"PodEvictionFailure: Reached max retries while trying to evict pods from nodes in node group blue",
	},
	"plan-not-applied":   {"configuring worker node(s) custom-0a: failure while applying plan"},
	"agent-disconnected": {"ClusterUnavailable 503: cluster not found", "cluster health check failed: cluster agent disconnected"},
	"rbac-denied": {
		`{"Message":"clusters.management.cattle.io \"c-m-1\" is forbidden: User \"u-abc\" cannot get resource \"clusters\""}`,
		`error draining machine m: pods is forbidden: User "u-abc" cannot list resource "pods"`,
	},
	"webhook-unavailable": {"conversion webhook for cluster.x-k8s.io/v1alpha3, Kind=Machine failed: connection refused"},
	"helm-release-stuck":  {"Previous helm job was interrupted, updating status from pending-install to failed"},
	"image-pull-failed":   {`Back-off pulling image "registry.example.com/etcd-snapshot:v1"`, "error applying plan: MANIFEST_UNKNOWN"},
	"etcd-unhealthy":      {"etcdserver: mvcc: database space exceeded"},
	"snapshot-failed":     {"operation etcd snapshot on node cp1 failed"},
	"certificate-expired": {"cluster health check failed: Failed to communicate with API server: x509: certificate has expired or is not yet valid"},
	"removed-api":         {`resource mapping not found for name: "a" namespace: "" from "": no matches for kind "PodSecurityPolicy" in version "policy/v1beta1"`},
	"version-unsupported": {
		"cannot upgrade cluster version from [v1.30.1+k3s1] to [v1.29.1+k3s1]. New version must be higher.",
		"Requested kubernetesVersion v1.19.1 is not supported currently",
		"fleet-default/prod: KDM release data is empty for v1.99.0+rke2r1",
	},
	"cloud-provider-error": {"operation error EKS: UpdateClusterVersion, https response error StatusCode: 409", "failed to update the node pool blue"},
	"transient": {
		"configuring worker node(s) custom-0a,custom-0b,custom-0c and 4 more",
		"draining worker node(s) no-errors-pool-1: drain completed",
		"RKEControlPlane has not been fully reconciled yet",
		"controlplane node [cp1] being upgraded",
		"updating worker nodes",
		`cluster health check failed: Failed to communicate with API server during namespace check: Get "https://10.43.0.1:443/api/v1/namespaces/kube-system?timeout=45s": context deadline exceeded`,
	},
	"unknown": {
		"", "banana", "CAPI cluster or RKEControlPlane is paused",
		"configuring worker node(s) custom-0a: the disk is on fire",
		"Upgrading the control plane failed",
		"cluster health check failed: Failed to communicate with API server: Unauthorized",
		"the object has been modified; panic: nil map",
		"failed to deploy the monitor; cluster health check failed",
		`admission webhook "policy.example.com" denied the request: the node pool has a bad label`,
	},
}

func TestMessage(t *testing.T) {
	for want, lines := range examples {
		for _, line := range lines {
			for _, typed := range []string{line, strings.ToUpper(line), "\ufeff \x1b[31m" + strings.ReplaceAll(line, " ", " \r\n\t") + "\x1b[0m\n"} {
				if got := Message(typed).Cause; got != want {
					t.Errorf("%q: got %s, want %s", typed, got, want)
				}
			}
		}
	}
}

func TestExplainMarksOnlyWhatCannotClear(t *testing.T) {
	for line, want := range map[string]bool{
		"error draining machine m: cannot delete Pods with local storage (use --delete-emptydir-data to override): a/b": true,
		"Unsupported Kubernetes minor version update from 1.29 to 1.31":                                                 true,
		"error draining machine m: Cannot evict pod as it would violate the pod's disruption budget.":                   false,
		"failure while applying plan": false,
		"ErrImagePull":                false,
	} {
		if got := Explain("worker-1", line); got.Permanent != want || got.Severity != finding.Block || got.Summary != line {
			t.Errorf("%q: got %+v, want a block that quotes it, permanent %t", line, got, want)
		}
	}
}

func FuzzMessage(f *testing.F) {
	for _, lines := range examples {
		f.Add(lines[0])
	}
	f.Fuzz(func(t *testing.T, line string) {
		if got := Message(line); got.Cause == "" || got.Summary == "" || got.Remedy == "" {
			t.Errorf("%q: incomplete reading %+v", line, got)
		}
		for _, fault := range []string{"ErrImagePull", "failure while applying plan", "x: panic: out of memory"} {
			if joined := line + " " + fault; Message(joined).Cause == transient.ID {
				t.Errorf("%q was called transient", joined)
			}
		}
	})
}
