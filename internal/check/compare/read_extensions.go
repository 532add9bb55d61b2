package compare

import (
	"context"
	"strings"
)

// servedBy returns an object that the API server reaches through a Service.
func (r *reading) servedBy(of kind, name string, service metadata) *object {
	served := &object{kind: of, name: name, platform: platform().hasNamespace(service.Namespace)}
	if known := r.find(kindService, service.fullName()); known != nil {
		served.backend, served.platform = known.backend, known.platform
	}
	return served
}

func (r *reading) listWebhooks(ctx context.Context) step {
	type configuration struct {
		Metadata metadata
		Webhooks []struct {
			ClientConfig struct {
				Service  *metadata
				CABundle string
			}
		}
	}
	visit := func(listed configuration) {
		for _, hook := range listed.Webhooks {
			if service := hook.ClientConfig.Service; service != nil && !listed.Metadata.isDeleted() {
				r.addWebhook(listed.Metadata.Name, *service, hook.ClientConfig.CABundle != "")
			}
		}
	}
	const group = "admissionregistration.k8s.io"
	both := inOrder(
		list(ctx, r, group, "validatingwebhookconfigurations", "", visit),
		list(ctx, r, group, "mutatingwebhookconfigurations", "", visit))
	return func() error {
		if r.failed[sourceServices] != nil {
			return nil
		}
		return both()
	}
}

// addWebhook adds one webhook of a configuration, which is well only if all of its webhooks are.
func (r *reading) addWebhook(configuration string, service metadata, hasCA bool) {
	var problem string
	if called := r.find(kindService, service.fullName()); called == nil {
		problem = "calls the Service " + service.fullName() + ", which does not exist"
	} else if called.problem != "" {
		problem = "calls the Service " + service.fullName() + ", which " + called.problem
	}
	add := func(of kind, problem string) {
		if r.find(of, configuration) == nil {
			r.add(r.servedBy(of, configuration, service))
		}
		if problem != "" {
			r.find(of, configuration).problem = problem
		}
	}
	add(kindWebhook, problem)
	add(kindWebhookCA, unless(hasCA, "is empty"))
}

func (r *reading) listAPIServices(ctx context.Context) step {
	type apiService struct {
		Metadata metadata
		Spec     struct{ Service metadata }
		Status   struct{ Conditions conditions }
	}
	return list(ctx, r, "apiregistration.k8s.io", "apiservices", "", func(listed apiService) {
		available := listed.Status.Conditions.get("Available")
		// The API server answers for a Local one itself. There is one for each version of each group.
		if available.Reason == "Local" || listed.Metadata.isDeleted() {
			return
		}
		added := r.servedBy(kindAPIService, listed.Metadata.Name, listed.Spec.Service)
		added.platform = added.platform || listed.Spec.Service.Name == ""
		problem := strings.TrimSuffix("is not available: "+available.explanation(), ": ")
		added.problem = unless(available.Status == "True", problem)
		r.add(added)
	})
}
