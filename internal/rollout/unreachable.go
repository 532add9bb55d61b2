package rollout

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

var (
	clusterSkipped      = finding.MustRule(finding.StageRun, "cluster-skipped")
	clusterNotConnected = finding.MustRule(finding.StageVerify, "cluster-not-connected")
	clusterInFlight     = finding.MustRule(finding.StageCheck, "cluster-hop-in-flight")
)

// listUnreachable returns the ids of the clusters that Rancher lists as disconnected. If the list cannot be read it
// returns none, and each cluster's own hop finds out.
func (r *run) listUnreachable(ctx context.Context) map[string]bool {
	ids := map[string]bool{}
	if listed, err := r.Estate.Inventory(ctx); err == nil {
		for _, cluster := range listed.All() {
			if cluster.UnreachableReason != "" {
				ids[cluster.ID] = true
			}
		}
	}
	return ids
}

// splitByReach returns a batch's subjects that still have to move: those that can be reached, and those that must
// wait for their turn until all of those are done. Where the wave allows it, the second kind is skipped instead.
func (r *run) splitByReach(ctx context.Context, b batch) (reachable, unreachable []finding.Ref) {
	var offline map[string]bool
	if b.component != version.Rancher {
		offline = r.listUnreachable(ctx)
	}
	for _, subject := range b.subjects {
		switch {
		case r.tracker.isDropped(subject):
		case !offline[r.members[subject].ID]:
			reachable = append(reachable, subject)
		case b.wave.SkipsUnreachable:
			r.skip(subject, "its agent is not connected to Rancher")
		default:
			unreachable = append(unreachable, subject)
		}
	}
	return reachable, unreachable
}

// skipIfUnreachable skips a cluster that has gone offline since its batch began, and stays so for the grace period.
func (r *run) skipIfUnreachable(ctx context.Context, subject finding.Ref, cluster driver.Driver) bool {
	timer := r.Estate.Clock()
	began, reason := timer.Now(), ""
	err := clock.Poll(ctx, timer, r.Settings.PollInterval, func() (bool, error) {
		// If Rancher itself fails, the hop reports that.
		observed, _ := cluster.Observe(ctx)
		reason = observed.UnreachableReason
		return reason == "" || timer.Now().Sub(began) >= r.Settings.GracePeriod(), nil
	})
	if err != nil || reason == "" {
		return false
	}
	r.skip(subject, reason)
	return true
}

func (a Apply) maySkip(member Member) bool {
	return a.waveOf(member.ref()).SkipsUnreachable && !member.Local
}

func (r *run) maySkipHops(subject finding.Ref, hops []driver.Hop) bool {
	return len(hops) > 0 && subject != finding.Server && r.maySkip(r.members[subject])
}

// skip leaves a cluster's hops to a later apply. A cluster whose version has been written is never skipped, since
// that hop may be what took it offline.
func (r *run) skip(subject finding.Ref, reason string) {
	cluster := clusterOf(subject)
	r.tracker.dropSkipped(cluster, clusterSkipped.On(cluster, "its hops are left for a later apply: %s", reason))
	r.tracker.clearBlock(r.keyOf(subject))
}

// holdRancher ends the apply if a hop of Rancher would leave a skipped cluster below its window.
func (r *run) holdRancher(hop driver.Hop) {
	request := route.ServerRequest{
		Server: r.Snapshot.Server, Available: []version.Version{hop.To}, Target: hop.To, Via: []version.Version{},
		Accept: r.Snapshot.ExpandAccept(r.Settings.Accept),
	}
	request.Server.Version = hop.From
	for _, subject := range r.tracker.skippedClusters() {
		cluster := route.Cluster{Name: subject.Name, Kind: r.members[subject].Kind}
		cluster.Version = r.tracker.stateOf(subject).Desired
		request.Clusters = append(request.Clusters, cluster)
	}
	var names []string
	for _, refusal := range route.PlanServer(r.Plan.catalog, request).Refusals {
		if refusal.Kind == finding.KindCluster {
			r.tracker.warn(refusal.WithRemedy("Reconnect the cluster, and the next apply upgrades it and then Rancher."))
			names = append(names, refusal.Subject)
		}
	}
	if len(names) > 0 {
		r.stop(fmt.Sprintf("Rancher stays on %s, since %s does not support the version of %s",
			hop.From, hop.To.Line(), text.List(names)))
	}
}

// withoutAbandonedHops lets Rancher move although a cluster in `exclude` has a hop that will not end.
func (a Apply) withoutAbandonedHops(accept finding.Acceptances) finding.Acceptances {
	isAbandoned := func(m Member) bool {
		return m.InFlight && (m.Unreachable || m.Stalled) && slices.ContainsFunc(a.Config.Exclude, m.AnswersTo)
	}
	return a.acceptForClusters(accept, clusterInFlight.ID, "the cluster is in exclude, and its hop has stopped",
		isAbandoned)
}

// acceptForClusters returns accept with one more entry for each cluster that passes a test.
func (a Apply) acceptForClusters(
	accept finding.Acceptances, id, reason string, applies func(Member) bool,
) finding.Acceptances {
	reasons := map[string]string{}
	for _, member := range a.Snapshot.Members {
		if applies(member) {
			reasons[id+":"+text.Clean(member.Name)] = reason
		}
	}
	added := finding.Accept(reasons)
	maps.Copy(added, accept)
	return added
}

// isSkippable reports a cluster that an apply would skip, as far as the snapshot shows.
func (a *assignment) isSkippable(member Member, config Config) bool {
	return member.Unreachable && !member.InFlight && waveNamed(config.waves(), a.waves[member.Key]).SkipsUnreachable
}

// excludeRefusedOffline excludes each skippable cluster that has a refusal of its own, so that it holds up no other.
// It reports whether there was one. Rancher's window still applies to it.
func (a *assignment) excludeRefusedOffline(
	request *route.Request, refusals []finding.Finding, snapshot Snapshot, config Config,
) (changed bool) {
	for i, member := range snapshot.Members {
		isRefused := slices.ContainsFunc(refusals, func(f finding.Finding) bool { return f.Ref() == member.ref() })
		if isRefused && a.isSkippable(member, config) {
			request.Clusters[i].Excluded, changed = true, true
		}
	}
	return changed
}

// splitAtMaxHops does not let the hops of unreachable clusters use up max_hops. Those that would be skipped are left
// for later, unless there is room for every hop.
func (a *assignment) splitAtMaxHops(steps []Step, snapshot Snapshot, config Config) (now, later []Step) {
	if config.MaxHops == nil || CountHops(steps) <= *config.MaxHops {
		return steps, nil
	}
	ordered, skipped := a.unreachableLast(steps, snapshot, config)
	now, later = splitAtMaxHops(ordered, config.MaxHops)
	return now, slices.Concat(skipped, later)
}

// unreachableLast puts unreachable clusters after the others of their batch, and takes out those that may be skipped.
func (a *assignment) unreachableLast(steps []Step, snapshot Snapshot, config Config) (ordered, skipped []Step) {
	members := snapshot.membersByRef()
	only := func(list []Step, step Step, keep func(Member) bool) []Step {
		isOther := func(key string) bool { return !keep(members[finding.Cluster(key)]) }
		if step.Clusters = slices.DeleteFunc(slices.Clone(step.Clusters), isOther); len(step.Clusters) == 0 {
			return list
		}
		return append(list, step)
	}
	var waiting []Step
	for i, step := range steps {
		if i > 0 && (step.Wave != steps[i-1].Wave || step.To.Line() != steps[i-1].To.Line()) {
			ordered, waiting = append(ordered, waiting...), nil
		}
		if step.Component == version.Rancher {
			ordered = append(ordered, step)
			continue
		}
		ordered = only(ordered, step, func(m Member) bool { return !m.Unreachable })
		waiting = only(waiting, step, func(m Member) bool { return m.Unreachable && !a.isSkippable(m, config) })
		skipped = only(skipped, step, func(m Member) bool { return a.isSkippable(m, config) })
	}
	return append(ordered, waiting...), skipped
}
