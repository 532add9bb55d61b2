package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// asWarnings turns errors into warnings.
func asWarnings(diags diag.Diagnostics) diag.Diagnostics {
	warnings := diags.Warnings()
	for _, problem := range diags.Errors() {
		warnings.AddWarning(problem.Summary(), problem.Detail())
	}
	return warnings
}

// emptyIfDestroying lets a destroy continue without a data source that cannot be read. Its collections are empty and
// its booleans false, so that for_each and conditions still evaluate. The rest stays null, because an invented string
// could end up in the address of another provider.
func (d *dataSourceBase) emptyIfDestroying(
	ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse,
) {
	if !d.backend.destroying || !resp.Diagnostics.HasError() {
		return
	}
	emptyIfComputed := func(at *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		if !value.IsNull() || len(at.Steps()) != 1 {
			return value, nil
		}
		attribute, err := req.Config.Schema.AttributeAtTerraformPath(ctx, at)
		if err != nil || !attribute.IsComputed() {
			return value, err
		}
		return emptyLike(value), nil
	}
	if empty, err := tftypes.Transform(req.Config.Raw, emptyIfComputed); err == nil {
		resp.State.Raw = empty
		resp.Diagnostics = diag.Diagnostics{}
	}
}

func emptyLike(null tftypes.Value) tftypes.Value {
	switch kind := null.Type(); {
	case kind.Is(tftypes.List{}), kind.Is(tftypes.Set{}):
		return tftypes.NewValue(kind, []tftypes.Value{})
	case kind.Is(tftypes.Map{}):
		return tftypes.NewValue(kind, map[string]tftypes.Value{})
	case kind.Is(tftypes.Bool):
		return tftypes.NewValue(kind, false)
	}
	return null
}
