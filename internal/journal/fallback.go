package journal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/background"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/rancher"
)

var (
	// ErrClusterUnreachable marks a journal that is kept only in a cluster which does not answer.
	ErrClusterUnreachable = errors.New("the journal is in the cluster itself, which cannot be read")
	// ErrCopy marks a journal that was read or saved in one of its two places, while the other failed.
	ErrCopy = errors.New("the journal's copy cannot be reached")

	errDown = errors.New("the cluster does not answer")
)

// tunnelTimeout bounds a request to a downstream cluster, which hangs while its agent is disconnected.
const tunnelTimeout = 10 * time.Second

// Fallback is a cluster's journal in its two places: Rancher's own cluster, which survives an outage or a restore,
// and the cluster's kube-system, the only one that its owner can reach. A run uses each that its token may.
type Fallback struct {
	inRancher, inCluster location
	// IsDown, which may be nil, reports that a request to the cluster would only hang.
	IsDown func() bool
}

// location is one copy, and what this run has learned of its permissions there.
type location struct {
	ConfigMap
	// unread is set while the last Load has failed. Such a copy is not overwritten.
	unread error
	// After a load or a save has worked, a refusal of it is a temporary error, not a missing permission.
	loaded, saved bool
}

// WithFallback returns a cluster's journal.
func WithFallback(client *rancher.Client, clusterID string) *Fallback {
	return &Fallback{
		inRancher: location{ConfigMap: ForCluster(client.Local(), clusterID)},
		inCluster: location{ConfigMap: inCluster(client, clusterID)},
	}
}

// ForApp returns the journal of one app on a cluster. It is a ConfigMap of its own beside the cluster's, so that
// releases which know no apps never read or overwrite it.
func ForApp(client *rancher.Client, clusterID, chart string) *Fallback {
	store := WithFallback(client, clusterID)
	store.inRancher.name, store.inRancher.scope = appPrefix+chart, appScope
	store.inCluster.name, store.inCluster.scope = appPrefix+chart, appCopyScope
	return store
}

func inCluster(client *rancher.Client, clusterID string) ConfigMap {
	api := client.Kube(clusterID)
	return ConfigMap{api: api, namespace: metav1.NamespaceSystem, name: clusterName, scope: inClusterScope}
}

// FellBack reports that the last Load could read the journal only in the cluster itself.
func (f *Fallback) FellBack() bool { return f.inRancher.unread != nil && f.inCluster.unread == nil }

// Load implements Store. With ErrCopy it also gives what Rancher's own cluster has.
func (f *Fallback) Load(ctx context.Context) ([]byte, error) {
	primary, secondary := &f.inRancher, &f.inCluster
	copying := background.Start(ctx, func(ctx context.Context) (copied []byte, err error) {
		err = f.callCluster(ctx, func(ctx context.Context) error {
			copied, err = secondary.Load(ctx)
			return err
		})
		return copied, err
	})
	defer copying.Stop()
	encoded, err := primary.Load(ctx)
	if primary.unread = err; err != nil && !isDenied(err, primary.loaded) {
		return nil, err
	}
	copied, err := copying.Wait()
	secondary.unread = err
	primary.loaded = primary.loaded || primary.unread == nil
	secondary.loaded = secondary.loaded || secondary.unread == nil
	switch {
	case secondary.unread == nil:
		return combine(encoded, copied)
	case isDenied(secondary.unread, secondary.loaded):
		return encoded, primary.unread
	case primary.unread != nil:
		return nil, fmt.Errorf("%w: %s", ErrClusterUnreachable, secondary.unread.Error())
	default:
		return encoded, CopyFailed(secondary.unread)
	}
}

// Save implements Store.
func (f *Fallback) Save(ctx context.Context, encoded []byte) error {
	primary, secondary := &f.inRancher, &f.inCluster
	saveCopy := sync.OnceValue(func() error {
		return f.callCluster(ctx, func(ctx context.Context) error { return secondary.save(ctx, encoded) })
	})
	var copying errgroup.Group
	if primary.saved {
		// A copy that is ahead of a failed save is no different from a save whose response was lost.
		copying.Go(saveCopy)
	}
	err := primary.save(ctx, encoded)
	_ = copying.Wait() // saveCopy returns that error again.
	if err != nil && !isDenied(err, primary.saved) {
		return err
	}
	if err != nil {
		// This is the only copy, so no time limit applies.
		return secondary.save(ctx, encoded)
	}
	if err = saveCopy(); err == nil || isDenied(err, secondary.saved) || isDenied(secondary.unread, secondary.loaded) {
		return nil
	}
	return CopyFailed(err)
}

func (l *location) save(ctx context.Context, encoded []byte) error {
	if l.unread != nil {
		return l.unread
	}
	err := l.Save(ctx, encoded)
	l.saved = l.saved || err == nil
	return err
}

func (f *Fallback) callCluster(ctx context.Context, request func(context.Context) error) error {
	if f.IsDown != nil && f.IsDown() {
		return errDown
	}
	ctx, cancel := context.WithTimeout(ctx, tunnelTimeout)
	defer cancel()
	return request(ctx)
}

func isDenied(err error, hasWorked bool) bool { return errors.Is(err, ErrUnavailable) && !hasWorked }

// CopyFailed gives ErrCopy. It does not wrap its cause,
// so that a refusal of the copy is not taken for a refusal of the whole journal.
func CopyFailed(cause error) error { return fmt.Errorf("%w: %s", ErrCopy, cause.Error()) }

// RecordEvent implements EventRecorder.
func (f *Fallback) RecordEvent(ctx context.Context, reason, message string, warning bool) error {
	if f.FellBack() || f.inCluster.saved && !f.inRancher.saved {
		return f.inCluster.RecordEvent(ctx, reason, message, warning)
	}
	return f.inRancher.RecordEvent(ctx, reason, message, warning)
}

// ReadEither reads the first of a cluster's two copies that the token may read, for a refresh that must stay cheap.
func ReadEither(ctx context.Context, client *rancher.Client, clusterID string) (Record, error) {
	record, refusal := Read(ctx, ForCluster(client.Local(), clusterID))
	if !errors.Is(refusal, ErrUnavailable) {
		return record, refusal
	}
	encoded, err := inCluster(client, clusterID).Load(ctx)
	switch {
	case errors.Is(err, ErrUnavailable):
		return Record{}, refusal
	case err != nil:
		return Record{}, fmt.Errorf("%w: %w", ErrClusterUnreachable, err)
	}
	return Decode(encoded)
}

// AddCopy joins the copy in the cluster itself to a record from Rancher's own cluster.
// With an error, it returns that record.
func AddCopy(ctx context.Context, client *rancher.Client, clusterID string, record Record) (Record, error) {
	ctx, cancel := context.WithTimeout(ctx, tunnelTimeout)
	defer cancel()
	copied, err := Read(ctx, inCluster(client, clusterID))
	switch {
	case err == nil:
		return Merge(record, copied), nil
	case errors.Is(err, ErrUnavailable), errors.Is(err, ErrDamaged):
		return record, nil
	case errors.Is(err, ErrNewer):
		return record, err
	default:
		return record, CopyFailed(err)
	}
}
