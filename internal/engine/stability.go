package engine

import (
	"time"
)

// stability times stable_for: how long the subject has been ready in every poll.
type stability struct {
	config
	observer *observer

	// readySince is zero if the last poll did not find the subject ready.
	readySince time.Time
	// gaps is the observer's count at readySince.
	gaps int
}

// reset records a poll that did not find the subject ready.
func (s *stability) reset() { s.readySince = time.Time{} }

func (s *stability) hasStarted() bool {
	return !s.readySince.IsZero() && s.gaps == s.observer.gaps()
}

// isRunning reports whether the timer has started and has not run out.
func (s *stability) isRunning(now time.Time) bool {
	return s.hasStarted() && now.Sub(s.readySince) < s.settings.StableFor
}

// wouldEnd reports whether the wait is over if this poll finds the subject ready.
func (s *stability) wouldEnd(now time.Time) bool {
	return s.settings.StableFor == 0 || s.hasStarted() && !s.isRunning(now)
}

// recordReady records a poll that found the subject ready. The result is waiting until stable_for has passed.
func (s *stability) recordReady(now time.Time) pollResult {
	if !s.hasStarted() {
		s.readySince, s.gaps = now, s.observer.gaps()
	}
	if !s.isRunning(now) {
		return pollResult{}
	}
	return pollResult{
		waiting:     []string{"ready, and must stay ready for " + s.settings.StableFor.String()},
		stableUntil: s.readySince.Add(s.settings.StableFor),
	}
}
