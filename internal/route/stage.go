package route

import (
	"slices"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// stage is the time during which one Rancher version runs.
type stage struct {
	rancher version.Version
	window  catalog.Window
	// known is false when the catalog has no window for this Rancher.
	known bool
	// offered is the live lists, which only the running Rancher has. They outrank the window.
	offered map[version.Distribution][]version.Version
	// byMinor is set for a Rancher that cannot be asked yet which patches it offers.
	byMinor bool
}

func (p *planner) stageOf(rancher version.Version) stage {
	window, known := p.catalog.Window(rancher)
	return stage{rancher: rancher, window: window, known: known}
}

// listed returns the releases of one minor on the live list, oldest first.
func (s stage) listed(kind version.Kind, minor version.Version) []version.Version {
	var releases []version.Version
	for _, v := range s.offered[kind.Distribution()] {
		if v.MinorsAbove(minor) == 0 && !v.IsPrerelease() && (v.Distribution() == "" || v.Distribution() == kind.Distribution()) {
			releases = append(releases, v)
		}
	}
	slices.SortFunc(releases, version.Version.Compare)
	return releases
}

// hasList reports whether a live list settles what the kind can go to. A cloud lists only the next few versions.
func (s stage) hasList(kind version.Kind) bool {
	return !kind.IsHosted() && s.offered[kind.Distribution()] != nil
}

// offers reports whether the stage is known to offer a minor.
func (s stage) offers(kind version.Kind, minor version.Version) bool {
	if s.hasList(kind) {
		return len(s.listed(kind, minor)) > 0
	}
	return slices.Contains(s.window.Offers(kind.Distribution()), minor.Line())
}

// ceiling is the newest minor that the kind may go to, or zero when nobody can say.
func (s stage) ceiling(kind version.Kind) version.Version {
	var ceiling version.Version
	if s.known {
		ceiling = s.window.Ceiling()
	}
	if s.hasList(kind) {
		for _, v := range s.offered[kind.Distribution()] {
			if v.MinorsAbove(ceiling) > 0 && !v.IsPrerelease() {
				ceiling = v.Line()
			}
		}
	}
	return ceiling
}

func (s stage) isBelow(kind version.Kind, minor version.Version) bool {
	ceiling := s.ceiling(kind)
	return !ceiling.IsZero() && minor.MinorsAbove(ceiling) > 0
}

// strands reports whether a cluster on that version is too old for the stage.
func (s stage) strands(v version.Version) bool { return s.known && v.MinorsAbove(s.window.Floor()) < 0 }

// isUnverified reports whether the window is only assumed for the kind. No source states one for hosted clusters.
func (s stage) isUnverified(kind version.Kind) bool {
	return kind.IsHosted() || s.window.Unverified && !s.hasList(kind)
}

// refusesChart reports whether Helm would refuse this Rancher's chart on a local cluster of that version.
func (s stage) refusesChart(local version.Version) bool {
	return !s.window.ChartBelow.IsZero() && local.MinorsAbove(s.window.ChartBelow) >= 0
}

// patches returns the releases of a minor that a hop may choose from, oldest
// first: the live list's if it has any, and otherwise the catalog's.
func (p *planner) patches(s stage, kind version.Kind, minor version.Version) []version.Version {
	if listed := s.listed(kind, minor); len(listed) > 0 || kind.IsHosted() {
		return listed
	}
	all := p.catalog.Patches(kind.Distribution(), minor)
	offered := !s.hasList(kind) && s.offers(kind, minor)
	var releases []version.Version
	var lastListed version.Version
	for _, release := range all {
		if !release.OfferedBy.IsAny() {
			lastListed = release.Version.Core()
		}
		// A rebuild that Rancher's metadata passed over, while it lists the same patch, was never on offer.
		passedOver := release.OfferedBy.IsAny() && release.Version.Core() == lastListed
		if !passedOver && (!offered || release.OfferedBy.Contains(s.rancher)) {
			releases = append(releases, release.Version)
		}
	}
	return releases
}
