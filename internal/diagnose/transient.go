package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// plannerLine is the form of the planner's messages: verb, tier, Machines and, for one Machine, its detail.
var plannerLine = regexp.MustCompile(`(?i)\b(?:configuring|provisioning|draining|uncordoning|non-ready|failing) [a-z -]+ (?:node|machine)\(s\) ?([\w.,-]*)(?: and \d+ more)?(?:: (.*))?$`)

// work holds the stems of the verbs in which an upgrade tells what it does.
const work = `updat|upgrad|provision|configur|reconcil|drain|cordon|deploy|install|apply|migrat|restor|rotat|roll|scal|modify|` +
	`pull|fetch|download|upload|extract|import|load|copy|sav|sync|refresh|defragment|compact|` +
	`start|stopp|creat|generat|initiat|initializ|prepar|bootstrapp|activat|enabl|disabl|add|remov|delet|clean|renam|mark|label|` +
	`check|process|execut|connect|watch|skipp`

type vocabulary struct {
	// faults are the words of failure. alarms are those that no retry explains.
	faults, alarms *regexp.Regexp
	// hiccups are errors that a healthy hop shows, and benign is progress that uses a word of failure.
	hiccups, benign *regexp.Regexp
	// speaker is who or what a line is about, where that comes before the message.
	speaker *regexp.Regexp
	// steps are upstream's own status lines, and progress is how work under way is worded in general.
	steps, progress *regexp.Regexp
}

var wording = sync.OnceValue(func() vocabulary {
	return vocabulary{
		faults: anyOf(
			`fail|error|notready|\berro?\b|fata|panic|unable|cannot|n't\b|\bnot?\b|\bnever\b|denied|forbid|unauthori|invalid|refus|reject|time(d)? ?outs?\b|deadline|exceed`,
			`unhealthy|unavailable|unreachable|unknown|unsupported|unexpected|unsuccess|missing|crash|back-?off|kill|\boom|corrupt|stuck|\bstall|paused|broken|\blost\b|abort|x509`,
			`\b(bad|full|down|eof|nil|must|only|too|without|out of|giving up|gave up|reset by|again|retrying|requeuing)\b|\bexit|insufficient|expired|warn|exception|pressure`,
			`mismatch|conflict|incompatible|incomplete|inactive|illegal|degraded|disconnect|cancel|blocked|exhausted|violat|offline|already exists|in use|requir(ed|es)|roll(ing|ed) back`,
			`prohibit|\b(expected|low|than|but|empty|because|due to)\b|^(evicted|stopped|disabled|deleted|removed)\W*$`,
		),
		alarms: anyOf(`\b(panic|fatal|denied|forbidden|unauthorized|invalid|corrupt\w*|x509|no space|no such|not found|out of memory|crash\w*|exit (code|status)|exited)\b`),
		hiccups: anyOf(
			`the object has been modified`, `^please apply your changes to the latest version`, `too old resource version`,
			`cluster health check failed\W*$`,
			`cluster health check failed: failed to communicate with api server( during namespace check)?(\W*$|: .*(connection (refused|reset by peer)|deadline exceeded|timeout|\beof|shutting down|apiserver not ready|connection lost))`,
			`version upgrade is not ready, try again later`, `waiting for server to become available: .*apiserver not ready`,
			`^waiting for api to be available: .*connection refused$`,
		),
		benign: anyOf(
			`container to exit`, `\(id: [^)]*\)`, `: stderr: \[\], stdout: \[\]`, `(tearing|tore|scaling) down`, `only worker role`, `full cluster state`, `no pull necessary, `,
			`^upgrade not required`, `: \d+ (of \d+ updated|out of \d+ new|old) replicas (are|have been) [a-z ]+`, `on nodes _?\S*\. hash: \w+`,
		),
		speaker: regexp.MustCompile(`^(_ |\[[\w/ -]+\]:? |cluster \S+ (provisioning|worker-upgrade): |rkecluster \S+: |\S*rancher2_\S+: |(waiting|info|message|status): )*`),
		steps: anyOf(
			`^(draining node|drain completed|waiting for uncordon to finish|waiting for (bootstrap etcd|etcd|control plane) to be available|waiting for cluster pre-bootstrap to complete)\W*$`,
			`^(cluster is|(control ?plane|worker|etcd|master) nodes? (\S+ )?(is )?) ?being upgraded\W*$`, `^updating (worker|control ?plane|etcd) nodes\W*$`,
			`^waiting for system-upgrade-controller helm chart reconciliation\W*$`,
			`^rkecontrolplane has not been fully reconciled yet\W*$`, `^waiting for (api|join url) to be available( on bootstrap node)?\W*$`,
		),
		progress: anyOf(
			`^(now |first |still )?(pre-|un|re)?(`+work+`)(ing|ed)\b`, `^(now |still )?(re)?(building|setting|running|getting|writing|sending|tearing|applied|call upgrade)\b`,
			`^(setup|start|check) \w+ `, `^evicting pod `, `\b(being|is|are|was|been|now) (upgraded|updated|provisioned|deployed|healthy|ready|running|active|up to date)\b`,
			`\b(successfully|finished|completed?|succeeded|done)\b`, `\b(cordoned|uncordoned|drained|evicted|saved|upgraded|updated)\W*$`,
			`\bstill (running|modifying|creating)\b`, `\balready (created|installed|upgraded)\b`, `^upgrade not required`, `\bexists on host\b`,
			`\bchange detected\b`, `^(cluster )?(upgrade|update) (is )?in progress\b`, `^(_ ?,? ?)+(and \d+ more)?$`,
			`(^|, )waiting (for|on) .*\bto (finish|complete|start|sync|update|upgrade|delete|(be|become) (available|ready|active|updated|upgraded|deleted|provisioned))\b`,
			`^waiting for (\S+ container|infrastructure)\b`, `^jobs synced for version`,
		),
	}
})

// isTransient takes a line that showed no sign of a fault. Rancher joins the
// messages of several conditions with semicolons, and each has to be harmless.
func (l line) isTransient() bool {
	return !wording().alarms.MatchString(l.prose) && !slices.ContainsFunc(strings.Split(strings.TrimSuffix(l.words, ";"), "; "), func(part string) bool {
		return !isHarmless(part, l.severe)
	})
}

// reason is the tail of a wrapped error, "doing this: what went wrong", which can use any words.
var reason = regexp.MustCompile(`: \S+ \S`)

func isHarmless(words string, severe bool) bool {
	known := wording()
	if known.hiccups.MatchString(words) {
		return true
	}
	if parts := plannerLine.FindStringSubmatchIndex(words); parts != nil {
		hasDetail := parts[4] >= 0
		return !known.faults.MatchString(withoutNames(words[:parts[2]])) && (!hasDetail || known.steps.MatchString(words[parts[4]:]))
	}
	prose := withoutNames(words)
	speaker := known.speaker.FindString(prose)
	if known.faults.MatchString(speaker) {
		return false
	}
	prose = prose[len(speaker):]
	if known.steps.MatchString(prose) {
		return true
	}
	// Wording alone does not outweigh the level at which a line was logged.
	rest := known.benign.ReplaceAllString(prose, "")
	return !severe && known.progress.MatchString(prose) && !known.faults.MatchString(rest) && !reason.MatchString(rest)
}
