package bench

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/tftest"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

// BenchmarkReadinessReport runs the command for ten hops of each cluster, under the Rancher hops that they need.
func BenchmarkReadinessReport(b *testing.B) {
	binary, err := tftest.Binary()
	if err != nil {
		b.Fatal(err)
	}
	for _, clusters := range []int{100, 1000} {
		b.Run(fmt.Sprint(clusters, " clusters"), func(b *testing.B) {
			for b.Loop() {
				const scenario = `{rancher: {version: v2.7.15}, latency: 20ms,
				  clusters: [{name: shop, version: v1.24.17+rke2r1, count: %d, control_planes: 3, workers: 3}]}`
				sim := upgradetest.Simulate(b, fmt.Sprintf(scenario, clusters))
				command := exec.CommandContext(b.Context(), binary,
					"report", "--rancher-version", "2.13", "--kubernetes-version", "1.34", "--format", "html")
				command.Env = append(tftest.Variables(tftest.Listen(b, sim)), "RANCHER_MAX_REQUESTS_PER_SECOND=0")
				f := fixture{b: b, sim: sim}
				f.reportCost(f.measureCommand(command, providerPeak), clusters)
			}
		})
	}
}
