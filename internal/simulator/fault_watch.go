package simulator

import (
	"io"
	"net/http"
)

// watchGateway is what a load balancer or a proxy does to one watch.
type watchGateway struct {
	// fault, which may be nil, strikes once its delay has passed.
	fault  *fault
	strike func(*watch)

	// isSilent passes nothing on any more, not even the end. isBuffered passes everything on at the end.
	isSilent, isBuffered bool
}

func (g *watchGateway) begin(w *watch) {
	switch strike := g.strike; {
	case g.fault == nil:
	case g.fault.Delay == 0:
		strike(w)
	default:
		w.store.sim.after(g.fault.Delay, func() { strike(w) })
	}
}

func (g *watchGateway) holdsBack(w *watch) bool { return g.isSilent || g.isBuffered && w.ended == nil }

// registerWatchFault registers a fault that strikes each watch that is open, or is opened while it lasts.
func registerWatchFault(name string, strike func(*watch)) {
	registerFault(name, faultType{
		applies: (*request).isWatch,
		intercept: func(f *fault, _ *request, serve func() *reply) *reply {
			answer := serve()
			if answer.watch != nil {
				answer.watch.gateway = watchGateway{fault: f, strike: strike}
			}
			return answer
		},
		begin: func(f *fault) {
			for _, w := range f.sim.watches {
				if f.shouldTrigger(w.request) {
					(&watchGateway{fault: f, strike: strike}).begin(w)
				}
			}
		},
	})
}

func init() {
	registerWatchFault("watch_ends", func(w *watch) { w.end(io.ErrUnexpectedEOF) })
	registerWatchFault("watch_expires", func(w *watch) { w.expire(w.store.sim.revision) })
	registerWatchFault("watch_silent", func(w *watch) { w.gateway.isSilent = w.ended == nil })
	registerWatchFault("watch_buffered", func(w *watch) { w.gateway.isBuffered = true })
	registerReplyFault("watch_forbidden", (*request).isWatch, func(_ *fault, r *request) *reply {
		return r.refuse(&apiError{http.StatusForbidden, "Forbidden", "forbidden: the user cannot watch this resource"})
	})
}
