package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// operations is what Rancher's runs of Helm on an app's releases show. Whether one is running is read from its pod.
type operations struct {
	// newest is the one that is running, or else the last. It is nil if there is none.
	newest *rancher.Operation
	// pod is newest's, or nil if that is gone.
	pod *corev1.Pod
	// unread is set if the token may not read them. That is enough for a refresh, but not for a write.
	unread error
}

func (o operations) isRunning() bool { return o.pod != nil && rancher.IsRunningHelm(o.pod) }

func (o operations) name() string {
	if o.newest == nil {
		return "none"
	}
	return o.newest.Metadata.Name
}

// version is zero if there is no operation, or if it is not an upgrade.
func (o operations) version() (target version.Version) {
	if o.newest != nil {
		target, _ = version.ParseChart(o.newest.Version())
	}
	return target
}

// failure returns the end of the log of a Helm that failed, which can quote values.
func (o operations) failure() (log string, hasFailed bool) {
	if o.newest == nil {
		return "", false
	}
	stalled := o.newest.Status.Conditions.Get("Stalled")
	if o.pod != nil {
		if exit := rancher.HelmExit(o.pod); exit != nil && exit.ExitCode != 0 {
			return cmp.Or(exit.Message, stalled.Message), true
		}
	}
	return stalled.Message, stalled.IsTrue()
}

func (d *Driver) readOperations(ctx context.Context) error {
	read, err := d.listOperations(ctx)
	if transport.IsForbidden(err) {
		read, err = operations{unread: err}, nil
	}
	if err == nil {
		d.operations = read
	}
	return err
}

func (d *Driver) listOperations(ctx context.Context) (operations, error) {
	listed, err := d.cached.Operations(d.spec.Cluster.ID, d.app.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil && !transport.IsGone(err) {
		return operations{}, err
	}
	listed = slices.DeleteFunc(listed, func(operation rancher.Operation) bool {
		// Rancher names the release in a second write.
		name := cmp.Or(operation.Status.Release, d.app.Name)
		return !slices.ContainsFunc(d.app.Releases(), func(release inventory.Release) bool { return release.Name == name })
	})
	if len(listed) == 0 {
		return operations{}, nil
	}
	slices.SortStableFunc(listed, func(a, b rancher.Operation) int {
		return a.Metadata.CreationTimestamp.Compare(b.Metadata.CreationTimestamp)
	})
	pods, err := d.operationPods(ctx)
	var found operations
	for _, operation := range listed {
		if found.isRunning() {
			break
		}
		found = operations{newest: &operation, pod: pods[operation.Metadata.Name]}
	}
	return found, err
}

// operationPods has the pods of every Operation in the cluster, by name.
func (d *Driver) operationPods(ctx context.Context) (map[string]*corev1.Pod, error) {
	pods := map[string]*corev1.Pod{}
	listed, err := d.cached.Kube(d.spec.Cluster.ID).Pods(rancher.OperationNamespace).List(ctx, metav1.ListOptions{})
	for _, pod := range listed {
		if strings.HasPrefix(pod.Name, rancher.OperationPodPrefix) {
			pods[pod.Name] = &pod
		}
	}
	return pods, err
}
