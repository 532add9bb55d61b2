package lock

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
)

const (
	clusterName = "rancherupgrade-lock"
	serverName  = "rancherupgrade-server-lock"

	// scopeLabel says what the holder of a Lease is upgrading.
	scopeLabel   = "rancherio/lock"
	clusterScope = "cluster"
	serverScope  = "server"

	// tunnelTimeout bounds a request to a downstream cluster, which hangs while its agent is disconnected.
	tunnelTimeout = 10 * time.Second
)

// leaseObject is one Lease object, as one run uses it.
type leaseObject struct {
	leaseWatcher
	namespace, name, scope string
	// written is the Lease as our last write left it, which saves reading it before the next.
	written *coordinationv1.Lease
	// foundFree is the Lease as currentHolder has just read it, if nobody held it. It saves that read too.
	foundFree *coordinationv1.Lease
	// renewedAt is when we last wrote it. It is zero if we never have.
	renewedAt time.Time
	// claimed is set from a write that may have been applied until the release.
	claimed bool
	// retaken is set when it becomes ours, or is renewed only after it could have expired.
	retaken bool
	// serverIsIdle says that no other run holds the server's lock, so a Lease taken for Rancher is stale.
	serverIsIdle bool
}

func newLeaseObject(api kube.Client, run claimant, namespace, name, scope string) *leaseObject {
	return &leaseObject{leaseWatcher: newLeaseWatcher(api, run), namespace: namespace, name: name, scope: scope}
}

// read gives an empty Lease where there is none.
func (o *leaseObject) read(ctx context.Context) (coordinationv1.Lease, error) {
	lease, err := o.api.Leases(o.namespace).Get(ctx, o.name)
	if err != nil && !transport.IsGone(err) {
		o.pauseExpiry()
		return lease, err
	}
	return lease, nil
}

// currentHolder names the holder, and writes nothing.
func (o *leaseObject) currentHolder(ctx context.Context) (holder string, err error) {
	lease, err := o.read(ctx)
	if err != nil {
		return "", err
	}
	if o.foundFree = nil; holderOf(lease) == "" {
		o.foundFree = &lease
	}
	return o.liveHolder(lease), nil
}

// take takes or renews the Lease. A refusal is ErrNoLock only where this run has never held it.
func (o *leaseObject) take(ctx context.Context) (holder string, err error) {
	holder, err = o.tryToTake(ctx)
	if o.renewedAt.IsZero() && isRefusal(err) {
		return "", fmt.Errorf("%w: %w", ErrNoLock, err)
	}
	return holder, err
}

// isRefusal reports a missing permission, a missing namespace, or a policy that denies the Lease.
func isRefusal(err error) bool {
	return transport.IsRefusal(err) && !transport.IsTransient(err) && !transport.IsUnauthorized(err)
}

func (o *leaseObject) tryToTake(ctx context.Context) (holder string, err error) {
	// If anyone has written it since, its resourceVersion makes this fail.
	known := cmp.Or(o.written, o.foundFree)
	if o.foundFree = nil; known != nil {
		if err := o.claim(ctx, *known); !transport.IsConflict(err) && !transport.IsGone(err) {
			return "", err
		}
	}
	lease, err := o.read(ctx)
	if err != nil {
		return "", err
	}
	isStale := o.serverIsIdle && lease.Labels[scopeLabel] == serverScope
	if holder := o.liveHolder(lease); holder != "" && !isStale {
		return holder, nil
	}
	return "", o.claim(ctx, lease)
}

func (o *leaseObject) claim(ctx context.Context, lease coordinationv1.Lease) (err error) {
	o.written = nil
	asked, now := o.clock.Now(), metav1.NewMicroTime(o.latestTime())
	isNew := holderOf(lease) != o.identity
	if isNew {
		lease.Spec.AcquireTime = &now
	}
	lease.TypeMeta = metav1.TypeMeta{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"}
	lease.Namespace, lease.Name = o.namespace, o.name
	metav1.SetMetaDataLabel(&lease.ObjectMeta, scopeLabel, o.scope)
	lease.Spec.HolderIdentity, lease.Spec.RenewTime = &o.identity, &now
	lease.Spec.LeaseDurationSeconds = new(int32(min(math.Ceil(o.ttl.Seconds()), math.MaxInt32)))
	var written coordinationv1.Lease
	if lease.ResourceVersion == "" {
		written, err = o.api.Leases(o.namespace).Create(ctx, lease)
	} else {
		written, err = o.api.Leases(o.namespace).Update(ctx, o.name, lease)
	}
	o.retaken = o.retaken || isNew || asked.Sub(o.renewedAt) >= o.ttl
	o.claimed = o.claimed || !transport.IsRefusal(err)
	if err == nil {
		o.renewedAt, o.written = asked, &written
	}
	return err
}

func (o *leaseObject) isHeld() bool {
	return o != nil && o.claimed && o.clock.Now().Sub(o.renewedAt) < o.ttl
}

// release does nothing where this run has never asked for the Lease.
func (o *leaseObject) release(ctx context.Context) error {
	if o == nil || !o.claimed {
		return nil
	}
	err := o.tryToRelease(ctx)
	if err != nil {
		// Our own last renewal, cancelled in flight, may have been applied in between.
		err = o.tryToRelease(ctx)
	}
	o.claimed = err != nil
	return err
}

func (o *leaseObject) tryToRelease(ctx context.Context) error {
	lease := o.written
	if o.written = nil; lease == nil {
		stored, err := o.read(ctx)
		if err != nil || holderOf(stored) != o.identity {
			return err
		}
		lease = &stored
	}
	return clearHolder(ctx, o.api, *lease)
}

// clearHolder clears a Lease's holder, unless the Lease has changed since it was read.
func clearHolder(ctx context.Context, api kube.Client, lease coordinationv1.Lease) error {
	lease.TypeMeta = metav1.TypeMeta{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"}
	lease.Spec.HolderIdentity = nil
	_, err := api.Leases(lease.Namespace).Update(ctx, lease.Name, lease)
	return err
}
