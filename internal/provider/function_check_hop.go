package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

type checkHopFunction struct{}

func newCheckHopFunction() function.Function { return checkHopFunction{} }

type hopVerdict struct {
	Allowed bool   `tfsdk:"allowed"`
	Rule    string `tfsdk:"rule"`
	Reason  string `tfsdk:"reason"`
}

func (checkHopFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "check_hop"
}

func (checkHopFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Judges one hop by its two versions.",
		MarkdownDescription: "Returns `allowed`, the id of the `rule` that the hop breaks (empty if none), and a `reason` for people. Of several broken rules it gives one that cannot be waived. " +
			"It asks no server, so it knows nothing of windows or of what is on offer, and it holds Rancher to the last community patch of each minor. Versions outside the catalog are judged too.",
		Parameters: []function.Parameter{
			function.StringParameter{Name: "component", MarkdownDescription: "`rancher` or `kubernetes`."},
			function.StringParameter{Name: "from", MarkdownDescription: "The version before the hop."},
			function.StringParameter{Name: "to", MarkdownDescription: "The version after it."},
		},
		Return: function.ObjectReturn{AttributeTypes: map[string]attr.Type{"allowed": types.BoolType, "rule": types.StringType, "reason": types.StringType}},
	}
}

func (checkHopFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var typed string
	componentErr := req.Arguments.GetArgument(ctx, 0, &typed)
	if err := oneOf(string(version.Rancher), string(version.Kubernetes)).check(typed); componentErr == nil && err != nil {
		componentErr = function.NewArgumentFuncError(0, text.Clean(err.Error()))
	}
	from, fromErr := versionArgument(ctx, req, 1)
	to, toErr := versionArgument(ctx, req, 2)
	if resp.Error = function.ConcatFuncErrors(componentErr, fromErr, toErr); resp.Error != nil {
		return
	}
	verdict := hopVerdict{Allowed: true, Reason: fmt.Sprintf("The hop from %s to %s breaks no version rule.", from, to)}
	if broken, allowed := route.CheckHop(catalog.Embedded(), version.Component(text.Fold(typed)), from, to); !allowed {
		verdict = hopVerdict{Rule: broken.ID, Reason: finding.Sentence(broken.Summary)}
	}
	resp.Error = resp.Result.Set(ctx, verdict)
}
