package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// frameworkServer is all that the framework serves for this provider.
type frameworkServer interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
	tfprotov6.ActionServer
}

// protocolServer keeps the long attributes of a new state from the framework, and adds them to its response.
// The framework's search for write-only attributes, which we do not have, takes quadratic time.
type protocolServer struct{ frameworkServer }

// NewServer returns the provider as Terraform calls it.
func NewServer(version string) tfprotov6.ProviderServer {
	framework := providerserver.NewProtocol6(&rancherUpgrade{version: version})()
	return protocolServer{framework.(frameworkServer)}
}

func (s protocolServer) ReadResource(
	ctx context.Context, req *tfprotov6.ReadResourceRequest,
) (*tfprotov6.ReadResourceResponse, error) {
	var kept keptAttributes
	resp, err := s.frameworkServer.ReadResource(context.WithValue(ctx, keptAttributesKey{}, &kept), req)
	if err != nil {
		return resp, err
	}
	return resp, kept.addTo(resp.NewState)
}

func (s protocolServer) ApplyResourceChange(
	ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest,
) (*tfprotov6.ApplyResourceChangeResponse, error) {
	var kept keptAttributes
	resp, err := s.frameworkServer.ApplyResourceChange(context.WithValue(ctx, keptAttributesKey{}, &kept), req)
	if err != nil {
		return resp, err
	}
	return resp, kept.addTo(resp.NewState)
}

type keptAttributesKey struct{}

// keptAttributes are those that setState has taken out of a state.
type keptAttributes struct {
	stateType tftypes.Type
	values    map[string]tftypes.Value
}

// setState is the last step of Read, Create and Update.
func setState(ctx context.Context, state *tfsdk.State, model upgradeModel, diags *diag.Diagnostics) {
	diags.Append(state.Set(ctx, model)...)
	kept := ctx.Value(keptAttributesKey{}).(*keptAttributes)
	var attributes map[string]tftypes.Value
	if state.Raw.IsNull() || state.Raw.As(&attributes) != nil {
		return
	}
	attributes = maps.Clone(attributes)
	kept.stateType, kept.values = state.Raw.Type(), map[string]tftypes.Value{}
	for _, name := range longAttributes {
		// The framework must still refuse a value that is unknown.
		if value, exists := attributes[name]; exists && value.IsKnown() {
			kept.values[name], attributes[name] = value, tftypes.NewValue(value.Type(), nil)
		}
	}
	state.Raw = tftypes.NewValue(kept.stateType, attributes)
}

func (k keptAttributes) addTo(encoded *tfprotov6.DynamicValue) error {
	if k.values == nil || encoded == nil {
		return nil
	}
	state, err := encoded.Unmarshal(k.stateType)
	if err != nil || state.IsNull() {
		return err
	}
	var attributes map[string]tftypes.Value
	if err := state.As(&attributes); err != nil {
		return err
	}
	maps.Copy(attributes, k.values)
	*encoded, err = tfprotov6.NewDynamicValue(k.stateType, tftypes.NewValue(k.stateType, attributes))
	return err
}
