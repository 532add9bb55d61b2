package kube_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/google/go-cmp/cmp"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/fakehttp"
)

const (
	host = "https://kube.invalid"
	pod  = `{"kind":"Pod","apiVersion":"v1","metadata":{"name":"b"}}`
)

func errorOf[T any](_ T, err error) error { return err }

// recorded returns a client, and the requests that it has sent, each as "METHOD URI CONTENT-TYPE BODY".
func recorded(network fakehttp.Network) (kube.Client, *[]string) {
	var requests []string
	recorder := func(request *http.Request) (*http.Response, error) {
		var body []byte
		if request.Body != nil {
			body, _ = io.ReadAll(request.Body)
		}
		line := []string{request.Method, request.URL.RequestURI(), request.Header.Get("Content-Type"), string(body)}
		requests = append(requests, strings.TrimSpace(strings.Join(line, " ")))
		return network(request)
	}
	return kube.Direct(host, fakehttp.Network(recorder), 0), &requests
}

func TestResource_EachVerb_SendsOneJSONRequest(t *testing.T) {
	type object struct {
		Data *int `json:"data"`
	}
	client, requests := recorded(fakehttp.Always(http.StatusOK, pod))
	pods, ctx := kube.As[object](client.Pods("a")), t.Context()
	options := kube.PatchOptions{ResourceVersion: "7", FieldManager: kube.FieldManager, Subresource: "status"}
	err := errors.Join(
		errorOf(pods.Get(ctx, "b")),
		errorOf(pods.Create(ctx, object{})),
		errorOf(pods.DryRunCreate(ctx, object{})),
		errorOf(pods.Update(ctx, "b", object{})),
		errorOf(pods.MergePatch(ctx, "b", object{}, kube.PatchOptions{})),
		errorOf(pods.MergePatch(ctx, "b", json.RawMessage(`{"metadata":{"labels":{"x":null}}}`), options)),
		errorOf(pods.JSONPatch(ctx, "b", []object{})),
		pods.Delete(ctx, "b"),
	)
	const path = " /api/v1/namespaces/a/pods"
	want := []string{
		"GET" + path + "/b",
		"POST" + path + ` application/json {"data":null}`,
		"POST" + path + `?dryRun=All application/json {"data":null}`,
		"PUT" + path + `/b application/json {"data":null}`,
		"PATCH" + path + `/b application/merge-patch+json {"data":null}`,
		"PATCH" + path + "/b/status?fieldManager=rancherupgrade application/merge-patch+json " +
			`{"metadata":{"labels":{"x":null},"resourceVersion":"7"}}`,
		"PATCH" + path + "/b application/json-patch+json []",
		"DELETE" + path + "/b",
	}
	if diff := cmp.Diff(want, *requests); err != nil || diff != "" {
		t.Errorf("error %v, requests (-want +got):\n%s", err, diff)
	}
}

func TestStreams_AskForTheRightPath(t *testing.T) {
	client, requests := recorded(fakehttp.Always(http.StatusOK, "text"))
	ctx := t.Context()
	discard := func(body io.Reader) error { return errorOf(io.Copy(io.Discard, body)) }
	err := errors.Join(
		client.Metrics(ctx, discard),
		client.NodeMetrics(ctx, "n", discard),
		client.PodLog(ctx, "a", "b", corev1.PodLogOptions{Previous: true, TailLines: new(int64(5))}, discard),
	)
	want := []string{
		"GET /metrics",
		"GET /api/v1/nodes/n/proxy/metrics",
		"GET /api/v1/namespaces/a/pods/b/log?previous=true&tailLines=5",
	}
	if err != nil || !slices.Equal(*requests, want) {
		t.Errorf("sent %q: %v", *requests, err)
	}
}

func TestWrite_RetryAfter_IsNotRepeated(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		synctest.Test(t, func(t *testing.T) {
			client, requests := recorded(fakehttp.Always(status, `{"kind":"Status","message":"busy"}`, "Retry-After", "1"))
			_, err := client.Pods("a").Create(t.Context(), corev1.Pod{})
			want := fmt.Sprintf("POST /api/v1/namespaces/a/pods: %d %s: busy", status, http.StatusText(status))
			if !transport.IsTransient(err) || err.Error() != want || len(*requests) != 1 {
				t.Errorf("after %d requests: %v", len(*requests), err)
			}
		})
	}
}

func TestGet_ManyRequests_AreNotRateLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := recorded(fakehttp.Always(http.StatusOK, pod))
		began := time.Now()
		for range 100 {
			if _, err := client.Pods("a").Get(t.Context(), "b"); err != nil || time.Since(began) > 0 {
				t.Fatalf("after %s: %v", time.Since(began), err)
			}
		}
	})
}

func TestGet_ContextAlreadyEnded_IsATransientError(t *testing.T) {
	client, _ := recorded(fakehttp.Always(http.StatusOK, pod))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := client.Pods("a").Get(ctx, "b"); !transport.IsTransient(err) || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestGet_ImpossibleName_IsGoneWithNoRequest(t *testing.T) {
	client, requests := recorded(fakehttp.Always(http.StatusOK, pod))
	for _, name := range []string{"", ".", "..", "../secrets/b", "%2e%2e"} {
		if _, err := client.Pods("a").Get(t.Context(), name); !transport.IsGone(err) {
			t.Errorf("the name %q gave %v", name, err)
		}
	}
	if _, err := client.Pods("..").Get(t.Context(), "b"); !transport.IsGone(err) || len(*requests) > 0 {
		t.Errorf("sent %q: %v", *requests, err)
	}
}

func TestEach_SeveralPages_FetchesEachAfterThePreviousIsVisited(t *testing.T) {
	client, requests := recorded(func(request *http.Request) (*http.Response, error) {
		if request.URL.Query().Has("continue") {
			return fakehttp.Reply(http.StatusOK, `{"kind":"PodList","items":[`+pod+`]}`)
		}
		return fakehttp.Reply(http.StatusOK, `{"kind":"PodList","metadata":{"continue":"next"},"items":[`+pod+`]}`)
	})
	err := client.Pods(metav1.NamespaceAll).Each(t.Context(), kube.WithLabel("app", "x"), func(pod corev1.Pod) error {
		*requests = append(*requests, "visit "+pod.Name)
		return nil
	})
	want := []string{
		"GET /api/v1/pods?labelSelector=app%3Dx&limit=500",
		"visit b",
		"GET /api/v1/pods?continue=next&labelSelector=app%3Dx&limit=500",
		"visit b",
	}
	if err != nil || !slices.Equal(*requests, want) {
		t.Errorf("got %q: %v", *requests, err)
	}
}

func TestList_ResponseIsNotAList_IsAnError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := recorded(fakehttp.Always(http.StatusOK, pod))
		if pods, err := client.Pods("a").List(t.Context(), metav1.ListOptions{}); !transport.IsTransient(err) {
			t.Errorf("got %v, %v", pods, err)
		}
	})
}

func TestWithLabel_ValueWithOperators_StaysOneValue(t *testing.T) {
	if got := kube.WithLabel("name", "a,env!=b").LabelSelector; got != "name=a_env__b" {
		t.Errorf("got %q", got)
	}
}

func TestStartList_SeveralPages_AsksForTheFirstAtOnceAndVisitsAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, requests := recorded(func(request *http.Request) (*http.Response, error) {
			if request.URL.Query().Has("continue") {
				return fakehttp.Reply(http.StatusOK, `{"kind":"PodList","items":[`+pod+`]}`)
			}
			return fakehttp.Reply(http.StatusOK, `{"kind":"PodList","metadata":{"continue":"next"},"items":[`+pod+`]}`)
		})
		list := client.Pods(metav1.NamespaceAll).StartList(t.Context(), metav1.ListOptions{})
		synctest.Wait()
		beforeEach, visited := len(*requests), 0
		err := list.Each(t.Context(), func(corev1.Pod) error {
			visited++
			return nil
		})
		if err != nil || beforeEach != 1 || len(*requests) != 2 || visited != 2 {
			t.Errorf("visited %d pods with %q, of which %d came before Each: %v", visited, *requests, beforeEach, err)
		}
	})
}
