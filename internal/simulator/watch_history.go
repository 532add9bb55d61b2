package simulator

import "time"

// kube-apiserver keeps at least this many changes of a kind, and grows that to cover this time.
const (
	minHistory  = 100
	historyTime = 75 * time.Second
)

// change is one write to a table. An entry is nil if the object did not exist.
type change struct {
	revision      int
	at            time.Time
	before, after *entry
}

// history lets a watch start from an earlier revision.
type history struct {
	// changes are all those after the revision since.
	since   int
	changes []change
}

// keepHistory starts a table's history. Only a kind that a client lists or watches has one, to save memory.
func (st *store) keepHistory(r *resource) {
	if t := st.table(r); t.history == nil {
		t.history = &history{since: st.sim.revision}
	}
}

// forgetHistory is what a restart of the API server does.
func (st *store) forgetHistory() {
	for _, t := range st.tables {
		if t.history != nil {
			*t.history = history{since: st.sim.revision}
		}
	}
}

// publish tells the watches of the write that has just been made.
func (st *store) publish(r *resource, before, after *entry) {
	h := st.tables[r].history
	if h == nil {
		return
	}
	made := change{revision: st.sim.revision, at: st.sim.now, before: before, after: after}
	h.changes = append(h.changes, made)
	for len(h.changes) > minHistory && made.at.Sub(h.changes[0].at) > historyTime {
		h.since = h.changes[0].revision
		h.changes[0], h.changes = change{}, h.changes[1:]
	}
	for _, w := range st.sim.watches {
		if w.store == st && w.target.resource == r && !w.isCutOff() {
			w.report(made)
		}
	}
}
