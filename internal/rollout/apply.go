package rollout

import (
	"context"
	"errors"
	"fmt"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/event"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/gate"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/gate/custom"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Apply is one apply of a rollout.
type Apply struct {
	Estate Estate
	Config Config
	// Snapshot is the one that Plan was made from. A cluster that is not in it is never changed.
	Snapshot Snapshot
	Plan     Plan
	Settings driver.Settings
	// Gates are evaluated, in order, before and after each hop and each wave. The rollout's own gates, the failure
	// limit and the canaries, come first. Hops that run in parallel evaluate them concurrently.
	Gates []gate.Gate
	// Pause, which may be nil, is read before each wave and while it waits. Each job has its own for its hops.
	Pause gate.PauseCheck
	// Custom has the user's gates, which come last. It may be nil.
	Custom *custom.Runner
	// Sinks receive the events of every hop and wave. Calls may overlap.
	Sinks []event.Sink
	// SoakStarts are from the last apply's outcome.
	SoakStarts SoakStarts
	// AppStates are from a view of the estate as it is now.
	AppStates map[finding.Ref]driver.State
}

// Outcome is what an apply did, whether or not it failed.
type Outcome struct {
	// HopsDone counts the planned hops that are done, by this apply or by anything else.
	HopsDone int
	Finished []FinishedHop
	// Stopped says why a gate stopped the apply, and when the next one can continue.
	Stopped  string
	Findings []finding.Finding
	// Failures are in order of subject.
	Failures   []*engine.Failure
	SoakStarts SoakStarts

	// clusterStates, by cluster id, serverState and appStates are the last that the engine observed.
	clusterStates map[string]driver.State
	serverState   driver.State
	appStates     map[finding.Ref]driver.State
	// blocks are new. retried has the keys of the earlier ones that no longer count.
	blocks  Blocks
	retried map[string]bool
}

// Run waits for the hops in flight, then runs the plan's. A hop that fails is in the outcome. The error is for
// the rollout as a whole: the estate could not be read, or a wave's gate failed or was interrupted.
func (a Apply) Run(ctx context.Context) (Outcome, error) {
	a.Settings = a.Settings.WithDefaults()
	if err := a.checkSteps(); err != nil {
		return Outcome{SoakStarts: a.SoakStarts}, err
	}
	defer a.Estate.KeepWatchesOpen()()
	r := newRun(a)
	err := r.runAll(ctx)
	outcome := r.tracker.finish()
	outcome.SoakStarts = r.soakStarts
	return outcome, err
}

// checkSteps refuses steps that were planned for a different estate or configuration.
func (a Apply) checkSteps() error {
	members := a.Snapshot.membersByRef()
	for _, step := range a.Plan.Steps {
		if step.Component == version.Rancher && a.Estate.Server() == nil {
			return errors.New("the plan upgrades Rancher, but the rollout has no access to its host: " +
				"set helm or docker, then run `terraform plan` again")
		}
		for _, key := range step.Clusters {
			if a.Plan.Waves[key] != step.Wave {
				return fmt.Errorf("cluster %s is no longer in wave %s, where the plan has it: run `terraform plan` again",
					key, step.Wave)
			}
			if step.App != "" && members[finding.App(key, step.App)].ID == "" {
				return fmt.Errorf("cluster %s no longer has %s, which the plan upgrades: run `terraform plan` again",
					key, step.App)
			}
		}
	}
	return nil
}

// job returns the engine's job for the server, or for one of members or its app.
func (a Apply) job(subject finding.Ref, members map[finding.Ref]Member) engine.Job {
	if subject == finding.Server {
		a.Settings.PlannedApps = plannedApps(a.Snapshot.Members...)
		job := a.Estate.Server().Job(serverSettings(a.Settings))
		job.Settings.Accept = a.withoutAbandonedHops(job.Settings.Accept)
		job.KeepsBaseline = a.Config.RancherSoak > 0
		return job
	}
	member, wave := members[subject], a.waveOf(subject)
	settings := clusterSettings(wave.Override(a.Settings), member)
	settings.PlannedApps = plannedApps(member)
	var job engine.Job
	if subject.App == "" {
		job = a.Estate.ClusterJob(member.Cluster, settings, wave.WaitFor)
	} else {
		job = a.Estate.AppJob(member.Cluster, subject.App, settings, wave.WaitFor)
	}
	job.KeepsBaseline = a.Config.isCanaryWave(a.waveOf(subject))
	return job
}

// waveOf returns a cluster's wave. The server gets a wave with no name, which allows no failure.
func (a Apply) waveOf(subject finding.Ref) Wave {
	if subject == finding.Server {
		return Wave{}
	}
	return waveNamed(a.Config.waves(), a.Plan.Waves[subject.Name])
}

func (a Apply) batches() []batch {
	return batchesOf(a.Plan.Steps, a.Snapshot.Server.Version, a.Config.waves(), a.Snapshot.localKey())
}
