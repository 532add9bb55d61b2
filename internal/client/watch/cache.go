// Package watch lets a wait read objects as often as it likes, from a cache that Kubernetes watches keep up to date.
//
// The cache never lists a whole kind. It starts from the wait's own direct reads, and applies the events after them.
// Where a watch is missing, silent or behind, the same reads are polled, less often while nothing changes. What
// comes from the cache may be late: decide a write, "done" or a stall only after a direct read.
package watch

import (
	"context"
	"time"
)

// Cache is the reads of one run on one cluster. A nil Cache, or one that is not started, makes every read direct.
type Cache struct {
	hub          *Hub
	pollInterval time.Duration
	// changed and delivered have one slot each.
	changed, delivered chan struct{}

	// The hub's mutex guards the rest. entries is nil unless the cache is started.
	entries   map[entryKey]*entry
	isAllowed bool
	gaps      int
}

// NewCache returns a cache that is not started.
func (h *Hub) NewCache(pollInterval time.Duration) *Cache {
	return &Cache{hub: h, pollInterval: pollInterval, changed: make(chan struct{}, 1), delivered: make(chan struct{}, 1)}
}

// Start makes each later read open or join its watch, until stop is called.
func (c *Cache) Start() (stop func()) {
	defer c.hub.lock()()
	c.entries = map[entryKey]*entry{}
	return func() {
		defer c.hub.lock()()
		for _, e := range c.entries {
			e.leaveFeed()
		}
		c.entries = nil
	}
}

// AllowCached says whether reads may come from the cache. A direct read updates it.
func (c *Cache) AllowCached(allowed bool) {
	defer c.hub.lock()()
	c.isAllowed = allowed
}

// AllowsCached reports what AllowCached was last told.
func (c *Cache) AllowsCached() bool {
	if c == nil {
		return false
	}
	defer c.hub.lock()()
	return c.isAllowed
}

// Changed has a value after a watch has changed something in the cache.
func (c *Cache) Changed() <-chan struct{} { return c.changed }

// ResetBackoff makes whatever is polled as recent as the poll interval again.
func (c *Cache) ResetBackoff() {
	defer c.hub.lock()()
	c.resetBackoff()
}

func (c *Cache) resetBackoff() {
	for _, e := range c.entries {
		e.unchangedPolls = 0
	}
}

// Gaps counts the times that the cache had relied on a watch which then proved to be behind.
func (c *Cache) Gaps() int {
	defer c.hub.lock()()
	return c.gaps
}

// CatchUp waits until each watch has delivered what the direct reads have shown, or has proved to be behind.
func (c *Cache) CatchUp(ctx context.Context) {
	for deadline := c.nextDeadline(); !deadline.IsZero() && ctx.Err() == nil; deadline = c.nextDeadline() {
		select {
		case <-c.delivered:
		case <-time.After(time.Until(deadline)):
		case <-ctx.Done():
		}
	}
}

// nextDeadline is zero if no watch that the cache relies on owes an event.
func (c *Cache) nextDeadline() (deadline time.Time) {
	defer c.hub.lock()()
	for _, e := range c.entries {
		if e.dropFeedIfBehind(); e.hasReliedOnFeed && e.awaited != "" {
			deadline = e.awaitedBy
		}
	}
	return deadline
}

// Written gives the cache an object as a write of ours has stored it, so that the next read is not from before that.
func (c *Cache) Written(kind string, object []byte) {
	if c == nil {
		return
	}
	event, err := decodeEvent(object)
	if err != nil {
		return
	}
	defer c.hub.lock()()
	c.resetBackoff()
	for _, e := range c.entries {
		if e.kind == kind && e.selects(event.Meta) {
			e.apply(event)
			e.await(event.Meta.ResourceVersion)
		}
	}
}

func signal(slot chan struct{}) {
	select {
	case slot <- struct{}{}:
	default:
	}
}
