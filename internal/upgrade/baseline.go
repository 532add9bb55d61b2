package upgrade

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
)

// incomplete marks a baseline with a read that kept failing. It sorts before every digest, so no bound cuts it off.
const incomplete = "!incomplete"

// baseline records what is already wrong, so that the hop is not blamed for it.
func (r *run) baseline(ctx context.Context) []string {
	var before []finding.Finding
	began := r.Clock.Now()
	// One failed request would hide an old fault, so it is tried again for a while. The caller sees a context that ended.
	_ = clock.Poll(ctx, r.Clock, r.Settings.PollInterval, func() (bool, error) {
		before = r.Inspector.Verify(ctx)
		return !slices.ContainsFunc(before, isUnread) || r.Clock.Now().Sub(began) >= r.Settings.patience(), nil
	})
	var digests []string
	for _, found := range before {
		switch {
		case isUnread(found):
			digests = append(digests, incomplete)
		case !found.Required && (found.Severity == finding.Block || found.Severity == finding.Unknown):
			digests = append(digests, digest(found))
		}
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

func isUnread(found finding.Finding) bool {
	return found.Severity == finding.Unknown && !found.Permanent
}

// inBaseline reports what the hop is not blamed for. A read that failed before the hop may have hidden a
// missing permission, which would otherwise hold the hop for ever.
func inBaseline(baseline []string, found finding.Finding) bool {
	unreadable := found.Severity == finding.Unknown && found.Permanent
	return slices.Contains(baseline, digest(found)) || unreadable && slices.Contains(baseline, incomplete)
}

// digest keeps a baseline small, and whatever a key quotes out of the journal.
func digest(found finding.Finding) string {
	sum := sha256.Sum256([]byte(string(found.Severity) + " " + found.Key()))
	return hex.EncodeToString(sum[:8])
}
