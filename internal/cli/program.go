// Package cli is the command line. Each command has a file of its own, and is listed in Program.root.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade/install"
)

const programName = "terraform-provider-rancherupgrade"

// The exit codes.
const (
	ExitOK          = 0
	ExitFailed      = 1
	ExitUsage       = 2
	ExitNeedsPerson = 3
)

const about = `Terraform starts this program as a provider, with no arguments.
These commands are for people and scripts.`

// helpFooter ends the help of every command.
const helpFooter = `
Environment:
  RANCHER_URL, RANCHER_TOKEN_KEY          Rancher's address, and an API token
  RANCHER_ACCESS_KEY, RANCHER_SECRET_KEY  the token in two halves, instead
  RANCHER_CA_CERTS, RANCHER_INSECURE      the PEM certificates to trust, or true to verify none
  RANCHER_MAX_REQUESTS_PER_SECOND         the limit on requests, 100 by default, or 0 for none
  NO_COLOR                                turns colour off

Exit codes:
  0  success
  1  the command failed, or Rancher could not be read
  2  wrong arguments
  3  something needs a person, or the estate is not ready
`

// errNeedsPerson gives ExitNeedsPerson. The command has already printed why.
var errNeedsPerson = errors.New("something needs a person")

// usageError gives ExitUsage, for an argument that a command finds wrong when it runs.
type usageError struct{ error }

// Program is the command line, and what it may reach.
type Program struct {
	Version        string
	Connect        func() (*upgrade.Estate, error)
	Host           install.Host
	Stdout, Stderr io.Writer
	// Terminal is true if Stdout is a terminal, so that a command can draw over what it has printed.
	Terminal bool
	// StderrTerminal is true if Stderr is a terminal, so that a command can show its progress there.
	StderrTerminal bool
	// Color allows colour on Stdout.
	Color bool
}

func (p Program) root() *cobra.Command {
	root := &cobra.Command{
		Use:           programName,
		Long:          about,
		Example:       examples("report --rancher-version 2.13", "status", `pause --reason "incident 4711"`, "help pause"),
		Version:       p.Version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		p.reportCommand(),
		p.statusCommand(),
		p.pauseCommand(),
		p.resumeCommand(),
		p.restoreCommand(),
		p.approveCommand(),
	)
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)
	root.SetHelpTemplate(root.HelpTemplate() + helpFooter)
	return root
}

// Run runs the command that the arguments name, and returns the exit code.
func (p Program) Run(ctx context.Context, arguments []string) int {
	p.Stdout, p.Stderr = redactingWriter{p.Stdout}, redactingWriter{p.Stderr}
	root := p.root()
	// cobra's own errors have no type. They all come before a command runs.
	hasRun := false
	for _, command := range root.Commands() {
		run := command.RunE
		command.RunE = func(command *cobra.Command, arguments []string) error {
			hasRun = true
			return run(command, arguments)
		}
	}
	root.SetArgs(withTwoDashes(root, arguments))
	command, err := root.ExecuteContextC(ctx)
	_, isUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return ExitOK
	case errors.Is(err, errNeedsPerson):
		return ExitNeedsPerson
	case isUsage || !hasRun:
		message := strings.TrimSpace(text.CleanLines(err.Error()))
		fmt.Fprintf(p.Stderr, "Error: %s\n\n%s", message, command.UsageString())
		return ExitUsage
	default:
		fmt.Fprintf(p.Stderr, "Error: %s\n", text.CleanLines(err.Error()))
		return ExitFailed
	}
}

// examples formats command lines for a command's help.
func examples(lines ...string) string {
	const prefix = "  " + programName + " "
	return prefix + strings.Join(lines, "\n"+prefix)
}

// redactingWriter removes secrets. Each write must be a whole table, line or error, so that no secret is split.
type redactingWriter struct{ to io.Writer }

func (w redactingWriter) Write(printed []byte) (int, error) {
	if _, err := io.WriteString(w.to, text.Redact(string(printed))); err != nil {
		return 0, err
	}
	return len(printed), nil
}
