package simulator

import (
	"container/heap"
	"time"
)

type timedEvent struct {
	due   time.Time
	order int // among events due together, the first scheduled runs first
	run   func()
}

type eventQueue struct {
	events    []timedEvent
	scheduled int
}

func (q *eventQueue) Len() int      { return len(q.events) }
func (q *eventQueue) Swap(i, j int) { q.events[i], q.events[j] = q.events[j], q.events[i] }

func (q *eventQueue) Less(i, j int) bool {
	a, b := q.events[i], q.events[j]
	return a.due.Before(b.due) || a.due.Equal(b.due) && a.order < b.order
}

func (q *eventQueue) Push(event any) {
	if event, ok := event.(timedEvent); ok {
		q.events = append(q.events, event)
	}
}

func (q *eventQueue) Pop() any {
	last := len(q.events) - 1
	q.events[last], q.events = timedEvent{}, q.events[:last]
	return nil
}

// nodeTimes is a multiple of the scenario's node_time.
func (s *Simulator) nodeTimes(factor float64) time.Duration {
	return time.Duration(factor * float64(s.scenario.NodeTime))
}

// after schedules run, which will hold the lock and see s.now as its due time.
// Do not poll with it: an event that reschedules itself makes idle hours costly.
func (s *Simulator) after(delay time.Duration, run func()) {
	s.queue.scheduled++
	heap.Push(&s.queue, timedEvent{s.now.Add(delay), s.queue.scheduled, run})
}

func (s *Simulator) advance(to time.Time) {
	for s.queue.Len() > 0 && !s.queue.events[0].due.After(to) {
		event := s.queue.events[0]
		heap.Pop(&s.queue)
		s.now = event.due
		event.run()
		s.dropCutOffWatches()
	}
	s.now = to
}
