package watch

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"time"
)

const (
	// A poll comes after firstPause poll intervals, which is less than the shortest pause of a wait.
	// Each one that finds no change makes the next pause longer.
	firstPause, pauseGrowth, longestPause = 0.75, 2, 4
	// longestPauseAfterError spares an API server that is restarting.
	longestPauseAfterError = 8
	// A watch may be late by one poll interval, and always by this.
	allowedLag = time.Second
)

type entryKey struct {
	valueType reflect.Type
	key       string
}

type result struct {
	value any
	err   error
}

// entry is what a Cache keeps for one Read. The hub's mutex guards it.
type entry struct {
	cache *Cache
	result
	// readAt is when the last direct read began. It is zero if the next read must be direct.
	readAt         time.Time
	unchangedPolls int

	// feed is nil for a read that is only polled.
	feed    *feed
	kind    string
	selects func(Meta) bool
	update  func(value any, event Event) (any, bool)
	// session is the feed's, if that has every change since the last direct read began.
	session *session
	// isReading is set during a direct read, and duringRead has the events that arrive meanwhile.
	isReading  bool
	duringRead []Event
	// isOutdated is set by an event that could not be applied.
	isOutdated      bool
	hasReliedOnFeed bool
	// awaited is a resourceVersion that a direct read has shown, and that the feed must reach by awaitedBy.
	awaited   string
	awaitedBy time.Time
}

func (e *entry) isWatched() bool {
	return e.session != nil && e.session.isAlive() && e.err == nil && !e.isOutdated
}

func (e *entry) nextPoll() time.Time {
	longest := float64(longestPause)
	if e.err != nil {
		longest = longestPauseAfterError
	}
	intervals := min(firstPause*math.Pow(pauseGrowth, float64(e.unchangedPolls)), longest)
	return e.readAt.Add(time.Duration(intervals * float64(e.cache.pollInterval)))
}

// openFeedFromNow opens the feed if that is due. It takes the mutex itself, and makes a request without it.
func (e *entry) openFeedFromNow(ctx context.Context) {
	unlock := e.cache.hub.lock()
	f := e.feed
	if f == nil || e.err != nil || !f.isDue() {
		unlock()
		return
	}
	opening := f.newSession(e.cache.pollInterval)
	opening.resumes = true
	unlock()

	version, err := f.source.CurrentVersion(ctx)
	defer e.cache.hub.lock()()
	if err != nil {
		opening.end(err)
	} else {
		opening.start(ctx, version)
	}
}

// openFeedFrom opens the feed, if that is due, from the list that has just been read.
func (e *entry) openFeedFrom(ctx context.Context, version string) {
	if e.feed != nil && e.feed.isDue() {
		e.session = e.feed.newSession(e.cache.pollInterval)
		e.session.start(ctx, version)
	}
}

func (e *entry) beginRead() {
	defer e.cache.hub.lock()()
	e.isReading, e.duringRead, e.readAt, e.session = true, nil, time.Now(), nil
	if e.feed != nil && e.feed.session.hasStarted() {
		e.session = e.feed.session
	}
}

func (e *entry) abandonRead() { e.isReading, e.duringRead, e.readAt = false, nil, time.Time{} }

func (e *entry) endRead(read result) {
	if isSame(e.result, read) {
		e.unchangedPolls++
	} else {
		e.cache.resetBackoff()
	}
	e.result, e.isReading, e.isOutdated = read, false, false
	for _, event := range e.duringRead {
		e.apply(event)
	}
	e.duringRead = nil
}

func isSame(a, b result) bool {
	if objects, ok := a.value.(interface{ sameAs(any) bool }); ok && a.err == nil && b.err == nil {
		return objects.sameAs(b.value)
	}
	return fmt.Sprint(a.err) == fmt.Sprint(b.err) && reflect.DeepEqual(a.value, b.value)
}

func (e *entry) apply(event Event) {
	if e.isReading {
		e.duringRead = append(e.duringRead, event)
		return
	}
	before := e.result
	if e.value == nil || e.err != nil {
		e.isOutdated = true
	} else if updated, ok := e.update(e.value, event); ok {
		e.value = updated
	} else {
		e.isOutdated = true
	}
	if e.isOutdated || !isSame(before, e.result) {
		e.cache.resetBackoff()
		signal(e.cache.changed)
	}
}

// await notes that the feed owes an event, if it has not reached a resourceVersion that exists.
func (e *entry) await(version string) {
	if e.session == nil || !isNewer(version, e.session.version) {
		return
	}
	if e.awaited == "" {
		e.awaitedBy = time.Now().Add(max(e.cache.pollInterval, allowedLag))
	}
	e.awaited = version
}

func (e *entry) dropFeedIfBehind() {
	switch {
	case e.awaited == "":
	case e.session == nil || e.session.hasEnded || !isNewer(e.awaited, e.session.version):
		e.awaited = ""
	case !time.Now().Before(e.awaitedBy):
		e.awaited = ""
		e.session.end(errBehind)
	}
}

// afterSession makes the next read direct. An entry that a watch has misled polls for the rest of its run, so that
// a wait has to start stable_for again at most once for it.
func (e *entry) afterSession(wasBehind bool) {
	if e.session != nil && e.session.hasConnected && !e.isReading {
		e.readAt = time.Time{}
		signal(e.cache.changed)
	}
	e.session, e.awaited = nil, ""
	signal(e.cache.delivered)
	if wasBehind && e.hasReliedOnFeed {
		e.cache.gaps++
		e.leaveFeed()
	}
}

func (e *entry) leaveFeed() {
	if f := e.feed; f != nil {
		e.feed, e.session = nil, nil
		f.leave(e)
	}
}
