package lock

import (
	"context"
	"errors"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/clock"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

// Lease is a Lock on one cluster, or on the server. The server's lock and any cluster's exclude each other:
// each takes its own Lease and then reads the other's. If both are taken, the cluster releases its own.
type Lease struct {
	// inRancher is in Rancher's own cluster. inCluster, which may be nil, is in the cluster itself.
	inRancher, inCluster *leaseObject
	others               leaseWatcher
	// othersAreFree is set once findConflict has found none, and stays set while the lock is ours.
	othersAreFree bool
}

// ForCluster returns the part of a cluster's lock that is in Rancher's own cluster.
func ForCluster(local kube.Client, clock clock.Clock, clusterID string, ttl time.Duration) *Lease {
	run := claimant{identity: NewHolder(), clock: clock, ttl: ttl}
	return &Lease{
		inRancher: newLeaseObject(local, run, clusterID, clusterName, clusterScope), others: newLeaseWatcher(local, run),
	}
}

// WithFallback returns a cluster's whole lock. That is also a Lease in the cluster's kube-system, the
// only one that its owner can reach. A run takes each of the two that its token may write.
func WithFallback(client *rancher.Client, clock clock.Clock, clusterID string, ttl time.Duration) *Lease {
	lease := ForCluster(client.Local(), clock, clusterID, ttl)
	run := lease.others.claimant
	lease.inCluster = newLeaseObject(client.Kube(clusterID), run, metav1.NamespaceSystem, clusterName, clusterScope)
	return lease
}

// ForServer returns the lock on Rancher itself.
func ForServer(local kube.Client, clock clock.Clock, ttl time.Duration) *Lease {
	lease := ForCluster(local, clock, rancher.LocalID, ttl)
	lease.inRancher.name, lease.inRancher.scope = serverName, serverScope
	return lease
}

func (l *Lease) isServerLock() bool { return l.inRancher.scope == serverScope }

// Hold implements Lock.
func (l *Lease) Hold(ctx context.Context) (string, error) {
	holder, err := l.holdInRancher(ctx)
	refused := errors.Is(err, ErrNoLock)
	if l.inCluster == nil {
		return holder, err
	}
	if err != nil && !refused {
		l.inCluster.pauseExpiry()
		return holder, err
	}
	limit := tunnelTimeout
	if l.inRancher.written != nil && l.inCluster.claimed {
		// A cluster that hangs must not delay the next renewal in Rancher.
		limit = min(limit, l.inCluster.ttl/3)
	}
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if holder != "" {
		// Read this one too, so that both Leases of a dead run expire together.
		_, _ = l.inCluster.currentHolder(bounded)
		return holder, l.Release(ctx)
	}
	l.inCluster.serverIsIdle = l.othersAreFree
	holder, copyErr := l.inCluster.take(bounded)
	switch {
	case holder != "":
		return holder, l.Release(ctx)
	case errors.Is(copyErr, ErrNoLock):
		return "", err
	case copyErr != nil:
		return "", &CopyError{Cause: copyErr}
	}
	return "", nil
}

// holdInRancher gives ErrNoLock only if the token can see no other holder.
func (l *Lease) holdInRancher(ctx context.Context) (string, error) {
	holder, refusal := l.inRancher.take(ctx)
	if refusal != nil && !errors.Is(refusal, ErrNoLock) {
		l.others.pauseExpiry()
		return "", refusal
	}
	retaken := refusal == nil && l.inRancher.retaken
	holdsNoLease := refusal != nil && !l.inCluster.isHeld()
	if retaken || holdsNoLease {
		l.othersAreFree, l.inRancher.retaken = false, false
	}
	if holder != "" || l.othersAreFree {
		return holder, refusal
	}
	holder, expired, err := l.findConflict(ctx)
	switch {
	case isRefusal(err):
		// The token may have no permissions outside its own cluster. Each renewal tries again, in case it does.
		return "", refusal
	case err != nil:
		return "", err
	case holder != "" && !l.isServerLock():
		return holder, l.inRancher.release(ctx)
	case holder != "":
		return holder, nil
	}
	for _, lease := range expired {
		// Cleared so that no later run has to watch it, and so that a holder which is only slow finds out.
		if err := clearHolder(ctx, l.others.api, lease); transport.IsConflict(err) {
			return "", err
		}
	}
	l.othersAreFree = true
	return "", refusal
}

// findConflict names a run that holds the server's lock against a cluster's, or a cluster's against the server's.
// It also gives the Leases of such runs that have expired.
func (l *Lease) findConflict(ctx context.Context) (first string, expired []coordinationv1.Lease, err error) {
	leases, err := l.conflictingLeases(ctx)
	if err != nil {
		l.others.pauseExpiry()
		return "", nil, err
	}
	// Every Lease is checked, so that those of dead runs expire together.
	for _, lease := range leases {
		switch holder := l.others.liveHolder(lease); {
		case holder == "" && l.others.isHeldByOther(lease):
			expired = append(expired, lease)
		case holder == "" || first != "":
		case l.isServerLock():
			first = describeClusterHolder(holder, lease.Namespace)
		default:
			first = holder
		}
	}
	return first, expired, nil
}

// conflictingLeases reads the clusters' Leases for the server, and the server's Lease for a cluster.
func (l *Lease) conflictingLeases(ctx context.Context) ([]coordinationv1.Lease, error) {
	if l.isServerLock() {
		return l.others.api.Leases(metav1.NamespaceAll).List(ctx, kube.WithLabel(scopeLabel, clusterScope))
	}
	lease, err := l.others.api.Leases(rancher.LocalID).Get(ctx, serverName)
	if transport.IsGone(err) {
		return nil, nil
	}
	return []coordinationv1.Lease{lease}, err
}

func describeClusterHolder(holder, cluster string) string {
	return holder + ", which is upgrading cluster " + text.Clean(cluster)
}

// IsFree implements WatchableLock. A Lease that the token may not read counts as free:
// Hold would not wait for it either.
func (l *Lease) IsFree(ctx context.Context) bool {
	isFree := func(holder string, err error) bool { return holder == "" && (err == nil || isRefusal(err)) }
	var reads sync.WaitGroup
	inRancher, inCluster := false, true
	reads.Go(func() { inRancher = isFree(l.inRancher.currentHolder(ctx)) })
	if l.inCluster != nil {
		reads.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, tunnelTimeout)
			defer cancel()
			inCluster = isFree(l.inCluster.currentHolder(ctx))
		})
	}
	holder, _, err := l.findConflict(ctx)
	reads.Wait()
	return inRancher && inCluster && isFree(holder, err)
}

// Release implements Lock.
func (l *Lease) Release(ctx context.Context) error {
	l.othersAreFree = false
	err := l.inRancher.release(ctx)
	ctx, cancel := context.WithTimeout(ctx, tunnelTimeout)
	defer cancel()
	return errors.Join(err, l.inCluster.release(ctx))
}
