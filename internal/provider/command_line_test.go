package provider

import (
	"os"
	"strings"
	"testing"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/tftest"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

func TestIsDestroy_CommandLines_MatchTerraform(t *testing.T) {
	for _, c := range []struct {
		arguments, variable, value string
		want                       bool
	}{
		{arguments: "destroy", want: true},
		{arguments: "-chdir=prod destroy -auto-approve", want: true},
		{arguments: "apply -auto-approve -destroy", want: true},
		{arguments: "plan --destroy -out=all.tfplan", want: true},
		{arguments: "plan -destroy=true", want: true},
		{arguments: "plan", variable: "TF_CLI_ARGS", value: "-no-color -destroy", want: true},
		{arguments: "apply", variable: "TF_CLI_ARGS_apply", value: "-destroy", want: true},

		{arguments: ""},
		{arguments: "plan"},
		{arguments: "plan -destroy=false"},
		{arguments: "plan -destroy=false", variable: "TF_CLI_ARGS", value: "-destroy"},
		{arguments: "plan", variable: "TF_CLI_ARGS_apply", value: "-destroy"},
		{arguments: "plan -out destroy"},
		{arguments: "plan -var mode=-destroy"},
		{arguments: "apply destroy"},
		{arguments: "-chdir=destroy apply"},
		{arguments: "import rancherupgrade_cluster.this destroy"},
	} {
		environment := map[string]string{c.variable: c.value}
		getenv := func(name string) string { return environment[name] }
		got := parseCommandLine(strings.Fields(c.arguments), getenv).isDestroy()
		if got != c.want {
			t.Errorf("%q with %v: got %t", c.arguments, environment, got)
		}
	}
}

func TestAppliesSavedPlan_LastArgument_MustBeAPlanFile(t *testing.T) {
	t.Chdir(t.TempDir())
	emptyZip := append([]byte("PK\x05\x06"), make([]byte, 18)...)
	for name, content := range map[string][]byte{"hop.tfplan": emptyZip, "prod.tfvars": []byte("a = 1\n")} {
		if err := os.WriteFile(name, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for arguments, want := range map[string]bool{
		"apply hop.tfplan": true, "-chdir=. apply -json -parallelism 3 hop.tfplan": true,
		"apply": false, "apply -auto-approve": false, "apply -var-file prod.tfvars": false, "apply .": false,
		"plan -out hop.tfplan": false, "apply missing.tfplan": false,
	} {
		command := parseCommandLine(strings.Fields(arguments), func(string) string { return "" })
		if got := command.appliesSavedPlan(); got != want {
			t.Errorf("%q: got %t", arguments, got)
		}
	}
}

func TestSavedPlan_Applied_RunsTheChecksOnlyBeforeTheHop(t *testing.T) {
	t.Parallel()
	for name, hcl := range map[string]string{
		"cluster": "cluster = \"prod\"\ntarget_version = \"1.31\"", "rollout": `kubernetes_version = "1.31"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim := upgradetest.Simulate(t, `
rancher: { version: v2.11.3 }
clusters: [{ name: prod, version: v1.30.14+rke2r2, faults: [{ type: cluster_user_denied }] }]`)
			workspace := tftest.NewWorkspace(t)
			workspace.Configure(tftest.Listen(t, sim), "resource rancherupgrade_"+name+" this {\n"+hcl+"\n}")
			const warning = "will block the"
			workspace.Run(0, "plan", "-out=hop.tfplan").Says("[rbac-denied]", warning)
			output := workspace.Run(1, "apply", "hop.tfplan").Says("[rbac-denied]")
			if strings.Contains(output.Stdout, warning) {
				t.Errorf("the apply repeated the plan's checks:\n%s", output.Stdout)
			}
		})
	}
}
