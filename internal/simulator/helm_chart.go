package simulator

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"embed"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// ChartRepository is the path of a Helm repository of stand-in Rancher charts. It needs no token, and stays up while Rancher is down.
const ChartRepository = "/sim/charts"

//go:embed chart
var chartFiles embed.FS

// lastPatches gives, by minor, the last community and the last Prime chart.
var lastPatches = map[int][2]int{
	5: {17, 17}, 6: {14, 14}, 7: {10, 18}, 8: {5, 15}, 9: {3, 12}, 10: {3, 12}, 11: {3, 16}, 12: {3, 12}, 13: {3, 8}, 14: {3, 4}, 15: {0, 1},
}

// Chart returns the archive of a stand-in for Rancher's chart. Like the real one
// it refuses a Kubernetes above its window, gains values over time, and from 2.12 has a hook.
func Chart(rancherVersion string) []byte { return packChart(versionOf(rancherVersion), true) }

func chartMetadata(v version, withCeiling bool) Object {
	metadata := Object{"apiVersion": "v2", "name": "rancher", "version": strings.TrimPrefix(v.String(), "v"), "appVersion": v.String()}
	if _, ceiling := window(v); withCeiling {
		metadata["kubeVersion"] = fmt.Sprintf("< 1.%d.0-0", ceiling+1)
	}
	return metadata
}

func packChart(v version, withCeiling bool) []byte {
	values := Object{"replicas": 3, "rancherImage": "rancher/rancher", "auditLog": Object{"level": 0}, "defaultsOf": v.String()}
	names := []string{"templates/rancher.yaml"}
	if v.atLeast(9, 0) {
		values["agentTLSMode"], names = "", append(names, "values.schema.json")
	}
	if v.atLeast(12, 0) {
		values["preUpgrade"], names = Object{"image": Object{"repository": "rancher/shell"}}, append(names, "templates/pre-upgrade.yaml")
	}
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	// The files are embedded, and writing to memory cannot fail.
	add := func(name string, content []byte) {
		_ = archive.WriteHeader(&tar.Header{Name: "rancher/" + name, Mode: 0o644, Size: int64(len(content))})
		_, _ = archive.Write(content)
	}
	add("Chart.yaml", encode(chartMetadata(v, withCeiling)))
	add("values.yaml", encode(values))
	for _, name := range names {
		content, _ := chartFiles.ReadFile("chart/" + name)
		add(name, content)
	}
	_ = archive.Close()
	return gzipped(packed.Bytes())
}

func gzipped(content []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(content)
	_ = writer.Close()
	return packed.Bytes()
}

// serveCharts serves the files of the repository, with the versions of the scenario's edition.
func (s *Simulator) serveCharts(file string) *reply {
	defer s.lock()()
	edition := 0
	if s.scenario.Rancher.Edition == "prime" {
		edition = 1
	}
	// A real API server that is followed has one version, whichever Rancher it is to hold.
	withCeiling := !s.helm.following
	var entries []Object
	for _, minor := range slices.Sorted(maps.Keys(lastPatches)) {
		for patch := range lastPatches[minor][edition] + 1 {
			v := versionOf(fmt.Sprintf("v2.%d.%d", minor, patch))
			entry := chartMetadata(v, withCeiling)
			name := "rancher-" + entry.str("version") + ".tgz"
			if file == name {
				return typedReply(http.StatusOK, "application/gzip", packChart(v, withCeiling))
			}
			entry["urls"] = []string{name}
			entries = append(entries, entry)
		}
	}
	if file != "index.yaml" {
		return pageNotFound()
	}
	return typedReply(http.StatusOK, "text/yaml", encode(Object{"apiVersion": "v1", "entries": Object{"rancher": entries}}))
}

// firstRelease returns what `helm install` left: the release's record, and its objects.
func (s *Simulator) firstRelease() []Object {
	v := s.rancher.version
	values := Object{"hostname": "rancher.example.com"}
	values.merge(s.scenario.Rancher.Values.clone())
	labels := map[string]string{"app": "rancher"}
	image := cmp.Or(values.str("rancherImage"), "rancher/rancher") + ":" + cmp.Or(values.str("rancherImageTag"), v.String())
	objects := []Object{
		{"apiVersion": "v1", "kind": "ConfigMap", "metadata": meta(systemNamespace, "rancher-config", nil), "data": Object{"hostname": values["hostname"], "defaultsOf": v.String()}},
		{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": meta(systemNamespace, "rancher", labels), "spec": Object{
			"replicas": cmp.Or(values.num("replicas"), 3), "selector": Object{"matchLabels": labels},
			"template": Object{"metadata": Object{"labels": labels}, "spec": Object{"containers": []Object{{"name": "rancher", "image": image}}}},
		}},
	}
	var manifest strings.Builder
	for _, object := range objects {
		fmt.Fprintf(&manifest, "---\n# Source: rancher/templates/rancher.yaml\n%s\n", encode(object))
	}
	name := cmp.Or(s.scenario.Rancher.Release, "rancher")
	record := base64.StdEncoding.EncodeToString(gzipped(encode(Object{
		"name": name, "namespace": systemNamespace, "version": 1, "config": values, "manifest": manifest.String(),
		"chart": Object{"metadata": chartMetadata(v, true)},
		"info":  Object{"status": "deployed", "description": "Install complete", "first_deployed": timestamp(s.now), "last_deployed": timestamp(s.now)},
	})))
	return append(objects, Object{
		"apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1", "data": Object{"release": []byte(record)},
		"metadata": meta(systemNamespace, "sh.helm.release.v1."+name+".v1", map[string]string{"owner": "helm", "name": name, "status": "deployed", "version": "1"}),
	})
}
