package rancher

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/kube"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Server is the version and edition that a Rancher reports.
type Server struct {
	Version version.Version `json:"version"`
	Prime   bool            `json:"prime,omitempty"`
}

// Version reads Rancher's version from the setting, which needs a valid token.
func (c *Client) Version(ctx context.Context) (running version.Version, _ error) {
	setting, err := c.Setting(ctx, "server-version")
	if failure, ok := errors.AsType[*transport.Error](err); ok && failure.Status == http.StatusNotFound {
		return running, fmt.Errorf("%s does not seem to be a Rancher server; check api_url: %w", c.URL(), err)
	}
	if err != nil {
		return running, err
	}
	if running, err = version.ParseReported(setting); err != nil {
		return running, fmt.Errorf("reading Rancher's own version: %w", err)
	}
	return running, nil
}

// Server reads the version, and the edition from /rancherversion.
func (c *Client) Server(ctx context.Context) (Server, error) {
	running, err := c.Version(ctx)
	if err != nil {
		return Server{}, err
	}
	// Prime and /rancherversion both began with 2.7.
	if running.MinorsAbove(version.OfMinor(2, 7)) < 0 {
		return Server{Version: running}, nil
	}
	replica, err := c.replica(ctx)
	if err != nil {
		return Server{}, err
	}
	return Server{Version: running, Prime: replica.RancherPrime == "true"}, nil
}

// ReplicaVersion returns the version of the one Rancher pod that answers. Rancher reports it from 2.7.
func (c *Client) ReplicaVersion(ctx context.Context) (string, error) {
	replica, err := c.replica(ctx)
	return replica.Version, err
}

type replicaInfo struct {
	Version      string
	RancherPrime string
}

func (c *Client) replica(ctx context.Context) (replicaInfo, error) {
	return getPlain(ctx, c, "/rancherversion", nil, func(info replicaInfo) bool { return info.Version != "" })
}

// Setting reads a setting's value, which /v3 fills from its default.
func (c *Client) Setting(ctx context.Context, name string) (string, error) {
	setting, err := byID[struct{ Value string }](ctx, c, settingType, name)
	return setting.Value, err
}

// Offered lists, oldest first, the RKE2, K3s or RKE1 releases that this Rancher offers.
func (c *Client) Offered(ctx context.Context, distribution version.Distribution) ([]version.Version, error) {
	names, err := c.offeredNames(ctx, distribution)
	if err != nil {
		return nil, fmt.Errorf("listing the %s versions that Rancher offers: %w", distribution, err)
	}
	return Releases(names), nil
}

// Releases keeps the names that are released versions, oldest first.
// It never returns nil, which would mean that there is no list.
func Releases(names []string) []version.Version {
	offered := []version.Version{}
	for _, name := range names {
		if release, err := version.Parse(name); err == nil && !release.IsPrerelease() {
			offered = append(offered, release)
		}
	}
	slices.SortFunc(offered, version.Version.Compare)
	return slices.Compact(offered)
}

func (c *Client) offeredNames(ctx context.Context, distribution version.Distribution) ([]string, error) {
	if distribution == version.RKE1 {
		setting, err := c.Setting(ctx, "k8s-versions-current")
		return strings.Split(setting, ","), err
	}
	type release struct {
		Version string `json:"version"`
	}
	releaseType := normanType{"release", "/v1-" + escapeSegment(string(distribution)) + "-release/releases"}
	releases, err := list[release](ctx, c, releaseType, "")
	names := make([]string, len(releases))
	for i, release := range releases {
		names[i] = release.Version
	}
	return names, err
}

// TokenExpiry returns when the client's own token expires, or the zero time if it never does.
func (c *Client) TokenExpiry(ctx context.Context) (time.Time, error) {
	name, _, found := strings.Cut(c.token, ":")
	if !found {
		return time.Time{}, fmt.Errorf("the API token does not have the form %q", "token-xxxxx:secret")
	}
	expiresAt, err := c.tokenExpiresAt(ctx, name)
	if err != nil || expiresAt == "" {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339, expiresAt)
}

func (c *Client) tokenExpiresAt(ctx context.Context, name string) (string, error) {
	type expiry struct {
		ExpiresAt string `json:"expiresAt"`
	}
	if name, isExt := strings.CutPrefix(name, "ext/"); isExt {
		// A token of ext.cattle.io is not in /v3, and has the same field under its status.
		token, err := kube.For[struct{ Status expiry }](c.Local(), extV1.WithResource("tokens"), "").Get(ctx, name)
		return token.Status.ExpiresAt, err
	}
	token, err := byID[expiry](ctx, c, tokenType, name)
	return token.ExpiresAt, err
}
