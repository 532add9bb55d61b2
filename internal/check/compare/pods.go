package compare

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/diagnose"
)

// pod leaves out the containers' specs.
type pod struct {
	Metadata struct {
		metadata
		Labels          map[string]string
		OwnerReferences []struct{ Kind, Name string }
	}
	Spec struct {
		NodeName      string
		RestartPolicy corev1.RestartPolicy
	}
	Status corev1.PodStatus
}

func (p pod) hasEnded() bool {
	return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
}

func (p pod) isReady() bool {
	for _, condition := range p.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	isDown := func(container corev1.ContainerStatus) bool { return !container.Ready }
	return p.Status.Phase == corev1.PodRunning && !slices.ContainsFunc(p.Status.ContainerStatuses, isDown)
}

// failure says why the pod cannot run. It is empty for one that may only be starting.
func (p pod) failure() string {
	problem, found := diagnose.PodProblem(corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Metadata.Namespace, Name: p.Metadata.Name},
		Spec:       corev1.PodSpec{NodeName: p.Spec.NodeName},
		Status:     p.Status,
	})
	if state := p.state(); found && !strings.Contains(problem.Summary, state) {
		return problem.Summary + " (" + state + ")"
	}
	return problem.Summary
}

// state is the reason of a container that waits, or else the pod's phase.
func (p pod) state() string {
	for _, container := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason != "" {
			return waiting.Reason
		}
	}
	return cmp.Or(p.Status.Reason, string(p.Status.Phase), "no status")
}

// isStatic also covers a pod that is meant to keep running and has no owner, as static pods had before 1.17.
func (p pod) isStatic() bool {
	if owners := p.Metadata.OwnerReferences; len(owners) > 0 {
		return owners[0].Kind == "Node"
	}
	keepsRunning := cmp.Or(p.Spec.RestartPolicy, corev1.RestartPolicyAlways) == corev1.RestartPolicyAlways
	return keepsRunning && !p.hasEnded() && strings.HasSuffix(p.Metadata.Name, "-"+p.Spec.NodeName)
}

func (r *reading) listStaticPods(ctx context.Context) step {
	return list(ctx, r, "", "pods", metav1.NamespaceSystem, func(listed pod) {
		if !listed.isStatic() || listed.Metadata.isDeleted() {
			return
		}
		added := &object{kind: kindStaticPod, name: listed.Metadata.fullName(), platform: true}
		if !listed.isReady() {
			added.problem = "is not ready: " + cmp.Or(listed.failure(), listed.state())
			added.nodes = []string{listed.Spec.NodeName}
		}
		r.add(added)
	})
}

// ownerOf returns the workload that runs a pod, or nil. Only a pod with no owner is looked for among candidates.
func (r *reading) ownerOf(p pod, candidates []*suspect) *object {
	meta := p.Metadata
	if len(meta.OwnerReferences) > 0 {
		owner := meta.OwnerReferences[0]
		if hash := strings.LastIndex(owner.Name, "-"); owner.Kind == "ReplicaSet" && hash > 0 {
			owner.Kind, owner.Name = string(kindDeployment), owner.Name[:hash]
		}
		return r.find(kind(owner.Kind), meta.Namespace+"/"+owner.Name)
	}
	for _, candidate := range candidates {
		labels := candidate.workload.labels
		if len(labels) > 0 && len(meta.Labels) > 0 {
			if hasLabels(meta.Labels, labels) {
				return candidate.object
			}
		} else if strings.HasPrefix(meta.fullName(), candidate.name+"-") {
			return candidate.object
		}
	}
	return nil
}
