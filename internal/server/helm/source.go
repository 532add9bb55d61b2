package helm

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-cleanhttp"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// The limits of what a source may send. Rancher's own index is under 1 MiB, and its chart under 30 KiB.
const (
	maxDownload     = 64 << 20
	downloadTimeout = 2 * time.Minute
)

// Registry is how to reach the chart repository or OCI registry under a URL.
type Registry struct {
	URL, Username, Password, CACerts string
	Insecure, PlainHTTP              bool
}

// covers reports an address under the registry's URL, by whole segments of the path.
func (r Registry) covers(address *url.URL) bool {
	own, err := url.Parse(strings.TrimSpace(r.URL))
	return err == nil && own.Scheme == address.Scheme && strings.EqualFold(own.Host, address.Host) &&
		strings.HasPrefix(address.Path+"/", strings.TrimRight(own.Path, "/")+"/")
}

func (r Registry) network() (http.RoundTripper, error) {
	transport := cleanhttp.DefaultTransport()
	transport.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: r.Insecure} //nolint:gosec // The user's own choice.
	if extra := pemData(r.CACerts); extra != nil {
		// The system's stay, since a repository may send its charts from another host.
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		if !roots.AppendCertsFromPEM(extra) {
			return nil, errors.New("ca_certs of the registry holds no PEM certificate: give the text, not a file name")
		}
		transport.TLSClientConfig.RootCAs = roots
	}
	return transport, nil
}

// source is where one chart's versions are kept.
type source interface {
	// list gives, for each version, what fetches its archive.
	list(ctx context.Context) (map[version.Version]fetch, error)
}

type fetch func(ctx context.Context) ([]byte, error)

// parseRepository returns nil for a path on this machine.
func parseRepository(typed string) (*url.URL, error) {
	scheme, _, hasScheme := strings.Cut(text.Fold(typed), "://")
	if !hasScheme || scheme == "file" {
		return nil, nil //nolint:nilnil // A path is no URL and no error.
	}
	// The text is not repeated in errors: it may hold a password.
	address, err := url.Parse(typed)
	switch {
	case err != nil || address.Host == "" || !slices.Contains([]string{"https", "http", "oci"}, scheme):
		return nil, errors.New("repository must be an https:// or oci:// address, or the path of a chart archive or of a folder of them")
	case address.User != nil || address.RawQuery != "":
		return nil, errors.New("repository holds a user name, a password or a query, which would be stored in state: give credentials in the provider's registries")
	}
	return address, nil
}

// CheckRepository refuses what cannot be a Spec's Repository.
func CheckRepository(typed string) error {
	_, err := parseRepository(strings.TrimSpace(typed))
	return err
}

// CheckRegistryURL refuses an address that could never apply to a repository.
func CheckRegistryURL(typed string) error {
	if address, err := parseRepository(strings.TrimSpace(typed)); address == nil || err != nil {
		return errors.New("expected an https://, http:// or oci:// address, without a user name, a password or a query")
	}
	return nil
}

func newSource(spec Spec, around Surroundings) (source, error) {
	address, err := parseRepository(spec.Repository)
	if err != nil {
		return nil, err
	}
	if address == nil {
		path := spec.Repository
		if _, afterScheme, found := strings.Cut(path, "://"); found {
			path = afterScheme
		}
		path, err = expandHome(path)
		return archives{path: path, chart: spec.Chart}, err
	}
	var access Registry
	for _, registry := range around.Registries {
		if registry.covers(address) && len(registry.URL) > len(access.URL) {
			access = registry
		}
	}
	isLoopback := address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
	if (address.Scheme == "http" || access.PlainHTTP) && access.Password != "" && !isLoopback {
		return nil, fmt.Errorf("the password for %s would be sent unencrypted: use TLS", address.Host)
	}
	network := around.ChartTransport
	if network == nil {
		if network, err = access.network(); err != nil {
			return nil, err
		}
	}
	if address.Scheme == "oci" {
		return newOCIRepository(address, spec.Chart, access, network)
	}
	return repository{address: address, chart: spec.Chart, client: &http.Client{Transport: basicAuth{access, network}, Timeout: downloadTimeout}}, nil
}

// charts reads a source once, so that the archive that passed the dry run is the one that is installed.
type charts struct {
	source   source
	spec     Spec
	versions map[version.Version]fetch
	fetched  map[version.Version][]byte
}

func (c *charts) available(ctx context.Context) ([]version.Version, error) {
	if len(c.versions) == 0 {
		versions, err := c.source.list(ctx)
		if err == nil && len(versions) == 0 {
			err = fmt.Errorf("it has no version of a chart named %q", c.spec.Chart)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", c.spec.Repository, err)
		}
		c.versions, c.fetched = versions, map[version.Version][]byte{}
	}
	released := slices.DeleteFunc(slices.SortedFunc(maps.Keys(c.versions), version.Version.Compare), version.Version.IsPrerelease)
	return append([]version.Version{}, released...), nil
}

// load returns a chart that is the caller's own, since Helm changes the one it is given.
func (c *charts) load(ctx context.Context, wanted version.Version) (*chart.Chart, error) {
	if _, err := c.available(ctx); err != nil {
		return nil, err
	}
	if c.versions[wanted] == nil {
		return nil, fmt.Errorf("%s has no chart %s %s", c.spec.Repository, c.spec.Chart, wanted)
	}
	archive := c.fetched[wanted]
	if archive == nil {
		var err error
		if archive, err = c.versions[wanted](ctx); err != nil {
			return nil, fmt.Errorf("fetching the chart of %s: %w", wanted, err)
		}
	}
	loaded, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return nil, fmt.Errorf("the archive of %s is not a chart: %w", wanted, err)
	}
	if actual, _ := chartVersion(loaded.Metadata.Version); actual != wanted {
		return nil, fmt.Errorf("the archive of %s holds version %s", wanted, loaded.Metadata.Version)
	}
	c.fetched[wanted] = archive
	return loaded, nil
}

func chartVersion(spelled string) (version.Version, bool) {
	parsed, err := version.Parse(spelled)
	return parsed, err == nil && !parsed.IsMinor()
}
