package bench

import (
	"fmt"
	"testing"
	"time"
)

func fleet(clusters int, nodeTime time.Duration) string {
	return fmt.Sprintf(`
node_time: %s
clusters:
  - name: shop
    version: v1.27.16+rke2r2
    count: %d
    control_planes: 3
    workers: 7
    labels: {env: prod, region: eu-west}`, nodeTime, clusters)
}

func rolloutTo(target, arguments string) string {
	return fmt.Sprintf("resource \"rancherupgrade_rollout\" \"estate\" {\nkubernetes_version = %q\n%s\n}", target,
		arguments)
}

func bySize(b *testing.B, sizes []int, run func(f fixture, clusters int) cost) {
	for _, clusters := range sizes {
		b.Run(fmt.Sprint(clusters, " clusters"), func(b *testing.B) {
			for b.Loop() {
				f := newFixture(b, fleet(clusters, 10*time.Millisecond))
				f.report(run(f, clusters), clusters)
			}
		})
	}
}

// BenchmarkRolloutPlan makes both plans in one estate, because a large one takes a minute to simulate.
func BenchmarkRolloutPlan(b *testing.B) {
	for _, clusters := range []int{1000, 10000} {
		b.Run(fmt.Sprint(clusters, " clusters"), func(b *testing.B) {
			f := newFixture(b, fleet(clusters, 10*time.Millisecond))
			// The simulator renders each object on its first read.
			f.configure(time.Second, rolloutTo("1.27", ""))
			f.measure("plan")
			forEachBuild(b, func(_ *testing.B, withBuild func(fixture) fixture) {
				f := withBuild(f)
				f.configure(time.Second, rolloutTo("1.27", ""))
				f.measure("apply", "-auto-approve")
				f.plan("no change", clusters, rolloutTo("1.27", ""), "-detailed-exitcode")
				f.plan("three minors", clusters, rolloutTo("1.30", ""))
			})
		})
	}
}

func (f fixture) plan(name string, clusters int, hcl string, arguments ...string) {
	f.b.Run(name, func(b *testing.B) {
		f.b = b
		f.configure(time.Second, hcl)
		for b.Loop() {
			f.report(f.measure(append([]string{"plan"}, arguments...)...), clusters)
		}
	})
}

func clusterResourcesTo(target string, clusters int) string {
	return fmt.Sprintf(`
resource "rancherupgrade_cluster" "shop" {
  for_each       = toset([for n in range(%d) : "shop-${n + 1}"])
  cluster        = each.key
  target_version = %q
  stable_for     = "0s"
}`, clusters, target)
}

func BenchmarkClusterResourcesPlanWithNoChange(b *testing.B) {
	bySize(b, []int{100}, func(f fixture, clusters int) cost {
		f.configure(time.Second, clusterResourcesTo("1.27", clusters))
		f.measure("apply", "-auto-approve")
		return f.measure("plan", "-detailed-exitcode")
	})
}

func BenchmarkClusterResourcesApplyOfOneMinor(b *testing.B) {
	for _, clusters := range []int{30, 300} {
		b.Run(fmt.Sprint(clusters, " clusters"), func(b *testing.B) {
			forEachBuild(b, func(b *testing.B, withBuild func(fixture) fixture) {
				for b.Loop() {
					f := withBuild(newFixture(b, fleet(clusters, 10*time.Millisecond)))
					f.configure(250*time.Millisecond, clusterResourcesTo("1.28", clusters))
					f.report(f.measure("apply", "-auto-approve"), clusters)
				}
			})
		})
	}
}

func BenchmarkRolloutApplyOfOneMinor(b *testing.B) {
	bySize(b, []int{100, 1000}, func(f fixture, _ int) cost {
		f.configure(250*time.Millisecond,
			rolloutTo("1.28", "stable_for = \"0s\"\nwaves = [{ name = \"all\", max_parallel = 20 }]"))
		return f.measure("apply", "-auto-approve")
	})
}

// BenchmarkHop counts the requests of a saved plan's apply, for clusters of three servers and three workers.
func BenchmarkHop(b *testing.B) {
	const scenario = `
node_time: %s
clusters: [{name: shop, version: v1.27.16+rke2r2, count: %d, control_planes: 3, workers: 3}]`
	for _, c := range []struct {
		clusters int
		nodeTime time.Duration
	}{{20, 500 * time.Millisecond}, {20, 5 * time.Second}, {1, 500 * time.Millisecond}} {
		b.Run(fmt.Sprint(c.clusters, " clusters at ", c.nodeTime), func(b *testing.B) {
			forEachBuild(b, func(b *testing.B, withBuild func(fixture) fixture) {
				for b.Loop() {
					f := withBuild(newFixture(b, fmt.Sprintf(scenario, c.nodeTime, c.clusters)))
					f.configure(100*time.Millisecond,
						rolloutTo("1.28", "stable_for = \"500ms\"\nwaves = [{ name = \"all\", max_parallel = 20 }]"))
					f.measure("plan", "-out=hop.tfplan")
					f.report(f.measure("apply", "hop.tfplan"), c.clusters)
				}
			})
		})
	}
}
