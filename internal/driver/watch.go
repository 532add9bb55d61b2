package driver

import (
	"context"
	"errors"
)

// Watch keeps what a driver observes in a cache, and says when that changes. *watch.Cache implements it.
type Watch interface {
	// Start follows whatever the driver reads from now on, until stop is called.
	Start() (stop func())
	// AllowCached says whether the driver's reads may come from the cache. At first they may not.
	AllowCached(allowed bool)
	AllowsCached() bool
	// Changed has a value after the cache has changed.
	Changed() <-chan struct{}
	// ResetBackoff makes what cannot be watched as recent as the poll interval again.
	ResetBackoff()
	// CatchUp waits until each watch has delivered what the direct reads have shown, or has proved to be behind.
	CatchUp(ctx context.Context)
	// Gaps counts the times that a watch has proved to be behind.
	Gaps() int
}

// ErrCached is returned by a step that must not act on an Observation that is Cached. It must have changed nothing:
// the engine observes directly, and calls the step again.
var ErrCached = errors.New("the observation is from the cache")

// JobWatcher is an Inspector whose verification cannot pass while some Jobs run, and that can watch them.
type JobWatcher interface {
	// RunningJobs names them. It names none if it cannot tell.
	RunningJobs(ctx context.Context) []string
}
