package inventory

import (
	"context"
	"fmt"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

const serverVersionSetting = "server-version"

// RancherVersion is the version of Rancher. It is read only for EKS clusters, and for RKE1 clusters on AWS.
func (o *Objects) RancherVersion() string { return o.Settings[serverVersionSetting] }

// RancherHasHazard reports whether one of the catalog's hazards covers RancherVersion.
func (o *Objects) RancherHasHazard(id string) bool {
	running, _ := version.ParseReported(o.RancherVersion())
	hazard, listed := o.Catalog.Hazard(id)
	return listed && hazard.Rancher.Contains(running)
}

// IsEnabled reads a cluster annotation that is "true", "false", or anything else to follow a setting's value.
func (o *Objects) IsEnabled(annotation, settingValue string) bool {
	switch o.Management.Annotations[annotation] {
	case "true":
		return true
	case "false":
		return false
	default:
		return settingValue == "true"
	}
}

// neededSetting names the Rancher setting that the cluster's driver needs, if any.
func (o *Objects) neededSetting() string {
	switch {
	case o.UpgradesByPlans():
		return VersionManagementSetting
	case o.Kind == version.KindEKS, o.Kind == version.KindRKE1 && o.RKE1CloudProvider() == "aws":
		return serverVersionSetting
	default:
		return ""
	}
}

// readSettings reads each setting once, however many clusters need it.
func readSettings(ctx context.Context, client *rancher.Client, clusters ...*Objects) error {
	settings := map[string]string{}
	for _, objects := range clusters {
		name := objects.neededSetting()
		if _, isRead := settings[name]; name != "" && !isRead {
			value, err := readSetting(ctx, client, name)
			if err != nil {
				return err
			}
			settings[name] = value
		}
		objects.Settings = settings
	}
	return nil
}

// ReadOptionalSetting returns "" for a setting that this Rancher is too old to have.
func ReadOptionalSetting(ctx context.Context, client *rancher.Client, name string) (string, error) {
	value, err := client.Setting(ctx, name)
	if err != nil && !transport.IsGone(err) {
		return "", fmt.Errorf("reading the setting %s: %w", name, err)
	}
	return value, nil
}
