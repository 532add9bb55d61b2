package check

import (
	"errors"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rancher"
)

func define(id string, severity finding.Severity, meaning, remedy string) finding.Rule {
	return finding.Define(finding.Rule{ID: id, Stage: finding.StageCheck, Severity: severity, Meaning: meaning, Remedy: remedy})
}

// errBlind stands for every read that was not tried because the cluster cannot be reached, which one finding reports.
var errBlind = errors.New("the cluster cannot be reached")

// couldNotTell reports a failed read, if it failed. needs is the permission that the read takes.
func couldNotTell(id, subject string, err error, needs string) []finding.Finding {
	if err == nil || errors.Is(err, errBlind) {
		return nil
	}
	unknown := finding.Rule{ID: id}.CouldNotTell(subject, err, needs)
	unknown.Permanent = rancher.IsForbidden(err)
	return one(unknown)
}

func one(f finding.Finding) []finding.Finding { return []finding.Finding{f} }

func fullName(meta rancher.Meta) string { return meta.Namespace + "/" + meta.Name }
