package engine_test

import (
	"context"
	"slices"
	"testing"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/engine"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/upgradetest"
)

// brokenAddon has an add-on that the hop breaks. As in a real cluster, Compare reports it unless Verify has.
type brokenAddon struct {
	driver.Inspector
	// failsVerify is given the number of a verification after the hop, from 1.
	failsVerify                func(int) bool
	verifications, comparisons int
	hasHopped                  func() bool
}

func (*brokenAddon) RecordHealth(context.Context) string { return "the add-on" }

func (a *brokenAddon) Verify(context.Context) []finding.Finding {
	if !a.hasHopped() {
		return nil
	}
	if a.verifications++; !a.failsVerify(a.verifications) {
		return nil
	}
	return []finding.Finding{{ID: "addon-unavailable", Severity: finding.Block, Subject: "ingress"}}
}

func (a *brokenAddon) Compare(_ context.Context, request driver.Comparison) []finding.Finding {
	a.comparisons++
	if slices.ContainsFunc(request.Reported, func(f finding.Finding) bool { return f.Subject == "ingress" }) {
		return nil
	}
	return []finding.Finding{{ID: "platform-broken", Severity: finding.Block, Subject: "ingress"}}
}

func (b *bench) runWithBrokenAddon(failsVerify func(int) bool) (*brokenAddon, error) {
	b.accept("addon-unavailable")
	job := b.job()
	addon := &brokenAddon{
		Inspector: job.Inspector, failsVerify: failsVerify,
		hasHopped: func() bool { return len(b.Report().Filter("done", "prod")) > 0 },
	}
	job.Inspector = addon
	_, err := engine.Run(b.t.Context(), job, upgradetest.Hops(v127, v128))
	return addon, err
}

func TestComparison_LastVerificationFindsTheSameBlocks_IsMadeOnce(t *testing.T) {
	onBench(t, "", func(b *bench) {
		addon, err := b.runWithBrokenAddon(func(int) bool { return true })
		if b.must(err); addon.comparisons != 1 {
			t.Errorf("%d comparisons", addon.comparisons)
		}
	})
}

func TestComparison_LastVerificationFindsANewAcceptedBlock_DoesNotReportItAgain(t *testing.T) {
	onBench(t, "", func(b *bench) {
		addon, err := b.runWithBrokenAddon(func(number int) bool { return number > 1 })
		// A comparison that had held the hop would have been repeated until stable_for had passed again.
		if b.must(err); addon.comparisons != 2 {
			t.Errorf("%d comparisons", addon.comparisons)
		}
	})
}

func TestComparison_LastVerificationNoLongerFindsABlock_ReportsItsSubject(t *testing.T) {
	onBench(t, "", func(b *bench) {
		_, err := b.runWithBrokenAddon(func(number int) bool { return number == 1 })
		b.failed(err, "[platform-broken] ingress")
	})
}
