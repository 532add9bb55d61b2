package simulator

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// The figures of kube-apiserver's watch cache.
const (
	defaultWatchTimeout = 30 * time.Minute
	bookmarkEvery       = time.Minute
	// lastBookmarkLead is how long before its timeout a watch gets one more bookmark.
	lastBookmarkLead = 2 * time.Second
)

// watch is one open request with ?watch=1.
type watch struct {
	store   *store
	request *request
	target  target
	byLabel labels.Selector
	byField fields.Selector
	// from is the revision after which it reports changes.
	from int

	// unsent has the lines that the client has not read, and ended what it reads after them.
	unsent bytes.Buffer
	ended  error
	// readable has one slot.
	readable chan struct{}
	gateway  watchGateway
}

func (r *request) isWatch() bool {
	asked, _ := strconv.ParseBool(r.query.Get("watch"))
	return asked && r.method == http.MethodGet
}

func (st *store) serveWatch(r *request, t target, byLabel labels.Selector, byField fields.Selector) *reply {
	w := &watch{store: st, request: r, target: t, byLabel: byLabel, byField: byField, readable: make(chan struct{}, 1)}
	st.keepHistory(t.resource)
	switch version := r.query.Get("resourceVersion"); version {
	case "", "0":
		w.from = st.sim.revision
		for e := range st.scan(t.resource, t.namespace, byLabel, "") {
			w.report(change{revision: w.from, after: e})
		}
	default:
		var err error
		if w.from, err = strconv.Atoi(version); err != nil {
			return badRequest("resourceVersion: Invalid value: " + strconv.Quote(version)).kubernetes()
		}
	}
	answer := rawReply(http.StatusOK, nil)
	answer.watch = w
	return answer
}

// open starts the watch once its response is on its way. A fault may drop a reply before that.
func (w *watch) open(ctx context.Context) io.ReadCloser {
	s := w.store.sim
	defer s.lock()()
	s.watches = append(s.watches, w)
	w.gateway.begin(w)

	history := w.store.tables[w.target.resource].history
	if w.from < history.since {
		w.expire(history.since)
	}
	for _, made := range history.changes {
		if made.revision > w.from {
			w.report(made)
		}
	}

	timeout := defaultWatchTimeout
	if seconds := number(w.request.query.Get("timeoutSeconds")); seconds > 0 {
		timeout = time.Duration(seconds) * time.Second
	}
	if wanted, _ := strconv.ParseBool(w.request.query.Get("allowWatchBookmarks")); wanted {
		w.bookmarkRegularly()
		s.after(max(0, timeout-lastBookmarkLead), w.bookmark)
	}
	s.after(timeout, func() { w.end(io.EOF) })
	return &watchBody{watch: w, ctx: ctx}
}

func (w *watch) selects(e *entry) bool {
	return e != nil && (w.target.namespace == "" || e.namespace == w.target.namespace) &&
		w.byLabel.Matches(e.labels) && w.byField.Matches(&entryFields{entry: e})
}

// report sends a change. An object that a selector stops matching counts as deleted.
func (w *watch) report(made change) {
	switch before, after := w.selects(made.before), w.selects(made.after); {
	case before && after:
		w.send("MODIFIED", w.store.render(w.target, made.after))
	case after:
		w.send("ADDED", w.store.render(w.target, made.after))
	case before:
		last := decode(w.store.render(w.target, made.before))
		last.set(strconv.Itoa(made.revision), "metadata", "resourceVersion")
		w.send("DELETED", encode(last))
	}
}

func (w *watch) bookmarkRegularly() {
	w.store.sim.after(bookmarkEvery, func() {
		if w.ended == nil {
			w.bookmark()
			w.bookmarkRegularly()
		}
	})
}

func (w *watch) bookmark() {
	if revision := w.store.sim.revision; revision > w.from {
		w.send("BOOKMARK", encode(Object{
			"apiVersion": w.target.resource.apiVersion(w.target.apiVersion), "kind": w.target.resource.kind,
			"metadata": Object{"resourceVersion": strconv.Itoa(revision)},
		}))
	}
}

// expire ends the watch with a 410, which comes as a line of a successful response.
func (w *watch) expire(oldest int) {
	w.send("ERROR", encode(Object{
		"kind": "Status", "apiVersion": "v1", "metadata": Object{}, "status": "Failure", "reason": "Expired",
		"message": fmt.Sprintf("too old resource version: %d (%d)", w.from, oldest), "code": http.StatusGone,
	}))
	w.end(io.EOF)
}

func (w *watch) send(eventType string, object []byte) {
	if w.ended == nil {
		fmt.Fprintf(&w.unsent, `{"type":%q,"object":%s}`+"\n", eventType, object)
		w.wake()
	}
}

func (w *watch) end(reason error) {
	if w.ended == nil {
		w.ended = reason
		w.wake()
	}
}

func (w *watch) wake() {
	select {
	case w.readable <- struct{}{}:
	default:
	}
}

// isCutOff reports that something between the client and the API server is down.
func (w *watch) isCutOff() bool {
	c := w.store.cluster
	return !w.request.direct && (!c.sim.rancher.up || c.removed || c.unreachable() != nil)
}

// dropCutOffWatches ends them as a proxy does: without a final chunk.
func (s *Simulator) dropCutOffWatches() {
	s.watches = slices.DeleteFunc(s.watches, func(w *watch) bool {
		if w.isCutOff() {
			w.end(io.ErrUnexpectedEOF)
		}
		return w.ended != nil
	})
}

// advanceForWatches runs the next event when it is due. Without a watch, the next request does that.
func (s *Simulator) advanceForWatches() {
	if s.alarm != nil {
		s.alarm.Stop()
	}
	if len(s.watches) == 0 || s.queue.Len() == 0 {
		return
	}
	if s.alarm == nil {
		s.alarm = time.AfterFunc(time.Hour, func() { s.lock()() })
	}
	s.alarm.Reset(s.queue.events[0].due.Sub(s.clock()))
}

// watchBody is the client's end of a watch.
type watchBody struct {
	*watch
	ctx context.Context
}

func (b *watchBody) Read(buffer []byte) (int, error) {
	for {
		if n, err := b.take(buffer); n > 0 || err != nil {
			return n, err
		}
		select {
		case <-b.readable:
		case <-b.ctx.Done():
			return 0, b.ctx.Err()
		}
	}
}

func (b *watchBody) take(buffer []byte) (int, error) {
	s := b.store.sim
	defer s.lock()()
	if b.gateway.holdsBack(b.watch) {
		return 0, nil
	}
	if b.unsent.Len() == 0 {
		return 0, b.ended
	}
	n, err := b.unsent.Read(buffer)
	s.report.Bytes += n
	return n, err
}

func (b *watchBody) Close() error {
	defer b.store.sim.lock()()
	b.gateway = watchGateway{}
	b.unsent.Reset()
	b.end(http.ErrBodyReadAfterClose)
	b.wake()
	return nil
}
