// Package lock keeps runs out of each other's way with Leases in Rancher's own cluster.
package lock

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
)

const (
	clusterName = "rancherupgrade-lock"
	serverName  = "rancherupgrade-server-lock"
	scopeLabel  = "rancherupgrade.io/lock"
	leasesRoot  = "/apis/coordination.k8s.io/v1"
	// clockSlack covers the error in two runs' estimates of the server's clock.
	clockSlack = 30 * time.Second
)

// Lease is an upgrade.Lock on one cluster, or on the server. The server's lock
// and any cluster's exclude each other: each takes its own Lease and then looks
// at the other's, and a cluster gives way.
type Lease struct {
	// kube keeps the Lease. It is local, unless the token may not read the Lease there and fallback is set.
	kube, local            rancher.Kube
	fallback               *rancher.Kube
	clock                  clock.Clock
	namespace, name, scope string
	holder                 string
	ttl                    time.Duration
	// held is set once the lock was ours with no rival, and renewedAt is when we last wrote it.
	held      bool
	renewedAt time.Time
	// written is the Lease as our last write left it, which saves reading it before the next.
	written *coordinationv1.Lease
	// sightings remember since when each rival's Lease has been unchanged.
	sightings map[string]sighting
}

type sighting struct {
	resourceVersion string
	at              time.Time
}

// ForCluster returns the lock on a cluster.
func ForCluster(local rancher.Kube, clock clock.Clock, clusterID string, ttl time.Duration) *Lease {
	return &Lease{kube: local, local: local, clock: clock, namespace: clusterID, name: clusterName, scope: "cluster", holder: NewHolder(), ttl: ttl, sightings: map[string]sighting{}}
}

// WithFallback is ForCluster for a token whose rights may end at that cluster. The Lease is then kept in the cluster's kube-system.
func WithFallback(client *rancher.Client, clock clock.Clock, clusterID string, ttl time.Duration) *Lease {
	lease := ForCluster(client.Local(), clock, clusterID, ttl)
	lease.fallback = new(client.Kube(clusterID))
	return lease
}

// ForServer returns the lock on Rancher itself.
func ForServer(local rancher.Kube, clock clock.Clock, ttl time.Duration) *Lease {
	lease := ForCluster(local, clock, rancher.LocalID, ttl)
	lease.name, lease.scope = serverName, "server"
	return lease
}

// NewHolder names this run for people who meet its lock. No two calls give the same name.
func NewHolder() string {
	nonce := strings.ToLower(rand.Text()[:6])
	if run := os.Getenv("TFC_RUN_ID"); run != "" {
		return text.Clean(fmt.Sprintf("Terraform Cloud run %s of workspace %s (%s)", run, os.Getenv("TFC_WORKSPACE_NAME"), nonce))
	}
	host, _ := os.Hostname()
	return fmt.Sprintf("process %d on %s (%s)", os.Getpid(), host, nonce)
}

func path(namespace, name string) string {
	return rancher.Path(leasesRoot+"/namespaces/%s/leases/%s", namespace, name)
}

// Hold implements upgrade.Lock.
func (l *Lease) Hold(ctx context.Context) (string, error) {
	if l.clock.Now().Sub(l.renewedAt) >= l.ttl {
		// It may have lapsed, and the other side may have started meanwhile.
		l.held = false
	}
	rival, err := l.take(ctx)
	if rancher.IsForbidden(err) || rancher.IsGone(err) {
		return "", fmt.Errorf("%w: %w", upgrade.ErrNoLock, err)
	}
	if err != nil || rival != "" || l.held {
		return rival, err
	}
	rival, err = l.otherSide(ctx)
	if rival != "" && l.name == clusterName {
		return rival, l.Release(ctx)
	}
	l.held = rival == "" && err == nil
	return rival, err
}

// IsFree implements upgrade.WatchableLock. A lock that the token may not read could not be waited for, and counts as free.
func (l *Lease) IsFree(ctx context.Context) bool {
	lease, err := l.read(ctx)
	if err != nil && !rancher.IsForbidden(err) {
		return false
	}
	rival, err := l.otherSide(ctx)
	return err == nil && rival == "" && l.rivalOn(lease) == ""
}

// read gives an empty Lease where there is none. The first answer settles where it is kept.
func (l *Lease) read(ctx context.Context) (lease coordinationv1.Lease, err error) {
	err = l.kube.Get(ctx, path(l.namespace, l.name), &lease)
	if rancher.IsForbidden(err) && l.fallback != nil {
		l.kube, l.namespace, l.fallback = *l.fallback, metav1.NamespaceSystem, nil
		return l.read(ctx)
	}
	if err != nil && !rancher.IsGone(err) {
		return lease, err
	}
	l.fallback = nil
	return lease, nil
}

func (l *Lease) take(ctx context.Context) (rival string, err error) {
	// If anyone has written it since, its resourceVersion makes this fail.
	if l.written != nil {
		if err := l.claim(ctx, *l.written); !rancher.IsConflict(err) && !rancher.IsGone(err) {
			return "", err
		}
	}
	lease, err := l.read(ctx)
	if err != nil {
		return "", err
	}
	if rival := l.rivalOn(lease); rival != "" {
		return rival, nil
	}
	return "", l.claim(ctx, lease)
}

func (l *Lease) claim(ctx context.Context, lease coordinationv1.Lease) (err error) {
	l.written = nil
	asked, now := l.clock.Now(), metav1.NewMicroTime(l.kube.ServerTime())
	if holderOf(lease) != l.holder {
		lease.Spec.AcquireTime = &now
	}
	lease.TypeMeta = metav1.TypeMeta{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"}
	lease.Namespace, lease.Name = l.namespace, l.name
	metav1.SetMetaDataLabel(&lease.ObjectMeta, scopeLabel, l.scope)
	lease.Spec.HolderIdentity, lease.Spec.RenewTime = &l.holder, &now
	lease.Spec.LeaseDurationSeconds = new(int32(min(math.Ceil(l.ttl.Seconds()), math.MaxInt32)))
	var written coordinationv1.Lease
	if lease.ResourceVersion == "" {
		err = l.kube.Create(ctx, rancher.Path(leasesRoot+"/namespaces/%s/leases", l.namespace), lease, &written)
	} else {
		err = l.kube.Update(ctx, path(l.namespace, l.name), lease, &written)
	}
	if err == nil {
		l.renewedAt, l.written = asked, &written
	}
	return err
}

// otherSide names a run that holds the server's lock against a cluster's, or a cluster's against the server's.
func (l *Lease) otherSide(ctx context.Context) (string, error) {
	leases := make([]coordinationv1.Lease, 1)
	var err error
	if l.name == clusterName {
		err = l.local.Get(ctx, path(rancher.LocalID, serverName), &leases[0])
	} else {
		leases, err = rancher.List[coordinationv1.Lease](ctx, l.local, leasesRoot+"/leases", rancher.Labelled(scopeLabel, "cluster"))
	}
	// A token whose rights end at its own cluster's namespace still gets that cluster's lock.
	if err != nil && !rancher.IsGone(err) && !rancher.IsForbidden(err) {
		return "", err
	}
	var first string
	// Every Lease is looked at, so that dead ones lapse together.
	for _, lease := range leases {
		rival := l.rivalOn(lease)
		switch {
		case rival == "" || first != "":
		case lease.Name == serverName:
			first = rival + ", which is upgrading Rancher"
		default:
			first = rival + ", which is upgrading cluster " + text.Clean(lease.Namespace)
		}
	}
	return first, nil
}

// rivalOn names a Lease's holder, unless that is us or has stopped renewing it.
// Runs' own clocks are never compared: a Lease lapses when we have watched it
// stay unchanged for its duration, or when the server's clock says it is long over.
func (l *Lease) rivalOn(lease coordinationv1.Lease) string {
	holder := holderOf(lease)
	if holder == "" || holder == l.holder {
		return ""
	}
	ttl := l.ttl
	if seconds := lease.Spec.LeaseDurationSeconds; seconds != nil {
		ttl = time.Duration(*seconds) * time.Second
	}
	key, now := lease.Namespace+"/"+lease.Name, l.clock.Now()
	if l.sightings[key].resourceVersion != lease.ResourceVersion {
		l.sightings[key] = sighting{resourceVersion: lease.ResourceVersion, at: now}
	}
	renewed := lease.Spec.RenewTime
	if now.Sub(l.sightings[key].at) > ttl || renewed != nil && l.kube.ServerTime().Sub(renewed.Time) > ttl+clockSlack {
		return ""
	}
	return text.Clean(holder)
}

// Release implements upgrade.Lock.
func (l *Lease) Release(ctx context.Context) error {
	l.held = false
	err := l.release(ctx)
	if rancher.IsConflict(err) {
		// Our own last renewal, cancelled on its way, may have landed in between.
		err = l.release(ctx)
	}
	return err
}

func (l *Lease) release(ctx context.Context) error {
	var lease coordinationv1.Lease
	if l.written != nil {
		lease, l.written = *l.written, nil
	} else if err := l.kube.Get(ctx, path(l.namespace, l.name), &lease); err != nil || holderOf(lease) != l.holder {
		return err
	}
	lease.Spec.HolderIdentity = nil
	return l.kube.Update(ctx, path(l.namespace, l.name), lease, nil)
}

func holderOf(lease coordinationv1.Lease) string {
	if lease.Spec.HolderIdentity == nil {
		return ""
	}
	return *lease.Spec.HolderIdentity
}
