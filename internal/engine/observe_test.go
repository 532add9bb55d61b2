package engine_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/fakehttp"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

// observeTwice returns the requests of a second observation, by their last path element and the second that they
// were sent in. Each request takes a second. between runs before that observation.
func (b *bench) observeTwice(between func()) (bySecond [][]string) {
	b.t.Helper()
	observed := b.job().Driver
	_, err := observed.Observe(b.t.Context())
	b.must(err)
	between()
	var mutex sync.Mutex
	began := time.Now()
	b.network = func(request *http.Request) (*http.Response, error) {
		elements, second := strings.Split(request.URL.Path, "/"), int(time.Since(began)/time.Second)
		mutex.Lock()
		bySecond = append(bySecond, make([][]string, second+1-len(bySecond))...)
		bySecond[second] = append(bySecond[second], strings.Join(elements[len(elements)-2:], "/"))
		mutex.Unlock()
		time.Sleep(time.Second)
		return b.Transport().RoundTrip(request)
	}
	_, err = observed.Observe(b.t.Context())
	b.must(err)
	return bySecond
}

func TestObserve_ClusterAsItWas_TakesOneRoundTrip(t *testing.T) {
	onBench(t, "", func(b *bench) {
		if requests := b.observeTwice(func() {}); len(requests) != 1 || len(requests[0]) != 5 {
			t.Errorf("sent %v", requests)
		}
	})
}

func TestObserve_SpecHasChanged_ReadsTheControlPlaneAfterIt(t *testing.T) {
	onBench(t, "", func(b *bench) {
		requests := b.observeTwice(func() {
			local := upgradetest.Connect(t, b.Transport(), b.Token()).Client.Local()
			clusters := kube.For[struct{}](local, rancher.ProvisioningV1.WithResource("clusters"), "fleet-default")
			labelled := simulator.Object{"metadata": simulator.Object{"labels": simulator.Object{"team": "shop"}}}
			_, err := clusters.MergePatch(b.t.Context(), "prod", labelled, kube.PatchOptions{})
			b.must(err)
		})
		if len(requests) != 2 || !slices.Equal(requests[1], []string{"rkecontrolplanes/prod"}) {
			t.Errorf("sent %v", requests)
		}
	})
}

func TestObserve_RancherIsDown_AsksOnlyForTheManagementCluster(t *testing.T) {
	onBench(t, "", func(b *bench) {
		observed := b.job().Driver
		b.network = fakehttp.Always(http.StatusBadGateway, "")
		if _, err := observed.Observe(b.t.Context()); err == nil {
			b.t.Fatal("the observation succeeded")
		}
		b.network = func(request *http.Request) (*http.Response, error) {
			if !strings.HasPrefix(request.URL.Path, "/v3/clusters/") {
				t.Errorf("asked for %s", request.URL.Path)
			}
			return fakehttp.Reply(http.StatusBadGateway, "")
		}
		if _, err := observed.Observe(b.t.Context()); err == nil {
			t.Error("the observation succeeded")
		}
	})
}
