// Package app upgrades one app on one cluster: through Rancher's catalog API, or with the Helm SDK through Rancher's
// proxy where no ClusterRepo has the chart.
//
// It observes Rancher's Apps, which hold no values. Only a run that is about to write reads Helm's own records.
package app

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	appcheck "github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/app"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/helm"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/watch"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// The notes of a hop.
const (
	// noteRelease and noteRevision name the revision from before the hop. A hop without them is someone else's.
	noteRelease  = "release"
	noteRevision = "revision"
	// noteUnanswered is set while a request may have reached Rancher. It names the newest Operation from before it.
	noteUnanswered = "unanswered_after"
)

// Spec is one app on one cluster, and what the user asks of it.
type Spec struct {
	Cluster inventory.Cluster
	Chart   string
	// Repository, if set, is where Helm gets the chart, instead of a ClusterRepo.
	Repository string
	// HopValues are changes to the release's values, as YAML text by version.
	HopValues map[string]string
}

// Deps are what the driver works with.
type Deps struct {
	Client     *rancher.Client
	Catalog    *catalog.Catalog
	Clock      clock.Clock
	Settings   driver.Settings
	Indexes    *inventory.Indexes
	Registries *helm.Registries
	// Cache, which may be nil, serves the reads of Observe.
	Cache *watch.Cache
	// ObserveCluster reads the app's cluster.
	ObserveCluster func(context.Context) (driver.Observation, error)
}

// Driver implements driver.Driver and driver.Continuer. It serves one run at a time.
type Driver struct {
	spec Spec
	deps Deps
	api  kube.Client
	// cached is for the reads that a wait repeats.
	cached *rancher.Client

	// app, operations and unavailable are from the last observation.
	app         inventory.App
	operations  operations
	unavailable []finding.Finding
	// lastDeployed is the last version that was seen to be deployed.
	lastDeployed version.Version

	// source is nil until a run needs it. repoStaleSince is when the run began to wait for its ClusterRepo.
	source         source
	repoStaleSince time.Time
	attempt        attempt
}

// attempt is what this run knows of the hop that it is making or waiting for.
type attempt struct {
	// to is set once the hop has started, which the releases show only later.
	to version.Version
	// isSpent is set once Helm has had its try. Only the next apply gives it another.
	isSpent bool
	// transientFailures counts the tries that the network or the API server ended.
	transientFailures int
	// unansweredSince is when the run began to look for a request whose answer was lost.
	unansweredSince time.Time
	// failure is from a Start that changed a release before it failed.
	failure error
}

// New makes no request.
func New(spec Spec, deps Deps) *Driver {
	client := deps.Client
	return &Driver{spec: spec, deps: deps, api: client.Kube(spec.Cluster.ID), cached: client.WithCache(deps.Cache)}
}

func (d *Driver) subject() finding.Ref { return appcheck.Subject(d.spec.Cluster.Name, d.spec.Chart) }

// Backup implements driver.Driver. The restore point is the revision that Helm keeps, which Start names.
func (*Driver) Backup(context.Context, driver.HopState, driver.Observation) (string, error) {
	return "", nil
}

// RestoreInstructions implements driver.Driver.
func (d *Driver) RestoreInstructions(hop journal.Entry) string {
	if hop.Notes[noteRevision] == "" {
		return ""
	}
	const caution = "A rollback restores manifests and values, not data that the new version has migrated"
	if d.app.Facts.HoldsData {
		return caution + ". This app holds data: roll it back only if the new version never started."
	}
	namespace, name, _ := strings.Cut(hop.Notes[noteRelease], "/")
	return fmt.Sprintf("%s:\n  helm -n %s rollback %s %s", caution, namespace, name, hop.Notes[noteRevision])
}

// HasChangedSince reports whether the last observation showed a later revision than the one that a hop started from.
func (d *Driver) HasChangedSince(hop journal.Entry) bool {
	return strconv.Itoa(d.app.Revision) != hop.Notes[noteRevision]
}

// VersionRules keeps both the chart and its software from going back. Resolve applies the app's own rules.
type VersionRules struct{}

// IsSupported implements driver.VersionRules.
func (VersionRules) IsSupported(hop driver.Hop) bool {
	return hop.To.CompareStated(hop.From) > 0 && hop.To.Upstream().CompareStated(hop.From.Upstream()) >= 0
}

// RevertsDowngrade implements driver.VersionRules.
func (VersionRules) RevertsDowngrade(driver.Observation, driver.Hop) bool { return false }

// CheckIgnoredNode implements driver.VersionRules.
func (VersionRules) CheckIgnoredNode(driver.Node, driver.Hop) error { return nil }
