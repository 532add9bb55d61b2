package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
)

// Read removes a resource from state only if Rancher confirms that its cluster is gone.
func (r *upgradeResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	model := r.newModel()
	if diags.Append(req.State.Get(ctx, model)...); diags.HasError() {
		return
	}
	state := model.shared()
	prior := priorState{model: model, stored: loadPrivateState(ctx, req.Private, diags), imported: state.Status.IsNull()}
	if (r.backend.destroying || r.backend.IsConfigUnknown()) && !prior.imported {
		return
	}

	result, err := r.newUpgrade(ctx, model, prior, diags).Refresh(ctx, hopsOf(ctx, state.LaterHops, diags))
	unreachable, isUnreachable := errors.AsType[*upgrade.UnreachableError](err)
	switch {
	case errors.Is(err, upgrade.ErrGone) && !prior.imported:
		resp.State.RemoveResource(ctx)
		return
	case isUnreachable:
		setUnreachable(ctx, model, unreachable.Finding, diags)
	case err != nil:
		addError(diags, "Cannot read from Rancher", err)
		return
	default:
		if !result.ImportedTarget.IsZero() {
			model.setImported(types.StringValue(result.ImportedTarget.String()))
		}
		setReport(ctx, model, prior.model, result.Report, diags)
		state.LaterHops = hopList(ctx, result.Later, diags)
		savePrivateState(ctx, resp.Private, result, diags)
		addWarnings(diags, result.Name, result.Warnings...)
	}
	// Complete hops stay, so that an output which reads them does not change. An older state has no summary of them.
	if state.Status.ValueString() != string(driver.Complete) || state.Changes.IsNull() {
		state.forgetHops(ctx, diags)
	}
	setState(ctx, &resp.State, model, diags)
}

// setUnreachable keeps the last known values, and says that they may be out of date.
func setUnreachable(ctx context.Context, model upgradeModel, found finding.Finding, diags *diag.Diagnostics) {
	name := text.Clean(found.Subject)
	if found.Kind == finding.KindServer {
		name = "Rancher"
	}
	summary := fmt.Sprintf("%s could not be read, and was last seen at %s.", name, model.runningVersion().ValueString())
	state := model.shared()
	state.Status = types.StringValue(string(driver.Unreachable))
	state.Summary = types.StringValue(summary)
	state.Findings = findingList(ctx, []finding.Finding{found}, diags)
	addWarnings(diags, "", found)
}
