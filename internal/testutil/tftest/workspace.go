package tftest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/checkout"
)

const binaryName = "terraform-provider-rancherupgrade"

// Binary builds the provider into the checkout's bin, and returns its path. The flags are those of `make build`,
// and GOFLAGS is inherited, so after `make build` this compiles and links nothing.
var Binary = sync.OnceValues(func() (string, error) {
	binary := checkout.Path("bin", binaryName)
	build := exec.Command("go", "build", "-ldflags", "-s -w", "-o", binary, ".")
	build.Dir = checkout.Path()
	// A test under the race detector has cgo on, and must not replace the binary that other tests are running.
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the provider: %w\n%s", err, output)
	}
	return binary, nil
})

// Workspace is a folder with a configuration, which needs no init unless it has modules or other providers.
type Workspace struct {
	Dir string
	// Env is added to each command's environment.
	Env []string

	t       testing.TB
	program string
	// bare keeps this process's environment from the commands.
	bare bool
	// overrides are the lines of dev_overrides.
	overrides string
}

// NewWorkspace returns an empty workspace that uses the built provider.
func NewWorkspace(t testing.TB) *Workspace {
	t.Helper()
	Isolate()
	program, programErr := Program()
	binary, buildErr := Binary()
	if err := errors.Join(programErr, buildErr); err != nil {
		t.Fatal(err)
	}
	w := &Workspace{Dir: t.TempDir(), t: t, program: program}
	w.UseBuild(filepath.Dir(binary))
	w.Env = []string{"TF_CLI_CONFIG_FILE=" + filepath.Join(w.Dir, "terraform.rc"), "TF_INPUT=0", "TF_CLI_ARGS=-no-color"}
	return w
}

// Bare returns an empty workspace whose commands see only the given variables, and must find the provider themselves.
func Bare(t testing.TB, variables ...string) *Workspace {
	t.Helper()
	program, err := Program()
	if err != nil {
		t.Fatal(err)
	}
	quiet := []string{"CHECKPOINT_DISABLE=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color"}
	return &Workspace{Dir: t.TempDir(), Env: append(quiet, variables...), t: t, program: program, bare: true}
}

// UseProviders makes Terraform take providers, by source, from the folders that hold their binaries.
func (w *Workspace) UseProviders(folders map[string]string) {
	w.t.Helper()
	for source, folder := range folders {
		w.overrides += fmt.Sprintf("    %q = %q\n", source, folder)
	}
	w.Write("terraform.rc", "provider_installation {\n  dev_overrides {\n"+w.overrides+"  }\n}\n")
}

// UseBuild makes Terraform take this provider, and no other, from a folder that holds another build of it.
func (w *Workspace) UseBuild(folder string) {
	w.t.Helper()
	w.overrides = ""
	w.UseProviders(map[string]string{"rancherupgrade/rancherupgrade": folder})
}

// RequiredProviders names the provider's source.
const RequiredProviders = `
terraform {
  required_providers {
    rancherupgrade = { source = "rancherupgrade/rancherupgrade" }
  }
}
`

// Configure writes main.tf: a configuration, after a provider block for the simulator.
func (w *Workspace) Configure(endpoint *simulator.Endpoint, hcl string, providerArguments ...string) {
	w.t.Helper()
	w.Write("main.tf", RequiredProviders+ProviderBlock(endpoint, providerArguments...)+hcl)
}

// Write puts a file in the folder.
func (w *Workspace) Write(name, content string) {
	w.t.Helper()
	if err := os.WriteFile(filepath.Join(w.Dir, name), []byte(content), 0o600); err != nil {
		w.t.Fatal(err)
	}
}

// Read returns a file of the folder.
func (w *Workspace) Read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(filepath.Join(w.Dir, name))
	if err != nil {
		w.t.Fatal(err)
	}
	return string(content)
}

// Command returns a command that is not yet started, for tests that signal it.
func (w *Workspace) Command(arguments ...string) *exec.Cmd {
	command := exec.CommandContext(w.t.Context(), w.program, arguments...)
	command.Dir, command.Env = w.Dir, append(os.Environ(), w.Env...)
	if w.bare {
		command.Env = w.Env
	}
	return command
}

// Output is what a command printed.
type Output struct {
	t              testing.TB
	Stdout, Stderr string
}

// Run runs a command, and fails the test unless it exits with the given code.
func (w *Workspace) Run(wantExit int, arguments ...string) Output {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	command := w.Command(arguments...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil || command.ProcessState.ExitCode() != wantExit {
		w.t.Fatalf("%s: %v, want exit %d\n%s%s", strings.Join(arguments, " "), err, wantExit, &stdout, &stderr)
	}
	return Output{t: w.t, Stdout: stdout.String(), Stderr: stderr.String()}
}

// Says fails the test unless each phrase was printed. It ignores line wrapping.
func (o Output) Says(phrases ...string) Output {
	o.t.Helper()
	printed := strings.Join(strings.Fields(o.Stdout+"\n"+o.Stderr), " ")
	for _, phrase := range phrases {
		if !strings.Contains(printed, phrase) {
			o.t.Errorf("%q was not printed in:\n%s%s", phrase, o.Stdout, o.Stderr)
		}
	}
	return o
}
