package watch

import (
	"context"
	"reflect"
	"time"
)

// Read is one read that a Cache can keep. Only Key and Direct are required: such a read is polled.
type Read[T any] struct {
	// Key tells the read from the cache's others.
	Key    string
	Direct func(context.Context) (T, error)
	// IsCurrent reports a value that needs no polling.
	IsCurrent func(T) bool

	// Source is the watch that shows when the value changes, and Selects picks its events.
	Source  *Source
	Selects func(Meta) bool
	// Apply returns the value after an event, and leaves the old one as it is. If it cannot, the value is read again.
	Apply func(T, Event) (_ T, ok bool)
	// newestVersion returns the highest resourceVersion in a value.
	newestVersion func(T) string
	// listVersion is set if Direct lists just what Source watches, so that the watch can start from that list.
	listVersion func(T) string
}

// From returns the value from a cache, or else reads it directly. Do not change what it refers to.
func (r Read[T]) From(ctx context.Context, c *Cache) (T, error) {
	e, cached := r.lookUp(c)
	switch {
	case e == nil:
		return r.Direct(ctx)
	case cached != nil:
		return cached.value.(T), cached.err
	}
	if r.listVersion == nil {
		e.openFeedFromNow(ctx)
	}
	e.beginRead()
	value, err := r.Direct(ctx)

	defer c.hub.lock()()
	if ctx.Err() != nil {
		e.abandonRead()
		return value, err
	}
	if err == nil && r.listVersion != nil {
		e.openFeedFrom(ctx, r.listVersion(value))
	}
	e.endRead(result{value, err})
	if err == nil && r.newestVersion != nil {
		e.await(r.newestVersion(value))
	}
	return value, err
}

// lookUp returns no entry if the cache is not started, and no result if the value must be read directly.
func (r Read[T]) lookUp(c *Cache) (*entry, *result) {
	if c == nil {
		return nil, nil
	}
	defer c.hub.lock()()
	if c.entries == nil {
		return nil, nil
	}
	key := entryKey{reflect.TypeFor[T](), r.Key}
	e := c.entries[key]
	if e == nil {
		e = r.newEntry(c)
		c.entries[key] = e
	}
	if e.dropFeedIfBehind(); !c.isAllowed || e.readAt.IsZero() {
		return e, nil
	}
	isWatched := e.isWatched()
	e.hasReliedOnFeed = e.hasReliedOnFeed || isWatched
	if isWatched || e.err == nil && r.IsCurrent != nil && r.IsCurrent(e.value.(T)) || time.Now().Before(e.nextPoll()) {
		return e, new(e.result)
	}
	return e, nil
}

func (r Read[T]) newEntry(c *Cache) *entry {
	e := &entry{cache: c, selects: func(Meta) bool { return false }}
	if r.Source != nil {
		e.kind, e.selects = r.Source.Kind, r.Selects
		e.update = func(value any, event Event) (any, bool) { return r.Apply(value.(T), event) }
		e.feed = c.hub.join(*r.Source, e)
	}
	return e
}
