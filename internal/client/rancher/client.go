package rancher

import (
	"errors"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/watch"
)

// LocalID is the id of the cluster that Rancher itself runs in.
const LocalID = "local"

// Client is one Rancher server. It follows no redirect and no link, so the token goes to no other.
type Client struct {
	transport *transport.Client
	token     string
	watches   *watch.Hub
	// cache is nil unless the client is from WithCache.
	cache *watch.Cache

	// clusterMethods are the resourceMethods of the cluster schema, once it has been fetched.
	clusterMethods []string
	// clusterMethodsLock is a channel, so that a caller can stop waiting when its context ends.
	clusterMethodsLock chan struct{}
}

// New checks the configuration. It makes no request.
func New(config Config) (*Client, error) {
	origin, urlErr := normalizeURL(config.URL)
	token, tokenErr := normalizeToken(config.Token)
	network, tlsErr := config.network()
	if err := errors.Join(urlErr, tokenErr, tlsErr); err != nil {
		return nil, err
	}
	sender := transport.New(transport.Config{
		Origin:    origin,
		Network:   network,
		Token:     token,
		UserAgent: config.UserAgent,
		RetryWait: config.RetryWait,

		RequestsPerSecond: config.RequestsPerSecond,
	})
	return newClient(sender, token, &watch.Hub{}), nil
}

func newClient(sender *transport.Client, token string, watches *watch.Hub) *Client {
	return &Client{transport: sender, token: token, watches: watches, clusterMethodsLock: make(chan struct{}, 1)}
}

// NewCache returns a cache for one run on one cluster. All those of a client share their watches.
func (c *Client) NewCache(pollInterval time.Duration) *watch.Cache {
	return c.watches.NewCache(pollInterval)
}

// KeepWatchesOpen is for an apply that runs one cluster after another. See watch.Hub.KeepOpen.
func (c *Client) KeepWatchesOpen() (release func()) { return c.watches.KeepOpen() }

// WithCache returns a client whose Kubernetes reads go through a cache. Its reads of /v3 stay direct.
func (c *Client) WithCache(cache *watch.Cache) *Client {
	if cache == nil {
		return c
	}
	cached := newClient(c.transport, c.token, c.watches)
	cached.cache = cache
	return cached
}

// Cache returns the cache that WithCache was given, or nil.
func (c *Client) Cache() *watch.Cache { return c.cache }

// URL returns the server's address.
func (c *Client) URL() string { return c.transport.Origin() }

// Kube returns a cluster's Kubernetes API, through Rancher's proxy.
func (c *Client) Kube(clusterID string) kube.Client {
	prefix := "/k8s/clusters/" + escapeSegment(clusterID)
	return kube.ThroughProxy(c.transport, prefix, clusterID != LocalID).WithCache(c.cache)
}

// Local returns the Kubernetes API of Rancher's own cluster.
func (c *Client) Local() kube.Client { return c.Kube(LocalID) }
