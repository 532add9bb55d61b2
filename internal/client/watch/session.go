package watch

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

const (
	// quietLimit is how long a watch may deliver nothing. An API server sends a bookmark every minute.
	quietLimit = 90 * time.Second
	// watchTimeout is when the server ends a watch. We give up on its connection a little later.
	watchTimeout = 30 * time.Minute
)

var (
	errBehind  = errors.New("it has not delivered a change that a direct read has shown")
	errExpired = errors.New("its resourceVersion has expired")
	errClosed  = errors.New("its connection was closed")
	errGarbled = errors.New("it delivered something that is not an object")
)

// session is a run of watch requests, each of which starts where the last has ended. So it misses no change.
//
// client-go's RetryWatcher and Reflector do that too, but do not say whether they are connected. The Reflector would
// also list every object of the kind.
type session struct {
	feed         *feed
	pollInterval time.Duration
	beganAt      time.Time
	// resumes is false if one list is all that it takes to start again. That also shows at once why the watch ended.
	resumes bool
	// cancel is nil until the session has started.
	cancel func()

	// The hub's mutex guards the rest. version is the last resourceVersion that was delivered.
	version                             string
	hasConnected, isConnected, hasEnded bool
	heardAt                             time.Time
}

func (f *feed) newSession(pollInterval time.Duration) *session {
	f.session = &session{feed: f, pollInterval: pollInterval, beganAt: time.Now()}
	return f.session
}

func (s *session) hasStarted() bool { return s != nil && s.cancel != nil }

func (s *session) isAlive() bool {
	return s.isConnected && !s.hasEnded && !s.feed.wasBehind && time.Since(s.heardAt) < quietLimit
}

// start watches in the background, for as long as any cluster's run needs it.
func (s *session) start(ctx context.Context, version string) {
	if s.hasEnded {
		return
	}
	ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	s.version = version
	go func() {
		err := s.run(ctx)
		if ctx.Err() == nil {
			tflog.Debug(ctx, text.Clean("polling, because the watch of "+s.feed.source.Key+" has ended: "+err.Error()))
		}
		defer s.feed.hub.lock()()
		s.end(err)
	}()
}

func (s *session) run(ctx context.Context) error {
	for {
		began := time.Now()
		if err := s.watchOnce(ctx); err != nil {
			return err
		}
		if ctx.Err() != nil || !s.resumes || time.Since(began) < s.pollInterval {
			return errClosed
		}
	}
}

// watchOnce returns nil if another request can go on from where this one has ended.
func (s *session) watchOnce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout+time.Minute)
	defer cancel()
	// Only this goroutine changes version.
	watcher, err := s.feed.source.Watch(ctx, s.version, watchTimeout)
	if err != nil {
		return err
	}
	defer watcher.Stop()
	s.setConnected(true)
	defer s.setConnected(false)

	for delivered := range watcher.ResultChan() {
		if delivered.Type == apiwatch.Error {
			return errorOf(delivered.Object)
		}
		object, isObject := delivered.Object.(*runtime.Unknown)
		if !isObject {
			return errGarbled
		}
		event, err := decodeEvent(object.Raw)
		if err != nil {
			return err
		}
		event.IsDeleted = delivered.Type == apiwatch.Deleted
		s.deliver(event, delivered.Type == apiwatch.Bookmark)
	}
	return nil
}

// errorOf is nil for an error after which the watch can go on. One from client-go itself is not a *runtime.Unknown.
func errorOf(status runtime.Object) error {
	var sent metav1.Status
	if object, ok := status.(*runtime.Unknown); ok && json.Unmarshal(object.Raw, &sent) != nil {
		return errGarbled
	}
	if sent.Code == http.StatusGone {
		return errExpired
	}
	return nil
}

func (s *session) setConnected(connected bool) {
	defer s.feed.hub.lock()()
	s.isConnected, s.hasConnected, s.heardAt = connected, true, time.Now()
}

func (s *session) deliver(event Event, isBookmark bool) {
	defer s.feed.hub.lock()()
	if s.hasEnded {
		return
	}
	s.version, s.heardAt, s.feed.wasBehind = event.Meta.ResourceVersion, time.Now(), false
	for e := range s.feed.entries {
		if !isBookmark && e.selects(event.Meta) {
			e.apply(event)
		}
		if e.awaited != "" && !isNewer(e.awaited, s.version) {
			e.awaited = ""
			signal(e.cache.delivered)
		}
	}
}

// end closes a session that has failed, and leaves the feed's entries to polling.
func (s *session) end(err error) {
	if s.hasEnded {
		return
	}
	s.close()
	s.feed.backOff(s, err)
	for e := range s.feed.entries {
		e.afterSession(errors.Is(err, errBehind))
	}
}

func (s *session) close() {
	s.hasEnded, s.feed.session = true, nil
	if s.cancel != nil {
		s.cancel()
	}
}
