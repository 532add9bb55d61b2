package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// metadata is the part of Rancher's release metadata (kontainer-driver-metadata's data.json) that names releases.
type metadata struct {
	RKE1 map[string]json.RawMessage `json:"K8sVersionRKESystemImages"`
	RKE2 channel                    `json:"rke2"`
	K3s  channel                    `json:"k3s"`
}

type channel struct {
	Releases []channelRelease `json:"releases"`
}

type channelRelease struct {
	Version string `json:"version"`
	Oldest  string `json:"minChannelServerVersion"`
	Newest  string `json:"maxChannelServerVersion"`
}

// Refresh returns the text of data/kubernetes.yaml with the releases of a
// metadata file added. Each Rancher minor has its own such file, and its
// ranges hold for that minor only, so the others' are kept.
func (c *Catalog) Refresh(content []byte, rancher version.Version) (string, error) {
	var file metadata
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(content), "\ufeff")), &file); err != nil {
		return "", fmt.Errorf("reading the release metadata: %w", err)
	}
	listed := slices.Concat(file.RKE2.Releases, file.K3s.Releases)
	if len(listed) == 0 {
		return "", errors.New("the file lists no rke2 or k3s releases: expected the data.json of kontainer-driver-metadata")
	}
	for name := range file.RKE1 {
		listed = append(listed, channelRelease{Version: name})
	}

	releases := map[version.Version]KubernetesRelease{}
	for _, release := range c.kubernetes {
		releases[release.Version] = release
	}
	for _, row := range listed {
		v, err := version.Parse(row.Version)
		release := releases[v]
		release.Version = v
		if _, incomplete := release.check(); err != nil || incomplete != nil || v.Minor() < oldestMinor {
			continue // The file also holds candidates, and names from before today's suffixes.
		}
		if row.Oldest != "" {
			if release.OfferedBy, err = release.OfferedBy.withMinor(rancher.Line(), row); err != nil {
				return "", fmt.Errorf("reading the Rancher versions that offer %s: %w", v, err)
			}
		}
		releases[v] = release
	}
	return kubernetesFile(slices.SortedFunc(maps.Values(releases), KubernetesRelease.order)), nil
}

// withMinor adds the patches of one Rancher minor that a release is listed for.
func (r Range) withMinor(minor version.Version, row channelRelease) (Range, error) {
	oldest, oldestErr := version.Parse(row.Oldest)
	newest, newestErr := version.Parse(row.Newest)
	if err := errors.Join(oldestErr, newestErr); err != nil {
		return r, err
	}
	if oldest.MinorsAbove(minor) > 0 || newest.MinorsAbove(minor) < 0 {
		return r, nil
	}
	first := version.MustParse(minor.String() + ".0")
	if oldest.MinorsAbove(minor) == 0 {
		first = oldest.Core()
	}
	// The metadata writes "every patch" as 99.
	const everyPatch = 99
	upper, last := bound{"<", version.MustParse(minor.NextLine().String() + ".0")}, version.MustParse(fmt.Sprintf("%s.%d", minor, everyPatch))
	if newest.Compare(last) < 0 {
		upper, last = bound{"<=", newest.Core()}, newest.Core()
	}
	if !r.IsAny() && r.Contains(first) && r.Contains(last) {
		return r, nil
	}
	return Range{append(slices.Clone(r.alternatives), []bound{{">=", first}, upper})}, nil
}

func kubernetesFile(releases []KubernetesRelease) string {
	var out strings.Builder
	out.WriteString("# Kubernetes releases, for planning without a server. `make catalog` rewrites this file.\nkubernetes_releases:\n")
	for _, release := range releases {
		fmt.Fprintf(&out, "  - {version: %s", release.Version)
		if !release.OfferedBy.IsAny() {
			fmt.Fprintf(&out, ", offered_by: %q", release.OfferedBy)
		}
		if release.Withdrawn {
			out.WriteString(", withdrawn: true")
		}
		out.WriteString("}\n")
	}
	return out.String()
}
