package hosted

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver/cluster"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// notePoolsSet is the key of the journal's note on which pools' spec was observed at the hop's version.
const notePoolsSet = "pools-asked"

// errPoolsJustSet makes the engine observe again, because its observation is from before the write.
var errPoolsJustSet = errors.New("the pools have just been set to the new version")

// Continue implements driver.Continuer. It sets the pools' version once the control plane runs it.
func (d *Driver) Continue(ctx context.Context, state driver.HopState, observed driver.Observation) error {
	to := state.Hop().To
	d.hopTarget = to
	c := cloudOf(d.Objects())
	unset, set := c.poolsByProgress(to)
	setEarlier := strings.Fields(state.Note(notePoolsSet))
	if len(unset) == 0 {
		if slices.Equal(setEarlier, set) {
			return nil
		}
		return state.SaveNotes(ctx, map[string]string{notePoolsSet: strings.Join(set, " ")})
	}

	reverted := slices.DeleteFunc(unset, func(name string) bool { return !slices.Contains(setEarlier, name) })
	if len(reverted) > 0 {
		// Remove the note, so that the next apply tries again.
		if err := state.SaveNotes(ctx, map[string]string{notePoolsSet: ""}); err != nil {
			return err
		}
		return writeReverted.On(c.Subject(), "pool %s was set to %s, and that has been reverted", text.List(reverted), to)
	}
	if !c.canWritePools(to, state.Settings().Accept) {
		return nil
	}
	if observed.Cached {
		return driver.ErrCached
	}
	if err := d.writePools(ctx, to, state.Settings().Accept); err != nil {
		return err
	}
	return errPoolsJustSet
}

// poolsByProgress names the pools that Rancher can upgrade: those not yet set to a version, and those that are.
func (c cloudCluster) poolsByProgress(to version.Version) (unset, set []string) {
	pools := c.pools()
	for _, name := range slices.Sorted(maps.Keys(pools)) {
		switch p := pools[name]; {
		case p.skipReason != "":
		case p.specVersion.CompareStated(to) < 0:
			unset = append(unset, name)
		default:
			set = append(set, name)
		}
	}
	return unset, set
}

// canWritePools reports whether the pools can be set to a version now. If not, the cloud
// is still busy, or the spec is out of date until Rancher's next refresh.
func (c cloudCluster) canWritePools(to version.Version, accept finding.Acceptances) bool {
	// The cloud takes one change at a time, and no pool may be newer than its control plane.
	if c.isChanging() || !cluster.ParseVersion(c.APIServer).Matches(to) {
		return false
	}
	// Rancher refuses an array in which a GKE pool has no version.
	lacksVersion := func(entry rancher.RawObject) bool { return c.entryVersion(entry) == "" }
	if c.Kind == version.KindGKE && slices.ContainsFunc(c.poolEntries(c.Config()), lacksVersion) {
		return false
	}
	// With an older version in the spec, the write would also ask to downgrade the control plane.
	if !cluster.ParseVersion(c.controlPlaneVersion()).Matches(to) {
		return false
	}
	return c.checkNoPoolDeleted(accept) == nil
}

// controlPlaneVersion is spelled as the cloud's API needs it, unlike the version that an API server reports.
func (c cloudCluster) controlPlaneVersion() string {
	return cmp.Or(c.ConfigVersion(), c.upstreamVersion())
}

// writePools sends the whole array from a fresh read, with every other field unchanged.
// Rancher deletes a pool that is omitted.
func (d *Driver) writePools(ctx context.Context, to version.Version, accept finding.Acceptances) error {
	fresh, err := d.RereadForWrite(ctx)
	if err != nil {
		return err
	}
	c := cloudOf(fresh)
	unset, _ := c.poolsByProgress(to)
	if len(unset) == 0 || !c.canWritePools(to, accept) {
		return errors.New("the cluster changed just before its pools were to be written")
	}
	entries := c.poolEntries(c.Config())
	for _, entry := range entries {
		if slices.Contains(unset, c.entryName(entry)) {
			entry[c.fields.version] = json.RawMessage(strconv.Quote(c.controlPlaneVersion()))
		}
	}
	return d.UpdateConfig(ctx, fresh, map[string][]rancher.RawObject{c.fields.array: entries}, nil)
}
