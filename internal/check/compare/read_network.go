package compare

import (
	"cmp"
	"context"
)

const noEndpoint = "has no ready endpoint"

type balancerStatus struct {
	LoadBalancer struct{ Ingress []struct{} }
}

func (s balancerStatus) problem() string {
	return unless(len(s.LoadBalancer.Ingress) > 0, "has lost its address: status.loadBalancer is empty")
}

func (r *reading) listServices(ctx context.Context) step {
	type service struct {
		Metadata metadata
		Spec     struct {
			Type     string
			Selector map[string]string
		}
		Status balancerStatus
	}
	deleted := map[string]bool{}
	services := list(ctx, r, "", "services", "", func(listed service) {
		name := listed.Metadata.fullName()
		if deleted[name] = listed.Metadata.isDeleted(); deleted[name] {
			return
		}
		added := r.service(name)
		if backend := r.selected(listed.Metadata.Namespace, listed.Spec.Selector); backend != nil {
			added.backend, added.platform = backend, added.platform || backend.platform
		}
		switch listed.Spec.Type {
		case "ExternalName":
			added.problem = ""
		case "LoadBalancer":
			r.add(&object{
				kind: kindBalancer, name: name, problem: listed.Status.problem(),
				platform: added.platform, platformsFault: true,
			})
		}
	})
	hasSlices := false
	return inOrder(services, r.listEndpointSlices(ctx, &hasSlices), func() error {
		if hasSlices {
			return nil
		}
		return r.listEndpoints(ctx, deleted)()
	})
}

// service returns a Service, which has no endpoint until one is added.
func (r *reading) service(name string) *object {
	if known := r.find(kindService, name); known != nil {
		return known
	}
	added := &object{kind: kindService, name: name, problem: noEndpoint, noPods: true, backend: r.findWorkload(name)}
	added.platform = platform().hasNamespace(added.namespace())
	r.add(added)
	return added
}

type endpoint struct {
	NodeName  string
	TargetRef struct{ Kind string }
}

func (o *object) addEndpoint(added endpoint, isReady bool) {
	o.noPods = false
	o.otherPods = o.backend == nil && added.TargetRef.Kind == "Pod"
	if isReady {
		o.problem, o.nodes = "", nil
	} else if o.problem != "" && added.NodeName != "" {
		o.nodes = append(o.nodes, added.NodeName)
	}
}

// listEndpointSlices finds none before Kubernetes 1.21.
func (r *reading) listEndpointSlices(ctx context.Context, found *bool) step {
	type slice struct {
		Metadata struct {
			Namespace string
			Labels    struct {
				Service string `json:"kubernetes.io/service-name"`
			}
		}
		Endpoints []struct {
			endpoint
			Conditions struct {
				Ready       *bool
				Terminating bool
			}
		}
	}
	return list(ctx, r, "discovery.k8s.io", "endpointslices", "", func(listed slice) {
		*found = true
		service := r.find(kindService, listed.Metadata.Namespace+"/"+listed.Metadata.Labels.Service)
		for _, one := range listed.Endpoints {
			if service != nil && !one.Conditions.Terminating {
				service.addEndpoint(one.endpoint, one.Conditions.Ready == nil || *one.Conditions.Ready)
			}
		}
	})
}

func (r *reading) listEndpoints(ctx context.Context, deleted map[string]bool) step {
	type endpoints struct {
		Metadata metadata
		Subsets  []struct{ Addresses, NotReadyAddresses []endpoint }
	}
	return list(ctx, r, "", "endpoints", "", func(listed endpoints) {
		if deleted[listed.Metadata.fullName()] {
			return
		}
		service := r.service(listed.Metadata.fullName())
		for _, subset := range listed.Subsets {
			for _, address := range subset.Addresses {
				service.addEndpoint(address, true)
			}
			for _, address := range subset.NotReadyAddresses {
				service.addEndpoint(address, false)
			}
		}
	})
}

func (r *reading) listIngresses(ctx context.Context) step {
	type ingress struct {
		Metadata metadata
		Spec     struct{ IngressClassName string }
		Status   balancerStatus
	}
	return list(ctx, r, "networking.k8s.io", "ingresses", "", func(listed ingress) {
		if listed.Metadata.isDeleted() {
			return
		}
		problem := listed.Status.problem()
		if problem != "" {
			problem += ", and its ingressClassName is " + cmp.Or(listed.Spec.IngressClassName, "not set")
		}
		r.add(&object{
			kind: kindIngress, name: listed.Metadata.fullName(), problem: problem,
			platform: platform().hasNamespace(listed.Metadata.Namespace), platformsFault: true,
		})
	})
}
