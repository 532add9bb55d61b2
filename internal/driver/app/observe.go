package app

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/addon"
	appcheck "github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/app"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/workload"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/helmrelease"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// helmOperationTime is twice Helm's default timeout. Someone's helm command may still be running for that long.
const helmOperationTime = 10 * time.Minute

// Observe implements driver.Driver. Each release and each of its workloads counts as a node.
func (d *Driver) Observe(ctx context.Context) (driver.Observation, error) {
	if err := d.readApp(ctx); err != nil {
		return driver.Observation{}, err
	}
	if err := d.readOperations(ctx); err != nil {
		return driver.Observation{}, err
	}
	if d.app.Status == helmrelease.StatusDeployed {
		d.lastDeployed = d.app.Version
	}
	observed := driver.Observation{Desired: d.desired(), Reported: d.lastDeployed}
	if d.operations.isRunning() {
		message := "waiting for Helm's pod " + d.operations.pod.Name
		observed.Pending = []driver.Pending{{Message: message, InProgress: !d.operations.version().IsZero()}}
	}
	d.observeReleases(&observed)
	if err := d.observeWorkloads(ctx, &observed); err != nil {
		return driver.Observation{}, err
	}
	return observed, nil
}

// readApp lists the cluster's apps the first time, and then reads only this app's releases.
func (d *Driver) readApp(ctx context.Context) error {
	if d.app.Name == "" {
		found, err := d.findApp(ctx)
		d.app = found
		return err
	}
	var releases []inventory.Release
	for _, release := range d.app.Releases() {
		read, err := d.cached.Apps(d.spec.Cluster.ID, release.Namespace).Get(ctx, release.Name)
		if transport.IsGone(err) {
			// Rancher makes an App anew at times. The next observation tells that from an uninstall.
			d.app.Name = ""
			return fmt.Errorf("the release %s was not found", release.FullName())
		}
		if err != nil {
			return err
		}
		releases = append(releases, inventory.ReleaseOf(read))
	}
	if d.app.Release = releases[len(releases)-1]; d.app.CRD != nil {
		d.app.CRD = &releases[0]
	}
	return nil
}

func (d *Driver) findApp(ctx context.Context) (inventory.App, error) {
	apps, err := inventory.ReadApps(ctx, d.deps.Client, d.deps.Catalog, d.spec.Cluster.ID)
	if err != nil {
		return inventory.App{}, err
	}
	var names []string
	for _, app := range apps {
		if app.Chart.Name == d.spec.Chart {
			return app, nil
		}
		names = append(names, app.Chart.Name)
	}
	return inventory.App{}, Missing(d.spec.Cluster.Name, d.spec.Chart, names)
}

// Missing is the finding for a chart that is not among those of a cluster.
func Missing(cluster, chart string, installed []string) finding.Finding {
	summary := fmt.Sprintf("cluster %s has no release of the chart %s", cluster, chart)
	if near := text.Near(chart, installed); len(near) > 0 {
		summary += ". Did you mean " + text.List(near) + "?"
	}
	return NotInstalled.On(appcheck.Subject(cluster, chart), "%s", summary)
}

// desired is the highest version that Helm has been given. A CRD chart that is deployed ahead of its app does not
// count: the rest of that hop is made like a new one, with its checks.
func (d *Driver) desired() version.Version {
	candidates := []version.Version{d.app.Version, d.attempt.to}
	if d.operations.isRunning() {
		candidates = append(candidates, d.operations.version())
	}
	if crd := d.app.CRD; crd != nil && !d.countsAsDeployed(*crd) {
		candidates = append(candidates, crd.Version)
	}
	return slices.MaxFunc(candidates, version.Version.Compare)
}

// countsAsDeployed includes a failed revision that the user has accepted. Continue still fails a hop that ends in one.
func (d *Driver) countsAsDeployed(release inventory.Release) bool {
	isAccepted := release.Status == helmrelease.StatusFailed && d.deps.Settings.Accept.Covers(failedFinding(release))
	return release.Status == helmrelease.StatusDeployed || isAccepted
}

func (d *Driver) observeReleases(observed *driver.Observation) {
	isUpdated := d.app.Version.Matches(observed.Desired)
	for _, release := range d.app.Releases() {
		observed.Nodes = append(observed.Nodes, driver.Node{
			Name: "release " + release.FullName(),
			// A CRD chart that someone left behind must not hold up the hop that would move it.
			Updated: isUpdated || release.Version.CompareStated(observed.Desired) >= 0,
			Ready:   d.countsAsDeployed(release),
		})
		switch {
		case release.Status == helmrelease.StatusDeployed || d.operations.isRunning():
		case release.Status == helmrelease.StatusFailed:
			observed.Findings = append(observed.Findings, failedFinding(release))
		case d.isAbandoned(release):
			observed.Findings = append(observed.Findings, pendingFinding(release))
		}
	}
}

// isAbandoned reports that the Helm which left a release pending has ended, given that no Operation is running.
func (d *Driver) isAbandoned(release inventory.Release) bool {
	return d.operations.version().Matches(release.Version) ||
		d.api.ServerTime().Sub(release.Deployed) > helmOperationTime
}

func failedFinding(release inventory.Release) finding.Finding {
	const format = "revision %d of the release, with the chart %s, has failed"
	found := check.Found(finding.Object(release.FullName()), format, release.Revision, release.Version).
		Finding(releaseFailed)
	found.Permanent = true
	return found
}

func pendingFinding(release inventory.Release) finding.Finding {
	const format = "revision %d of the release, with the chart %s, was left %s, and Helm starts no other"
	found := releasePending.On(finding.Object(release.FullName()), format, release.Revision, release.Version,
		release.Status)
	found.Permanent = true
	return found.WithRemedy("Find the last deployed revision with `helm -n %[1]s history %[2]s`, return to it with "+
		"`helm -n %[1]s rollback %[2]s REVISION`, and run `terraform apply`.", release.Namespace, release.Name)
}

func (d *Driver) observeWorkloads(ctx context.Context, observed *driver.Observation) error {
	d.unavailable = nil
	api := d.cached.Kube(d.spec.Cluster.ID)
	ignored := sync.OnceValue(func() workload.IgnoredNodes { return d.ignoredNodes(ctx) })
	for _, named := range workloadsOf(d.app) {
		reason, err := named.NotReady(ctx, api, workload.IgnoredNodes{})
		if reason != "" && named.Kind == workload.DaemonSet && !ignored().IsEmpty() {
			reason, err = named.NotReady(ctx, api, ignored())
		}
		if err != nil {
			return err
		}
		subject := finding.Object(named.Namespace + "/" + named.Name)
		found := check.Found(subject, "%s %s %s", named.Kind, subject, reason).Finding(workloadUnavailable)
		node := driver.Node{
			Name: named.Kind + " " + subject.Name, Ready: reason == "",
			// Until Helm has made the new revision, these are the old one's workloads.
			Updated: d.app.Version.Matches(observed.Desired),
			LeftOut: reason != "" && d.deps.Settings.Accept.Covers(found),
		}
		if node.LeftOut {
			observed.Findings = append(observed.Findings, found)
		} else if !node.Ready {
			d.unavailable = append(d.unavailable, found)
		}
		observed.Nodes = append(observed.Nodes, node)
	}
	return nil
}

func workloadsOf(app inventory.App) (workloads []addon.Workload) {
	kinds := []string{workload.Deployment, workload.DaemonSet, workload.StatefulSet}
	for _, release := range app.Releases() {
		for _, object := range release.Resources {
			if object.APIVersion == "apps/v1" && slices.Contains(kinds, object.Kind) {
				namespace := cmp.Or(object.Namespace, release.Namespace)
				workloads = append(workloads, addon.NewWorkload(object.Kind, namespace, object.Name))
			}
		}
	}
	return workloads
}

// ignoredNodes names the nodes that `accept` makes the cluster's own hops ignore. None is if they cannot be read.
func (d *Driver) ignoredNodes(ctx context.Context) workload.IgnoredNodes {
	if len(d.deps.Settings.Accept) == 0 {
		return workload.IgnoredNodes{}
	}
	cluster, _ := d.deps.ObserveCluster(ctx)
	ignored := driver.IgnoredNodes(d.spec.Cluster.Subject(), cluster, d.deps.Settings.Accept)
	return workload.IgnoredNodes{Down: slices.Collect(maps.Keys(ignored))}
}
