package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
)

// Create saves no state if it fails, because Terraform would taint it. The next plan starts from the live system.
func (r *upgradeResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	model := r.newModel()
	if diags.Append(req.Plan.Get(ctx, model)...); diags.HasError() {
		return
	}
	limited, cancel := withTimeout(ctx, model.shared().Timeouts.Create, diags)
	defer cancel()
	result, _ := r.apply(limited, model, priorState{model: r.newModel()}, diags)
	if diags.HasError() {
		return
	}
	ctx = context.WithoutCancel(ctx)
	savePrivateState(ctx, resp.Private, result, diags)
	setState(ctx, &resp.State, model, diags)
}

// Update saves the real progress if it fails, but keeps the prior targets, so that the next plan has the remaining
// hops.
func (r *upgradeResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	model, prior := r.newModel(), priorState{model: r.newModel()}
	diags.Append(req.Plan.Get(ctx, model)...)
	diags.Append(req.State.Get(ctx, prior.model)...)
	prior.stored = loadPrivateState(ctx, req.Private, diags)
	if diags.HasError() {
		return
	}
	limited, cancel := withTimeout(ctx, model.shared().Timeouts.Update, diags)
	defer cancel()
	result, started := r.apply(limited, model, prior, diags)
	if !started {
		return
	}
	ctx = context.WithoutCancel(ctx)
	if diags.HasError() {
		for i, target := range model.targets() {
			*target = *prior.model.targets()[i]
		}
		model.shared().forgetHops(ctx, diags)
	}
	savePrivateState(ctx, resp.Private, result, diags)
	setState(ctx, &resp.State, model, diags)
}

// apply runs the planned hops. If it has started, it fills in the model whether or not they succeed.
func (r *upgradeResource) apply(
	ctx context.Context, model upgradeModel, prior priorState, diags *diag.Diagnostics,
) (result upgrade.Result, started bool) {
	work := r.newUpgrade(ctx, model, prior, diags)
	hops, later := hopsOf(ctx, model.shared().Hops, diags), hopsOf(ctx, model.shared().LaterHops, diags)
	if diags.HasError() {
		return upgrade.Result{}, false
	}
	result, err := work.Apply(ctx, hops, later)
	if err != nil {
		addError(diags, "Cannot start the "+r.noun, err)
		addWarnings(diags, "", result.Warnings...)
		return upgrade.Result{}, false
	}
	if result.Err != nil {
		addError(diags, "The "+r.noun+" stopped", result.Err)
	}
	addFailures(diags, result.Failures...)
	r.addWarnings(diags, result.Name, result.Warnings...)
	// An interrupted apply still has to save its state.
	setReport(context.WithoutCancel(ctx), model, prior.model, result.Report, diags)
	return result, true
}

// timeoutReader is Create or Update of the `timeouts` argument.
type timeoutReader func(ctx context.Context, unset time.Duration) (time.Duration, diag.Diagnostics)

func withTimeout(
	ctx context.Context, read timeoutReader, diags *diag.Diagnostics,
) (context.Context, context.CancelFunc) {
	const unlimited time.Duration = 0
	timeout, problems := read(ctx, unlimited)
	diags.Append(problems...)
	if timeout == unlimited {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}
