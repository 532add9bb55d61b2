package upgrade

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/check/condition"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/driver"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/inventory"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rollout"
)

// identity is the same for two sets of apps that need the same reads. It is empty for none.
func (a NamedApps) identity() string {
	var identity string
	for _, name := range slices.Sorted(maps.Keys(a)) {
		identity += fmt.Sprintf("%s=%s ", name, a[name].Repository)
	}
	return identity
}

// lacksApps reports that the last refresh read other apps than the configuration now names.
func (u *RolloutUpgrade) lacksApps(observed rollout.Snapshot) bool {
	return len(u.request.Apps) > 0 && !observed.ServerDown && observed.AppsNamedAs != u.request.Apps.identity()
}

// readMissingApps is for a plan whose stored snapshot lacks them.
func (u *RolloutUpgrade) readMissingApps(ctx context.Context, observed *rollout.Snapshot) error {
	view := rollout.View{Snapshot: *observed}
	switch {
	case len(u.request.Apps) == 0:
		view.SetApps("", make([]rollout.AppReading, len(view.Members)), rollout.Snapshot{})
	case u.lacksApps(*observed):
		if err := u.readApps(ctx, &view); err != nil {
			return err
		}
	}
	*observed = view.Snapshot
	return nil
}

// readApps adds the named apps to a view. It makes no request if there are none.
func (u *RolloutUpgrade) readApps(ctx context.Context, view *rollout.View) error {
	if len(u.request.Apps) == 0 {
		return nil
	}
	estate, err := u.session.Estate()
	if err != nil {
		return err
	}
	clusters := make([]*inventory.Objects, 0, len(view.Members))
	for _, member := range view.Members {
		if !member.Unreachable {
			clusters = append(clusters, &inventory.Objects{Cluster: member.Cluster})
		}
	}
	journals, err := estate.appJournals(ctx, clusters)
	if err != nil {
		return fmt.Errorf("reading the journals of the apps: %w", err)
	}
	// A Rancher that has just restarted has no tunnels yet, and a refusal would keep the next apply from its hop.
	retryUntil := estate.Clock.Now()
	if view.ServerInFlight {
		retryUntil = retryUntil.Add(u.request.Settings.WithDefaults().GracePeriod())
	}
	readings := readEach(view.Members, func(member rollout.Member) (reading rollout.AppReading) {
		if member.Unreachable || member.Version.IsZero() {
			return rollout.AppReading{Err: errors.New("the cluster is not connected to Rancher")}
		}
		_ = clock.Poll(ctx, estate.Clock, estate.PollInterval, func() (bool, error) { // readApps returns ctx's error.
			reading = u.readClusterApps(ctx, estate, member.Cluster, journals[member.ID])
			return !transport.IsTransient(reading.Err) || !estate.Clock.Now().Before(retryUntil), nil
		})
		return reading
	})
	var earlier rollout.Snapshot
	if u.stored != nil {
		earlier = u.stored.Observed
	}
	view.SetApps(u.request.Apps.identity(), readings, earlier)
	return ctx.Err()
}

func (u *RolloutUpgrade) readClusterApps(
	ctx context.Context, estate *Estate, cluster inventory.Cluster, journals journal.Apps,
) rollout.AppReading {
	installed, indexes, err := estate.installedApps(ctx, cluster, u.request.Apps)
	reading := rollout.AppReading{Indexes: indexes, States: map[string]driver.State{}, Err: err}
	for _, app := range installed {
		if _, isNamed := u.request.Apps[app.Name]; isNamed && reading.Err == nil {
			reading.Apps = append(reading.Apps, app)
			reading.States[app.Name], reading.Err = estate.appState(ctx, cluster, app, journals[app.Name], u.request.Settings)
		}
	}
	return reading
}

// readEach reads from several clusters at once, and returns the results in the same order.
func readEach[C, R any](clusters []C, read func(C) R) []R {
	results := make([]R, len(clusters))
	var group errgroup.Group
	group.SetLimit(condition.ClustersAtOnce)
	for i, cluster := range clusters {
		group.Go(func() error {
			results[i] = read(cluster)
			return nil
		})
	}
	_ = group.Wait() // No call returns an error.
	return results
}
