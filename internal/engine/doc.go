// Package engine runs the hops of one cluster or server.
//
// Read it in this order:
//
//   - run.go: Run reads the subject, takes the lock, resumes a hop in flight, and makes each planned hop.
//   - phase.go and phase_*.go: the phases of a hop.
//   - components.go: what the phases are built from, such as the observer, the journal writer and the waiter.
//   - failure.go: what a failed run reports.
//
// Preview, TakeBackup, Wait and Restore use the same components for work that is not a hop.
// Drivers, inspectors, gates and sinks plug in through Job.
package engine
