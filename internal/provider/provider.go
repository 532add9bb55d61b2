// Package provider speaks Terraform: schemas, state and diagnostics. Package upgrade does the work.
//
// To follow target_version from the schema to the write, read these in order:
//
//   - target_arguments.go declares it, and puts it in an upgrade.Request.
//   - resource_cluster.go adds the cluster, in newUpgrade.
//   - lifecycle_plan.go calls Plan, in upgrade/plan.go, and stores the hops in Terraform's plan.
//   - lifecycle_apply.go passes those hops to Apply, in upgrade/apply.go, which calls engine.Run.
package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// Address is the provider's source address. The build reads it from here.
const Address = "registry.terraform.io/rancherupgrade/rancherupgrade"

type rancherUpgrade struct {
	version string
}

func (p *rancherUpgrade) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "rancherupgrade"
	resp.Version = p.version
}

func (p *rancherUpgrade) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Upgrades Rancher and its Kubernetes clusters, one supported hop at a time.",
		Attributes: map[string]schema.Attribute{
			"api_url": optionalString(
				"Rancher's address. Without one, only offline routes and functions work. Defaults to `RANCHER_URL`."),
			"token_key": optionalSecret(
				"An API token that is not scoped to a cluster, as `token-xxxxx:secret`. Defaults to `RANCHER_TOKEN_KEY`."),
			"access_key": optionalSecret(
				"The first half of an API token, instead of `token_key`. Defaults to `RANCHER_ACCESS_KEY`."),
			"secret_key": optionalSecret("The second half of an API token. Defaults to `RANCHER_SECRET_KEY`."),
			"ca_certs": optionalString(
				"The PEM certificates to trust for Rancher, instead of the system's. Defaults to `RANCHER_CA_CERTS`."),
			"insecure": optionalBool("Do not verify Rancher's certificate. Defaults to `RANCHER_INSECURE`, or false."),
			"poll_interval": optionalString(
				"How often to poll what cannot be watched, such as a gate or a Rancher hop. Defaults to `5s`.",
				positiveDuration),
			"max_requests_per_second": optionalNumber(
				"The most requests that this provider sends to Rancher in a second, or 0 for no limit. Lock renewals never "+
					"wait for it. Defaults to `RANCHER_MAX_REQUESTS_PER_SECOND`, or 100.", int64validator.AtLeast(0)),
			"catalog_overrides": optionalString(
				"JSON or YAML text that adds to, or corrects, the built-in catalog of releases and hazards."),
			"docker":             dockerConnectionAttribute(),
			"kubernetes":         kubernetesAttribute(),
			"endpoints":          endpointsAttribute(),
			"notifications":      notificationsAttribute(),
			"registries":         registriesAttribute(),
			"helm_secret_values": helmSecretValuesAttribute(),
		},
	}
}

func (p *rancherUpgrade) Configure(
	ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse,
) {
	configured := newBackend(ctx, req.Config, p.version, &resp.Diagnostics)
	command := readCommandLine(ctx)
	configured.destroying, configured.AppliesSavedPlan = command.isDestroy(), command.appliesSavedPlan()
	if configured.destroying {
		// Removing a resource from state needs no Rancher.
		resp.Diagnostics = asWarnings(resp.Diagnostics)
	}
	resp.ResourceData = configured
	resp.DataSourceData = configured
	resp.ActionData = configured
	resp.ListResourceData = configured
}

func (p *rancherUpgrade) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		newAppResource, newClusterResource, newServerResource, newGuardResource, newRolloutResource,
	}
}

func (p *rancherUpgrade) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		newClusterDataSource, newClustersDataSource, newPreflightDataSource, newRouteDataSource,
		func() datasource.DataSource { return &readinessDataSource{providerVersion: p.version} },
	}
}

func (p *rancherUpgrade) Actions(context.Context) []func() action.Action {
	return []func() action.Action{
		newApproveAction, newRestoreAction, newRestoreServerAction, newSnapshotAction, newWaitAction,
	}
}

func (p *rancherUpgrade) ListResources(context.Context) []func() list.ListResource {
	return []func() list.ListResource{newClusterList}
}

func (p *rancherUpgrade) Functions(context.Context) []func() function.Function {
	return []func() function.Function{newDiagnoseFunction, newCheckHopFunction, newCompareVersionsFunction}
}
