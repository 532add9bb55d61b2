package catalog

import (
	"slices"
	"strings"
	"testing"
)

const sampleMetadata = `{
 "K8sVersionRKESystemImages": {"v1.32.6-rancher1-1": {}, "v1.8.11-rancher1": {}},
 "rke2": {"releases": [
  {"version": "v1.34.11+rke2r1", "minChannelServerVersion": "v2.13.0-alpha1", "maxChannelServerVersion": "v2.15.99"},
  {"version": "v1.34.12-rc1+rke2r1", "minChannelServerVersion": "v2.13.0-alpha1", "maxChannelServerVersion": "v2.15.99"},
  {"version": "v1.28.15+rke2r1", "minChannelServerVersion": "v2.8.3-alpha1", "maxChannelServerVersion": "v2.10.99"}]},
 "k3s": {"releases": [{"version": "v1.36.5+k3s1", "minChannelServerVersion": "v2.15.2-alpha1", "maxChannelServerVersion": "v2.15.4"}]}
}`

func TestRefreshAddsReleasesAndKeepsTheRest(t *testing.T) {
	refreshed, err := Embedded().Refresh([]byte(sampleMetadata), v("2.15"))
	if err != nil {
		t.Fatal(err)
	}
	before, err := embedded.ReadFile("data/kubernetes.yaml")
	if err != nil {
		t.Fatal(err)
	}
	old := slices.Collect(strings.Lines(string(before)))
	added := slices.DeleteFunc(slices.Collect(strings.Lines(refreshed)), func(line string) bool { return slices.Contains(old, line) })
	want := []string{
		"  - {version: v1.32.6-rancher1-1}\n",
		"  - {version: v1.34.11+rke2r1, offered_by: \">=2.15.0 <2.16.0\"}\n",
		"  - {version: v1.36.5+k3s1, offered_by: \">=2.15.2 <=2.15.4\"}\n",
	}
	if !slices.Equal(added, want) || strings.Count(refreshed, "\n") != len(old)+len(want) {
		t.Errorf("added %q, want %q and no other change", added, want)
	}

	reloaded, err := Load(refreshed)
	if err != nil {
		t.Fatal(err)
	}
	if again, err := reloaded.Refresh([]byte(sampleMetadata), v("2.15")); err != nil || again != refreshed {
		t.Errorf("a second refresh changed the file (%v)", err)
	}
}

func TestRefreshRefusesAnotherFile(t *testing.T) {
	for _, content := range []string{`{"data": []}`, "releases: []"} {
		if _, err := Embedded().Refresh([]byte(content), v("2.15")); err == nil {
			t.Errorf("%q was taken for release metadata", content)
		}
	}
}
