package route

import (
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// The ids of the two refusals that a caller may answer with "ahead" instead.
const (
	IDKubernetesDowngrade = "kubernetes-downgrade"
	IDRancherDowngrade    = "rancher-downgrade"
)

// ownIDs are the rules below. The catalog describes some of them too, but only the planner can judge them.
var ownIDs []string

func define(severity finding.Severity, rule finding.Rule) finding.Rule {
	rule.Stage, rule.Severity = finding.StageRoute, severity
	ownIDs = append(ownIDs, rule.ID)
	return finding.Define(rule)
}

var (
	kubernetesMinorSkip = define(finding.Block, finding.Rule{
		ID: "kubernetes-minor-skip", Unwaivable: true,
		Meaning: "A hop would move a cluster by more than one minor.",
		Remedy:  "Stop at every minor: add the missing ones to via, or remove via to have them planned.",
	})
	kubernetesDowngrade = define(finding.Block, finding.Rule{
		ID: IDKubernetesDowngrade, Unwaivable: true,
		Meaning: "A hop would move a cluster to an older version.",
		Remedy:  "Name the running version or a later one. The only way back is to restore an etcd snapshot of the older version.",
	})
	aboveWindow = define(finding.Block, finding.Rule{
		ID: "kubernetes-above-rancher-window", Unwaivable: true,
		Meaning: "A cluster would go to a minor that is newer than its Rancher supports. Only a warning where the window is unverified, as it is for hosted clusters.",
		Remedy:  "Upgrade Rancher first, or choose a lower target.",
	})
	distributionChange = define(finding.Block, finding.Rule{
		ID: "distribution-change", Unwaivable: true,
		Meaning: "The target's suffix names another distribution than the cluster runs.",
		Remedy:  "Leave the suffix out, or use the cluster's own. To change distribution, build a new cluster and move the workloads.",
	})
	notOffered = define(finding.Block, finding.Rule{
		ID:      "version-not-offered",
		Meaning: "Rancher, or the chart source, does not list a version that the route needs.",
		Remedy:  "Choose a version that is on offer, or name the minor alone.",
	})
	invalidVersion = define(finding.Block, finding.Rule{
		ID: "version-invalid", Unwaivable: true,
		Meaning: "A target or a stop is not a version that this component can be upgraded to.",
		Remedy:  `Name a released version, or a minor in quotes.`,
	})
	rancherMinorSkip = define(finding.Block, finding.Rule{
		ID: "rancher-minor-skip", Unwaivable: true,
		Meaning: "A hop would move Rancher by more than one minor.",
		Remedy:  kubernetesMinorSkip.Remedy,
	})
	rancherDowngrade = define(finding.Block, finding.Rule{
		ID: IDRancherDowngrade, Unwaivable: true,
		Meaning: "A hop would start an older Rancher on newer data.",
		Remedy:  "Name the running version or a later one. The only way back is to restore a backup of the older version.",
	})
	notLatestPatch = define(finding.Block, finding.Rule{
		ID:      "rancher-not-latest-patch",
		Meaning: "A hop between Rancher minors would start or end on a patch that is not the newest available to the edition.",
		Remedy:  "Go from the newest patch to the newest patch. Naming minors alone does that.",
	})
	rancherPrerelease = define(finding.Block, finding.Rule{
		ID:      "rancher-prerelease",
		Meaning: "A hop would end on a pre-release of Rancher, or start from an alpha or a head build.",
		Remedy:  "Upgrade between released versions only.",
	})
	primeOnlyTarget = define(finding.Block, finding.Rule{
		ID:      "rancher-prime-only-target",
		Meaning: "A community Rancher would go to a patch that was built only for Prime.",
		Remedy:  "Name the minor alone to get its last community patch, or install from the Prime repository.",
	})
	belowWindow = define(finding.Block, finding.Rule{
		ID:      "cluster-below-rancher-window",
		Meaning: "A Rancher hop would leave a cluster on a minor that is older than the new Rancher supports. Only a warning where the window is unverified, as it is for hosted clusters.",
		Remedy:  "Upgrade the cluster first. If it is to be given up, accept this finding for it.",
	})
	chartKubeVersion = define(finding.Block, finding.Rule{
		ID:      "chart-kube-version",
		Meaning: "The local cluster would be newer than the Rancher chart's kubeVersion allows, so Helm would refuse the chart.",
		Remedy:  "Keep the local cluster inside Rancher's window: upgrade Rancher before it.",
	})
	rke1Removed = define(finding.Block, finding.Rule{
		ID:      "rke1-removed-2.12",
		Meaning: "An RKE1 cluster exists, and the route leads to a Rancher that does not start while one does.",
		Remedy:  "Stop at Rancher 2.11, move the workloads to RKE2 or K3s, and delete the cluster.",
	})
	notUpgradable = define(finding.Block, finding.Rule{
		ID: "cluster-not-upgradable", Unwaivable: true,
		Meaning: "Rancher has no way to change this cluster's version. A route for the whole estate warns and passes it by.",
		Remedy:  "Upgrade it with the tool that installed it, one minor at a time. Set observe_only to follow its version from here.",
	})
	embeddedK3s = define(finding.Block, finding.Rule{
		ID: "docker-embedded-k3s", Unwaivable: true,
		Meaning: "The cluster is the K3s inside Rancher's Docker image, which changes only with the image.",
		Remedy:  "Upgrade Rancher itself, with rancherupgrade_server.",
	})
	revisionOrder = define(finding.Block, finding.Rule{
		ID: "imported-revision-order",
		Meaning: "An imported cluster would go to a later revision of its patch that sorts first as text, such as rke2r10 after rke2r2. " +
			"Rancher takes that for an older version, and upgrades no node.",
		Remedy: "Choose a later patch, or install that revision on each node outside Rancher.",
	})
	unknownVersion = define(finding.Unknown, finding.Rule{
		ID:      "version-unknown",
		Meaning: "A cluster reports no version, so it has no route and cannot be held against Rancher's window.",
		Remedy:  "Wait until the cluster has connected, or delete it if it never will.",
	})
	outdatedCatalog = define(finding.Warn, finding.Rule{
		ID:      "catalog-outdated",
		Meaning: "The route touches a release that the catalog does not know, or knows only second-hand.",
		Remedy:  "Read that release's notes. A newer provider, or catalog_overrides, teaches the catalog about it.",
	})
	sourceBehind = define(finding.Warn, finding.Rule{
		ID:      "chart-source-behind",
		Meaning: "The chart source lacks the newest patch that the catalog knows for this edition.",
		Remedy:  "Add that chart to the source, so that the route can take it.",
	})
	clusterAhead = define(finding.Info, finding.Rule{
		ID:      "cluster-ahead",
		Meaning: "A cluster already runs a later version than the estate's target, and is passed by.",
	})
	clusterExcluded = define(finding.Warn, finding.Rule{
		ID:      "cluster-left-behind",
		Meaning: "A cluster is left out of a rollout, and stays below its target.",
		Remedy:  "Upgrade it by other means before a Rancher hop needs it to be newer.",
	})
)

func isOwn(hazard catalog.Hazard) bool { return slices.Contains(ownIDs, hazard.ID) }

// judgeTarget refuses what no state of the world could make a destination.
func judgeTarget(component version.Component, from, to version.Version) []finding.Finding {
	// 1.30 and 2.10 lose their zero when Terraform reads them as numbers, and land among minors that are long gone.
	const longGone = 5
	isRancher := component == version.Rancher
	switch {
	case to.IsZero():
		return one(invalidVersion.On("", "no version was given"))
	case isRancher && (to.Major() < 2 || to.Distribution() != ""):
		return one(invalidVersion.On("", "%s is not a version of Rancher: expected one such as 2.11 or 2.11.3", to))
	case !isRancher && to.Major() != 1:
		return one(invalidVersion.On("", "%s is not a version of Kubernetes: expected one such as 1.30 or v1.30.4+rke2r1", to))
	case to.IsMinor() && to.Minor() > 0 && to.Minor() < longGone && to.MinorsAbove(from) < 0:
		return one(invalidVersion.On("", "%s is what Terraform makes of the number %s0", to, to).WithRemedy(`Quote it: "%s0".`, to))
	case to.IsPrerelease() && isRancher:
		return one(rancherPrerelease.On("", "%s is a pre-release", to))
	case to.IsPrerelease():
		return one(invalidVersion.On("", "%s is a pre-release", to))
	}
	return nil
}

// judgeOrder refuses a move that goes back, or that skips a minor.
func judgeOrder(component version.Component, from, to version.Version) []finding.Finding {
	downgrade, skip := kubernetesDowngrade, kubernetesMinorSkip
	if component == version.Rancher {
		downgrade, skip = rancherDowngrade, rancherMinorSkip
	}
	switch {
	case to.CompareStated(from) < 0:
		return one(downgrade.On("", "%s is older than %s", to, from))
	case to.MinorsAbove(from) > 1:
		return one(skip.On("", "the hop from %s to %s skips %s", from, to, from.NextLine()))
	}
	return nil
}

func judgeDistribution(kind version.Kind, from, to version.Version) []finding.Finding {
	if to.ChangesDistribution(from) || kind != version.KindGeneric && to.Distribution() != "" && to.Distribution() != kind.Distribution() {
		runs := from.String()
		if from.Distribution() == "" {
			runs += " (" + string(kind) + ")"
		}
		return one(distributionChange.On("", "%s is a release of %s, and the cluster runs %s", to, to.Distribution(), runs))
	}
	return nil
}

func one(f finding.Finding) []finding.Finding { return []finding.Finding{f} }

// softened turns a refusal into a warning where it rests on an unverified fact.
func softened(f finding.Finding, unverified bool) finding.Finding {
	if unverified {
		f.Severity, f.Unwaivable = finding.Warn, false
		f.Summary += " (unverified)"
	}
	return f
}

func unwaivable(f finding.Finding) finding.Finding {
	f.Unwaivable = true
	return f
}

func isFinal(f finding.Finding) bool { return f.Unwaivable }

// stopsTo lists where to stop between two versions: via, less what is already behind, or else every minor.
func stopsTo(from, target version.Version, via []version.Version) (stops []version.Version, findings []finding.Finding) {
	if via == nil {
		for line := from.NextLine(); line.MinorsAbove(target) < 0; line = line.NextLine() {
			stops = append(stops, line)
		}
	}
	for _, stop := range via {
		switch {
		case stop.CompareStated(target) > 0:
			findings = append(findings, invalidVersion.On("", "the stop %s lies beyond the target %s", stop, target).
				WithRemedy("Remove it from via, or raise the target."))
		case len(stops) > 0 || stop.CompareStated(from) > 0:
			stops = append(stops, stop)
		}
	}
	switch last := len(stops) - 1; {
	case last < 0 || !stops[last].Matches(target):
		stops = append(stops, target)
	case stops[last].IsMinor():
		stops[last] = target
	}
	return slices.Compact(stops), findings
}
