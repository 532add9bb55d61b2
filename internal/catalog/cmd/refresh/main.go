// Refresh adds the Kubernetes releases in a file of Rancher's release metadata to the embedded catalog.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

func main() {
	metadata := flag.String("metadata", "", "the data.json of kontainer-driver-metadata")
	rancher := flag.String("rancher", "", "the Rancher minor whose branch the file is from, such as 2.15")
	out := flag.String("out", "internal/catalog/data/kubernetes.yaml", "the file to write")
	flag.Parse()
	if err := refresh(*metadata, *rancher, *out); err != nil {
		fmt.Fprintln(os.Stderr, "refreshing the catalog:", err)
		os.Exit(1)
	}
}

func refresh(metadata, rancher, out string) error {
	if metadata == "" || rancher == "" {
		return errors.New("name the file and its Rancher minor: make catalog METADATA=data.json RANCHER=2.15")
	}
	minor, err := version.Parse(rancher)
	if err != nil {
		return err
	}
	content, err := os.ReadFile(metadata) //nolint:gosec // A maintainer names the file.
	if err != nil {
		return err
	}
	known, err := catalog.Load("")
	if err != nil {
		return err
	}
	if _, exists := known.Window(minor); !exists {
		return fmt.Errorf("the catalog has no window for Rancher %s: add it to data/rancher.yaml first", minor)
	}
	refreshed, err := known.Refresh(content, minor)
	if err != nil {
		return err
	}
	return os.WriteFile(out, []byte(refreshed), 0o600) //nolint:gosec // A maintainer names the file.
}
