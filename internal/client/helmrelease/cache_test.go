package helmrelease

import (
	"encoding/json"
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/fakehttp"
)

func TestCache_SecretChanged_IsReadAgain(t *testing.T) {
	stored := struct {
		metav1.TypeMeta
		secret
	}{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	stored.Metadata = metav1.ObjectMeta{
		Namespace: "shop", Name: "sh.helm.release.v1.cart.v3", Labels: map[string]string{"name": "cart", "version": "3"},
	}
	stored.Data.Release = pack(record(""))
	reads := 0
	cluster := kube.Direct("https://kube.invalid", fakehttp.Network(func(*http.Request) (*http.Response, error) {
		reads++
		encoded, _ := json.Marshal(stored)
		return fakehttp.Reply(http.StatusOK, string(encoded))
	}), 0)
	var cache Cache
	for _, c := range []struct {
		resourceVersion string
		wantReads       int
	}{{"7", 1}, {"7", 1}, {"8", 2}, {"", 3}, {"", 4}} {
		stored.Metadata.ResourceVersion = c.resourceVersion
		release, err := cache.Get(t.Context(), cluster, revisionOf(stored.Metadata))
		if err != nil || release.Number != 3 || reads != c.wantReads {
			t.Errorf("%+v: got %v after %d reads: %v", c, release, reads, err)
		}
	}
}
