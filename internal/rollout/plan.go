// Package rollout upgrades a whole estate along the planner's route, in waves. It decides only what goes next:
// the engine runs every hop.
//
// Observe reads the estate into a Snapshot, NewPlan turns that into steps, and Apply.Run runs them in batches,
// with gates before and after each hop and each wave.
package rollout

import (
	"slices"
	"strings"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Plan is what an apply may do.
type Plan struct {
	// Steps are for this apply. Later are those beyond max_hops, and those that wait for min_release_age.
	Steps, Later       []Step
	Refusals, Findings []finding.Finding
	// Furthest is zero unless the targets are out of reach.
	Furthest route.Targets
	// Waves gives each cluster's wave, by key. A cluster that is not part of the rollout has none.
	Waves map[string]string
	// WaitReason and TooYoung are the route's.
	WaitReason string
	TooYoung   []version.Version

	catalog *catalog.Catalog
}

// NewPlan plans the estate's route and splits its hops into waves. It does no I/O.
// While Rancher is down the plan has no steps, and an apply only finishes the server's hop.
func NewPlan(cat *catalog.Catalog, snapshot Snapshot, config Config) Plan {
	if snapshot.ServerDown {
		return Plan{catalog: cat}
	}
	assigned := assignWaves(snapshot, config)
	request := snapshot.Request()
	request.Rancher = config.Rancher
	request.Kubernetes = config.Kubernetes
	request.Accept = snapshot.ExpandAccept(config.Accept)
	request.Apps = snapshot.routeApps(config.Apps)
	request.Patches.Latest, request.ForEachCluster = config.LatestPatches, config.ForEachCluster
	for i, c := range request.Clusters {
		request.Clusters[i].Cap = waveNamed(config.Waves, assigned.waves[c.Name]).Kubernetes
		request.Clusters[i].Excluded = assigned.waves[c.Name] == ""
	}
	assigned.addTested(&request, snapshot, config)
	routed := planInRounds(cat, request)
	if assigned.excludeRefusedOffline(&request, routed.Refusals, snapshot, config) {
		routed = planInRounds(cat, request)
	}

	furthest := route.Furthest(cat, request, routed.Refusals)
	refusals := furthest.Advise(routed.Refusals)
	findings := slices.Concat(
		routed.Findings, assigned.warnings(config.Waves), ambiguousAccepts(snapshot, config, assigned.waves))
	ofEstate := assigned.unreadApps(snapshot, request.Accept, len(routed.Hops) > 0)
	if len(routed.Hops) > 0 {
		ofEstate = append(ofEstate, checkEstateSize(snapshot, request.Accept)...)
	}
	for _, f := range ofEstate {
		if f.Severity == finding.Block {
			refusals = append(refusals, f)
		} else {
			findings = append(findings, f)
		}
	}
	// A mistyped name could put a cluster in the wrong wave, or fail to exclude it. That is harmless only
	// if there is nothing to upgrade.
	for _, f := range assigned.badReferences {
		if routed.Feasible() && len(routed.Hops) == 0 {
			findings = append(findings, f.WithSeverity(finding.Warn))
		} else {
			refusals = append(refusals, f)
		}
	}
	plan := Plan{Refusals: finding.Sorted(refusals), Furthest: furthest, Waves: assigned.waves, catalog: cat}
	if len(plan.Refusals) == 0 {
		due, waiting := routed.Due()
		steps := assigned.splitByWave(due, config.waves(), snapshot.localKey())
		plan.Steps, plan.Later = assigned.splitAtMaxHops(steps, snapshot, config)
		plan.Later = slices.Concat(plan.Later, assigned.splitByWave(waiting, config.waves(), snapshot.localKey()))
		plan.WaitReason, plan.TooYoung = routed.WaitReason(), routed.TooYoung
	}
	plan.Findings = finding.Sorted(slices.Concat(findings, plan.soakWarnings(snapshot, config)))
	return plan
}

// includes reports whether a cluster is part of the rollout.
func (p Plan) includes(member Member) bool { return p.Waves[member.Key] != "" }

func (p Plan) membersOf(wave Wave, snapshot Snapshot) []Member {
	return slices.DeleteFunc(slices.Clone(snapshot.Members), func(m Member) bool { return p.Waves[m.Key] != wave.Name })
}

// routes returns each subject's hops, including those beyond max_hops.
func (p Plan) routes() map[finding.Ref][]driver.Hop {
	routes := map[finding.Ref][]driver.Hop{}
	for _, step := range slices.Concat(p.Steps, p.Later) {
		for _, subject := range step.subjects() {
			routes[subject] = append(routes[subject], step.hop())
		}
	}
	return routes
}

// acceptedFor returns the route's refusals that were accepted for a cluster and its apps, or for the server.
func (p Plan) acceptedFor(subject finding.Ref) []finding.Finding {
	return finding.Where(p.Findings, func(f finding.Finding) bool {
		app, inCluster := strings.CutPrefix(f.Subject, route.AppSubject(subject.Name, ""))
		isAboutItsApp := inCluster && subject != finding.Server && (subject.App == "" || subject.App == app)
		return f.Accepted && (f.Ref() == subject || isAboutItsApp)
	})
}
