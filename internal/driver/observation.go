package driver

import (
	"slices"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Observation is what a driver saw, in terms that are the same for every subject.
type Observation struct {
	// Desired is the version that is written: where the subject is, or is going.
	Desired version.Version
	// Origin says what set Desired.
	Origin Origin
	// Reported is what the API server, or Rancher, says that it runs. It may be unknown.
	Reported version.Version
	// Nodes are a cluster's nodes, or a server's replicas.
	Nodes []Node
	// Pending is what the platform itself has not finished.
	Pending []Pending
	// UnreachableReason says why the subject cannot be reached, if so. Nodes are then the last known ones.
	UnreachableReason string
	// Bootstrapping says what a cluster that has never been up waits for.
	Bootstrapping string
	// LastChange is when the platform last reported anything new, if it says.
	LastChange time.Time
	// Restore changes whenever the subject is restored from a backup.
	Restore string
	// Restoring reports a restore that has been asked for, and has not ended.
	Restoring bool
	// Precondition is the resourceVersion, or its equivalent, that a write must find unchanged.
	Precondition string
	// Cached is set by the engine if the observation may be from a Watch.
	Cached bool
	// Findings are anything else to report. A block among them stops the
	// next hop, and, if it is Permanent, the wait for one in flight.
	Findings []finding.Finding
}

// Node is one machine that a hop must reach.
type Node struct {
	Name    string
	Version version.Version
	// Updated reports that the node runs the desired version.
	Updated bool
	Ready   bool
	// ReadySince, if the platform gives it, shows a node that was not Ready between two observations.
	ReadySince   time.Time
	Cordoned     bool
	ControlPlane bool
	// LeftOut marks a node that the platform will not upgrade, which the driver explains in a finding.
	LeftOut bool
}

// Pending is one thing that the platform is still doing, or waiting for.
type Pending struct {
	Message string
	// Nodes, where given, are all that it waits for: it is dropped if each of them is ignored.
	Nodes []string
	// InProgress marks the desired version itself as unfinished, and not another change or problem.
	InProgress bool
}

// Unfinished names the nodes that are not both updated and Ready.
func (o Observation) Unfinished() []string {
	var names []string
	for _, node := range o.Nodes {
		if !node.LeftOut && (!node.Updated || !node.Ready) {
			names = append(names, node.Name)
		}
	}
	return names
}

// CordonedNodes names the nodes that are cordoned.
func (o Observation) CordonedNodes() []string {
	var names []string
	for _, node := range o.Nodes {
		if node.Cordoned {
			names = append(names, node.Name)
		}
	}
	return names
}

// Running returns the lowest version that really runs.
func (o Observation) Running() version.Version {
	if running := o.versions(); len(running) > 0 {
		return slices.MinFunc(running, version.Version.CompareStated)
	}
	return version.Version{}
}

// Highest returns the highest version that really runs.
func (o Observation) Highest() version.Version {
	if running := o.versions(); len(running) > 0 {
		return slices.MaxFunc(running, version.Version.CompareStated)
	}
	return version.Version{}
}

func (o Observation) versions() []version.Version {
	running := make([]version.Version, 0, len(o.Nodes)+1)
	for _, node := range o.Nodes {
		running = append(running, node.Version)
	}
	return slices.DeleteFunc(append(running, o.Reported), version.Version.IsZero)
}
