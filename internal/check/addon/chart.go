package addon

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
)

// chart is a HelmChart, or the HelmChartConfig of the same name.
type chart struct {
	Metadata rancher.Meta `json:"metadata"`
	Spec     struct {
		TargetNamespace string                     `json:"targetNamespace"`
		ValuesContent   string                     `json:"valuesContent"`
		Values          json.RawMessage            `json:"values"`
		ValuesSecrets   []struct{}                 `json:"valuesSecrets"`
		Set             map[string]json.RawMessage `json:"set"`
	} `json:"spec"`
	Status struct {
		JobName    string             `json:"jobName"`
		Conditions rancher.Conditions `json:"conditions"`
	} `json:"status"`
}

func (c chart) fullName() string { return c.Metadata.Namespace + "/" + c.Metadata.Name }

func (c chart) ref() finding.Ref { return finding.Object(c.fullName()) }

func (c chart) releaseNamespace() string { return cmp.Or(c.Spec.TargetNamespace, c.Metadata.Namespace) }

func (c chart) jobName() string { return cmp.Or(c.Status.JobName, "helm-install-"+c.Metadata.Name) }

func (c chart) isManaged() bool {
	_, unmanaged := c.Metadata.Annotations["helmcharts.helm.cattle.io/unmanaged"]
	return !unmanaged && c.Metadata.DeletionTimestamp.IsZero()
}

func helmCharts(api kube.Client, namespace string) kube.Resource[chart] {
	return kube.For[chart](api, rancher.HelmV1.WithResource("helmcharts"), namespace)
}

// readCharts returns the managed HelmCharts, and the HelmChartConfigs by namespace/name.
func readCharts(ctx context.Context, api kube.Client) ([]chart, map[string]chart, error) {
	configList := kube.For[chart](api, rancher.HelmV1.WithResource("helmchartconfigs"), metav1.NamespaceAll).
		StartList(ctx, metav1.ListOptions{})
	defer configList.Stop()
	charts, err := helmCharts(api, metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if transport.IsNotFound(err) && lacksHelmController(ctx, api) {
		return nil, nil, nil
	}
	charts = slices.DeleteFunc(charts, func(c chart) bool { return !c.isManaged() })
	if err != nil || len(charts) == 0 {
		return nil, nil, err
	}
	configs := map[string]chart{}
	err = configList.Each(ctx, func(config chart) error {
		configs[config.fullName()] = config
		return nil
	})
	return charts, configs, err
}

// lacksHelmController asks the API server's discovery, since an ingress answers 404 too.
func lacksHelmController(ctx context.Context, api kube.Client) bool {
	groups, err := api.Groups(ctx)
	isHelm := func(group metav1.APIGroup) bool { return group.Name == rancher.HelmV1.Group }
	return err == nil && len(groups) > 0 && !slices.ContainsFunc(groups, isHelm)
}
