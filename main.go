// The terraform-provider-rancherupgrade command serves the provider to Terraform and OpenTofu,
// and has commands that show and control upgrades.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"golang.org/x/term"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/cli"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/provider"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
)

// version is set at release.
var version = "dev"

func main() {
	// Terraform gives no arguments, and a debugger only -debug. Anything else is for the command line.
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	debug := flags.Bool("debug", false, "serve for a debugger, and print how Terraform can attach")
	if flags.Parse(os.Args[1:]) != nil || flags.NArg() > 0 {
		os.Exit(runCommand(os.Args[1:]))
	}

	// A worker that shuts down signals the whole process group. Terraform then
	// cancels the apply itself, and needs this process to return the state.
	signal.Ignore(syscall.SIGTERM)
	reduceOverhead()

	var options []tf6server.ServeOpt
	if *debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	server := func() tfprotov6.ProviderServer { return provider.NewServer(version) }
	if err := tf6server.Serve(provider.Address, server, options...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runCommand runs the command line, and returns the exit code.
func runCommand(arguments []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	terminal := term.IsTerminal(int(os.Stdout.Fd()))
	return cli.Program{
		Version:        version,
		Connect:        func() (*upgrade.Estate, error) { return provider.EstateFromEnvironment(version) },
		Host:           provider.HostFromEnvironment(),
		Stdout:         os.Stdout,
		Stderr:         os.Stderr,
		Terminal:       terminal,
		StderrTerminal: term.IsTerminal(int(os.Stderr.Fd())),
		Color:          terminal && os.Getenv("NO_COLOR") == "",
	}.Run(ctx, arguments)
}
