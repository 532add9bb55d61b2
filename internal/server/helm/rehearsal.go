package helm

import (
	"context"
	"errors"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	rcommon "helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"
)

// rehearsal renders upgrades against the live cluster, and writes nothing.
type rehearsal struct {
	name      string
	operation *action.Upgrade
}

// rehearse works on a copy of the base revision, since Helm refuses even a dry run while another is pending.
func (i *Install) rehearse(ctx context.Context, now *state) (rehearsal, error) {
	sdk, err := i.sdk(ctx, 0)
	if err != nil {
		return rehearsal{}, err
	}
	base, err := storedRelease(sdk, i.spec.Release, now.base.Number)
	if err != nil {
		return rehearsal{}, err
	}
	base.Info.Status = rcommon.StatusDeployed
	inMemory := driver.NewMemory()
	inMemory.SetNamespace(i.spec.Namespace)
	sdk.Releases = storage.Init(inMemory)
	if err := sdk.Releases.Create(base); err != nil {
		return rehearsal{}, err
	}
	operation, err := i.newUpgrade(sdk, base.Version)
	if err == nil {
		operation.DryRunStrategy = action.DryRunServer
	}
	return rehearsal{name: i.spec.Release, operation: operation}, err
}

// image returns the image that the chart would give Rancher's Deployment.
func (r rehearsal) image(ctx context.Context, loaded *chart.Chart, supplied values) (string, error) {
	result, err := r.operation.RunWithContext(ctx, r.name, loaded, supplied)
	rendered, ok := result.(*release.Release)
	if err != nil || !ok {
		return "", err
	}
	for document := range strings.SplitSeq(rendered.Manifest, "\n---") {
		var deployment appsv1.Deployment
		if yaml.Unmarshal([]byte(document), &deployment) == nil && deployment.Kind == "Deployment" {
			return rancherImage(deployment.Spec.Template.Spec), nil
		}
	}
	return "", errors.New("the chart renders no Deployment")
}
