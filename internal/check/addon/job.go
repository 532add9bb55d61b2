package addon

import (
	"cmp"
	"context"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
)

// failingDetail is the Detail of an add-on that does not install. It is the same for each Job, so that a hop is not
// blamed for running again a chart that had already failed.
const failingDetail = "failing"

// checkJob has no findings once the add-on's Job has succeeded, or has been deleted.
func (r *reader) checkJob(ctx context.Context, chart chart) []finding.Finding {
	if failed := chart.Status.Conditions.Get("Failed"); failed.IsTrue() {
		// The condition's message can quote values.
		message := "the HelmChart has the condition Failed: " + failed.Reason
		return []finding.Finding{chart.notInstalled(check.Evidence{Message: message, Detail: failingDetail})}
	}
	namespace := chart.Metadata.Namespace
	job, err := r.api.Jobs(namespace).Get(ctx, chart.jobName())
	switch {
	case transport.IsGone(err):
		return nil
	case err != nil:
		return check.Unknown(notInstalled.ID, chart.ref(), err, "get on jobs in "+namespace)
	case job.Status.Succeeded > 0:
		return nil
	}
	return []finding.Finding{r.explainUnfinishedJob(ctx, chart, &job)}
}

func (r *reader) explainUnfinishedJob(ctx context.Context, chart chart, job *batchv1.Job) finding.Finding {
	name := chart.jobName()
	for _, condition := range job.Status.Conditions {
		if condition.Type == batchv1.JobFailed && condition.Status == corev1.ConditionTrue {
			reason := cmp.Or(condition.Message, condition.Reason, "Failed True")
			message := fmt.Sprintf("the Job %s has given up: %s", name, reason)
			found := chart.notInstalled(check.Evidence{Message: message, Detail: failingDetail})
			found.Permanent = true
			return found
		}
	}
	created := job.CreationTimestamp.UTC()
	// The Job restarts its one pod a thousand times before it fails, so only the pod shows a failure.
	if problem, found := firstPodProblem(ctx, r.api, chart.Metadata.Namespace, "job-name="+name); found {
		message := fmt.Sprintf("the Job %s does not finish: %s", name, problem.Summary)
		return chart.notInstalled(check.Evidence{Message: message, Detail: failingDetail, Since: created})
	}
	return chart.notInstalled(check.Evidence{
		Message: fmt.Sprintf("the Job %s has not finished", name),
		Detail:  runningDetail + created.String(),
		Since:   created,
	})
}

func (c chart) notInstalled(evidence check.Evidence) finding.Finding {
	evidence.Subject = c.ref()
	evidence.Remedy = fmt.Sprintf("Read the log of the Job's pod: `kubectl -n %s logs job/%s`.",
		c.Metadata.Namespace, c.jobName())
	return evidence.Finding(notInstalled)
}

// RunningJobs names the Jobs of the packaged add-ons that have not ended. Inspect reports a list that fails.
func RunningJobs(ctx context.Context, api kube.Client) (names []string) {
	ofAddons := metav1.ListOptions{LabelSelector: "helmcharts.helm.cattle.io/chart"}
	jobs, _ := kube.As[rancher.Job](api.Jobs(metav1.NamespaceSystem)).List(ctx, ofAddons)
	for _, listed := range jobs {
		if listed.Status.Succeeded == 0 && !listed.Status.Conditions.Get(string(batchv1.JobFailed)).IsTrue() {
			names = append(names, listed.Metadata.Name)
		}
	}
	return names
}
