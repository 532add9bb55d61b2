package journal

import (
	"context"
	"errors"
	"fmt"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/rancher"
)

// ErrOutOfReach marks a journal that is kept in a cluster which does not answer.
var ErrOutOfReach = errors.New("the journal is in the cluster itself, which cannot be read")

// Fallback is a cluster's journal for a token whose rights may end at that cluster, as its owner's do.
// Where Rancher's own cluster is closed to it, the journal is kept in the cluster's kube-system.
type Fallback struct {
	inRancher, inCluster ConfigMap
	fellBack             bool
}

// WithFallback returns a cluster's journal. Each Load decides where it is.
func WithFallback(client *rancher.Client, clusterID string) *Fallback {
	return &Fallback{
		inRancher: ForCluster(client.Local(), clusterID),
		inCluster: ConfigMap{kube: client.Kube(clusterID), namespace: "kube-system", name: clusterName, scope: "self"},
	}
}

// FellBack reports that the last Load found the journal's place to be the cluster itself.
func (f *Fallback) FellBack() bool { return f.fellBack }

// Load implements Store.
func (f *Fallback) Load(ctx context.Context) ([]byte, error) {
	f.fellBack = false
	encoded, refusal := f.inRancher.Load(ctx)
	if !errors.Is(refusal, ErrUnavailable) {
		return encoded, refusal
	}
	encoded, err := f.inCluster.Load(ctx)
	switch {
	case errors.Is(err, ErrUnavailable):
		return nil, refusal
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrOutOfReach, err)
	}
	f.fellBack = true
	return encoded, nil
}

// Save implements Store.
func (f *Fallback) Save(ctx context.Context, encoded []byte) error {
	return f.place().Save(ctx, encoded)
}

// Announce implements Announcer.
func (f *Fallback) Announce(ctx context.Context, reason, message string, warning bool) error {
	return f.place().Announce(ctx, reason, message, warning)
}

func (f *Fallback) place() ConfigMap {
	if f.fellBack {
		return f.inCluster
	}
	return f.inRancher
}
