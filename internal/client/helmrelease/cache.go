package helmrelease

import (
	"context"
	"sync"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
)

// Cache saves reading a release's Secret again while it is unchanged. It keeps one revision of each release of one
// cluster. The zero value is empty, and a nil Cache keeps nothing.
type Cache struct {
	byName sync.Map
}

// Get is like the function Get. Do not change what it returns.
func (c *Cache) Get(ctx context.Context, cluster kube.Client, revision Revision) (Release, error) {
	if c == nil || revision.resourceVersion == "" {
		return Get(ctx, cluster, revision)
	}
	if kept, ok := c.byName.Load(revision.FullName()); ok && kept.(Release).Revision == revision {
		return kept.(Release), nil
	}
	release, err := Get(ctx, cluster, revision)
	if err == nil {
		c.byName.Store(revision.FullName(), release)
	}
	return release, err
}
