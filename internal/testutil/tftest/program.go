// Package tftest runs the real terraform, or tofu, as a user would: in a folder, with the built provider.
package tftest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
)

// Program returns the terraform or tofu that tests run: the one that TERRAFORM names, or else the first on PATH.
func Program() (string, error) {
	for _, name := range []string{os.Getenv("TERRAFORM"), "terraform", "tofu"} {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", errors.New("neither terraform nor tofu is on PATH: run the tests with `make test`, which installs one")
}

// IsOpenTofu reports whether a program is tofu.
func IsOpenTofu(program string) bool { return strings.HasPrefix(filepath.Base(program), "tofu") }

// Isolate keeps a developer's own Rancher, engine and Terraform settings out of this process and its children.
func Isolate() {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		for _, prefix := range []string{"RANCHER_", "KUBE_", "DOCKER_", "TF_CLI_", "TF_VAR_", "TF_WORKSPACE"} {
			if strings.HasPrefix(name, prefix) {
				_ = os.Unsetenv(name)
			}
		}
	}
	_ = os.Setenv("CHECKPOINT_DISABLE", "1")
	// A simulated hop takes a second, so the default would set the pace of every test.
	_ = os.Setenv("RANCHER_MAX_REQUESTS_PER_SECOND", "0")
}

// Listen serves a simulator on loopback until the test ends.
func Listen(t testing.TB, sim *simulator.Simulator) *simulator.Endpoint {
	t.Helper()
	endpoint, err := sim.Listen()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = endpoint.Close() })
	return endpoint
}

// Await waits for something that another process does, and fails the test if that does not happen.
func Await(t testing.TB, happened func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	poll := func() (bool, error) { return happened(), nil }
	if err := clock.Poll(ctx, clock.System{}, 10*time.Millisecond, poll); err != nil {
		t.Fatalf("waiting: %v", err)
	}
}

// ProviderBlock configures the provider for a simulator.
func ProviderBlock(endpoint *simulator.Endpoint, arguments ...string) string {
	return fmt.Sprintf(`
provider "rancherupgrade" {
  api_url       = %q
  token_key     = %q
  ca_certs      = %q
  poll_interval = "20ms"
  %s
}
`, endpoint.URL, endpoint.Token, endpoint.CACerts, strings.Join(arguments, "\n  "))
}

// Variables returns the environment variables that point the provider at a simulator.
func Variables(endpoint *simulator.Endpoint) []string {
	return []string{
		"RANCHER_URL=" + endpoint.URL, "RANCHER_TOKEN_KEY=" + endpoint.Token, "RANCHER_CA_CERTS=" + endpoint.CACerts,
	}
}
