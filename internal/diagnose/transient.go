package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// plannerLine is the form of the planner's messages: verb, tier, Machines and, for one Machine, its detail.
var plannerLine = regexp.MustCompile(`(?i)\b(?:configuring|provisioning|draining|uncordoning|non-ready|failing) [a-z -]+ (?:node|machine)\(s\) ?([\w.,-]*)(?: and \d+ more)?(?:: (.*))?$`)

type transientForms struct {
	levels, flags, hiccups, alarms, faults, plannerSteps, progress, benign *regexp.Regexp
}

var harmless = sync.OnceValue(func() transientForms {
	return transientForms{
		levels: anyOf(`\[(info|debug) ?\]`, `\binfo\[\d+\]`, `level=info`),
		flags:  anyOf(`--[\w-]+=\S+`, `\?timeout=\w+`),
		// Errors that a healthy hop shows.
		hiccups: anyOf(
			`operation cannot be fulfilled on \S+ "[^"]*": the object has been modified`, `the object has been modified`,
			`cluster health check failed\W*$`,
			`cluster health check failed: failed to communicate with api server( during namespace check)?(\W*$|: .*(connection (refused|reset by peer)|deadline exceeded|timeout|\beof|shutting down|apiserver not ready|connection lost))`,
			`version upgrade is not ready, try again later`, `too old resource version`, `waiting for server to become available: .*apiserver not ready`,
		),
		alarms: anyOf(`\b(panic|fatal|denied|forbidden|unauthorized|invalid|corrupt\w*|x509|no space|no such|not found|out of memory|crash\w*|exit (code|status)|exited)\b`),
		faults: anyOf(
			`fail|error|notready|\berro?\b|fata|panic|unable|cannot|can't|n't\b|\bnot?\b|\bnever\b|denied|forbid|unauthori|invalid|refus|reject|time(d)? ?outs?\b|deadline|exceed`,
			`unhealthy|unavailable|unreachable|unknown|unsupported|unexpected|missing|crash|back-?off|kill|\boom|corrupt|stuck|stall|paused|broken|lost|abort|x509|\bbad\b|\bexit|insufficient|expired|warn|\bfull\b|\bdown\b`,
		),
		plannerSteps: anyOf(
			`^(draining node|drain completed|waiting for uncordon to finish|waiting for (bootstrap etcd|etcd|control plane) to be available|waiting for cluster pre-bootstrap to complete)\W*$`,
		),
		progress: anyOf(
			`\bbeing (upgraded|updated|provisioned)\b`, `\bis still running\b`, `\bdrain completed\b`, `\bprovisioning done\b`, `worker-upgrade: `,
			`\bsuccessfully\b`, `\b(finished|completed|succeeded|is healthy|is ready|are ready)\b`, `^custom-[0-9a-f]{12}(,custom-[0-9a-f]{12})*( and \d+ more)?$`,
			`(^|[\]:|",] ?)(updat|upgrad|provision|configur|reconcil|drain|cordon|uncordon|evict|deploy|pull|pre-pull|build|start|restart|stopp|renam|creat|sav|check|sett|refresh|process|execut|initiat|generat|remov|add|sync|apply|now check|runn|fetch|install|rotat|copy|delet|roll|scal|download|extract)ing\b`,
			`\] (setup|start) \w+ (for|on) `, `\bexists on host\b`, `\bchange detected\b`, `\b(upgrade|update) (is )?in progress\b`, `\b(cordoned|uncordoned|drained)\W*$`,
			`waiting for (uncordon|(bootstrap etcd|etcd|control plane|join url|api) to be available|(k3s|rke2) to start|cluster pre-bootstrap|(the )?(cluster|control ?plane|nodegroups?|node ?pools?)( \S+)? to (finish )?(updat|upgrad)|system-upgrade-controller helm chart reconciliation\W*$|\[[\w-]+\] container to exit)`,
			`has not been fully reconciled yet`,
		),
		// Progress that happens to use a word of failure.
		benign: anyOf(`has not been fully reconciled yet`, `container to exit`),
	}
})

// isTransient takes a normalised line that showed no sign of a fault. Only known
// forms pass, and only with no word of failure beside them.
func isTransient(words string) bool {
	forms := harmless()
	words = forms.flags.ReplaceAllString(forms.levels.ReplaceAllString(words, ":"), "")
	if forms.hiccups.MatchString(words) {
		// Rancher joins the messages of several conditions with semicolons.
		return !forms.alarms.MatchString(words) && !slices.ContainsFunc(strings.Split(words, "; "), func(part string) bool {
			return forms.faults.MatchString(part) && !forms.hiccups.MatchString(part) && !strings.HasPrefix(part, "please apply your changes")
		})
	}
	if parts := plannerLine.FindStringSubmatchIndex(words); parts != nil {
		hasDetail := parts[4] >= 0
		return !forms.faults.MatchString(words[:parts[2]]) && (!hasDetail || forms.plannerSteps.MatchString(words[parts[4]:]))
	}
	return forms.progress.MatchString(words) && !forms.faults.MatchString(forms.benign.ReplaceAllString(words, ""))
}
