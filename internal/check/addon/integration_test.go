//go:build integration

package addon

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/workload"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/testkube"
)

const (
	helmKind = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: %[2]s.helm.cattle.io }
spec:
  group: helm.cattle.io
  scope: Namespaced
  names: { kind: %[1]s, plural: %[2]s }
  versions:
  - name: v1
    served: true
    storage: true
    schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } }
`
	installedAddon = `
{ apiVersion: helm.cattle.io/v1, kind: HelmChart, metadata: { name: ingress, namespace: kube-system },
  spec: { chart: ingress, targetNamespace: default } }
---
{ apiVersion: helm.cattle.io/v1, kind: HelmChartConfig, metadata: { name: ingress, namespace: kube-system },
  spec: { valuesContent: "hostPort: false" } }
---
apiVersion: v1
kind: Secret
metadata: { name: sh.helm.release.v1.ingress.v1, namespace: default,
  labels: { owner: helm, name: ingress, status: deployed, version: "1" } }
stringData: { release: %q }
`
)

func TestInspect_RealAPIServer_FindsAndRepairsDrift(t *testing.T) {
	server := testkube.Start(t, "nobody")
	api := kube.Direct(server.URL, server.Transport(t, testkube.Admin), time.Millisecond)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	// No controller runs here, so the workloads are never rolled out.
	inspect := func() []finding.Finding {
		all := Inspect(t.Context(), api, "prod", workload.IgnoredNodes{}, nil)
		return finding.Where(all, func(f finding.Finding) bool { return f.ID != unavailable.ID })
	}
	if found := inspect(); len(found) > 0 {
		t.Fatalf("with no Helm controller: %v", found)
	}

	manifest, err := os.ReadFile("testdata/manifest.yaml")
	must(err)
	record, err := json.Marshal(tree{
		"name": "ingress", "version": 1, "config": tree{"hostPort": false}, "manifest": string(manifest),
	})
	must(err)
	server.Create(t, fmt.Sprintf(helmKind, "HelmChart", "helmcharts"))
	server.Create(t, fmt.Sprintf(helmKind, "HelmChartConfig", "helmchartconfigs"))
	inDefault := strings.NewReplacer("\nmetadata: { name:", "\nmetadata: { namespace: default, name:")
	server.Create(t, inDefault.Replace(string(manifest)))
	server.Create(t, "---"+fmt.Sprintf(installedAddon, base64.StdEncoding.EncodeToString(record)))
	if found := inspect(); len(found) > 0 {
		t.Fatalf("with only the server's defaults: %v", found)
	}

	const container = "/spec/template/spec/containers/0"
	_, err = api.DaemonSets("default").JSONPatch(t.Context(), "ingress", []tree{
		{"op": "add", "path": container + "/ports/1/hostPort", "value": 443},
		{"op": "add", "path": container + "/env/0", "value": tree{"name": "DEBUG", "value": "hunter2"}},
	})
	must(err)
	found := inspect()
	const hostPort = "DaemonSet default/ingress has hostPort 443"
	showsSecret := strings.Contains(fmt.Sprint(found), "hunter2")
	if len(found) != 2 || !strings.Contains(found[1].Summary, hostPort) || showsSecret {
		t.Fatalf("after the drift: %v", found)
	}

	changed, err := Repair(t.Context(), api, found[1])
	must(err)
	left := inspect()
	if len(left) != 1 || left[0].Key() != found[0].Key() || !strings.HasPrefix(changed, "removed hostPort 443") {
		t.Errorf("the repair %s, and left %v", changed, left)
	}

	stale := object{
		resource:  appsv1.SchemeGroupVersion.WithResource("daemonsets"),
		namespace: "default",
		name:      "ingress",
		live:      tree{"metadata": tree{"resourceVersion": "1"}},
	}
	err = stale.remove(t.Context(), api, difference{pointer: container + "/env/0"})
	if !transport.IsConflict(err) {
		t.Errorf("a repair of an object that has changed since gave %v", err)
	}

	must(api.Services("default").Delete(t.Context(), "ingress"))
	const gone = "Service default/ingress is in the release of the add-on kube-system/ingress, and does not exist"
	if left := fmt.Sprint(inspect()); !strings.Contains(left, gone) {
		t.Errorf("with its Service gone: %s", left)
	}

	nobody := kube.Direct(server.URL, server.Transport(t, "nobody"), time.Millisecond)
	refused := Inspect(t.Context(), nobody, "prod", workload.IgnoredNodes{}, nil)
	if len(refused) != 1 || refused[0].Severity != finding.Unknown || !refused[0].Permanent {
		t.Errorf("with no rights: %v", refused)
	}
}
