package rollout

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// An app's hop has the subject finding.App(key, chart). A failure or a skip is always that of the whole cluster.

// clusterOf returns the cluster of an app, and any other subject as it is.
func clusterOf(subject finding.Ref) finding.Ref {
	subject.App = ""
	return subject
}

// appKey is an app's key in Blocks and SoakStarts.
func appKey(clusterID, app string) string { return clusterID + "/" + app }

// OfApps returns the findings that blocked the apps of a cluster in the last apply.
func (b Blocks) OfApps(clusterID string) (findings []finding.Finding) {
	for key, block := range b {
		if strings.HasPrefix(key, appKey(clusterID, "")) {
			findings = append(findings, block.Findings...)
		}
	}
	return finding.Sorted(findings)
}

// hasHops reports whether routes have a hop of the cluster, or of one of its apps.
func (m Member) hasHops(routes map[finding.Ref][]driver.Hop) bool {
	return slices.ContainsFunc(append(m.appRefs(), m.ref()), func(ref finding.Ref) bool { return len(routes[ref]) > 0 })
}

// byCluster groups subjects, in order. One cluster's apps share its lock, so they move one after another.
func byCluster(subjects []finding.Ref) (groups [][]finding.Ref) {
	index := map[finding.Ref]int{}
	for _, subject := range subjects {
		at, exists := index[clusterOf(subject)]
		if !exists {
			at, groups = len(groups), append(groups, nil)
			index[clusterOf(subject)] = at
		}
		groups[at] = append(groups[at], subject)
	}
	return groups
}

// resumeApps waits for the app hops in flight, and records the state of the other apps.
func (r *run) resumeApps(ctx context.Context) {
	var inFlight []finding.Ref
	for _, member := range r.Snapshot.Members {
		for _, app := range member.appRefs() {
			state, isKnown := r.AppStates[app]
			switch {
			case !r.Plan.includes(member):
			case state.InFlight || slices.Contains(member.AppsInFlight, app.App):
				inFlight = append(inFlight, app)
			case isKnown:
				r.tracker.setState(app, state)
			default:
				r.tracker.setState(app, driver.State{Desired: member.versionOf(app.App)})
			}
		}
	}
	forEach(byCluster(inFlight), maxParallelReads, func(apps []finding.Ref) {
		for _, app := range apps {
			r.runHops(ctx, app, nil, nil)
		}
	})
}

// appCanaries returns a member's apps that have gone before a batch: those that are as far as one of its hops goes,
// or that have made a hop of their own to a chart of the same major.
func (r *run) appCanaries(b batch, member Member, wave Wave) (canaries []*canary) {
	for _, app := range member.appRefs() {
		state := r.tracker.stateOf(app)
		_, hasHopped := journalStart(state)
		hasGoneBefore := func(subject finding.Ref) bool {
			to := b.hops[subject][0].To
			return subject.App == app.App &&
				(state.Desired.CompareStated(to) >= 0 || hasHopped && state.Desired.Major() == to.Major())
		}
		if slices.ContainsFunc(b.subjects, hasGoneBefore) {
			canaries = append(canaries, &canary{subject: app, key: r.keyOf(app), wave: wave, state: state})
		}
	}
	return canaries
}

// soakedVersion is what a soak is about: the minor of a cluster or of Rancher, and the chart of an app.
func soakedVersion(running version.Version) version.Version {
	if running.IsChart() {
		return running
	}
	return running.Line()
}

// holdRancherForApps ends the apply if a hop of Rancher would leave a named app of a skipped cluster with no route.
func (r *run) holdRancherForApps(hop driver.Hop) {
	request := route.Request{
		Server: r.Snapshot.Server, ServerInFlight: true, Rancher: r.Config.Rancher, Kubernetes: r.Config.Kubernetes,
		Available: r.Snapshot.Available, Accept: r.Snapshot.ExpandAccept(r.Settings.Accept),
		Apps: route.Apps{Targets: r.Config.Apps, Installed: map[string][]route.App{}},
	}
	request.Server.Version = hop.To
	for _, subject := range r.tracker.skippedClusters() {
		member := r.members[subject]
		request.Clusters = append(request.Clusters, route.Cluster{
			Name: member.Key, Kind: member.Kind, Version: r.tracker.stateOf(subject).Desired,
			Cap: r.waveOf(subject).Kubernetes,
		})
		for _, app := range member.Apps {
			if now := r.tracker.stateOf(finding.App(member.Key, app.Name)).Desired; !now.IsZero() && now != app.Version {
				app.Chart = route.Chart{Version: now}
			}
			request.Apps.Installed[member.Key] = append(request.Apps.Installed[member.Key], app)
		}
	}
	if len(request.Apps.Installed) == 0 {
		return
	}
	var names []string
	planned := route.Plan(r.Plan.catalog, request)
	for _, found := range slices.Concat(planned.Refusals, planned.Findings) {
		if found.ID == route.IDAppNoRoute && !found.Accepted {
			found.Severity = finding.Block
			r.tracker.warn(found.WithRemedy("Reconnect the cluster, and the next apply upgrades the app and then Rancher."))
			names = append(names, found.Subject)
		}
	}
	if len(names) > 0 {
		r.stop(fmt.Sprintf("Rancher stays on %s, since %s would have no supported upgrade under %s",
			hop.From, text.List(names), hop.To.Line()))
	}
}
