package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/estate/estatetest"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/server"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
)

func object(apiVersion, kind, name, rest string) string {
	namespace, name, namespaced := strings.Cut(name, "/")
	metadata := "namespace: " + namespace + ", name: " + name
	if !namespaced {
		metadata = "name: " + namespace
	}
	return fmt.Sprintf("{ apiVersion: %s, kind: %s, metadata: { %s }, %s }", apiVersion, kind, metadata, rest)
}

func TestHazardsThatTheAPIShows(t *testing.T) {
	const management = "management.cattle.io/v3"
	externallyManaged := `{ name: capi, kind: imported-rke2, version: v1.33.5+rke2r1, annotations: { provisioning.cattle.io/externally-managed: "true" } }`
	for _, c := range []struct {
		want, from, to string
		// objects, settings and cluster bring the hazard about, and cure takes it away again.
		objects, settings, cluster, cure string
	}{
		{want: "block rke1-removed-2.12:cattle-global-nt/nt-1", from: "2.11.3", to: "2.12.3", objects: object(management, "NodeTemplate", "cattle-global-nt/nt-1", "")},
		{want: "block rke1-removed-2.12:cattle-global-data/ct-1", from: "2.11.3", to: "2.12.3", objects: object(management, "ClusterTemplate", "cattle-global-data/ct-1", "")},
		{want: "block rke1-removed-2.12:old", from: "2.11.3", to: "2.12.3", cluster: "{ name: old, kind: rke1, version: v1.31.9-rancher1-1 }"},
		{want: "block cluster-below-rancher-window:old", from: "2.10.3", to: "2.11.3", cluster: "{ name: old, version: v1.29.15+rke2r1 }"},
		{
			want: "block restricted-admin-removed:u-ops", from: "2.10.3", to: "2.11.3",
			objects: object(management, "GlobalRoleBinding", "grb-1", "globalRoleName: restricted-admin, userName: u-ops"),
			cure:    object(management, "GlobalRoleBinding", "grb-1", "globalRoleName: admin"),
		},
		{want: "block legacy-features-removed-2.7:p-1/build", from: "2.6.14", to: "2.7.10", objects: object("project.cattle.io/v3", "Pipeline", "p-1/build", "")},
		{want: "block legacy-features-removed-2.7:p-1/cluster-istio", from: "2.6.14", to: "2.7.10", objects: object("project.cattle.io/v3", "App", "p-1/cluster-istio", "")},
		{want: "warn legacy-catalog-removed-2.11:p-1/wiki", from: "2.10.3", to: "2.11.3", objects: object("project.cattle.io/v3", "App", "p-1/wiki", "")},
		{want: "block eks-1.21-stranded:cloud", from: "2.6.14", to: "2.7.10", cluster: "{ name: cloud, kind: eks, version: \"1.21.14\" }"},
		{want: "warn rke2-k3s-1.21-gap:old", from: "2.5.17", to: "2.6.14", cluster: "{ name: old, kind: imported-k3s, version: v1.20.15+k3s1 }"},
		{
			want: "block aggregation-layer-required:rancher", from: "2.11.3", to: "2.12.3",
			objects: object("v1", "ConfigMap", "kube-system/extension-apiserver-authentication", `data: { requestheader-client-ca-file: "" }`),
		},
		{
			want: "block embedded-capi-removed-2.14:rancher", from: "2.13.3", to: "2.14.3",
			objects: object(management, "Feature", "turtles", "spec: { value: false }, status: { default: true }"),
			cure:    object(management, "Feature", "turtles", "spec: { value: null }"),
		},
		{
			want: "block caapf-disabled-2.14.1:rancher", from: "2.13.3", to: "2.14.3", cluster: externallyManaged,
			cure: object("v1", "ConfigMap", "cattle-system/rancher-config", `data: { rancher-turtles: "features: { use-caapf: { enabled: true } }" }`),
		},
		{
			want: "block google-oauth-2.14.0:googleoauth", from: "2.13.3", to: "2.14.0",
			objects: object(management, "AuthConfig", "googleoauth", "enabled: true"), cure: object(management, "AuthConfig", "googleoauth", "enabled: false"),
		},
		{want: "warn adfs-signature-certificate:adfs", from: "2.9.3", to: "2.10.3", objects: object(management, "AuthConfig", "adfs", "enabled: true")},
		{want: "warn oidc-settings-lost-2.13:genericoidc", from: "2.12.3", to: "2.13.3", objects: object(management, "AuthConfig", "genericoidc", "enabled: true")},
		{want: "block prime-2.13.1-leaving:cattle-system/rancher-rancher-prime", from: "2.13.1", to: "2.13.3", objects: object("networking.k8s.io/v1", "Ingress", "cattle-system/rancher-rancher-prime", "")},
		{want: "warn airgap-images:rancher", from: "2.9.3", to: "2.10.3", settings: "system-default-registry: registry.example.com"},
		{want: "warn harvester-0.3:metal", from: "2.5.17", to: "2.6.14", cluster: "{ name: metal, kind: generic, version: v1.20.4, labels: { provider.cattle.io: harvester } }"},
		{
			want: "warn backup-resource-set-2.12:nightly", from: "2.11.3", to: "2.12.3",
			objects: object("resources.cattle.io/v1", "Backup", "nightly", "spec: { resourceSetName: rancher-resource-set, schedule: '@daily' }"),
			cure:    object("resources.cattle.io/v1", "Backup", "nightly", "spec: { resourceSetName: rancher-resource-set-full }"),
		},
		{
			want: "warn cert-manager-2.14:rancher", from: "2.13.3", to: "2.14.3",
			objects: object("apps/v1", "Deployment", "cert-manager/cert-manager", "spec: { template: { spec: { containers: [{ image: 'jetstack/cert-manager-controller:v1.13.2' }] } } }"),
		},
	} {
		t.Run(c.want, func(t *testing.T) {
			check := func(objects, settings, cluster string) (got []string) {
				synctest.Test(t, func(t *testing.T) {
					sim := estatetest.Simulate(t, fmt.Sprintf("rancher: { version: %s, install: helm, objects: [%s], settings: { %s } }\nclusters: [%s]", c.from, objects, settings, cluster))
					live := estatetest.Connect(t, sim.Transport(), sim.Token())
					got = names(live.ServerPreflight(t.Context(), server.APIOnly{Client: live.Client}, upgrade.Settings{}, estatetest.Hops(c.from, c.to)))
					if mutations := sim.Report().Mutations; mutations > 0 {
						t.Errorf("the checks made %d changes", mutations)
					}
				})
				return got
			}
			if got := check(c.objects, c.settings, c.cluster); !slices.Contains(got, c.want) {
				t.Errorf("got %v", got)
			}
			without := check("", "", "")
			if c.cure != "" {
				without = check(strings.TrimPrefix(c.objects+","+c.cure, ","), c.settings, c.cluster)
			}
			if slices.Contains(without, c.want) || slices.ContainsFunc(without, func(name string) bool { return strings.HasPrefix(name, "block") }) {
				t.Errorf("without the hazard, got %v", without)
			}
		})
	}
}

func TestHazardOfALaterHopWarnsUntilItsTurn(t *testing.T) {
	binding := object("management.cattle.io/v3", "GlobalRoleBinding", "grb-1", "globalRoleName: restricted-admin, userName: u-ops")
	simulate(t, "rancher: { version: v2.9.3, objects: ["+binding+"] }", func(t *testing.T, r *rig) {
		result, err := r.climb(upgrade.Settings{}, "2.9.3", "2.10.3", "2.11.3")
		wantFailure(t, err, "restricted-admin-removed:u-ops")
		if !strings.Contains(fmt.Sprint(result.Findings), "Will block the hop to 2.11.3") || r.RancherVersion() != "v2.10.3" {
			t.Errorf("Rancher is at %s, with %v", r.RancherVersion(), result.Findings)
		}
	})
}

func TestCheckThatMayNotRunIsUnknown(t *testing.T) {
	simulate(t, "rancher: { version: v2.10.3, faults: [{ type: forbidden, path: globalrolebindings }] }", func(t *testing.T, r *rig) {
		got := names(r.live.ServerPreflight(t.Context(), r.install, upgrade.Settings{}, estatetest.Hops("2.10.3", "2.11.3")))
		if !slices.Contains(got, "unknown restricted-admin-removed:rancher") {
			t.Errorf("got %v", got)
		}
	})
}
