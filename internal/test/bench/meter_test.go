package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/checkout"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/tftest"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

// fixture is a workspace, and a simulator that adds 10 ms to every request.
type fixture struct {
	*tftest.Workspace
	b        *testing.B
	sim      *simulator.Simulator
	endpoint *simulator.Endpoint
}

func newFixture(b *testing.B, scenario string) fixture {
	b.Helper()
	sim := upgradetest.Simulate(b, "rancher: {version: v2.9.3}\nlatency: 10ms\n"+scenario)
	return fixture{Workspace: tftest.NewWorkspace(b), b: b, sim: sim, endpoint: tftest.Listen(b, sim)}
}

// builds are the folders of the providers that are compared. scripts/build-released makes the second.
var builds = []struct{ name, folder string }{
	{"this build", checkout.Path("bin")}, {"26cb257", checkout.Path("bin", "_released", "bin")},
}

// forEachBuild gives run a function that turns a fixture into one with a new workspace for that build.
func forEachBuild(b *testing.B, run func(b *testing.B, withBuild func(fixture) fixture)) {
	for _, build := range builds {
		b.Run(build.name, func(b *testing.B) {
			if _, err := os.Stat(build.folder); err != nil {
				b.Skip("not built: run the benchmarks with make bench")
			}
			run(b, func(f fixture) fixture {
				f.Workspace, f.b = tftest.NewWorkspace(b), b
				f.UseBuild(build.folder)
				return f
			})
		})
	}
}

func (f fixture) configure(pollInterval time.Duration, hcl string) {
	provider := strings.Replace(tftest.ProviderBlock(f.endpoint), `"20ms"`, strconv.Quote(pollInterval.String()), 1)
	f.Write("main.tf", tftest.RequiredProviders+provider+hcl)
}

// cost is what one command took.
type cost struct {
	wall, cpu time.Duration
	requests  int
	// read is the size of the responses, in bytes.
	read int
	// peak is the provider's largest resident size, in bytes. It is 0 where there is no /proc.
	peak int
}

// measure runs a command that must succeed.
func (f fixture) measure(arguments ...string) cost {
	f.b.Helper()
	return f.measureCommand(f.Command(arguments...), childrenPeak)
}

func (f fixture) measureCommand(command *exec.Cmd, peakOf func(pid int) int) cost {
	f.b.Helper()
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	before, began := f.sim.Report(), time.Now()
	if err := command.Start(); err != nil {
		f.b.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	var spent cost
	for {
		select {
		case <-time.After(20 * time.Millisecond):
			spent.peak = max(spent.peak, peakOf(command.Process.Pid))
		case err := <-ended:
			if err != nil {
				f.b.Fatalf("%v: %v\n%s", command.Args, err, output.Bytes()[max(0, output.Len()-4000):])
			}
			spent.wall, spent.cpu = time.Since(began), command.ProcessState.UserTime()+command.ProcessState.SystemTime()
			after := f.sim.Report()
			spent.requests, spent.read = after.Requests-before.Requests, after.Bytes-before.Bytes
			return spent
		}
	}
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// childrenPeak reads the kernel's own record for the processes that terraform has started.
// One that has just ended counts as 0.
func childrenPeak(parent int) (peak int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			peak = max(peak, providerPeak(pid))
		}
	}
	return peak
}

// providerPeak is 0 until a process has become the provider. Before that it reports its parent's memory.
func providerPeak(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	found := highWaterMark.FindSubmatch(status)
	if found == nil || !bytes.Contains(status, []byte("terraform-provi")) {
		return 0
	}
	kilobytes, _ := strconv.Atoi(string(found[1]))
	return kilobytes << 10
}

const megabyte = 1e6

func (f fixture) report(spent cost, clusters int) {
	f.reportCost(spent, clusters)
	f.b.ReportMetric(float64(len(f.Read("terraform.tfstate")))/megabyte, "state-MB")
}

func (f fixture) reportCost(spent cost, clusters int) {
	f.b.ReportMetric(0, "ns/op")
	f.b.ReportMetric(spent.wall.Seconds(), "s")
	f.b.ReportMetric(spent.cpu.Seconds(), "cpu-s")
	f.b.ReportMetric(float64(spent.requests)/float64(clusters), "requests/cluster")
	f.b.ReportMetric(float64(spent.read)/megabyte, "read-MB")
	f.b.ReportMetric(float64(spent.peak)/megabyte, "provider-MB")
}
