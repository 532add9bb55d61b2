package rollout_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rollout"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

var v = version.MustParse

func member(name, env, running string) rollout.Member {
	return rollout.Member{
		Cluster: inventory.Cluster{
			ID: "c-" + name, Name: name, Namespace: "fleet-default", Kind: version.KindRKE2, Local: name == "local",
		},
		Key: name, Labels: map[string]string{"env": env}, Version: v(running),
	}
}

func formatSteps(steps []rollout.Step) string {
	words := make([]string, len(steps))
	for i, step := range steps {
		words[i] = fmt.Sprint(step.To.Line(), step.Clusters, step.Wave)
	}
	return strings.Join(words, ", ")
}

func TestNewPlan(t *testing.T) {
	const running = "v1.28.15+rke2r1"
	snapshot := rollout.Snapshot{
		Server: route.Server{Version: v("2.9.3"), Install: catalog.Helm},
		Members: []rollout.Member{
			member("a", "prod", running), member("b", "prod", running), member("dev", "dev", running),
			member("local", "dev", running),
		},
	}
	canary, rest := rollout.Wave{Name: "canary", Labels: map[string]string{"env": " Dev"}}, rollout.Wave{Name: "rest"}
	for name, c := range map[string]struct {
		config                   rollout.Config
		want, later, wantMessage string
	}{
		"one wave by default": {config: rollout.Config{Kubernetes: v("1.29")}, want: "1.29 [a b dev]all, 1.29 [local]all"},
		"waves take each minor in turn, and local goes last": {
			config: rollout.Config{Kubernetes: v("1.30"), Waves: []rollout.Wave{canary, rest}},
			want: "1.29 [dev]canary, 1.29 [a b]rest, 1.29 [local]canary, 1.30 [dev]canary, 1.30 [a b]rest, " +
				"1.30 [local]canary"},
		"the first match wins": {
			config: rollout.Config{
				Kubernetes: v("1.29"), Exclude: []string{"local"},
				Waves: []rollout.Wave{{Name: "first", Clusters: []string{"Fleet-Default/B", "c-dev"}}, canary, rest},
			},
			want: "1.29 [b dev]first, 1.29 [a]rest", wantMessage: "[cluster-left-behind] local"},
		"a cluster in no wave": {
			config: rollout.Config{Kubernetes: v("1.29"), Waves: []rollout.Wave{canary}},
			want:   "1.29 [dev]canary, 1.29 [local]canary", wantMessage: "[cluster-in-no-wave] a, b"},
		"an excluded cluster blocks Rancher": {
			config:      rollout.Config{Rancher: v("2.11"), Exclude: []string{"a"}},
			wantMessage: "[cluster-below-rancher-window] a: Rancher 2.11.3 needs Kubernetes 1.30"},
		"a mistyped label": {
			config: rollout.Config{
				Kubernetes: v("1.28"), Waves: []rollout.Wave{{Name: "canary", Labels: map[string]string{"env": "deb"}}, rest},
			}, wantMessage: "[wave-empty] canary"},
		"a mistyped name": {
			config: rollout.Config{Kubernetes: v("1.29"), Exclude: []string{"devv"}}, wantMessage: "Did you mean dev",
		},
		"a stale name with nothing to move": {
			config:      rollout.Config{Kubernetes: v("1.28"), Exclude: []string{"gone"}},
			wantMessage: "[] [[cluster-not-found] gone",
		},
		"max_hops cuts inside a step": {
			config: rollout.Config{Rancher: v("2.10"), Kubernetes: v("1.29"), MaxHops: new(3)},
			want:   "2.10 [], 1.29 [a b]all", later: "1.29 [dev]all, 1.29 [local]all"},
		"max_hops of zero": {config: rollout.Config{Rancher: v("2.10"), MaxHops: new(0)}, later: "2.10 []"},
	} {
		plan := rollout.NewPlan(catalog.Embedded(), snapshot, c.config)
		if formatSteps(plan.Steps) != c.want || formatSteps(plan.Later) != c.later {
			t.Errorf("%s:\ngot  %s | %s\nwant %s | %s",
				name, formatSteps(plan.Steps), formatSteps(plan.Later), c.want, c.later)
		}
		if all := fmt.Sprint(plan.Refusals, plan.Findings); !strings.Contains(all, c.wantMessage) {
			t.Errorf("%s: no message has %q in %s", name, c.wantMessage, all)
		}
	}
}

func TestKeysOf_DuplicateOrUnprintableNames_AreUnique(t *testing.T) {
	var clusters []*inventory.Objects
	for i, name := range []string{"x/prod", "y/prod", "x/dev", "x/twin", "x/Twin", "x/bell\a"} {
		namespace, name, _ := strings.Cut(name, "/")
		clusters = append(clusters, &inventory.Objects{
			Cluster: inventory.Cluster{ID: fmt.Sprint("c-", i), Name: name, Namespace: namespace},
		})
	}
	if got, want := fmt.Sprint(rollout.KeysOf(clusters)), "[x/prod y/prod dev c-3 c-4 c-5]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNewPlan_EstateLargerThanMeasured_IsRefusedUnlessAccepted(t *testing.T) {
	upgradetest.Exhaustive(t)
	snapshot := rollout.Snapshot{Server: route.Server{Version: v("2.9.3"), Install: catalog.Helm}}
	snapshot.Members = []rollout.Member{member("local", "prod", "v1.28.15+rke2r1")}
	for n := range rollout.MaxClusters + 1 {
		snapshot.Members = append(snapshot.Members, member(fmt.Sprint("edge-", n), "prod", "v1.28.15+rke2r1"))
	}
	largest := snapshot
	largest.Members = snapshot.Members[:len(snapshot.Members)-1]
	upgrade, accepted := rollout.Config{Kubernetes: v("1.29")}, finding.Acceptances{"estate-too-large": "tried"}
	for name, c := range map[string]struct {
		snapshot  rollout.Snapshot
		config    rollout.Config
		isRefused bool
	}{
		"one more":      {snapshot, upgrade, true},
		"the largest":   {largest, upgrade, false},
		"nothing to do": {snapshot, rollout.Config{Kubernetes: v("1.28")}, false},
		"accepted":      {snapshot, rollout.Config{Kubernetes: v("1.29"), Accept: accepted}, false},
	} {
		refusals := rollout.NewPlan(catalog.Embedded(), c.snapshot, c.config).Refusals
		if strings.Contains(fmt.Sprint(refusals), "10001 clusters") != c.isRefused || len(refusals) > 0 != c.isRefused {
			t.Errorf("%s: %v", name, refusals)
		}
	}
}
