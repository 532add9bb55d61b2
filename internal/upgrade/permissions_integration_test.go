//go:build integration

package upgrade_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/watch"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/lock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/report"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/testkube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

const (
	exampleID              = "c-m-example"
	oldRelease, newRelease = "v1.33.7+rke2r1", "v1.33.7+rke2r3"

	realPlane   = "/apis/rke.cattle.io/v1/namespaces/fleet-default/rkecontrolplanes/prod"
	realMachine = "/apis/cluster.x-k8s.io/v1beta2/namespaces/fleet-default/machines/custom-1"
)

const realObjects = `
{apiVersion: v1, kind: Namespace, metadata: {name: fleet-default}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: c-m-example}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: local}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: cattle-system}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: cattle-global-data}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: cattle-global-data, name: cc-example}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: fleet-default, name: registry-auth}}
---
{apiVersion: v1, kind: Node, metadata: {name: server-1}}
---
{apiVersion: v1, kind: Node, metadata: {name: worker-1}}
---
{apiVersion: provisioning.cattle.io/v1, kind: Cluster, metadata: {namespace: fleet-default, name: prod},
  spec: {kubernetesVersion: v1.33.7+rke2r1,
  rkeConfig: {machineGlobalConfig: {cni: calico}, upgradeStrategy: {workerDrainOptions: {enabled: true}},
  etcd: {s3: {cloudCredentialName: "cattle-global-data:cc-example"}},
  registries: {configs: {mirror.example.com: {authConfigSecretName: registry-auth}}}}}}
---
{apiVersion: rke.cattle.io/v1, kind: RKEControlPlane, metadata: {namespace: fleet-default, name: prod},
  spec: {clusterName: prod, managementClusterName: c-m-example}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine,
  metadata: {namespace: fleet-default, name: custom-1, labels: {cluster.x-k8s.io/cluster-name: prod}},
  spec: {clusterName: prod, bootstrap: {dataSecretName: a},
  infrastructureRef: {apiGroup: rke.cattle.io, kind: CustomMachine, name: custom-1}}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: owner},
  rules: [{apiGroups: [management.cattle.io], resources: [clusters], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: owner},
  roleRef: {kind: ClusterRole, name: owner}, subjects: [{kind: User, name: u-jg5eiqyibx}]}
---
# Its rule matches nothing, so the API server never calls it.
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
  metadata: {name: rancher.cattle.io}, webhooks: [{name: rancher.cattle.io.none,
  sideEffects: None, admissionReviewVersions: [v1],
  clientConfig: {service: {namespace: cattle-system, name: rancher-webhook}},
  rules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [none]}]}]}
---
{apiVersion: v1, kind: Endpoints, metadata: {namespace: cattle-system, name: rancher-webhook},
  subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 9443}]}]}
`

// realProxy is Rancher's proxy in front of a real API server, which acts as both the local cluster and prod.
// A user is NAME-local in the one and NAME-cluster in the other, so that no permission applies to both.
// /v3 is the simulator's.
type realProxy struct {
	*testkube.Server
	t   *testing.T
	sim *simulator.Simulator

	mutex   sync.Mutex
	running string
}

func startRealProxy(t *testing.T, roles map[string][]string) *realProxy {
	t.Helper()
	var users []string
	for user := range roles {
		users = append(users, user+"-local", user+"-cluster")
	}
	proxy := &realProxy{Server: testkube.Start(t, users...), t: t}
	proxy.sim = upgradetest.Simulate(t,
		"{rancher: {version: v2.14.3}, clusters: [{name: prod, id: "+exampleID+", version: "+oldRelease+"}]}")
	proxy.CreateRecordedCRDs(t)
	proxy.Create(t, realObjects)
	proxy.finishHop(oldRelease)
	proxy.patch(realMachine+"/status", `{"status": {"phase": "Running", "nodeRef": {"name": "worker-1"},
		"nodeInfo": {"kubeletVersion": %q, "architecture": "", "bootID": "",
		"containerRuntimeVersion": "", "kernelVersion": "", "kubeProxyVersion": "", "machineID": "",
		"operatingSystem": "", "osImage": "", "systemUUID": ""}}}`, oldRelease)
	for user, files := range roles {
		for _, file := range files {
			manifests, err := os.ReadFile(filepath.Join("..", "..", "examples", "permissions", file+".yaml"))
			if err != nil {
				t.Fatal(err)
			}
			side, _, _ := strings.Cut(file, "-")
			// Each user gets copies of its own. The names of resources are in lists, and do not change.
			forUser := strings.NewReplacer("u-example", user+"-"+side, "name: rancherupgrade-", "name: "+user+"-")
			proxy.Create(t, forUser.Replace(string(manifests)))
		}
	}
	return proxy
}

func (c *realProxy) patch(path, format string, args ...any) {
	if err := c.Do(http.MethodPatch, path, json.RawMessage(fmt.Sprintf(format, args...)), nil); err != nil {
		c.t.Error(err)
	}
}

// finishHop does the work of Rancher's planner and of the nodes, and leaves the Machine as it was.
func (c *realProxy) finishHop(release string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.running = release
	for _, node := range []string{"server-1", "worker-1"} {
		c.patch("/api/v1/nodes/"+node+"/status",
			`{"status": {"nodeInfo": {"kubeletVersion": %q}, "conditions": [{"type": "Ready", "status": "True"}]}}`, release)
	}
	c.patch(realPlane, `{"spec": {"kubernetesVersion": %q}}`, release)
	c.patch(realPlane+"/status",
		`{"status": {"observedGeneration": 99, "conditions": [{"type": "Ready", "status": "True"}]}}`)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

func (c *realProxy) as(user string) *upgrade.Estate {
	sides := map[string]http.RoundTripper{
		rancher.LocalID: c.Transport(c.t, user+"-local"),
		exampleID:       c.Transport(c.t, user+"-cluster"),
	}
	estate := upgradetest.Connect(c.t, roundTripper(func(request *http.Request) (*http.Response, error) {
		proxied, ok := strings.CutPrefix(request.URL.RequestURI(), "/k8s/clusters/")
		if !ok {
			return c.sim.Transport().RoundTrip(request)
		}
		id, path, _ := strings.Cut(proxied, "/")
		if path == "version" {
			c.mutex.Lock()
			defer c.mutex.Unlock()
			return &http.Response{StatusCode: http.StatusOK,
				Body: io.NopCloser(strings.NewReader(`{"gitVersion": "` + c.running + `"}`))}, nil
		}
		forwarded := request.Clone(request.Context())
		forwarded.URL, _ = url.Parse(c.URL + "/" + path)
		forwarded.Host = ""
		forwarded.Header.Del("Authorization")
		response, err := sides[id].RoundTrip(forwarded)
		writesVersion := request.Method == http.MethodPatch && strings.Contains(path, "provisioning.cattle.io")
		if err == nil && response.StatusCode == http.StatusOK && writesVersion {
			c.finishHop(newRelease)
		}
		return response, err
	}), c.sim.Token())
	estate.PollInterval = 50 * time.Millisecond
	return estate
}

func (c *realProxy) wantPreflight(t *testing.T, user string, hops []driver.Hop, want ...string) {
	t.Helper()
	estate := c.as(user)
	_, objects, err := estate.Find(t.Context(), "prod")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	var findings []finding.Finding
	// The API server takes a moment to act on new roles and webhooks.
	for range 40 {
		if findings, err = estate.ClusterPreflight(t.Context(), objects.Cluster, driver.Settings{}, hops); err != nil {
			t.Fatal(err)
		}
		got = nil
		for _, found := range findings {
			got = append(got, string(found.Severity)+" "+found.Name())
		}
		if slices.Equal(got, want) {
			return
		}
		time.Sleep(estate.PollInterval)
	}
	t.Errorf("%s: findings = %q, want %q\n%v", user, got, want, findings)
}

func TestExampleRoles_RealAPIServer_AllowExactlyTheirWork(t *testing.T) {
	proxy := startRealProxy(t, map[string][]string{
		"planner":  {"local-planner", "cluster-checks"},
		"checker":  {"local-planner", "local-references", "cluster-checks", "cluster-sensitive-checks"},
		"reporter": {"local-planner", "local-references", "local-report", "cluster-checks", "cluster-report"},
		"upgrader": {"local-planner", "cluster-checks", "cluster-sensitive-checks", "local-journal", "cluster-journal",
			"local-upgrade", "local-references"},
		"watcher": {"local-watch", "cluster-watch"},
		"repairer": {"local-planner", "cluster-checks", "cluster-sensitive-checks", "local-journal", "local-upgrade",
			"local-repairs", "cluster-repairs"},
	})
	nextMinor, nextPatch := upgradetest.Hops(oldRelease, "1.34"), upgradetest.Hops(oldRelease, newRelease)
	settings := driver.Settings{
		Backup: driver.BackupNone, StallAfter: 10 * time.Second, Repair: []string{"stale-machine"},
	}
	run := func(t *testing.T, user string, hops []driver.Hop) (engine.Result, error) {
		t.Helper()
		estate := proxy.as(user)
		return estate.Run(t.Context(), upgradetest.Job(t, estate, "prod", settings), hops)
	}

	t.Run("every check runs, and a healthy cluster raises nothing", func(t *testing.T) {
		proxy.wantPreflight(t, "checker", nextMinor)
	})

	t.Run("without the sensitive permissions, only their checks are unknown", func(t *testing.T) {
		proxy.wantPreflight(t, "planner", nextMinor, "unknown certificate-expiring:kube-system/rke2-serving",
			"unknown helm-release-stuck", "unknown referenced-object-missing:cattle-global-data/cc-example",
			"unknown referenced-object-missing:fleet-default/registry-auth",
			"unknown removed-apis", "unknown webhook-unavailable:cattle-system/rancher-webhook")
	})

	t.Run("the report's roles make a healthy cluster ready", func(t *testing.T) {
		request := upgrade.RolloutRequest{Kubernetes: version.MustParse("1.34")}
		result, err := upgrade.NewSession(proxy.as("reporter")).Readiness(t.Context(),
			upgrade.ReadinessRequest{RolloutRequest: request})
		if err != nil || result.Verdict != report.Ready || len(result.Legs) == 0 {
			t.Error(err, printed(result))
		}
	})

	t.Run("the read-only roles cannot write a version", func(t *testing.T) {
		_, err := run(t, "checker", nextPatch)
		if err == nil || !strings.Contains(err.Error(), `cannot patch resource "clusters"`) {
			t.Errorf("got %v, want a refused patch", err)
		}
	})

	t.Run("only the watch roles may watch", func(t *testing.T) {
		for user, mayWatch := range map[string]bool{"watcher": true, "upgrader": false} {
			client, all := proxy.as(user).Client, metav1.ListOptions{}
			for _, source := range []watch.Source{
				kube.For[struct{}](client.Local(), rancher.ProvisioningV1.WithResource("clusters"), "").Source(all),
				kube.For[struct{}](client.Local(), rancher.RKEV1.WithResource("rkecontrolplanes"), "").Source(all),
				client.Kube(exampleID).Nodes().Source(all),
				client.Kube(exampleID).Jobs("kube-system").Source(all),
			} {
				watcher, err := source.Watch(t.Context(), "", time.Minute)
				if err == nil {
					watcher.Stop()
				}
				if (err == nil) != mayWatch || err != nil && !transport.IsForbidden(err) {
					t.Errorf("%s on %s: %v", user, source.Key, err)
				}
			}
		}
	})

	t.Run("the lock keeps a second run out", func(t *testing.T) {
		local := proxy.as("upgrader").Client.Local()
		first := lock.ForCluster(local, clock.System{}, exampleID, time.Minute)
		second := lock.ForCluster(local, clock.System{}, exampleID, time.Minute)
		holds := func(lease *lock.Lease, want bool) {
			t.Helper()
			if holder, err := lease.Hold(t.Context()); err != nil || (holder == "") != want {
				t.Errorf("holder %q, error %v; want held: %v", holder, err, want)
			}
		}
		holds(first, true)
		holds(second, false)
		if err := first.Release(t.Context()); err != nil {
			t.Fatal(err)
		}
		holds(second, true)
		if err := second.Release(t.Context()); err != nil {
			t.Fatal(err)
		}
	})

	t.Run("the journal role pauses its cluster, and the planner role sees that", func(t *testing.T) {
		document, _ := journal.ClusterPauses(proxy.as("upgrader").Client, exampleID)
		for _, pause := range []*journal.Pause{{By: "alice"}, nil} {
			_, err := document.Update(t.Context(), func(stored *journal.Pauses) error {
				stored.Own = pause
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
			reason, err := upgradetest.Job(t, proxy.as("planner"), "prod", settings).Pause(t.Context())
			if err != nil || strings.Contains(reason, "alice") != (pause != nil) {
				t.Errorf("with %+v stored, the reason is %q: %v", pause, reason, err)
			}
		}
	})

	t.Run("a stale resourceVersion is a conflict", func(t *testing.T) {
		patch := json.RawMessage(`{"spec": {"kubernetesVersion": "v1.34.3+rke2r1"}}`)
		local := proxy.as("upgrader").Client.Local()
		clusters := kube.For[struct{}](local, rancher.ProvisioningV1.WithResource("clusters"), "fleet-default")
		_, err := clusters.MergePatch(t.Context(), "prod", patch, kube.PatchOptions{ResourceVersion: "1"})
		if !transport.IsConflict(err) {
			t.Errorf("got %v", err)
		}
	})

	t.Run("a hop is written, locked and journalled", func(t *testing.T) {
		result, err := run(t, "upgrader", nextPatch)
		if err != nil || len(result.Findings) > 0 {
			t.Fatalf("error %v, findings %v", err, result.Findings)
		}
		client := proxy.as("planner").Client
		spec, err := client.ProvisioningCluster(t.Context(), "fleet-default", "prod")
		if err != nil || spec.Spec.KubernetesVersion != newRelease ||
			string(spec.Spec.RKEConfig.MachineGlobalConfig["cni"]) != `"calico"` {
			t.Errorf("the spec is %+v, %v", spec, err)
		}
		record, err := journal.Read(t.Context(), journal.ForCluster(client.Local(), exampleID))
		if err != nil || len(record.History) != 1 {
			t.Errorf("the journal is %+v, %v", record, err)
		}
		record, err = journal.AddCopy(t.Context(), client, exampleID, journal.Record{})
		if err != nil || len(record.History) != 1 {
			t.Errorf("the copy in the cluster is %+v, %v", record, err)
		}
		var events struct{ Items []struct{} }
		err = proxy.Do(http.MethodGet, "/api/v1/namespaces/"+exampleID+"/events", nil, &events)
		if err != nil || len(events.Items) == 0 {
			t.Errorf("%d events, %v", len(events.Items), err)
		}
	})

	t.Run("repairs need their own roles", func(t *testing.T) {
		proxy.wantPreflight(t, "checker", nil, "block stale-machine:worker-1")
		proxy.Create(t, `{apiVersion: apps/v1, kind: DaemonSet, metadata: {namespace: kube-system, name: ingress},
  spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}},
  spec: {containers: [{name: a, image: a, ports: [{containerPort: 80, hostPort: 80}]}]}}}}`)
		for _, user := range []string{"upgrader", "repairer"} {
			estate := proxy.as(user)
			_, machineErr := upgradetest.Job(t, estate, "prod", settings).Inspector.Repair(t.Context(),
				finding.Finding{Repair: "stale-machine", Subject: "worker-1"})
			_, driftErr := estate.Client.Kube(exampleID).DaemonSets("kube-system").JSONPatch(t.Context(), "ingress",
				json.RawMessage(`[{"op": "remove", "path": "/spec/template/spec/containers/0/ports/0/hostPort"}]`))
			for _, err := range []error{machineErr, driftErr} {
				if user == "repairer" && err != nil || user != "repairer" && !transport.IsForbidden(err) {
					t.Errorf("%s: %v", user, err)
				}
			}
		}
		proxy.wantPreflight(t, "checker", nil)
	})

	t.Run("real faults are found", func(t *testing.T) {
		// The API server does not trust this one's certificate.
		untrusted := httptest.NewTLSServer(http.NotFoundHandler())
		defer untrusted.Close()
		proxy.Create(t, `
{apiVersion: v1, kind: Pod, metadata: {namespace: default, name: debug},
  spec: {nodeName: worker-1, containers: [{name: a, image: a}]}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: kube-system, name: sh.helm.release.v1.rke2-canal.v2,
  labels: {owner: helm, name: rke2-canal, status: failed, version: "2"}}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: policy},
  webhooks: [{name: policy.example.com, sideEffects: None,
  admissionReviewVersions: [v1], clientConfig: {url: "`+untrusted.URL+`"},
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [namespaces]}]}]}`)
		const binding = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/owner"
		if err := proxy.Do(http.MethodDelete, binding, nil, nil); err != nil {
			t.Fatal(err)
		}
		proxy.wantPreflight(t, "checker", nil, "block drain-blocked:default/debug",
			"block helm-release-stuck:kube-system/rke2-canal",
			"block rbac-denied:prod", "block webhook-unavailable:policy.example.com")
	})
}
