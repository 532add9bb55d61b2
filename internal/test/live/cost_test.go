//go:build unix && live

package live

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	neturl "net/url"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/tftest"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

var clustersToMeasure, _ = strconv.Atoi(os.Getenv("RANCHER_TEST_MEASURE_CLUSTERS"))

// TestCostOnARealRancher logs the figures of the guide to limits. It judges counts, and no times.
func TestCostOnARealRancher(t *testing.T) {
	if url == "" || !mayCreateClusters || clustersToMeasure == 0 || os.Getenv("RANCHER2_PROVIDER") == "" {
		t.Skip("needs what the scenarios need, and a number of stand-ins in RANCHER_TEST_MEASURE_CLUSTERS")
	}
	client, err := rancher.New(connection)
	must(t, err)
	s, proxy := newScenario(t, realRancher{client}), newCountingProxy(t)
	releases := s.releases("rke2", 2)
	clusters := s.addClusters(releases[0], clustersToMeasure)
	var names []string
	for _, c := range clusters {
		names = append(names, c.name())
	}

	requests := proxy.comparePlans(t, map[string]string{
		"cluster resources": ourResources(names, releases[0]),
		"a rollout":         ourRollout(names, releases[0]),
		"rancher2":          rancher2Resources(names, releases[0]),
	})
	if requests["cluster resources"]*10 > requests["rancher2"] {
		t.Errorf("the plans took these requests: %v", requests)
	}
	proxy.compareNodeLists(t)
	logLoad(t, names)

	workspace := proxy.workspace(t, ourResources(names[:1], releases[1]))
	workspace.Run(2, "plan", "-detailed-exitcode", "-out=hop.tfplan")
	took := proxy.measure(func() { workspace.Run(0, "apply", "hop.tfplan") })
	wantEvents(t, clusters[0], hopTo(releases[1])...)
	t.Logf("one hop: %s, %d requests, of which %d for the lock and %d watches",
		took.Round(time.Second), proxy.requests.Load(), proxy.leases.Load(), proxy.watches.Load())
}

// addClusters starts a few at a time.
func (s *scenario) addClusters(release version.Version, count int) []testCluster {
	const atOnce = 4
	clusters := make([]testCluster, count)
	var workers sync.WaitGroup
	for first := range atOnce {
		workers.Go(func() {
			for i := first; i < count; i += atOnce {
				clusters[i] = s.add(s.t, clusterSpec{name: fmt.Sprint(s.id, "-", i), kind: "rke2", version: release})
			}
		})
	}
	if workers.Wait(); s.t.Failed() {
		s.t.FailNow()
	}
	return clusters
}

func ourResources(names []string, target version.Version) string {
	hcl := tftest.RequiredProviders
	for _, name := range names {
		hcl += fmt.Sprintf(`
resource "rancherupgrade_cluster" %[1]q {
  cluster        = %[1]q
  target_version = %[2]q
}`, name, target.Line().String())
	}
	return hcl
}

func ourRollout(names []string, target version.Version) string {
	return tftest.RequiredProviders + fmt.Sprintf(`
resource "rancherupgrade_rollout" "this" {
  kubernetes_version = %q
  waves              = [{ name = "measured", clusters = ["%s"] }]
}`, target.Line().String(), strings.Join(names, `", "`))
}

func rancher2Resources(names []string, running version.Version) string {
	hcl := "terraform {\n  required_providers {\n    rancher2 = { source = \"rancher/rancher2\" }\n  }\n}"
	for _, name := range names {
		hcl += fmt.Sprintf(`
import {
  to = rancher2_cluster_v2.%[1]s
  id = "fleet-default/%[1]s"
}

resource "rancher2_cluster_v2" %[1]q {
  name               = %[1]q
  kubernetes_version = %[2]q
  lifecycle { ignore_changes = [labels, annotations, rke_config] }
}`, name, running.String())
	}
	return hcl
}

// countingProxy stands in front of Rancher, on loopback.
type countingProxy struct {
	*httptest.Server
	requests, leases, watches atomic.Int64
	// pagesNodes makes /v3/nodes answer as it does for a large estate.
	pagesNodes atomic.Bool
}

func newCountingProxy(t *testing.T) *countingProxy {
	t.Helper()
	upstream, err := neturl.Parse(url)
	must(t, err)
	secure := &tls.Config{InsecureSkipVerify: insecure}
	if connection.CACerts != "" {
		secure.RootCAs = x509.NewCertPool()
		secure.RootCAs.AppendCertsFromPEM([]byte(connection.CACerts))
	}
	p := &countingProxy{}
	p.Server = httptest.NewUnstartedServer(&httputil.ReverseProxy{
		Transport: &http.Transport{TLSClientConfig: secure, ForceAttemptHTTP2: true}, FlushInterval: -1,
		Rewrite: func(r *httputil.ProxyRequest) {
			p.count(r.In)
			r.SetURL(upstream)
			// Rancher's links then lead through the proxy too.
			r.Out.Host = r.In.Host
			if p.pagesNodes.Load() && r.In.URL.Path == "/v3/nodes" {
				r.Out.URL.RawQuery += "&limit=1"
			}
		},
	})
	p.EnableHTTP2 = true
	p.StartTLS()
	t.Cleanup(p.Close)
	return p
}

func (p *countingProxy) count(request *http.Request) {
	p.requests.Add(1)
	if strings.Contains(request.URL.Path, "/leases") {
		p.leases.Add(1)
	}
	if request.URL.Query().Has("watch") {
		p.watches.Add(1)
	}
}

func (p *countingProxy) measure(work func()) time.Duration {
	p.requests.Store(0)
	p.leases.Store(0)
	p.watches.Store(0)
	began := time.Now()
	work()
	return time.Since(began)
}

func (p *countingProxy) caCerts() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.Certificate().Raw}))
}

func (p *countingProxy) workspace(t *testing.T, hcl string) *tftest.Workspace {
	workspace := tftest.NewWorkspace(t)
	workspace.UseProviders(map[string]string{"rancher/rancher2": os.Getenv("RANCHER2_PROVIDER")})
	workspace.Env = slices.Concat(workspace.Env, variables, []string{
		"RANCHER_URL=" + p.URL, "RANCHER_CA_CERTS=" + p.caCerts(),
		"RANCHER_MAX_REQUESTS_PER_SECOND=" + strconv.Itoa(transport.DefaultRequestsPerSecond),
	})
	workspace.Write("main.tf", hcl)
	return workspace
}

// comparePlans returns the requests of a plan with no change, for each configuration, and logs its median time.
// The configurations take turns, since the machine's load varies.
func (p *countingProxy) comparePlans(t *testing.T, configurations map[string]string) (requests map[string]int64) {
	t.Helper()
	const rounds = 7
	workspaces := map[string]*tftest.Workspace{}
	for name, hcl := range configurations {
		workspaces[name] = p.workspace(t, hcl)
		workspaces[name].Run(0, "apply", "-auto-approve")
	}
	requests, times := map[string]int64{}, map[string][]time.Duration{}
	for range rounds {
		for name, workspace := range workspaces {
			times[name] = append(times[name], p.measure(func() { workspace.Run(0, "plan", "-detailed-exitcode") }))
			requests[name] = p.requests.Load()
		}
	}
	for name, took := range times {
		slices.Sort(took)
		t.Logf("no-change plan with %s: %s, %d requests", name, took[rounds/2].Round(10*time.Millisecond), requests[name])
	}
	return requests
}

func (p *countingProxy) compareNodeLists(t *testing.T) {
	t.Helper()
	client, err := rancher.New(rancher.Config{URL: p.URL, CACerts: p.caCerts(), Token: connection.Token})
	must(t, err)
	fromV3, err := client.CachedNodesByCluster(t.Context())
	must(t, err)
	p.pagesNodes.Store(true)
	defer p.pagesNodes.Store(false)
	fromObjects, err := client.CachedNodesByCluster(t.Context())
	if must(t, err); len(fromV3) == 0 || !reflect.DeepEqual(fromV3, fromObjects) {
		t.Errorf("/v3 has the nodes\n%+v\nand their objects give\n%+v", fromV3, fromObjects)
	}
}

// logLoad makes the reads of an observation, at the default rate and then as fast as Rancher answers.
func logLoad(t *testing.T, names []string) {
	t.Helper()
	const period = 15 * time.Second
	for _, perSecond := range []int{transport.DefaultRequestsPerSecond, 0} {
		config := connection
		config.RequestsPerSecond = perSecond
		client, err := rancher.New(config)
		must(t, err)
		probe, err := rancher.New(connection)
		must(t, err)
		var answered atomic.Int64
		var readers sync.WaitGroup
		began := time.Now()
		for _, name := range names {
			readers.Go(func() {
				for time.Since(began) < period {
					answered.Add(readOnce(t, client, name))
				}
			})
		}
		var times []time.Duration
		for ; time.Since(began) < period; time.Sleep(100 * time.Millisecond) {
			asked := time.Now()
			_, err := probe.Setting(t.Context(), "server-version")
			must(t, err)
			times = append(times, time.Since(asked))
		}
		readers.Wait()
		slices.Sort(times)
		t.Logf("with the limit %d, Rancher answered %.0f requests a second, and 95%% of another client's within %s",
			perSecond, float64(answered.Load())/time.Since(began).Seconds(), times[len(times)*95/100].Round(time.Millisecond))
	}
}

func readOnce(t *testing.T, client *rancher.Client, name string) (requests int64) {
	provisioning, err := client.ProvisioningCluster(t.Context(), "fleet-default", name)
	if err == nil {
		_, err = client.Cluster(t.Context(), provisioning.Status.ClusterName)
	}
	if err == nil {
		_, err = rancher.Nodes(t.Context(), client.Kube(provisioning.Status.ClusterName))
	}
	if err != nil {
		t.Error(err)
	}
	return 3
}
