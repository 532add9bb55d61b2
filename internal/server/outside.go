package server

import (
	"context"
	"errors"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/lock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
)

// Cluster hops look for the server's journal and lock in the local cluster. An
// install that keeps its own outside that cluster also shows them there, while Rancher is up.

// copyWithin bounds a request that is made in case Rancher is up.
const copyWithin = 5 * time.Second

// Journal returns the install's journal, kept so that cluster hops can read it.
func (d *Driver) Journal() journal.Store {
	if d.Kind() != catalog.Docker {
		return d.Install.Journal()
	}
	return copiedJournal{Store: d.Install.Journal(), inside: journal.ForServer(d.client.Local())}
}

type copiedJournal struct {
	journal.Store
	inside journal.Store
}

func (c copiedJournal) Save(ctx context.Context, encoded []byte) error {
	// The end of a hop must reach the copy, or clusters would go on waiting for it.
	if record, err := journal.Decode(encoded); err == nil && record.Hop == nil {
		if err := c.inside.Save(ctx, encoded); err != nil && !errors.Is(err, journal.ErrUnavailable) {
			return err
		}
		return c.Store.Save(ctx, encoded)
	}
	if err := c.Store.Save(ctx, encoded); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, copyWithin)
	defer cancel()
	_ = c.inside.Save(ctx, encoded)
	return nil
}

// Lock returns the install's lock, taken so that it also excludes cluster hops.
func (d *Driver) Lock(clock clock.Clock, ttl time.Duration) upgrade.Lock {
	if d.Kind() != catalog.Docker {
		return d.Install.Lock(ttl)
	}
	return &doubleLock{own: d.Install.Lock(ttl), inside: lock.ForServer(d.client.Local(), clock, ttl)}
}

type doubleLock struct {
	own    upgrade.Lock
	inside *lock.Lease
	// held is set once no cluster hop was in the way. From then on the Lease is only renewed.
	held bool
}

func (l *doubleLock) Hold(ctx context.Context) (string, error) {
	if rival, err := l.own.Hold(ctx); rival != "" || err != nil {
		return rival, err
	}
	ctx, cancel := context.WithTimeout(ctx, copyWithin)
	defer cancel()
	// While Rancher is down no cluster hop can start, and the server must be started whatever a Lease says.
	rival, _ := l.inside.Hold(ctx)
	if l.held {
		return "", nil
	}
	l.held = rival == ""
	return rival, nil
}

// IsFree implements upgrade.WatchableLock. Every run that moves the server holds the Lease too, while Rancher is up.
func (l *doubleLock) IsFree(ctx context.Context) bool { return l.inside.IsFree(ctx) }

func (l *doubleLock) Release(ctx context.Context) error {
	l.held = false
	return errors.Join(l.own.Release(ctx), l.inside.Release(ctx))
}
