package engine

import "time"

// pace is how long this run's steps have taken. A diagnosis takes some twenty requests, so where nodes are slow, a
// step is not diagnosed until it takes longer than any that has ended well.
type pace struct {
	config
	longestStep time.Duration
}

// recordStep is told of a step that has just ended.
func (p *pace) recordStep(began time.Time) { p.longestStep = max(p.longestStep, p.since(began)) }

// usualStep is the time that a step may take without being slow. It is zero until one has ended.
func (p *pace) usualStep() time.Duration { return min(p.longestStep*5/4, p.settings.StallAfter/3) }
