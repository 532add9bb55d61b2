package diagnose

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
)

// Reading is what one status line says.
type Reading struct {
	Cause, Summary, Remedy string
}

// Message reads a status line of Rancher, RKE, Helm, Kubernetes or a cloud.
// What it does not recognise is unknown, and never transient.
func Message(line string) Reading {
	rule := classify(line).rule
	return Reading{Cause: rule.ID, Summary: rule.Meaning, Remedy: rule.Remedy}
}

// Explain turns a status line into a finding about a subject, with the line as
// its evidence. A transient line gives an Info finding, and any other a block.
func Explain(subject, line string) finding.Finding {
	return classify(line).on(subject, "%s", line)
}

// outlook says whether waiting can help.
type outlook int

const (
	// mayClear is a fault that can go away with nobody's help.
	mayClear outlook = iota
	// passing is also shown, for a while, by a healthy hop.
	passing
	// permanent cannot clear by itself.
	permanent
)

// sign is a form of words that points to a cause.
type sign struct {
	rule    finding.Rule
	outlook outlook
	pattern *regexp.Regexp
}

func (s sign) on(subject, format string, args ...any) finding.Finding {
	found := s.rule.On(subject, format, args...)
	found.Permanent = s.outlook == permanent
	return found
}

func anyOf(patterns ...string) *regexp.Regexp { return regexp.MustCompile(strings.Join(patterns, "|")) }

func classify(line string) sign {
	words := normalise(line)
	for _, candidate := range signs() {
		if candidate.pattern.MatchString(words) {
			return candidate
		}
	}
	if isTransient(words) {
		return sign{rule: transient, outlook: passing}
	}
	if harmless().faults.MatchString(words) {
		for _, candidate := range topics() {
			if candidate.pattern.MatchString(words) {
				return candidate
			}
		}
	}
	return sign{rule: unknown}
}

var (
	colours = regexp.MustCompile(`\x1b\[[0-9;]*m`)
	// Messages are quoted inside each other, often as JSON.
	escapes = strings.NewReplacer(`\n`, " ", `\t`, " ", `\`, "", "“", `"`, "”", `"`, "’", "'", "`", `"`)
)

// normalise gives the form that the patterns are written for: lower case, on one line, unescaped.
func normalise(line string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, colours.ReplaceAllString(strings.ToLower(line), ""))
	return strings.Join(strings.Fields(escapes.Replace(visible)), " ")
}
