// Package cluster checks a cluster before a hop, verifies it afterwards, and gathers the evidence for a diagnosis.
//
// Each check is in its own file, and adds itself to the set preflight or verification from an init function.
// It gets an input, and makes any further request through read or readInCluster. See paused.go for a short example.
package cluster

import (
	"context"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/addon"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/helmrelease"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
)

var (
	// preflight decides whether a hop may start.
	preflight check.Set[*input]
	// verification runs before a hop, for the baseline, and after it. What is new then keeps the hop from being done.
	verification check.Set[*input]
)

// clusterCheck is a check of either set.
type clusterCheck = check.Check[*input]

// preflightAttempts is more than one because a check that could not run does not block, and Rancher's tunnel is
// often down for a moment after a hop.
const preflightAttempts = 3

// Request is a cluster, as it was just read, and its route.
type Request struct {
	Objects *inventory.Objects
	// Observation is what the cluster's driver makes of Objects.
	Observation driver.Observation
	Catalog     *catalog.Catalog
	// Hops are the next hop and all that follow it. With none, only the cluster's health is checked.
	Hops []driver.Hop
	// WholeRoute makes a problem with a later hop block now. Otherwise it warns.
	WholeRoute bool
	// Planned is as in check.Scope.
	Planned driver.Planned
	// Until is when the last hop must have ended.
	Until time.Time
	// Accept only says which nodes to ignore. It does not lower the findings that are returned.
	Accept finding.Acceptances
	// Repair are the ids of the repairs that the user allows.
	Repair []string
	// WaitFor are the workloads that must be available after each hop.
	WaitFor []addon.Workload
	// Releases, which may be nil, has the add-ons' releases from earlier verifications.
	Releases *helmrelease.Cache
}

// Checker runs the checks against one Rancher.
type Checker struct {
	Client *rancher.Client
	Clock  clock.Clock
	// RetryWait is the pause before a read is retried.
	RetryWait time.Duration
}

// Preflight runs the preflight checks, and returns their findings, most severe first.
func (c Checker) Preflight(ctx context.Context, request Request) []finding.Finding {
	in := c.newInput(request, preflightAttempts)
	// Rancher's version decides which hazards apply. A check of its own reports a failed read.
	in.scope.Step.Rancher, _ = readRancherVersion(ctx, in)
	return finding.Sorted(preflight.Run(ctx, in.scope, in))
}

// Verify runs the verification checks. It retries no read, because the engine polls it.
func (c Checker) Verify(ctx context.Context, request Request) []finding.Finding {
	in := c.newInput(request, 1)
	return verification.Run(ctx, in.scope, in)
}
