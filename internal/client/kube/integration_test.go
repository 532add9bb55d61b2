//go:build integration

package kube_test

import (
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/watch"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/fakehttp"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/testkube"
)

func TestClient_OnARealAPIServer_AcceptsEveryResponseShape(t *testing.T) {
	server, ctx := testkube.Start(t, "nobody"), t.Context()
	admin := kube.Direct(server.URL, server.Transport(t, testkube.Admin), time.Millisecond)
	configMaps := admin.ConfigMaps("default")
	object := corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
	errs := []error{
		errorOf(configMaps.DryRunCreate(ctx, object)),
		errorOf(configMaps.Create(ctx, object)),
		errorOf(configMaps.Update(ctx, "a", object)),
		errorOf(configMaps.MergePatch(ctx, "a", object, kube.PatchOptions{FieldManager: kube.FieldManager})),
		errorOf(configMaps.Get(ctx, "a")),
	}
	_, err := configMaps.MergePatch(ctx, "a", object, kube.PatchOptions{ResourceVersion: "1"})
	if !transport.IsConflict(err) {
		t.Errorf("a patch with a stale resourceVersion gave %v, want a conflict", err)
	}
	errs = append(errs,
		configMaps.Delete(ctx, "a"),
		errorOf(admin.Nodes().List(ctx, metav1.ListOptions{})),
		errorOf(admin.Version(ctx)),
		admin.Secrets("").EachMetadata(ctx, metav1.ListOptions{}, func(metav1.ObjectMeta) error { return nil }),
		admin.Metrics(ctx, func(body io.Reader) error { return errorOf(io.Copy(io.Discard, body)) }),
	)
	for _, path := range []string{
		"/api", "/api/v1", "/apis", "/apis/apps", "/apis/apps/v1", "/openapi/v2", "/openapi/v3", "/openapi/v3/api/v1",
	} {
		errs = append(errs, admin.GetPath(ctx, path))
	}
	for _, err := range errs {
		if err != nil {
			t.Error(err)
		}
	}

	const maps = "/api/v1/namespaces/default/configmaps"
	for _, path := range []string{
		maps + "/a", "/apis/absent.example.com", "/apis/absent.example.com/v1", "/apis/absent.example.com/v1/things",
		"/apis/policy/v1beta1", "/apis/policy/v1beta1/podsecuritypolicies", "/apis/apps/v1/things",
	} {
		if err := admin.GetPath(ctx, path); !transport.IsGone(err) {
			t.Errorf("%s: got %v, want proof that it does not exist", path, err)
		}
	}
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+maps, nil)
	denied := kube.Direct(server.URL, server.Transport(t, "nobody"), time.Millisecond)
	if err := denied.GetPath(ctx, maps); !transport.IsForbidden(err) {
		t.Errorf("got %v, want a missing permission", err)
	}
	response, err := denied.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusForbidden || response.Body.Close() != nil {
		t.Errorf("client-go would get %v, %v", response, err)
	}
}

func TestCache_OnARealAPIServer_FollowsChangesWithoutReads(t *testing.T) {
	server, ctx := testkube.Start(t, "nobody"), t.Context()
	network := server.Transport(t, testkube.Admin)
	var reads atomic.Int64
	counting := fakehttp.Network(func(request *http.Request) (*http.Response, error) {
		reads.Add(1)
		return network.RoundTrip(request)
	})
	cache := new(watch.Hub).NewCache(time.Minute)
	cached := kube.Direct(server.URL, counting, time.Millisecond).WithCache(cache).ConfigMaps("default")
	writer := kube.Direct(server.URL, network, time.Millisecond).ConfigMaps("default")
	object := corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"team": "shop"}}}

	for _, list := range []kube.Resource[corev1.ConfigMap]{cached, cached.WithSharedWatch()} {
		options := kube.WithLabel("team", "shop")
		expect := func(count int, writeErr error) {
			t.Helper()
			for {
				listed, err := list.List(ctx, options)
				if err = errors.Join(err, writeErr); err != nil {
					t.Fatal(err)
				} else if len(listed) == count {
					return
				}
				select {
				case <-cache.Changed():
				case <-time.After(30 * time.Second):
					t.Fatalf("the cache has %d objects, want %d", len(listed), count)
				}
			}
		}
		stop := cache.Start()
		reads.Store(0)
		expect(0, nil)
		cache.AllowCached(true)
		expect(1, errorOf(writer.Create(ctx, object)))
		expect(0, writer.Delete(ctx, "a"))
		if reads.Load() > 3 || cache.Gaps() > 0 {
			t.Errorf("%d requests, %d gaps", reads.Load(), cache.Gaps())
		}
		stop()
	}
}
