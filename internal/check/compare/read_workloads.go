package compare

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

type workloadState struct {
	pods finding.Pods
	// rolling is set while a rollout has begun and not ended, and withinBudget if it may take down what is missing.
	rolling, withinBudget bool
	// failure is what its controller reports.
	failure string
	// labels are those of its pods.
	labels map[string]string
}

type rolloutStrategy struct {
	RollingUpdate struct{ MaxUnavailable *intstr.IntOrString }
}

// listedWorkload has the fields of all three kinds.
type listedWorkload struct {
	Metadata metadata
	Spec     struct {
		Replicas                 *int
		Strategy, UpdateStrategy rolloutStrategy
		Selector                 struct{ MatchLabels map[string]string }
		Template                 struct {
			Metadata struct{ Labels map[string]string }
			Spec     struct{ PriorityClassName string }
		}
	}
	Status struct {
		Replicas, UpdatedReplicas                      int
		DesiredNumberScheduled, UpdatedNumberScheduled int
		ReadyReplicas, AvailableReplicas               *int
		NumberReady, NumberAvailable                   *int
		Conditions                                     conditions
	}
}

func (r *reading) listWorkloads(ctx context.Context) step {
	var steps []step
	for _, of := range workloadKinds {
		steps = append(steps, list(ctx, r, "apps", strings.ToLower(string(of))+"s", "", func(listed listedWorkload) {
			if !listed.Metadata.isDeleted() {
				r.addWorkload(of, listed)
			}
		}))
	}
	return inOrder(steps...)
}

func (r *reading) addWorkload(of kind, listed listedWorkload) {
	meta, state := listed.Metadata, listed.state(of)
	added := &object{
		kind: of, name: meta.fullName(), workload: state,
		platform: platform().hasWorkload(meta.Namespace, meta.Name, listed.Spec.Template.Spec.PriorityClassName),
	}
	if pods := state.pods; missing(pods) > 0 {
		added.problem = fmt.Sprintf("has %d of %s available", pods.Available, text.Count(pods.Wanted, "pod"))
	}
	r.add(added)
	for name, value := range state.labels {
		at := label{meta.Namespace, name, value}
		r.byLabel[at] = append(r.byLabel[at], added)
	}
}

func (w listedWorkload) state(of kind) *workloadState {
	status := w.Status
	state := &workloadState{labels: w.Spec.Template.Metadata.Labels}
	if len(state.labels) == 0 {
		state.labels = w.Spec.Selector.MatchLabels
	}
	state.pods = finding.Pods{
		Available: lowest(status.ReadyReplicas, status.AvailableReplicas, status.NumberReady, status.NumberAvailable),
		Wanted:    max(1, status.Replicas),
	}
	if of == kindDaemonSet {
		state.pods.Wanted = max(0, status.DesiredNumberScheduled)
	} else if w.Spec.Replicas != nil {
		state.pods.Wanted = max(0, *w.Spec.Replicas)
	}
	if failure := status.Conditions.get("ReplicaFailure"); failure.Status == "True" {
		state.failure = failure.explanation()
	} else if progress := status.Conditions.get("Progressing"); progress.Status == "False" {
		state.failure = progress.explanation()
	}
	updated := status.UpdatedReplicas + status.UpdatedNumberScheduled
	state.rolling = updated > 0 && updated < max(state.pods.Wanted, status.Replicas)
	state.withinBudget = state.pods.Available > 0 && missing(state.pods) <= w.maxUnavailable(of, state.pods.Wanted)
	return state
}

// maxUnavailable has Kubernetes' defaults and rounding.
func (w listedWorkload) maxUnavailable(of kind, wanted int) int {
	limit := cmp.Or(w.Spec.UpdateStrategy.RollingUpdate.MaxUnavailable, new(intstr.FromInt32(1)))
	if of == kindDeployment {
		limit = cmp.Or(w.Spec.Strategy.RollingUpdate.MaxUnavailable, new(intstr.FromString("25%")))
	}
	count, _ := intstr.GetScaledValueFromIntOrPercent(limit, wanted, of == kindDaemonSet)
	return count
}

// lowest ignores a count that is absent: a StatefulSet has no availableReplicas before Kubernetes 1.22.
func lowest(counts ...*int) int {
	var least *int
	for _, count := range counts {
		if count != nil && (least == nil || *count < *least) {
			least = count
		}
	}
	return max(0, *cmp.Or(least, new(0)))
}

// selected returns the workload that has the most available pods among those that a Service selects, or nil.
func (r *reading) selected(namespace string, selector map[string]string) (best *object) {
	var candidates []*object
	for name, value := range selector {
		having := r.byLabel[label{namespace, name, value}]
		if len(having) == 0 {
			return nil
		}
		if candidates == nil || len(having) < len(candidates) {
			candidates = having
		}
	}
	for _, candidate := range candidates {
		isBetter := best == nil || candidate.workload.pods.Available > best.workload.pods.Available
		if isBetter && hasLabels(candidate.workload.labels, selector) {
			best = candidate
		}
	}
	return best
}

// findWorkload returns the workload of any kind that has a namespace/name, or nil.
func (r *reading) findWorkload(name string) *object {
	return cmp.Or(r.find(kindDeployment, name), r.find(kindDaemonSet, name), r.find(kindStatefulSet, name))
}

func hasLabels(labels, wanted map[string]string) bool {
	for name, value := range wanted {
		if labels[name] != value {
			return false
		}
	}
	return true
}
