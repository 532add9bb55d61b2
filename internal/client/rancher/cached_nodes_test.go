package rancher_test

import (
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/fakehttp"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

func TestCachedNodesByCluster_ManyPages_GivesTheSameNodes(t *testing.T) {
	sim := upgradetest.Simulate(t, `
rancher: {version: v2.9.3}
clusters:
  - {name: shop, version: v1.28.15+rke2r1, workers: 2, faults: [{type: dead_node}]}
  - {name: old, kind: rke1, version: v1.28.15-rancher1-1}`)
	want, err := upgradetest.Connect(t, sim.Transport(), sim.Token()).Client.CachedNodesByCluster(t.Context())
	if err != nil || len(want[sim.ClusterID("shop")]) != 3 {
		t.Fatalf("got %v: %v", want, err)
	}
	for _, mayListObjects := range []bool{true, false} {
		if !mayListObjects {
			if err := sim.AddFault("rancher", simulator.Fault{Type: "forbidden", Path: "/k8s/"}); err != nil {
				t.Fatal(err)
			}
		}
		pages := 0
		inPagesOfTwo := fakehttp.Network(func(request *http.Request) (*http.Response, error) {
			if strings.HasPrefix(request.URL.Path, "/v3/") {
				pages++
				request.URL.RawQuery += "&limit=2"
			}
			return sim.Transport().RoundTrip(request)
		})
		got, err := upgradetest.Connect(t, inPagesOfTwo, sim.Token()).Client.CachedNodesByCluster(t.Context())
		if err != nil || !reflect.DeepEqual(got, want) || (pages == 1) != mayListObjects {
			t.Errorf("after %d pages of /v3: %v\n%+v, want\n%+v", pages, err, got, want)
		}
	}
}
