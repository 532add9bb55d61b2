package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade/install"
)

type providerModel struct {
	APIURL           types.String `tfsdk:"api_url"`
	TokenKey         types.String `tfsdk:"token_key"`
	AccessKey        types.String `tfsdk:"access_key"`
	SecretKey        types.String `tfsdk:"secret_key"`
	CACerts          types.String `tfsdk:"ca_certs"`
	Insecure         types.Bool   `tfsdk:"insecure"`
	PollInterval     types.String `tfsdk:"poll_interval"`
	MaxRequestRate   types.Int64  `tfsdk:"max_requests_per_second"`
	CatalogOverrides types.String `tfsdk:"catalog_overrides"`

	Docker           *dockerConnectionModel `tfsdk:"docker"`
	Kubernetes       *kubernetesModel       `tfsdk:"kubernetes"`
	Endpoints        []endpointModel        `tfsdk:"endpoints"`
	Notifications    []notificationModel    `tfsdk:"notifications"`
	Registries       []registryModel        `tfsdk:"registries"`
	HelmSecretValues types.Map              `tfsdk:"helm_secret_values"`
}

// newBackend makes no request. If the configuration is invalid, the session is offline and gives the errors as its
// reason: only a destroy continues with it.
func newBackend(ctx context.Context, config tfsdk.Config, providerVersion string, diags *diag.Diagnostics) *backend {
	if !config.Raw.IsFullyKnown() {
		// An environment variable must not take the place of an unknown value.
		return offlineBackend(catalog.Embedded(), upgrade.ErrConfigUnknown)
	}
	var model providerModel
	diags.Append(config.Get(ctx, &model)...)
	known, err := catalog.Load(model.CatalogOverrides.ValueString())
	if err != nil {
		diags.AddAttributeError(path.Root("catalog_overrides"), "Invalid catalog_overrides", text.CleanLines(err.Error()))
	}
	receivers := receiversOf(model.Notifications, diags)
	if diags.HasError() {
		return offlineBackend(cmp.Or(known, catalog.Embedded()), errorOf(*diags))
	}
	if model.url() == "" {
		return offlineBackend(known, upgrade.ErrNoURL)
	}
	estate, err := model.connect(known, providerVersion)
	if err == nil {
		estate.Endpoints, err = endpointsOf(model.Endpoints)
	}
	if err != nil {
		diags.AddError("Invalid provider configuration", text.CleanLines(err.Error()))
		return offlineBackend(known, errorOf(*diags))
	}
	estate.Registries = registriesOf(model.Registries)
	session := upgrade.NewSession(estate)
	session.Receivers = receivers
	return &backend{
		Session: session,
		docker:  install.NewDockerAccess(model.Docker.config()),
		helm: install.HelmAccess{
			Kubernetes:   model.Kubernetes.connection,
			Registries:   estate.Registries,
			SecretValues: stringMap(model.HelmSecretValues),
		},
	}
}

func offlineBackend(known *catalog.Catalog, reason error) *backend {
	return &backend{Session: upgrade.NewOfflineSession(known, reason)}
}

func errorOf(diags diag.Diagnostics) error {
	var errs []error
	for _, problem := range diags.Errors() {
		errs = append(errs, fmt.Errorf("%s: %s", problem.Summary(), problem.Detail()))
	}
	return errors.Join(errs...)
}

// EstateFromEnvironment connects to Rancher as an empty provider block would, with the RANCHER_* variables.
func EstateFromEnvironment(providerVersion string) (*upgrade.Estate, error) {
	var empty providerModel
	if empty.url() == "" {
		return nil, errors.New("RANCHER_URL is not set: set it to Rancher's address, and RANCHER_TOKEN_KEY to an API token")
	}
	return empty.connect(catalog.Embedded(), providerVersion)
}

func (m providerModel) url() string { return stringOrEnv(m.APIURL, "RANCHER_URL") }

func (m providerModel) connect(known *catalog.Catalog, providerVersion string) (*upgrade.Estate, error) {
	token, err := m.token()
	if err != nil {
		return nil, err
	}
	insecure, err := boolOrEnv(m.Insecure, "RANCHER_INSECURE")
	if err != nil {
		return nil, err
	}
	requestsPerSecond, err := m.requestsPerSecond()
	if err != nil {
		return nil, err
	}
	config := rancher.Config{
		URL:       m.url(),
		Token:     token,
		CACerts:   stringOrEnv(m.CACerts, "RANCHER_CA_CERTS"),
		Insecure:  insecure,
		UserAgent: "terraform-provider-rancherupgrade/" + providerVersion,

		RequestsPerSecond: requestsPerSecond,
	}
	return upgrade.Connect(config, known, durationOr(m.PollInterval, driver.DefaultPollInterval))
}

func (m providerModel) requestsPerSecond() (int, error) {
	const variable = "RANCHER_MAX_REQUESTS_PER_SECOND"
	fromEnv := strings.TrimSpace(os.Getenv(variable))
	switch {
	case !m.MaxRequestRate.IsNull():
		return int(m.MaxRequestRate.ValueInt64()), nil
	case fromEnv == "":
		return transport.DefaultRequestsPerSecond, nil
	}
	parsed, err := strconv.Atoi(fromEnv)
	if err != nil || parsed < 0 {
		return 0, fmt.Errorf("%s is %q: expected a whole number, or 0 for no limit", variable, fromEnv)
	}
	return parsed, nil
}

// token prefers either form in the configuration to either form in the environment.
func (m providerModel) token() (string, error) {
	token := strings.TrimSpace(m.TokenKey.ValueString())
	if token == "" && m.AccessKey.ValueString() == "" && m.SecretKey.ValueString() == "" {
		token = stringOrEnv(m.TokenKey, "RANCHER_TOKEN_KEY")
	}
	access := stringOrEnv(m.AccessKey, "RANCHER_ACCESS_KEY")
	secret := stringOrEnv(m.SecretKey, "RANCHER_SECRET_KEY")
	switch {
	case token != "", access == "" && secret == "":
		return token, nil
	case access == "" || secret == "":
		return "", errors.New("access_key and secret_key go together, but only one is set: set both, or use token_key")
	default:
		return access + ":" + secret, nil
	}
}

func stringOrEnv(value types.String, variable string) string {
	if configured := strings.TrimSpace(value.ValueString()); configured != "" {
		return configured
	}
	return strings.TrimSpace(os.Getenv(variable))
}

func boolOrEnv(value types.Bool, variable string) (bool, error) {
	fromEnv := text.Fold(os.Getenv(variable))
	if !value.IsNull() || fromEnv == "" {
		return value.ValueBool(), nil
	}
	parsed, err := strconv.ParseBool(fromEnv)
	if err != nil {
		return false, fmt.Errorf("%s is %q: expected true or false", variable, fromEnv)
	}
	return parsed, nil
}
