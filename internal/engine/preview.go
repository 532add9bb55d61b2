package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Preview returns what the checks before the first hop would find now. It writes nothing, and asks no gate.
func Preview(ctx context.Context, job Job, hops []driver.Hop) []finding.Finding {
	findings, _ := preview(ctx, job, func(ctx context.Context, c *components, record journal.Record) []finding.Finding {
		route := slices.Concat(hops, job.Later)
		return append(job.Inspector.Preflight(ctx, route, c.checker.latestEnd(route)), c.backups.forecast(ctx, record)...)
	})
	return findings
}

// PreviewRoute is like Preview for every hop of a route. The job's Inspector must be a driver.RouteInspector.
// The state is zero if the subject could not be read.
func PreviewRoute(ctx context.Context, job Job, route driver.Route) ([]finding.Finding, driver.State) {
	return preview(ctx, job, func(ctx context.Context, c *components, record journal.Record) []finding.Finding {
		first := route.Hops[0]
		route.Until = c.clock.Now().Add(c.settings.HopTimeout)
		findings := job.Inspector.(driver.RouteInspector).PreflightRoute(ctx, route)
		if forecaster, ok := job.Driver.(driver.RouteForecaster); ok {
			findings = append(findings, forecaster.ForecastRoute(route)...)
		}
		// Another Rancher offers other versions, and takes other restore points.
		if route.Planned.Or(version.Version{}, first, finding.Server).IsZero() {
			findings = append(findings, c.backups.forecast(ctx, record)...)
			findings = append(findings, refusalOf(ctx, job, first)...)
		}
		for i, found := range findings {
			if found.Severity == finding.Block && found.Repair != "" && slices.Contains(c.settings.Repair, found.Repair) {
				findings[i].Severity = finding.Warn
				findings[i].Summary = finding.Sentence(found.Summary) + " The apply will repair it."
			}
		}
		return findings
	})
}

// refusalOf asks for the version of a cluster's hop that is planned by minor, which a cloud may not offer.
func refusalOf(ctx context.Context, job Job, hop driver.Hop) []finding.Finding {
	if job.Subject.Component() != version.Kubernetes || hop.To.HasRevision() {
		return nil
	}
	_, err := job.Driver.Resolve(ctx, hop.To)
	if refusal, ok := errors.AsType[finding.Finding](err); ok {
		return []finding.Finding{refusal}
	}
	return nil
}

func preview(
	ctx context.Context, job Job, check func(context.Context, *components, journal.Record) []finding.Finding,
) ([]finding.Finding, driver.State) {
	c := newComponents(job)
	observed, err := job.Driver.Observe(ctx)
	if err != nil {
		return c.settings.Accept.Apply([]finding.Finding{driver.Unreadable(job.Subject, err)}), driver.State{}
	}
	record, err := journal.Read(ctx, job.Journal)
	state, err := driver.AssessWithReadError(job.Subject, observed, record, err, c.settings, job.Clock.Now())
	findings := state.Findings
	if err != nil {
		findings = append(findings, driver.Unreadable(job.Subject, err))
	}
	// During a hop, the checks would only describe that hop.
	if !state.InFlight {
		findings = slices.Concat(findings, check(c.checker.reads.in(ctx), c, record))
	}
	return finding.Sorted(c.settings.Accept.Apply(findings)), state
}
