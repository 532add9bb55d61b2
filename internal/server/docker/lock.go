package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/lock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
)

// leaseTimeout keeps a Rancher that does not answer from holding up the engine's lock.
const leaseTimeout = 5 * time.Second

// Lock implements server.Install.
func (i *Install) Lock(ttl time.Duration) upgrade.Lock {
	return &serverLock{
		install: i, register: register{engine: i.engine, name: i.spec.named("lock")},
		claim: claim{Holder: lock.NewHolder(), TTL: ttl},
		lease: lock.ForServer(i.rancher.Local(), i.clock, ttl),
	}
}

// serverLock keeps other server hops out with a register in the engine, which
// outlasts Rancher's downtime, and cluster hops with Rancher's Lease while there is one.
type serverLock struct {
	install  *Install
	register register
	claim    claim
	lease    upgrade.Lock
	held     bool
	// A rival's claim lapses when we have watched it stay unchanged for its time. Runs' clocks are never compared.
	watched      int
	watchedSince time.Time
}

type claim struct {
	Holder string        `json:"holder"`
	TTL    time.Duration `json:"ttl_ns"`
}

func (l *serverLock) Hold(ctx context.Context) (string, error) {
	if rival, err := l.take(ctx); rival != "" || err != nil {
		return rival, err
	}
	rival, err := l.holdLease(ctx)
	switch {
	case !l.held:
		// A Rancher that does not answer must not keep out the run that would start it.
		l.held = rival == ""
		return rival, nil
	case rival != "":
		// The Lease lapses whenever Rancher is down. That delays the next hop, and is no loss of the lock.
		return "", fmt.Errorf("waiting for %s", rival)
	default:
		return "", err
	}
}

func (l *serverLock) take(ctx context.Context) (rival string, err error) {
	last, err := l.register.read(ctx)
	if err != nil {
		return "", err
	}
	now := l.install.clock.Now()
	if last.number != l.watched {
		l.watched, l.watchedSince = last.number, now
	}
	if other := claimIn(last); other.Holder != "" && other.Holder != l.claim.Holder && now.Sub(l.watchedSince) <= other.TTL {
		return text.Clean(other.Holder), nil
	}
	encoded, err := json.Marshal(l.claim)
	if err != nil {
		return "", err
	}
	return "", l.register.write(ctx, last, string(encoded))
}

// claimIn takes what cannot be read for no claim.
func claimIn(stored revision) (found claim) {
	_ = json.Unmarshal([]byte(stored.value), &found)
	return found
}

func (l *serverLock) holdLease(ctx context.Context) (string, error) {
	if !l.rancherRuns(ctx) {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	rival, err := l.lease.Hold(ctx)
	if errors.Is(err, upgrade.ErrNoLock) {
		return "", nil
	}
	return rival, err
}

func (l *serverLock) rancherRuns(ctx context.Context) bool {
	found, _, err := l.install.engine.container(ctx, l.install.spec.Container)
	// Where the engine cannot say, the Lease is asked for.
	return err != nil || found != nil && found.State.Running
}

func (l *serverLock) Release(ctx context.Context) error {
	l.held = false
	last, err := l.register.read(ctx)
	if err == nil && claimIn(last).Holder == l.claim.Holder {
		err = l.register.write(ctx, last, "{}")
	}
	if !l.rancherRuns(ctx) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, leaseTimeout)
	defer cancel()
	return errors.Join(err, l.lease.Release(ctx))
}
