// The terraform-provider-rancherupgrade command serves the provider to Terraform and OpenTofu.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/provider"
)

// version is set at release.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "serve for a debugger, and print how Terraform can attach")
	flag.Parse()

	// A worker that shuts down signals the whole process group. Terraform then
	// cancels the apply itself, and needs us alive to hand back the state.
	signal.Ignore(syscall.SIGTERM)
	options := providerserver.ServeOpts{Address: provider.Address, Debug: *debug}
	if err := providerserver.Serve(context.Background(), provider.New(version), options); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
