package cluster

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
)

// The recording is of a real Rancher upgrading an imported cluster of one server and one worker.
func TestImportedVerdictOverTheRecordedUpgrade(t *testing.T) {
	recorded, err := os.ReadFile("../../../shared/wire/timeline-imported-upgrade.json")
	if errors.Is(err, os.ErrNotExist) {
		t.Skip("the recordings are not in ../shared/wire")
	}
	var timeline struct {
		Events []struct {
			T                float64
			Object           string
			Initial, Changed rancher.RawObject
		}
	}
	if err = cmp.Or(err, json.Unmarshal(recorded, &timeline)); err != nil {
		t.Fatal(err)
	}
	// The spec changes at the first, and Rancher says True for the last time, with both nodes done, at the second.
	const written, finished = 1.56, 29.09
	management := rancher.Cluster{ID: "c-v7xzj", Name: "imported", Driver: "rke2", RKE2Config: rancher.RawObject{}}
	nodes := map[string]rancher.CachedNode{}
	misleading := 0
	for _, event := range timeline.Events {
		fields := event.Changed
		if fields == nil {
			fields = event.Initial
		}
		switch kind, _, _ := strings.Cut(event.Object, "/"); kind {
		case "management":
			replayManagement(&management, fields)
		case "managementNode":
			node := nodes[event.Object]
			node.NodeName = cmp.Or(rancher.Field[string](fields, "node"), node.NodeName)
			node.Info.Kubernetes.KubeletVersion = rancher.Field[string](fields, "kubeletVersion")
			node.ControlPlane, node.Conditions = strings.Contains(node.NodeName, "server"), rancher.Conditions{{Type: "Ready", Status: "True"}}
			nodes[event.Object] = node
		}
		if len(nodes) < 2 {
			continue
		}
		objects := newObjects(management)
		objects.CachedNodes = slices.Collect(maps.Values(nodes))
		verdict := upgrade.Judge(objects.Observation(), nil)
		inHop := event.T >= written && event.T < finished
		if verdict.Settled() == inHop {
			t.Errorf("at %.2fs: settled = %v, waiting for %q", event.T, verdict.Settled(), verdict.Waiting)
		}
		if inHop && management.Conditions.Get("Upgraded").IsTrue() {
			misleading++
		}
	}
	if misleading < 10 {
		t.Errorf("Upgraded read True in the middle of the hop only %d times, so the recording was not replayed", misleading)
	}
}

func replayManagement(management *rancher.Cluster, fields rancher.RawObject) {
	if written, ok := fields["spec.rke2Config.kubernetesVersion"]; ok {
		management.RKE2Config[versionField] = written
	}
	management.Version.GitVersion = cmp.Or(rancher.Field[string](fields, "status.version.gitVersion"), management.Version.GitVersion)
	if upgraded := rancher.Field[string](fields, "Upgraded"); upgraded != "" {
		status, message, _ := strings.Cut(upgraded, " | ")
		management.Conditions = rancher.Conditions{{Type: "Upgraded", Status: status, Message: message}}
	}
}
