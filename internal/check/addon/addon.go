// Package addon verifies the charts that RKE2 and K3s install, and the workloads that a user waits for.
//
// It checks three things of each add-on: that its Job installed a release, that the release has the configured
// values, and that the live objects match the release's manifest. Findings name fields, and never quote what a
// release or a configuration holds.
package addon

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/background"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/workload"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/helmrelease"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
)

// RepairDrift is the repair that removes a field which only the live object has.
const RepairDrift = "addon-drift"

// addonsAtOnce limits how many add-ons are inspected concurrently.
const addonsAtOnce = 4

var (
	notInstalled     = finding.MustRule(finding.StageVerify, "addon-not-installed")
	configNotApplied = finding.MustRule(finding.StageVerify, "addon-config-not-applied")
	drift            = finding.MustRule(finding.StageVerify, "addon-drift")
	unavailable      = finding.MustRule(finding.StageVerify, "addon-unavailable")
)

// IsFinding reports a finding of the kind that Inspect gives.
func IsFinding(found finding.Finding) bool {
	return slices.Contains([]string{notInstalled.ID, configNotApplied.ID, drift.ID, unavailable.ID}, found.ID)
}

// Inspect lists what is wrong with a cluster's add-ons now. It writes nothing. releases may be nil.
func Inspect(
	ctx context.Context, api kube.Client, cluster string, ignored workload.IgnoredNodes, releases *helmrelease.Cache,
) []finding.Finding {
	charts, configs, err := readCharts(ctx, api)
	if err != nil {
		needs := "list on helmcharts and helmchartconfigs of " + rancher.HelmV1.Group
		return check.Unknown(drift.ID, finding.Cluster(cluster), err, needs)
	}
	reader := &reader{api: api, ignored: ignored, releases: releases}
	found := make([][]finding.Finding, len(charts))
	var group errgroup.Group
	group.SetLimit(addonsAtOnce)
	for i, chart := range charts {
		group.Go(func() error {
			found[i] = reader.inspect(ctx, chart, configs[chart.fullName()])
			return nil
		})
	}
	_ = group.Wait() // Every failure is among the findings.
	return finding.Sorted(slices.Concat(found...))
}

func (r *reader) inspect(ctx context.Context, chart, config chart) []finding.Finding {
	release, found := r.installedRelease(ctx, chart)
	if len(found) > 0 {
		return found
	}
	found = compareValues(chart, config, release)
	objects, unknown := r.objects(ctx, chart, release)
	for _, object := range objects {
		found = append(found, object.findings()...)
	}
	return append(found, unknown...)
}

// installedRelease returns the release, or why it cannot be compared with anything yet.
func (r *reader) installedRelease(ctx context.Context, chart chart) (helmrelease.Release, []finding.Finding) {
	checking := background.Start(ctx, func(ctx context.Context) ([]finding.Finding, error) {
		return r.checkJob(ctx, chart), nil
	})
	revision, err := r.latestRevision(ctx, chart)
	if found, _ := checking.Wait(); len(found) > 0 {
		return helmrelease.Release{}, found
	}
	needs := "get and list on secrets in " + chart.releaseNamespace()
	if err != nil {
		return helmrelease.Release{}, check.Unknown(drift.ID, chart.ref(), err, needs)
	}
	if revision.Status != helmrelease.StatusDeployed {
		message := "the add-on has no Helm release in " + chart.releaseNamespace()
		if revision.Number > 0 {
			message = fmt.Sprintf("revision %d of the add-on's release is %s", revision.Number, revision.Status)
		}
		found := chart.notInstalled(check.Evidence{Message: message, Detail: failingDetail, Since: revision.Modified})
		return helmrelease.Release{}, []finding.Finding{found}
	}
	release, err := r.releases.Get(ctx, r.api, revision)
	return release, check.Unknown(drift.ID, chart.ref(), err, needs)
}
