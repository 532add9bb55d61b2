//go:build integration

package examples

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/estate/estatetest"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/tftest"
)

// workspaceWith can use the real builds of other providers.
func workspaceWith(t *testing.T, names ...string) *tftest.Workspace {
	t.Helper()
	folders := map[string]string{}
	for _, name := range names {
		folder, err := exec.Command(filepath.Join(tftest.Root(), "scripts", "tool"), "terraform-provider-"+name).Output()
		if err != nil {
			t.Fatalf("installing the %s provider: %v", name, err)
		}
		folders[otherProviders[name]] = strings.TrimSpace(string(folder))
	}
	workspace := tftest.NewWorkspace(t)
	workspace.UseProviders(folders)
	return workspace
}

func TestEveryExampleBesideAnotherProviderIsValid(t *testing.T) {
	for _, example := range examples(t) {
		if needs := example.needs(); len(needs) > 0 {
			t.Run(example.folder, func(t *testing.T) { example.validate(t, workspaceWith(t, needs...)) })
		}
	}
}

// frontFor lets the rancher2 provider read and write the simulator's provisioning clusters. It
// answers, itself, what only that provider asks for: schemas, a registration token and a kubeconfig.
func frontFor(t *testing.T, sim *simulator.Simulator) *httptest.Server {
	const steve = "/k8s/clusters/local/v1"
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		schemas := func(api string, ids ...string) {
			w.Header().Set("X-Api-Schemas", "https://"+r.Host+api+"/schemas")
			for i, id := range ids {
				ids[i] = fmt.Sprintf(`{"id": %q, "links": {"collection": "https://%s%s/%ss"}, "collectionMethods": ["GET"], "resourceMethods": ["GET", "PUT"]}`, id, r.Host, api, id)
			}
			fmt.Fprintf(w, `{"data": [%s]}`, strings.Join(ids, ","))
		}
		switch path := r.URL.Path; {
		case path == steve || path == steve+"/schemas":
			schemas(steve, "provisioning.cattle.io.cluster")
		case path == "/v3/schemas":
			schemas("/v3", "cluster", "clusterRegistrationToken", "setting")
		case strings.HasPrefix(path, "/v3/clusterRegistrationTokens/"):
			fmt.Fprint(w, `{"id": "default-token", "command": "register", "nodeCommand": "register"}`)
		case strings.HasPrefix(path, "/v3/clusters/c-m-"):
			fmt.Fprintf(w, `{"id": %q, "type": "cluster", "actions": {"generateKubeconfig": "https://%s%s"}}`, sim.ClusterID("prod"), r.Host, path)
		default:
			if rest, ok := strings.CutPrefix(path, steve); ok {
				r.URL.Path = "/v1" + rest
			}
			sim.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(front.Close)
	return front
}

func TestTheClusterModuleRunsBesideTheRealRancher2Provider(t *testing.T) {
	sim := estatetest.Simulate(t, `
rancher: { version: v2.9.3 }
node_time: 20ms
clusters: [{ name: prod, version: v1.27.16+rke2r2, workers: 2 }]`)
	endpoint, workspace := tftest.Listen(t, sim), workspaceWith(t, "rancher2")
	example{folder: "modules/cluster", source: "required_providers"}.copyTo(t, workspace)
	workspace.Write("providers.tf", tftest.ProviderBlock(endpoint)+fmt.Sprintf(`
provider "rancher2" {
  api_url   = %q
  token_key = %q
  insecure  = true
  timeout   = "10s"
}

import {
  to = rancher2_cluster_v2.this
  id = "fleet-default/prod"
}`, frontFor(t, sim).URL, endpoint.Token))
	at := func(version string) {
		workspace.Write("terraform.tfvars", fmt.Sprintf("name = \"prod\"\nstable_for = \"50ms\"\nkubernetes_version = %q\n", version))
	}

	at("v1.27.16+rke2r2")
	workspace.Run(0, "apply", "-auto-approve")
	at("v1.29.15+rke2r1")
	workspace.Run(0, "apply", "-auto-approve").Says("0 added, 1 changed, 0 destroyed", "prod runs v1.29.15+rke2r1")

	if report := sim.Report(); len(report.Filter("start", "prod")) != 2 || len(report.Filter("backup", "prod")) != 2 {
		t.Errorf("events: %+v", report.Events)
	}
	workspace.Run(0, "plan", "-detailed-exitcode")
}
