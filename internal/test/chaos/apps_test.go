package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/server"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/simulator"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// appRoute is what a job must do to one app.
type appRoute struct {
	cluster, chart string
	// stops are the chart versions that it must pass through, written out by hand.
	stops []string
	// repository is set where Helm's SDK is to get the chart.
	repository string
}

func (a appRoute) releases() []string {
	if a.chart == "cert-manager" {
		return []string{a.chart}
	}
	return []string{a.chart + "-crd", a.chart}
}

const (
	longhorn17, longhorn18 = "104.2.2+up1.7.3", "104.3.1+up1.8.2"
	// Helm's SDK and Rancher both keep a null, and a number of this size.
	appValues = "password: " + secret + ", off: null, bytes: 10000000000"
	// withLonghorn has a volume, whose engine Longhorn upgrades after each hop.
	withLonghorn = `apps: [{name: longhorn, version: 104.1.2+up1.6.4,
		values: {` + appValues + `, defaultSettings: {concurrentAutomaticEngineUpgradePerNodeLimit: 1}}}],
		objects: [{apiVersion: longhorn.io/v1beta2, kind: Volume, metadata: {namespace: longhorn-system, name: data},
		status: {state: attached, robustness: healthy,
		currentImage: "rancher/mirrored-longhornio-longhorn-engine:v1.6.4"}}]`
)

func appJob(keys string, route appRoute) job {
	route.cluster = cmp.Or(route.cluster, "prod")
	const format = "rancher: {version: v2.9.3}\nclusters: [{name: %s, version: %s, workers: 1, %s}]"
	return job{scenario: fmt.Sprintf(format, route.cluster, v128, keys), apps: []appRoute{route}, plan: planApp}
}

func appJobs() map[string]job {
	oneHop := appRoute{chart: "longhorn", stops: []string{longhorn17}}
	owner, halfDone, withSDK := appJob(withLonghorn, oneHop), appJob(withLonghorn, oneHop), oneHop
	owner.role, halfDone.before = "cluster-owner", stopBetweenCharts
	withSDK.repository = simulator.URL + simulator.ChartRepository + "/rancher-charts"
	return map[string]job{
		"app":       appJob(withLonghorn, appRoute{chart: "longhorn", stops: []string{longhorn17, longhorn18}}),
		"app-owner": owner,
		// Rancher gets both charts in one request, so only its own pod can end between them.
		"app-half-done": halfDone,
		"app-sdk":       appJob(withLonghorn, withSDK),
		"app-cert-manager": appJob(
			"apps: [{name: cert-manager, version: v1.15.5, values: {installCRDs: true, "+appValues+"}}]",
			appRoute{chart: "cert-manager", stops: []string{"v1.16.5"}},
		),
		"app-backup": appJob("apps: [{name: rancher-backup, version: 104.0.0+up5.0.0}]",
			appRoute{cluster: "local", chart: "rancher-backup", stops: []string{"104.1.0+up5.0.4"}}),
		"app-rollout": {
			scenario: "rancher: {version: v2.9.3, install: docker}\nclusters: [{name: prod, version: " + v128 +
				", apps: [{name: rancher-monitoring, version: 104.1.4+up57.0.3, values: {" + appValues + "}}]}]",
			stops: map[string][]string{"rancher": {"v2.10.3"}, "prod": {v129}}, plan: planRolloutWithApps,
			apps: []appRoute{{cluster: "prod", chart: "rancher-monitoring", stops: []string{"105.0.0+up57.0.3"}}},
		},
	}
}

// stopBetweenCharts leaves the CRD chart upgraded, and the main one not begun.
func stopBetweenCharts(w *world) {
	w.must(w.AddFault("prod", simulator.Fault{Type: "app_operation_evicted"}))
	err := w.apply(w.start(killPoint{}, 0))
	crd, main := w.release("prod", "longhorn-crd"), w.release("prod", "longhorn")
	if err == nil || crd.Revision != 2 || main.Revision != 1 {
		w.t.Fatalf("the hop did not stop between the charts: %+v, %+v, %v", crd, main, err)
	}
	w.must(w.ClearFaults("prod", ""))
}

func planApp(ctx context.Context, p *process) (func(context.Context) error, error) {
	route := p.job.apps[0]
	target := version.MustParseChart(route.stops[len(route.stops)-1])
	return planUpgrade(ctx, upgrade.NewSession(p.Estate).App(upgrade.AppRequest{
		Options: upgrade.Options{Settings: p.settings}, Cluster: route.cluster, App: route.chart,
		NamedApp: upgrade.NamedApp{Target: target, Repository: route.repository},
	}, upgrade.Prior{}))
}

// processInstall opens the install with the process's own connection.
type processInstall struct{ *process }

func (i processInstall) Open(*upgrade.Estate) (server.Install, error) { return i.install() }
func (processInstall) VersionSource() string                          { return "" }

func planRolloutWithApps(ctx context.Context, p *process) (func(context.Context) error, error) {
	request := upgrade.RolloutRequest{
		Options: upgrade.Options{Settings: p.settings}, Install: processInstall{p},
		Rancher: version.MustParse("2.10"), Kubernetes: version.MustParse("1.29"),
		Apps: upgrade.NamedApps{p.job.apps[0].chart: {}},
	}
	first, err := planUpgrade(ctx, upgrade.NewSession(p.Estate).Rollout(request, upgrade.Prior{}))
	return func(ctx context.Context) error {
		err := first(ctx)
		if !errors.Is(err, errIncomplete) {
			return err
		}
		// While Rancher is down, a plan holds only its recovery. The next one has the rest.
		rest, err := planUpgrade(ctx, upgrade.NewSession(p.Estate).Rollout(request, upgrade.Prior{}))
		if err != nil {
			return err
		}
		return rest(ctx)
	}, err
}

var errIncomplete = errors.New("the apply succeeded, and has hops left")

func planUpgrade(ctx context.Context, resource upgrade.Upgrade) (func(context.Context) error, error) {
	plan, err := resource.Plan(ctx)
	if err == nil && len(plan.Refusals) > 0 {
		err = plan.Refusals[0]
	}
	return func(ctx context.Context) error {
		if !plan.NeedsApply() {
			return nil
		}
		result, err := resource.Apply(ctx, plan.Hops, plan.Later)
		stored, storeErr := result.Stored()
		if strings.Contains(fmt.Sprint(plan, result, string(stored)), secret) {
			return fmt.Errorf("the plan or the state holds %s", secret)
		}
		errs := []error{err, storeErr, result.Err}
		for _, failure := range result.Failures {
			errs = append(errs, failure)
		}
		if err = errors.Join(errs...); err == nil && result.Status != driver.Complete {
			return fmt.Errorf("%w: %s", errIncomplete, result.Summary)
		}
		return err
	}, err
}

func (w *world) release(cluster, name string) simulator.Release {
	w.t.Helper()
	release, err := w.Release(cluster, name)
	w.must(err)
	return release
}

// checkApps is part of checkFinished. The simulator itself judges second installs and requests that are repeated.
func (w *world) checkApps() {
	w.t.Helper()
	if len(w.job.apps) == 0 {
		return
	}
	untouched := upgradetest.Simulate(w.t, w.job.scenario)
	for _, route := range w.job.apps {
		for _, name := range route.releases() {
			before, err := untouched.Release(route.cluster, name)
			w.must(err)
			now := w.release(route.cluster, name)
			if now.Version != route.stops[len(route.stops)-1] || now.Status != "deployed" {
				w.t.Errorf("the apply succeeded with %s at %s, %s", name, now.Version, now.Status)
			}
			if !reflect.DeepEqual(now.Values, before.Values) {
				w.t.Errorf("the values of %s are %v, and were %v", name, now.Values, before.Values)
			}
		}
		w.checkAppHops(route)
		for _, resource := range []string{"configmaps", "events", "leases.coordination.k8s.io"} {
			stored, err := w.Objects(route.cluster, resource)
			if w.must(err); strings.Contains(fmt.Sprint(stored), secret) {
				w.t.Errorf("the %s of %s hold the secret", resource, route.cluster)
			}
		}
	}
}

// checkAppHops wants each hop once, stable for stable_for before what came next, and a history to match.
func (w *world) checkAppHops(route appRoute) {
	w.t.Helper()
	var got, want, history []string
	for _, stop := range route.stops {
		want = append(want, "app_start "+stop, "app_done "+stop)
	}
	events := append(w.Report().Events, simulator.Event{Type: "success", MS: time.Since(w.began).Milliseconds()})
	for i, e := range events {
		if e.App != route.chart {
			continue
		}
		got = append(got, e.Type+" "+e.To)
		if next := events[i+1]; e.Type == "app_done" && next.MS-e.MS < stableFor.Milliseconds() {
			w.t.Errorf("%s came %d ms after %s was ready", next.Type, next.MS-e.MS, e.To)
		}
	}
	client := upgradetest.Connect(w.t, w.Transport(), w.Token()).Client
	read := func() (journal.Record, error) {
		return journal.Read(w.t.Context(), journal.ForApp(client, w.ClusterID(route.cluster), route.chart))
	}
	record, err := read()
	if err != nil {
		// A seed may stop Rancher just as the apply ends.
		time.Sleep(longestRestart + time.Minute)
		record, err = read()
	}
	w.must(err)
	for _, hop := range record.History {
		if hop.Verified && hop.RestorePoint != "" {
			history = append(history, hop.To.String())
		}
	}
	if !slices.Equal(got, want) || !slices.Equal(history, route.stops) {
		w.t.Errorf("%s: events are %q and the journal is %+v, want %q", route.chart, got, record, want)
	}
}

func TestApply_AppKilledBeforeAndAfterEveryWrite_MakesEachHopOnce(t *testing.T) {
	upgradetest.Exhaustive(t)
	for name, j := range appJobs() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			killAtEveryWrite(t, j, cmp.Or(map[string]int{"app": 23, "app-rollout": 59}[name], 9))
		})
	}
}

// The next plan then finds Rancher up, and its clusters not connected yet.
func TestApply_KilledAsRancherStarts_PlansTheAppsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if !killAndApplyAgain(t, appJobs()["app-rollout"], killPoint{write: 58}) {
			t.Error("the run was not killed")
		}
	})
}
