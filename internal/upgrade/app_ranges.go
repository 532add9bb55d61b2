package upgrade

import (
	"context"
	"maps"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rollout"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/route"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// The apps that a route does not cover are read only when there are hops: by a plan, which warns, and again before
// each hop of a cluster or of Rancher, which they can block.

var appOutOfRange = finding.MustRule(finding.StageRoute, route.IDAppOutOfRange)

const needsApps = "list on apps.catalog.cattle.io in the cluster"

// readRouteApps lists the apps of clusters, with one request for each that has no named app. It leaves out the planned
// ones. The findings are for the clusters that could not be read.
func (e *Estate) readRouteApps(
	ctx context.Context, members []rollout.Member, named NamedApps, planned []string,
) (route.Apps, []finding.Finding) {
	readings := readEach(members, func(member rollout.Member) (reading rollout.AppReading) {
		reading.Apps, reading.Indexes, reading.Err = e.installedApps(ctx, member.Cluster, named)
		return reading
	})
	apps := route.Apps{Targets: named.targets(), Installed: map[string][]route.App{}, Indexes: map[string]route.Index{}}
	var unknown []finding.Finding
	for i, reading := range readings {
		if reading.Err != nil {
			unknown = append(unknown, appOutOfRange.Unknown(finding.Cluster(members[i].Key), reading.Err, needsApps))
		}
		maps.Copy(apps.Indexes, reading.Indexes)
		for _, app := range reading.Apps {
			if !slices.Contains(planned, app.Name) {
				apps.Installed[members[i].Key] = append(apps.Installed[members[i].Key], app)
			}
		}
	}
	return apps, unknown
}

// membersAtRisk returns the reachable clusters whose apps some steps could take out of range, up to a limit, and
// a finding if there are more.
func membersAtRisk(observed rollout.Snapshot, steps []rollout.Step, limit int) ([]rollout.Member, []finding.Finding) {
	moves, movesRancher := map[string]bool{}, false
	for _, step := range steps {
		movesRancher = movesRancher || step.Component == version.Rancher
		for _, key := range step.Clusters {
			moves[key] = moves[key] || step.Component == version.Kubernetes
		}
	}
	members := slices.DeleteFunc(slices.Clone(observed.Members), func(m rollout.Member) bool {
		return !isReadable(m) || !movesRancher && !moves[m.Key]
	})
	if len(members) <= limit {
		return members, nil
	}
	unknown := finding.Rule{ID: appOutOfRange.ID, Severity: finding.Unknown}.On(check.NoSubject,
		"was not looked for in %s, since a plan reads at most %d",
		text.Count(len(members)-limit, "more cluster"), limit)
	return members[:limit], []finding.Finding{unknown.WithRemedy(
		"Each cluster is checked before each hop. To check them all now, use data.rancherupgrade_readiness.")}
}

func isReadable(member rollout.Member) bool { return !member.Unreachable && !member.Version.IsZero() }

// withAppRanges replaces what some findings say of apps that are not named with what all the steps do to them.
func (u *RolloutUpgrade) withAppRanges(
	ctx context.Context, findings []finding.Finding, observed rollout.Snapshot, steps []rollout.Step,
) []finding.Finding {
	members, skipped := membersAtRisk(observed, steps, maxTested)
	others := finding.Where(findings, func(f finding.Finding) bool { return f.ID != appOutOfRange.ID })
	request := observed.Request()
	request.Accept = observed.ExpandAccept(u.request.Settings.Accept)
	return slices.Concat(others, request.Accept.Apply(skipped), u.checkAppRanges(ctx, request, members, steps))
}

// checkAppRanges reads the apps of some clusters, and reports each unnamed one that steps take out of range.
func (u *RolloutUpgrade) checkAppRanges(
	ctx context.Context, request route.Request, members []rollout.Member, steps []rollout.Step,
) []finding.Finding {
	var unknown []finding.Finding
	request.Apps, unknown = u.session.estate.readRouteApps(ctx, members, nil, slices.Collect(maps.Keys(u.request.Apps)))
	hops := make([]route.Hop, len(steps))
	for i, step := range steps {
		hops[i] = route.Hop{Component: step.Component, From: step.From, To: step.To, Clusters: step.Clusters}
	}
	return append(request.Accept.Apply(unknown), route.OutOfRange(u.session.Catalog, request, hops)...)
}

// appRangeCheck is the check of one job's hops.
type appRangeCheck struct {
	estate   *Estate
	settings driver.Settings
}

// ofCluster checks a cluster's own hops. Unless wholeRoute is set, only the first can be blocked.
func (c appRangeCheck) ofCluster(
	ctx context.Context, cluster *inventory.Objects, hops []driver.Hop, wholeRoute bool,
) []finding.Finding {
	if !slices.ContainsFunc(hops, func(hop driver.Hop) bool { return hop.To.MinorsAbove(hop.From) > 0 }) {
		return nil
	}
	request, unknown := c.read(ctx, []*inventory.Objects{cluster})
	if len(request.Apps.Installed) == 0 {
		return unknown
	}
	running, err := c.estate.Client.Version(ctx)
	if err != nil {
		return []finding.Finding{appOutOfRange.Unknown(cluster.Subject(), err, "get on Rancher's settings")}
	}
	request.Server.Version, request.Clusters[0].Version = running, hops[0].From
	return c.judge(request, version.Kubernetes, hops, wholeRoute)
}

// ofServer is like ofCluster for the hops of Rancher.
func (c appRangeCheck) ofServer(
	ctx context.Context, scope check.Scope, clusters []*inventory.Objects,
) []finding.Finding {
	hops := scope.Hops
	if hops[len(hops)-1].To.MinorsAbove(hops[0].From) <= 0 {
		return nil
	}
	request, unknown := c.read(ctx, clusters)
	request.Server = route.Server{Version: hops[0].From, Install: scope.Step.Install}
	return append(unknown, c.judge(request, version.Rancher, hops, scope.WholeRoute)...)
}

func (c appRangeCheck) read(ctx context.Context, clusters []*inventory.Objects) (route.Request, []finding.Finding) {
	request := route.Request{Clusters: RouteClusters(clusters), Accept: c.settings.Accept}
	var members []rollout.Member
	keys := rollout.KeysOf(clusters)
	for i, cluster := range clusters {
		request.Clusters[i].Name = keys[i]
		if cluster.UnreachableReason == "" && !cluster.NeverReached() {
			members = append(members, rollout.Member{Cluster: cluster.Cluster, Key: keys[i]})
		}
	}
	var unknown []finding.Finding
	request.Apps, unknown = c.estate.readRouteApps(ctx, members, nil, c.settings.PlannedApps)
	return request, unknown
}

func (c appRangeCheck) judge(
	request route.Request, component version.Component, hops []driver.Hop, wholeRoute bool,
) []finding.Finding {
	routeHops := make([]route.Hop, len(hops))
	for i, hop := range hops {
		routeHops[i] = route.Hop{Component: component, From: hop.From, To: hop.To}
		if component == version.Kubernetes {
			routeHops[i].Clusters = []string{request.Clusters[0].Name}
		}
	}
	all := route.OutOfRange(c.estate.Catalog, request, routeHops)
	if wholeRoute {
		return all
	}
	findings := route.OutOfRange(c.estate.Catalog, request, routeHops[:1])
	for _, later := range all {
		if !slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Name() == later.Name() }) {
			findings = append(findings, later.WithSeverity(finding.Warn))
		}
	}
	return findings
}

// planWithApps plans the live estate's route. It reads every cluster's apps if some are named, and otherwise only
// those that the route could take out of range.
func (s *Session) planWithApps(
	ctx context.Context, request *route.Request, observed rollout.Snapshot, named NamedApps,
) route.Route {
	members := slices.DeleteFunc(slices.Clone(observed.Members), func(m rollout.Member) bool { return !isReadable(m) })
	var skipped, unknown []finding.Finding
	if len(named) == 0 {
		steps := stepsOfHops(hopsOfRoute(route.Plan(s.Catalog, *request)))
		members, skipped = membersAtRisk(observed, steps, maxTested)
	}
	request.Apps, unknown = s.estate.readRouteApps(ctx, members, named, nil)
	planned := route.Plan(s.Catalog, *request)
	planned.Findings = slices.Concat(planned.Findings, request.Accept.Apply(slices.Concat(skipped, unknown)))
	return planned
}
