package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// A hop of Rancher and a hop of a cluster must never overlap. This file checks that from both sides.

var (
	clusterInFlight = finding.MustRule(finding.StageCheck, "cluster-hop-in-flight")
	// HopUnfinished is the rule of what CheckHopFinished finds.
	HopUnfinished = finding.MustRule(finding.StageCheck, "rancher-hop-unfinished")
)

func init() {
	preflightChecks.AddFunc(checkClusterHops)
	preflightChecks.AddFunc(func(ctx context.Context, in *input) []finding.Finding {
		if in.CheckAppHops == nil {
			return nil
		}
		return in.CheckAppHops(ctx, in.clusters)
	})
}

// OverlapUnknown reports a failed read. During an outage it is Required, so that no hop starts without the check.
func OverlapUnknown(rule finding.Rule, subject finding.Ref, err error, needs string) []finding.Finding {
	unknown := check.Unknown(rule.ID, subject, err, needs)
	for n := range unknown {
		unknown[n].Required = unknown[n].Transient
	}
	return unknown
}

func checkClusterHops(ctx context.Context, in *input) []finding.Finding {
	journals, err := journal.LoadClusters(ctx, in.local())
	findings := forEachCluster(in, func(cluster *inventory.Objects) []finding.Finding {
		// Rancher has no part in a generic cluster's upgrade, and a new cluster makes no hop.
		if cluster.Kind == version.KindGeneric || cluster.NeverReached() {
			return nil
		}
		return checkClusterHop(ctx, in, cluster, journals[cluster.ID])
	})
	const needs = "list on configmaps in the local cluster"
	return append(findings, OverlapUnknown(clusterInFlight, finding.Server, err, needs)...)
}

func checkClusterHop(ctx context.Context, in *input, cluster *inventory.Objects, encoded []byte) []finding.Finding {
	subject := cluster.Subject()
	observed := in.ObserveCluster(cluster)
	record, decodeErr := journal.Decode(encoded)

	// A cluster owner's run keeps its journal only in the cluster.
	var copyErr error
	mayHaveCopy := record.Hop != nil || !record.LastWritten().Matches(observed.Desired)
	if mayHaveCopy && cluster.UnreachableReason == "" {
		record, copyErr = journal.AddCopy(ctx, in.Client, cluster.ID, record)
	}
	isInFlight := func(observed driver.Observation) bool {
		return driver.Assess(subject, observed, record, driver.Settings{}, in.Clock.Now()).InFlight
	}
	if !isInFlight(observed) {
		if copyErr != nil {
			return OverlapUnknown(clusterInFlight, subject, copyErr, "get on configmaps in the cluster's kube-system")
		}
		return OverlapUnknown(clusterInFlight, subject, decodeErr, "a journal that this release can read")
	}
	// The lists lag behind the end of a hop.
	fresh, err := inventory.Read(ctx, in.Client, in.Catalog, cluster.ID)
	if err == nil && !isInFlight(in.ObserveCluster(fresh)) {
		return nil
	}
	return []finding.Finding{
		clusterInFlight.On(subject, "the cluster's hop to %s is running, or has not been verified", observed.Desired),
	}
}

// CheckHopFinished blocks a cluster's hop while Rancher's own is running, or has not been verified.
func CheckHopFinished(ctx context.Context, client *rancher.Client) []finding.Finding {
	record, err := journal.Read(ctx, journal.ForServer(client.Local()))
	if err != nil && !errors.Is(err, journal.ErrDamaged) {
		return OverlapUnknown(HopUnfinished, finding.Server, err, "get on configmaps in the namespace local")
	}
	hop := record.Hop
	if hop == nil {
		return nil
	}
	if !hop.Written() {
		// The run was killed around its write, so only the server knows whether the write happened.
		running, err := client.Version(ctx)
		if err != nil || !running.Matches(hop.To) {
			return OverlapUnknown(HopUnfinished, finding.Server, err, "get on Rancher's settings")
		}
	}
	summary := fmt.Sprintf("Rancher's hop from %s to %s has not been verified", hop.From, hop.To)
	if len(hop.Failure) > 0 {
		summary += ", and last failed with " + hop.Failure[0].Headline()
	}
	return []finding.Finding{HopUnfinished.On(finding.Server, "%s", summary)}
}
