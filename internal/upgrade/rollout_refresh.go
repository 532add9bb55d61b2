package upgrade

import (
	"cmp"
	"context"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/gate/custom"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rollout"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// RolloutReport is the part of a Report that only a rollout has.
type RolloutReport struct {
	// Clusters are by the names that the hops use.
	Clusters map[string]RolloutCluster
	// RancherDown means that Clusters could not be read.
	RancherDown bool

	summary   string
	accept    finding.Acceptances
	approvals []custom.Request
}

// RolloutCluster is one cluster of a rollout's estate.
type RolloutCluster struct {
	ID   string
	Kind version.Kind
	// Wave is empty if the cluster takes no part.
	Wave    string
	Running version.Version
	Status  driver.Status
}

// Markdown writes the audit record. The history may have hops that only Terraform's state remembers.
func (r *RolloutReport) Markdown(history []rollout.FinishedHop) string {
	return text.Redact(rollout.Report(r.summary, history, r.accept) + rollout.ApprovalsReport(r.approvals))
}

// Refresh implements Upgrade. It never returns ErrGone: a rollout has no object that could be deleted.
func (u *RolloutUpgrade) Refresh(ctx context.Context, later []Hop) (Result, error) {
	stored := storedRollout{Last: lastRolloutApply{Targets: u.targets()}}
	if u.stored != nil {
		stored = *u.stored
	}
	view, err := u.observe(ctx, stored.Observed)
	if err != nil {
		return Result{}, refreshError(ctx, finding.Server, u.prior, err)
	}
	u.session.estate.freeLargeInventory()

	var imported version.Version
	if u.prior.Imported {
		// With this target, a configuration that is generated from the import is valid, and plans no hop.
		imported = oldestMinor(view.Members)
		stored.Last.Targets.Kubernetes = imported
	}
	view.Blocks = u.standingBlocks(ctx, view, stored)
	stored.Observed, stored.Blocks = view.Snapshot, view.Blocks
	return Result{
		Report: u.report(view, stored.Last),
		Later:  hopsOfSteps(view.Remaining(stepsOfHops(later))),
		stored: stored,

		ImportedTarget: imported,
	}, nil
}

func oldestMinor(members []rollout.Member) (oldest version.Version) {
	for _, member := range members {
		if !member.Version.IsZero() && (oldest.IsZero() || member.Version.MinorsAbove(oldest) < 0) {
			oldest = member.Version.Line()
		}
	}
	return oldest
}

// report is shared by Apply and Refresh. It makes no request.
func (u *RolloutUpgrade) report(view rollout.View, last lastRolloutApply) Report {
	config := u.config(last.Targets)
	overtaken := dropOvertakenTarget(&config, view.Snapshot)
	plan := rollout.NewPlan(u.session.Catalog, view.Snapshot, config)
	status := rollout.Assess(view, config, plan, cmp.Or(plan.WaitReason, last.Stopped))
	report := Report{
		ID:           RolloutID,
		Running:      view.Server.Version,
		Status:       status.Overall,
		Summary:      text.Redact(status.Summary),
		Progress:     rolloutProgress(status, plan, last.HopsDone),
		Findings:     mostSevere(slices.Concat(status.Findings, overtaken, last.Findings)),
		HistoryLimit: rollout.MaxHistory,
		Rollout: &RolloutReport{
			Clusters:    make(map[string]RolloutCluster, len(view.Members)),
			RancherDown: view.ServerDown,
			summary:     status.Summary,
			approvals:   last.Approvals,
			accept:      view.ExpandAccept(config.Accept),
		},
	}
	if overtaken != nil && report.Status == driver.Complete {
		report.Status = driver.Ahead
	}
	for _, member := range view.Members {
		state := view.States[member.Key]
		report.History = append(report.History, finishedHops(member.Key, state.History)...)
		for _, app := range member.Apps {
			history := view.AppStates[finding.App(member.Key, app.Name)].History
			report.History = append(report.History, finishedHops(member.Key, history)...)
		}
		report.Rollout.Clusters[member.Key] = RolloutCluster{
			ID:      member.ID,
			Kind:    member.Kind,
			Wave:    plan.Waves[member.Key],
			Running: state.Running,
			Status:  status.Clusters[member.Key],
		}
	}
	if state := view.ServerState; state != nil {
		report.History = append(report.History, finishedHops(finding.Server.Name, state.History)...)
		if !state.Running.IsZero() {
			report.Running = state.Running
		}
	}
	return report
}

func rolloutProgress(status rollout.Status, plan rollout.Plan, hopsDone int) Progress {
	progress := Progress{
		HopsDone:   hopsDone,
		HopsTotal:  hopsDone + status.HopsLeft,
		NodesDone:  status.NodesDone,
		NodesTotal: status.NodesTotal,
	}
	if progress.HopsTotal > 0 {
		progress.Percent = 100 * progress.HopsDone / progress.HopsTotal
	} else if len(plan.Refusals) == 0 {
		progress.Percent = 100
	}
	return progress
}

// mostSevere keeps the state small when every cluster has findings.
func mostSevere(findings []finding.Finding) []finding.Finding {
	const limit = 200
	sorted := finding.Sorted(findings)
	return sorted[:min(len(sorted), limit)]
}
