package simulator

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"
)

func (b *harness) offered() string {
	b.t.Helper()
	releases := b.read("/v1-rke2-release/releases").items("data")
	return versionOf(releases[0].str("version")).line() + " to " + releases[len(releases)-1].str("version")
}

func TestRancher_Hop_UpdatesVersionThenAgents(t *testing.T) {
	simulate(t, prod(`faults: [{type: cluster_user_denied, at: "2.10"}]`), func(t *testing.T, b *harness) {
		userAllowed := func() bool {
			return b.call(http.StatusCreated, http.MethodPost, localAPI+"/apis/authorization.k8s.io/v1/subjectaccessreviews",
				Object{"spec": Object{
					"user": "u-jg5eiqyibx",
					"resourceAttributes": Object{
						"verb": "get", "group": managementGroup, "resource": "clusters", "name": b.ClusterID("prod"),
					},
				}}).flag("status", "allowed")
		}
		agentImage := func() string { return b.read("/v3/clusters?name=prod").items("data")[0].str("agentImage") }
		expectEqual(t, "on offer", b.offered(), "1.27 to v1.30.14+rke2r2")
		expectEqual(t, "the cluster's user is allowed", userAllowed(), true)

		b.StopRancher()
		if _, err := b.try(http.MethodGet, "/ping", "", nil); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("while Rancher is down: error = %v", err)
		}
		b.must(b.StartRancher("v2.10.3"))
		b.sleepNodeTimes(1.1)
		expectEqual(t, "version", b.read("/v3/settings/server-version").str("value"), "v2.10.3")
		b.call(http.StatusNotFound, http.MethodGet, "/v1/provisioning.cattle.io.clusters/fleet-default/prod", nil)
		expectEqual(t, "agent just after the start", agentImage(), "rancher/rancher-agent:v2.9.3")

		b.sleepNodeTimes(2)
		b.read("/v1/provisioning.cattle.io.clusters/fleet-default/prod")
		expectEqual(t, "agent", agentImage(), "rancher/rancher-agent:v2.10.3")
		expectEqual(t, "on offer", b.offered(), "1.28 to v1.31.14+rke2r1")
		expectEqual(t, "the embedded K3s", b.read(localAPI+"/version").str("gitVersion"), "v1.31.14+k3s1")
		expectEqual(t, "the cluster's user is allowed", userAllowed(), false)
		expectEqual(t, "the cluster's state", b.read("/v3/clusters/"+b.ClusterID("prod")).str("state"), "active")
		expectEqual(t, "hops done", len(b.Report().Filter("done", "rancher")), 1)
	})
}

func TestAgent_Disconnected_IsReportedLate(t *testing.T) {
	simulate(t, prod(`faults: [{type: health_check_blip, at: "1.28"}]`), func(t *testing.T, b *harness) {
		shown := func() string { return b.read("/v3/clusters/" + b.ClusterID("prod")).str("transitioningMessage") }
		b.writeVersion(v128)
		wantText(t, shown(), "cluster health check failed")
		b.sleepNodeTimes(5)
		expectEqual(t, "message after the blip", shown(), "")

		b.must(b.AddFault("prod", Fault{Type: "agent_disconnected"}))
		expectEqual(t, "message just after the agent stopped", shown(), "")
		b.sleepNodeTimes(1)
		expectEqual(t, "message", shown(), "Cluster agent is not connected")

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r, err := http.NewRequestWithContext(ctx, http.MethodGet, URL+b.proxied("/version"), nil)
		b.must(err)
		r.Header.Set("Authorization", "Bearer "+b.Token())
		//nolint:bodyclose // There is no response.
		if _, err := b.Transport().RoundTrip(r); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a hung request ended with %v, want its deadline", err)
		}
	})
}

func TestToken_ExpiredOrOutOfScope_IsUnauthorized(t *testing.T) {
	simulate(t, "{token: {ttl: 1h, scope: prod}, "+prod("")[1:], func(_ *testing.T, b *harness) {
		b.read(b.proxied("/version"))
		b.call(http.StatusUnauthorized, http.MethodGet, "/v3/settings/server-version", nil)
		time.Sleep(time.Hour)
		b.call(http.StatusUnauthorized, http.MethodGet, b.proxied("/version"), nil)
	})
}

func TestRequestFaults_OnWrite_SetStatusEffectAndDelay(t *testing.T) {
	for fault, want := range map[string]string{
		"dropped_request": "status 0, landed false, 0s",
		"lost_reply":      "status 0, landed true, 0s",
		"late_reply":      "status 200, landed true, 3m0s",
		"conflict":        "status 409, landed false, 0s",
		"throttled":       "status 429 after 1, landed false, 0s",
		"forbidden":       "status 403, landed false, 0s",
		"server_error":    "status 500, landed false, 0s",
		"ingress_html":    "status 502, landed false, 0s",
	} {
		simulate(t, prod(""), func(t *testing.T, b *harness) {
			b.must(b.AddFault("prod", Fault{Type: fault, Method: "write", After: 1, Times: 1}))
			label := Object{"metadata": Object{"labels": Object{"a": "b"}}}
			b.call(http.StatusOK, http.MethodPatch, prodPath, label)
			began := time.Now()
			got, _ := b.try(http.MethodPatch, prodPath, mergePatchType, Object{"spec": Object{"kubernetesVersion": v128}})
			status := strings.TrimSuffix(fmt.Sprint(got.status, " after ", got.header.Get("Retry-After")), " after ")
			landed := b.read(prodPath).str("spec", "kubernetesVersion") == v128
			expectEqual(t, fault, fmt.Sprintf("status %s, landed %t, %s", status, landed, time.Since(began)), want)
			b.call(http.StatusOK, http.MethodPatch, prodPath, label)
		})
	}
}

func TestStaleList_AfterWrite_ListIsStaleAndGetIsFresh(t *testing.T) {
	simulate(t, prod("faults: [{type: stale_list, path: provisioning}]"), func(t *testing.T, b *harness) {
		const list = "/v1/provisioning.cattle.io.clusters?filter=metadata.name=prod"
		b.read(list)
		b.writeVersion(v128)
		expectEqual(t, "listed", b.read(list).items("data")[0].str("spec", "kubernetesVersion"), v127)
		expectEqual(t, "read by name",
			b.read("/v1/provisioning.cattle.io.clusters/fleet-default/prod").str("spec", "kubernetesVersion"), v128)
	})
}

func TestFaultRate_SameSeed_FailsSameRequests(t *testing.T) {
	pattern := func(seed int) (statuses string) {
		simulate(t, fmt.Sprintf("{seed: %d, rancher: {version: v2.9.3, faults: [{type: server_error, rate: 0.5}]}}", seed),
			func(_ *testing.T, b *harness) {
				for range 20 {
					got, _ := b.try(http.MethodGet, "/ping", "", nil)
					statuses += fmt.Sprint(got.status / 100)
				}
			})
		return statuses
	}
	if first, again, other := pattern(1), pattern(1), pattern(2); first != again || first == other {
		t.Errorf("seed 1 gave %s and %s, and seed 2 gave %s", first, again, other)
	}
}

func TestControl_Endpoints_ChangeClustersAndFaults(t *testing.T) {
	simulate(t, prod(""), func(t *testing.T, b *harness) {
		total := func() int { return b.read("/v3/clusters?limit=1").num("pagination", "total") }
		b.call(http.StatusOK, http.MethodPost, "/sim/clusters",
			"{name: edge, version: v1.28.15+k3s1, count: 2, node_driver: true}")
		expectEqual(t, "clusters", total(), 4)
		b.call(http.StatusOK, http.MethodDelete, "/sim/clusters?cluster=edge-1", nil)
		expectEqual(t, "clusters", total(), 3)
		expectEqual(t, "Machines", len(b.read(prodMachinesPath).items("items")), 4)

		b.call(http.StatusOK, http.MethodPost, "/sim/faults", "{type: server_error}")
		b.call(http.StatusInternalServerError, http.MethodGet, "/v3", nil)
		b.call(http.StatusOK, http.MethodDelete, "/sim/faults?type=server_error", nil)
		refusal := b.call(http.StatusBadRequest, http.MethodPost, "/sim/faults?cluster=nope", "{type: paused}")
		wantText(t, refusal.str("error"), `no cluster "nope"`)
		expectEqual(t, "report", b.call(http.StatusOK, http.MethodGet, "/sim/report", nil).text,
			fmt.Sprintf(`{"requests":4,"watches":0,"leases":0,"bytes":%d,"mutations":0,"violations":[],"events":[]}`,
				b.Report().Bytes))
	})
}

// BenchmarkReadOneCluster shows that a poll costs the same in an estate of any size.
func BenchmarkReadOneCluster(b *testing.B) {
	for _, count := range []int{10, 1000} {
		sim := newHarness(b, fmt.Sprintf("{rancher: {version: v2.9.3}, clusters: [{name: c, version: %s, workers: 9, "+
			"count: %d}]}", v127, count))
		paths := []string{
			prodMachinesPath + "?labelSelector=cluster.x-k8s.io/cluster-name%3Dc-7",
			"/v3/nodes?clusterId=" + sim.ClusterID("c-7"), "/v3/clusters?name=c-7",
		}
		b.Run(fmt.Sprint(count, " clusters"), func(b *testing.B) {
			for b.Loop() {
				for _, path := range paths {
					sim.read(path)
				}
			}
		})
	}
}
