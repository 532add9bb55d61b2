package compare

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
)

// source is a group of lists that are compared together.
type source struct {
	// name is stored.
	name string
	// resources are for the permission to list them.
	resources string
	// start asks for the lists. They are all requested at once, and then visited in order.
	start func(*reading, context.Context) step
}

// step waits for lists that have been requested, and visits their objects.
type step func() error

func inOrder(steps ...step) step {
	return func() error {
		for _, next := range steps {
			if err := next(); err != nil {
				return err
			}
		}
		return nil
	}
}

const (
	sourceWorkloads  = "workloads"
	sourceServices   = "Services"
	sourceStaticPods = "static pods"
)

// sources are in the order of visiting: each may use what those before it found.
var sources = []source{
	{sourceWorkloads, "deployments, daemonsets and statefulsets", (*reading).listWorkloads},
	{sourceServices, "services, endpoints and endpointslices", (*reading).listServices},
	{"webhooks", "validatingwebhookconfigurations and mutatingwebhookconfigurations", (*reading).listWebhooks},
	{"APIServices", "apiservices", (*reading).listAPIServices},
	{"Ingresses", "ingresses", (*reading).listIngresses},
	{"volume claims", "persistentvolumeclaims", (*reading).listClaims},
	{"volume attachments", "volumeattachments", (*reading).listAttachments},
	{sourceStaticPods, "pods", (*reading).listStaticPods},
}

// reading is one pass over a cluster.
type reading struct {
	api     kube.Client
	objects []*object
	byKey   map[key]*object
	// byLabel has the workloads by each label of their pods.
	byLabel map[label][]*object
	// used names the sources that gave anything to record, and failed has the error of each that could not be read.
	used   []string
	failed map[string]error
	// stops cancel the lists.
	stops []func()
}

type label struct{ namespace, key, value string }

// read gives up on the later sources after one that failed for any reason but a missing permission.
func read(ctx context.Context, target Target, isWanted func(source string) bool) *reading {
	r := &reading{
		api: target.API, byKey: map[key]*object{}, byLabel: map[label][]*object{}, failed: map[string]error{},
	}
	defer r.stopLists()
	steps := map[string]step{}
	for _, source := range sources {
		if isWanted(source.name) {
			steps[source.name] = source.start(r, ctx)
		}
	}
	var outage error
	for _, source := range sources {
		if !isWanted(source.name) {
			continue
		}
		first, err := len(r.objects), outage
		if err == nil {
			err = steps[source.name]()
		}
		switch {
		case err != nil:
			r.failed[source.name], r.objects = err, r.objects[:first]
			if !transport.IsForbidden(err) {
				outage = err
			}
		case slices.ContainsFunc(r.objects[first:], (*object).isRecorded):
			r.used = append(r.used, source.name)
		}
	}
	for _, node := range target.Nodes {
		if target.CompareNodes {
			r.add(&object{kind: kindNode, name: node.Name, problem: unless(node.Ready, "is not Ready")})
		}
	}
	return r
}

func (r *reading) add(o *object) {
	r.objects = append(r.objects, o)
	r.byKey[o.key()] = o
}

func (r *reading) find(of kind, name string) *object { return r.byKey[keyOf(of, name)] }

// hasOutage reports a failure that another attempt may not have.
func (r *reading) hasOutage() bool {
	for _, err := range r.failed {
		if !transport.IsForbidden(err) {
			return true
		}
	}
	return false
}

// list asks for a resource at v1. Its step visits every object. A resource that is not served has none.
func list[T any](ctx context.Context, r *reading, group, resource, namespace string, visit func(T)) step {
	served := schema.GroupVersionResource{Group: group, Version: "v1", Resource: resource}
	listed := kube.For[T](r.api, served, namespace).StartList(ctx, metav1.ListOptions{})
	r.stops = append(r.stops, listed.Stop)
	return func() error {
		err := listed.Each(ctx, func(item T) error {
			visit(item)
			return nil
		})
		// Every cluster serves these two groups, so a 404 for them is not the API server's.
		if transport.IsGone(err) && group != "" && group != "apps" {
			return nil
		}
		return err
	}
}

func (r *reading) stopLists() {
	for _, stop := range r.stops {
		stop()
	}
	r.stops = nil
}

func unless(isWell bool, problem string) string {
	if isWell {
		return ""
	}
	return problem
}
