package provider

import (
	"fmt"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/tftest"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

func TestMain(m *testing.M) {
	tftest.Isolate()
	// Without a path, the test framework would download terraform.
	program, err := tftest.Program()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	host, namespace := "registry.terraform.io", "hashicorp"
	if tftest.IsOpenTofu(program) {
		host = "registry.opentofu.org"
	}
	for name, value := range map[string]string{
		"TF_ACC_TERRAFORM_PATH":     program,
		"TF_ACC_PROVIDER_HOST":      host,
		"TF_ACC_PROVIDER_NAMESPACE": namespace,
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// fixture is a simulated Rancher on a loopback port. A violation that the simulator records fails the test.
type fixture struct {
	*simulator.Simulator
	endpoint *simulator.Endpoint
	t        *testing.T
}

func newFixture(t *testing.T, scenario string) *fixture {
	t.Helper()
	sim := upgradetest.Simulate(t, scenario)
	return &fixture{Simulator: sim, endpoint: tftest.Listen(t, sim), t: t}
}

// config puts a provider block, with any further arguments, before a configuration.
func (f *fixture) config(hcl string, providerArguments ...string) string {
	return tftest.ProviderBlock(f.endpoint, providerArguments...) + hcl
}

// dockerArgument is the provider's argument for the simulator's Docker engine.
func (f *fixture) dockerArgument() string {
	return fmt.Sprintf("docker = { host = %q }", f.endpoint.DockerHost)
}

// dockerProxy forwards to the simulator's Docker engine, so that a test can watch or delay its requests.
func (f *fixture) dockerProxy() *httputil.ReverseProxy {
	host := strings.TrimPrefix(f.endpoint.DockerHost, "tcp://")
	return httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: host})
}

// must is for the simulator's calls in a step's PreConfig.
func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// hasEvents checks the simulator's whole record of events, each as "type subject to".
func (f *fixture) hasEvents(want ...string) resource.TestCheckFunc {
	return func(*terraform.State) error {
		var got []string
		for _, event := range f.Report().Events {
			if event.Type == "backup" {
				event.To = ""
			}
			got = append(got, strings.TrimSpace(event.Type+" "+event.Subject+" "+event.To))
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("events:\n  %s\nwant:\n  %s", strings.Join(got, "\n  "), strings.Join(want, "\n  "))
		}
		return nil
	}
}

// awaitIdle waits until the last hop that a cluster started is done.
func (f *fixture) awaitIdle(cluster string) {
	f.t.Helper()
	tftest.Await(f.t, func() bool {
		events := slices.DeleteFunc(f.Report().Events, func(event simulator.Event) bool { return event.Subject != cluster })
		return events[len(events)-1].Type == "done"
	})
}

// expectNoWrites fails the test if any request has changed anything.
func (f *fixture) expectNoWrites() {
	f.t.Helper()
	if mutations := f.Report().Mutations; mutations != 0 {
		f.t.Errorf("%d requests changed something", mutations)
	}
}

var providerFactories = map[string]func() (tfprotov6.ProviderServer, error){
	"rancherupgrade": func() (tfprotov6.ProviderServer, error) {
		return NewServer("test"), nil
	},
}

// runSteps runs the real terraform, or tofu, against the provider in this process. It needs no TF_ACC.
func runSteps(t *testing.T, steps ...resource.TestStep) {
	t.Helper()
	resource.UnitTest(t, resource.TestCase{ProtoV6ProviderFactories: providerFactories, Steps: steps})
}

// says matches phrases in order. It ignores line wrapping.
func says(phrases ...string) *regexp.Regexp {
	patterns := make([]string, len(phrases))
	for i, phrase := range phrases {
		patterns[i] = strings.ReplaceAll(regexp.QuoteMeta(phrase), " ", `\s+`)
	}
	return regexp.MustCompile("(?s)" + strings.Join(patterns, ".*"))
}

// hasAttributes checks pairs of attribute and value at one address.
func hasAttributes(address string, pairs ...string) resource.TestCheckFunc {
	var checks []resource.TestCheckFunc
	for i := 0; i < len(pairs); i += 2 {
		checks = append(checks, resource.TestCheckResourceAttr(address, pairs[i], pairs[i+1]))
	}
	return resource.ComposeAggregateTestCheckFunc(checks...)
}
