package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
)

// Webhooks is what was read of one cluster's admission webhooks.
type Webhooks struct {
	// backends are the Services behind webhooks that fail closed, by namespace/name.
	backends map[string]*backend
	// err is why the webhook configurations could not be listed.
	err error
	// rancherRegistered reports a configuration named rancher.cattle.io.
	rancherRegistered bool
	// rancherDeploymentGone is read only if Rancher's webhook has no endpoint.
	rancherDeploymentGone bool
	rancherDeploymentErr  error
	// dryRunErr is the outcome of a dry run that has to pass Rancher's webhook.
	dryRunErr error
}

// backend is a Service, and the fail-closed webhooks that call it.
type backend struct {
	service  admissionv1.ServiceReference
	webhooks []string
	rules    []admissionv1.RuleWithOperations
	serving  bool
	// err is why serving is not known.
	err error
}

// webhookConfiguration has what validating and mutating configurations share.
type webhookConfiguration struct {
	Metadata metav1.ObjectMeta
	Webhooks []struct {
		Name          string
		FailurePolicy admissionv1.FailurePolicyType
		ClientConfig  struct{ Service *admissionv1.ServiceReference }
		Rules         []admissionv1.RuleWithOperations
	}
}

// ReadWebhooks reads a cluster's webhooks and the Services behind them. Its only write is a dry run.
func ReadWebhooks(ctx context.Context, api kube.Client) Webhooks {
	hooks := Webhooks{backends: map[string]*backend{}}
	start := func(resource string) kube.List[webhookConfiguration] {
		configurations := kube.For[webhookConfiguration](api, admissionv1.SchemeGroupVersion.WithResource(resource), "")
		return configurations.StartList(ctx, metav1.ListOptions{})
	}
	validating, mutating := start("validatingwebhookconfigurations"), start("mutatingwebhookconfigurations")
	defer mutating.Stop()
	for _, configurations := range []kube.List[webhookConfiguration]{validating, mutating} {
		if err := configurations.Each(ctx, hooks.add); err != nil {
			return Webhooks{err: err}
		}
	}
	var group errgroup.Group
	group.SetLimit(readsAtOnce)
	for _, called := range hooks.backends {
		group.Go(func() error {
			called.serving, called.err = isServing(ctx, api, called.service)
			return nil
		})
	}
	_ = group.Wait() // Each backend keeps its own error.
	switch own := hooks.backends[rancherWebhook]; {
	case !hooks.rancherRegistered || own == nil:
	case own.serving || own.err != nil:
		hooks.dryRunErr = dryRunNamespace(ctx, api)
	default:
		_, err := api.Deployments("cattle-system").Get(ctx, "rancher-webhook")
		hooks.rancherDeploymentGone = transport.IsGone(err)
		hooks.rancherDeploymentErr = unlessGone(err)
	}
	return hooks
}

func (w *Webhooks) add(configuration webhookConfiguration) error {
	if configuration.Metadata.Name == rancherConfiguration {
		w.rancherRegistered = true
	}
	for _, hook := range configuration.Webhooks {
		service := hook.ClientConfig.Service
		if service == nil || hook.FailurePolicy == admissionv1.Ignore || len(hook.Rules) == 0 {
			continue
		}
		name := service.Namespace + "/" + service.Name
		if w.backends[name] == nil {
			w.backends[name] = &backend{service: *service}
		}
		called := w.backends[name]
		called.rules = append(called.rules, hook.Rules...)
		if !slices.Contains(called.webhooks, hook.Name) {
			called.webhooks = append(called.webhooks, hook.Name)
		}
	}
	return nil
}

func (w Webhooks) allErrors() error {
	errs := []error{w.err, w.rancherDeploymentErr, w.dryRunErr}
	for _, called := range w.backends {
		errs = append(errs, called.err)
	}
	return errors.Join(errs...)
}

func isServing(ctx context.Context, api kube.Client, reference admissionv1.ServiceReference) (bool, error) {
	// corev1.Endpoints is deprecated, but the oldest clusters have no EndpointSlices.
	type endpoints struct {
		Subsets []struct{ Addresses []struct{} }
	}
	resource := corev1.SchemeGroupVersion.WithResource("endpoints")
	listed, err := kube.For[endpoints](api, resource, reference.Namespace).Get(ctx, reference.Name)
	if !transport.IsGone(err) {
		ready := 0
		for _, subset := range listed.Subsets {
			ready += len(subset.Addresses)
		}
		return ready > 0, err
	}
	// A Service without a selector leads elsewhere, by an external name or by EndpointSlices of its own.
	service, err := api.Services(reference.Namespace).Get(ctx, reference.Name)
	return err == nil && len(service.Spec.Selector) == 0, unlessGone(err)
}

// dryRunNamespace shows what healthy pods cannot: whether the API server gets through to them.
func dryRunNamespace(ctx context.Context, api kube.Client) error {
	_, err := api.Namespaces().DryRunCreate(ctx, corev1.Namespace{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: "rancherupgrade-dry-run"},
	})
	if err == nil || transport.IsConflict(err) {
		return nil
	}
	// A policy that refuses the namespace has answered.
	if strings.Contains(err.Error(), "denied the request") || strings.Contains(err.Error(), "denied request") {
		return nil
	}
	return err
}
