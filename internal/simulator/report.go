package simulator

import (
	"fmt"
	"strings"
)

// Report is what clients have done to the simulator. GET /sim/report returns it.
type Report struct {
	Requests int `json:"requests"`
	// Watches and Leases count those of the requests that open a watch, and that are about a Lease.
	Watches int `json:"watches"`
	Leases  int `json:"leases"`
	// Bytes counts the bodies of responses.
	Bytes int `json:"bytes"`
	// Mutations counts the requests that changed anything.
	Mutations  int         `json:"mutations"`
	Violations []Violation `json:"violations"`
	Events     []Event     `json:"events"`
}

// Event is one step of an upgrade.
type Event struct {
	// MS is the time since the simulator started.
	MS int64 `json:"ms"`
	// Type is "backup", "start" (a version was written), "done" (its last node finished), "restore",
	// "app_start" or "app_done".
	Type string `json:"type"`
	// Subject is "rancher" or a cluster's name.
	Subject string `json:"subject"`
	// App is the name of an app's main chart.
	App  string `json:"app,omitempty"`
	From string `json:"from"`
	To   string `json:"to"`
	// External marks a hop that [Simulator.SetVersion] began.
	External bool `json:"rival,omitempty"`
}

// Violation is an unsafe write by a client.
type Violation struct {
	MS      int64  `json:"ms"`
	Rule    string `json:"rule"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
}

func (r *Report) count(made *request) {
	r.Requests++
	if made.isWatch() {
		r.Watches++
	}
	if strings.Contains(made.path, "/coordination.k8s.io/") {
		r.Leases++
	}
}

const rancherSubject = "rancher"

// Report returns the record so far.
func (s *Simulator) Report() Report {
	defer s.lock()()
	report := s.report
	report.Violations = append([]Violation{}, report.Violations...)
	report.Events = append([]Event{}, report.Events...)
	return report
}

// Filter returns the events of one type. An empty subject matches all.
func (r Report) Filter(eventType, subject string) []Event {
	var events []Event
	for _, e := range r.Events {
		if e.Type == eventType && (subject == "" || e.Subject == subject) {
			events = append(events, e)
		}
	}
	return events
}

func (s *Simulator) record(e Event) {
	e.MS = s.now.Sub(s.epoch).Milliseconds()
	s.report.Events = append(s.report.Events, e)
}

func (s *Simulator) recordViolation(rule, subject, format string, args ...any) {
	s.report.Violations = append(s.report.Violations,
		Violation{s.now.Sub(s.epoch).Milliseconds(), rule, subject, fmt.Sprintf(format, args...)})
}
