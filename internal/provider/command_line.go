package provider

import (
	"archive/zip"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	"github.com/shirou/gopsutil/v4/process"
)

// commandLine is the command of the Terraform or OpenTofu that started this process. It tells apart plans that the
// plugin protocol does not. It is empty if it cannot be read, and every plan is then an ordinary one.
type commandLine struct {
	command string
	// arguments follow the command. As in Terraform, those from the environment come first.
	arguments []string
}

func readCommandLine(ctx context.Context) commandLine {
	parent := process.Process{Pid: int32(os.Getppid())} //nolint:gosec // A process id fits.
	words, err := parent.CmdlineSliceWithContext(ctx)
	if err != nil || len(words) == 0 {
		const message = "cannot read Terraform's command line, so a destroy is planned like any other run"
		tflog.Debug(ctx, message, map[string]any{"error": err})
		return commandLine{}
	}
	return parseCommandLine(words[1:], os.Getenv)
}

func parseCommandLine(words []string, getenv func(string) string) commandLine {
	at := slices.IndexFunc(words, func(word string) bool { return word != "" && word[0] != '-' })
	if at < 0 {
		return commandLine{}
	}
	added := strings.Fields(getenv("TF_CLI_ARGS_"+words[at]) + " " + getenv("TF_CLI_ARGS"))
	return commandLine{command: words[at], arguments: slices.Concat(added, words[at+1:])}
}

// isDestroy matters because a destroy refreshes by making an ordinary plan. Terraform discards that plan, but stops
// at its errors. The last flag wins.
func (c commandLine) isDestroy() bool {
	if c.command != "plan" && c.command != "apply" {
		return c.command == "destroy"
	}
	destroy := false
	for _, argument := range c.arguments {
		if flag, value, hasValue := strings.Cut(argument, "="); flag == "-destroy" || flag == "--destroy" {
			set, _ := strconv.ParseBool(value)
			destroy = set || !hasValue
		}
	}
	return destroy
}

// appliesSavedPlan goes by the plan file being a zip archive, which the value of a flag such as -var-file is not.
func (c commandLine) appliesSavedPlan() bool {
	if c.command != "apply" || len(c.arguments) == 0 {
		return false
	}
	path := c.arguments[len(c.arguments)-1]
	// Opening a pipe, as in `-var-file <(...)`, could block.
	if file, err := os.Stat(path); err != nil || !file.Mode().IsRegular() {
		return false
	}
	plan, err := zip.OpenReader(path)
	return err == nil && plan.Close() == nil
}
