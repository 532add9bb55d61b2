// Package rancher is the client of Rancher's own API. It reads and writes /v3 with Norman's clientbase, and has
// typed methods for Rancher's custom resources and its few other endpoints. Client.Kube returns a cluster's
// Kubernetes API. Every failed request is a *transport.Error.
package rancher

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/hashicorp/go-cleanhttp"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/client/transport"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

// Config says how to reach one Rancher.
type Config struct {
	URL string
	// Token is "token-xxxxx:secret".
	Token    string
	CACerts  string
	Insecure bool
	// RetryWait is the first pause before a read is retried. Each later one is twice as long.
	RetryWait time.Duration
	// RequestsPerSecond is zero for no limit.
	RequestsPerSecond int
	UserAgent         string
	// Transport replaces the network, and with it CACerts and Insecure.
	Transport http.RoundTripper
}

// pastedPath matches what follows the server's address in a URL copied from the UI or an API key's page.
var pastedPath = regexp.MustCompile(`(?i)/(v3|v3-public|v1|dashboard|k8s|login)(/.*)?$`)

func normalizeURL(typed string) (string, error) {
	typed = strings.TrimSpace(typed)
	if !strings.Contains(typed, "://") {
		typed = "https://" + typed
	}
	// The text is not repeated in errors: it may hold a password.
	parsed, err := url.Parse(typed)
	switch {
	case err != nil || parsed.Hostname() == "":
		return "", errors.New("api_url is not a URL: expected one such as https://rancher.example.com")
	case parsed.User != nil:
		return "", errors.New("api_url holds a user name or password: remove it, and give the API key as token_key")
	case parsed.Scheme == "http" && !isLoopback(parsed.Hostname()):
		return "", errors.New("api_url starts with http://, which would send the token unencrypted: use https://")
	case parsed.Scheme != "https" && parsed.Scheme != "http":
		return "", fmt.Errorf("api_url has the scheme %q: expected https", parsed.Scheme)
	}
	prefix := strings.TrimRight(pastedPath.ReplaceAllString(parsed.EscapedPath(), ""), "/")
	return parsed.Scheme + "://" + strings.ToLower(parsed.Host) + prefix, nil
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func normalizeToken(typed string) (string, error) {
	token := strings.TrimSpace(typed)
	if scheme, rest, found := strings.Cut(token, " "); found && strings.EqualFold(scheme, "bearer") {
		token = strings.TrimSpace(rest)
	}
	switch {
	case token == "":
		return "", errors.New("no API token is set: give token_key (RANCHER_TOKEN_KEY), or access_key and secret_key")
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }):
		return "", errors.New("the API token contains a space, a line break or a non-ASCII character: " +
			`expected "token-xxxxx:secret"`)
	}
	return token, nil
}

func (c Config) network() (http.RoundTripper, error) {
	if c.Transport != nil {
		return c.Transport, nil
	}
	network := cleanhttp.DefaultPooledTransport()
	network.MaxIdleConnsPerHost = transport.MaxInFlight
	network.TLSClientConfig = &tls.Config{
		MinVersion:         tls.VersionTLS12,
		InsecureSkipVerify: c.Insecure, //nolint:gosec // The user's own choice.
	}
	if strings.TrimSpace(c.CACerts) == "" {
		return network, nil
	}
	network.TLSClientConfig.RootCAs = x509.NewCertPool()
	if !network.TLSClientConfig.RootCAs.AppendCertsFromPEM(text.PEM(c.CACerts)) {
		return nil, errors.New("ca_certs holds no PEM certificate: " +
			"give the text that starts with -----BEGIN CERTIFICATE-----, not a file name")
	}
	return network, nil
}
