package watch

import (
	"context"
	"errors"
	"sync"
	"time"

	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
)

// longestRetry is the pause before a watch that is forbidden, or keeps failing, is tried again.
const longestRetry = 10 * time.Minute

// Hub has the watches of one Rancher, and lets the caches of all clusters share them. The zero value is ready.
type Hub struct {
	mutex sync.Mutex
	feeds map[string]*feed
	// holds counts the calls of KeepOpen that are not released.
	holds int
}

// KeepOpen keeps the shared watches open between one cluster's run and the next, until release is called.
func (h *Hub) KeepOpen() (release func()) {
	defer h.lock()()
	h.holds++
	return func() {
		defer h.lock()()
		h.holds--
		for _, f := range h.feeds {
			f.closeIfUnused()
		}
	}
}

func (h *Hub) lock() (unlock func()) {
	h.mutex.Lock()
	return h.mutex.Unlock
}

// Source is something that can be watched.
type Source struct {
	// Key is equal for sources that one watch can serve. Kind is equal for those of one kind in one cluster.
	Key, Kind string
	// IsShared marks a watch that serves every cluster.
	IsShared bool
	// CurrentVersion returns a resourceVersion to start from.
	CurrentVersion func(context.Context) (string, error)
	// Watch delivers each object as a *runtime.Unknown with its JSON.
	Watch func(ctx context.Context, version string, timeout time.Duration) (apiwatch.Interface, error)
}

// feed is one Source, and the entries that follow it. It is watched while it has any.
type feed struct {
	hub     *Hub
	source  Source
	entries map[*entry]bool
	// session is nil while there is no watch. The next read after retryAt opens one.
	session    *session
	retryAt    time.Time
	retryPause time.Duration
	// wasBehind is set until a later watch has delivered something, which one through a buffering proxy never does.
	wasBehind bool
}

func (h *Hub) join(source Source, e *entry) *feed {
	if h.feeds == nil {
		h.feeds = map[string]*feed{}
	}
	if h.feeds[source.Key] == nil {
		h.feeds[source.Key] = &feed{hub: h, source: source, entries: map[*entry]bool{}}
	}
	f := h.feeds[source.Key]
	f.entries[e] = true
	return f
}

func (f *feed) leave(e *entry) {
	delete(f.entries, e)
	f.closeIfUnused()
}

func (f *feed) closeIfUnused() {
	if len(f.entries) > 0 || f.source.IsShared && f.hub.holds > 0 {
		return
	}
	if f.session != nil {
		f.session.close()
	}
	// One that has failed is kept, so that the next cluster does not try it again at once.
	if f.isDue() && !f.wasBehind {
		delete(f.hub.feeds, f.source.Key)
	}
}

func (f *feed) isDue() bool { return f.session == nil && !time.Now().Before(f.retryAt) }

// backOff sets when to watch again, after a session that has ended with an error.
func (f *feed) backOff(ended *session, err error) {
	switch {
	case transport.IsForbidden(err):
		f.retryPause = longestRetry
	case errors.Is(err, errBehind):
		f.wasBehind = true
		f.retryPause = max(2*f.retryPause, quietLimit)
	case ended.hasConnected && time.Since(ended.beganAt) >= ended.pollInterval && !f.wasBehind:
		f.retryPause = 0
	default:
		f.retryPause = max(2*f.retryPause, ended.pollInterval)
	}
	f.retryPause = min(f.retryPause, longestRetry)
	f.retryAt = time.Now().Add(f.retryPause)
}
