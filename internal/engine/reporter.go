package engine

import (
	"context"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/event"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
)

// reporter keeps a run's progress, and sends it to the sinks and the journal.
type reporter struct {
	sinks      event.Sink
	observer   *observer
	journal    *journalWriter
	prechecked *precheckCache

	progress event.Progress
	// savedStep is the hop's step as the journal last had it.
	savedStep journal.Step
}

func (r *reporter) reset(hopsTotal int) {
	r.progress = event.Progress{Subject: r.observer.subject, HopsTotal: hopsTotal, Doing: "observing"}
}

func (r *reporter) setHop(hop driver.Hop) { r.progress.From, r.progress.To = hop.From, hop.To }

// setPlannedHop also sets the hop's number, which counts from 1.
func (r *reporter) setPlannedHop(hop driver.Hop, number int) {
	r.setHop(hop)
	r.progress.HopNumber = number
}

func (r *reporter) setDoing(doing string) { r.progress.Doing, r.progress.Waiting = doing, nil }

// reportWaiting is called by each poll that has something to wait for.
func (r *reporter) reportWaiting(ctx context.Context, waiting []string) {
	r.prechecked.clear()
	before := r.progress.String()
	r.progress.Waiting = waiting
	r.progress.NodesDone, r.progress.NodesTotal = 0, 0
	if r.observer.observed.Desired.Matches(r.progress.To) {
		r.progress.NodesDone, r.progress.NodesTotal = r.observer.verdict.NodesDone, r.observer.verdict.NodesTotal
	}
	if line := r.progress.String(); line != before {
		r.send(ctx, event.Event{Type: event.ProgressChanged, Message: line})
		r.saveStep(ctx)
	}
}

// saveStep writes the journal once for each step, so that a large rollout does not flood Rancher's own cluster.
func (r *reporter) saveStep(ctx context.Context) {
	hop := r.journal.record.Hop
	if !hop.Written() || r.progress.Doing == doingLock || hop.Step == r.savedStep {
		return
	}
	// The count of nodes, and what the hop waits for, would soon be out of date.
	line := event.Progress{
		Subject: r.progress.Subject, HopNumber: r.progress.HopNumber, HopsTotal: r.progress.HopsTotal,
		From: r.progress.From, To: r.progress.To, Doing: r.progress.Doing,
	}.String()
	ctx, cancel := context.WithTimeout(ctx, bestEffortTimeout)
	defer cancel()
	err := r.journal.updateHop(ctx, func(entry *journal.Entry) {
		entry.Progress = line
		entry.Failure, entry.Stopped = nil, ""
	})
	if err == nil {
		r.savedStep = hop.Step
	}
}

func (r *reporter) hopStarted(ctx context.Context) {
	r.savedStep = ""
	r.setDoing("the version is written")
	r.send(ctx, event.Event{Type: event.HopStarted, Message: r.progress.String()})
}

func (r *reporter) hopFinished(ctx context.Context) {
	r.prechecked.clear()
	r.setDoing("done and verified")
	r.send(ctx, event.Event{Type: event.HopFinished, Message: r.progress.String()})
}

// send fills in the event's Progress and MayWrite.
func (r *reporter) send(ctx context.Context, e event.Event) {
	e.Progress = r.progress
	e.MayWrite = r.journal.isWritable()
	r.sinks.Send(ctx, e)
}
