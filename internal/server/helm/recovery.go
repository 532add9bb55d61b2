package helm

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/journal"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/server"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// The notes that a hop keeps in the journal, so that the way back can be printed by any later run.
const (
	noteBackup     = "backup"
	noteRelease    = "release"
	noteRevision   = "revision"
	noteDeployment = "deployment"
	noteReplicas   = "replicas"
)

func wayBackNotes(now *state) map[string]string {
	return map[string]string{
		noteRelease: now.base.Name, noteRevision: strconv.Itoa(now.base.Number),
		noteDeployment: now.deployment.Name, noteReplicas: strconv.Itoa(int(server.Replicas(&now.deployment))),
	}
}

// Recovery implements server.Install.
func (i *Install) Recovery(hop journal.Entry) string {
	note := func(key, unknown string) string { return cmp.Or(hop.Notes[key], unknown) }
	namespace, deployment, release := i.spec.Namespace, note(noteDeployment, "rancher"), note(noteRelease, i.spec.Release)
	lines := []string{fmt.Sprintf("To go back to %s, with credentials for the local cluster's own API server. All that changed since the backup is lost:", hop.From)}
	if hop.RestorePoint == "" {
		lines = []string{fmt.Sprintf("Going back to %s needs a rancher-backup file of your own from before the hop: `helm rollback` alone starts the old server on migrated data. With one:", hop.From)}
	}
	step := catalog.Step{Component: version.Rancher, Rollback: true, From: hop.To, To: hop.From, Install: catalog.Helm}
	for _, hazard := range i.around.Catalog.Hazards(step) {
		if !hazard.From.IsAny() {
			lines = append(lines, fmt.Sprintf("  These versions change the steps below [%s]: %s %s", hazard.ID, hazard.Summary, hazard.Remedy))
		}
	}
	restore := fmt.Sprintf("  2. Create a Restore (resources.cattle.io/v1) with spec.backupFilename %s", cmp.Or(hop.RestorePoint, "FILE"))
	if name := hop.Notes[noteBackup]; name != "" {
		restore += ", and the storageLocation and encryptionConfigSecretName of the Backup " + name
	}
	return strings.Join(append(lines,
		fmt.Sprintf("  1. kubectl -n %s scale deployment/%s --replicas=0", namespace, deployment),
		restore+". Wait until its Ready condition says Completed.",
		fmt.Sprintf("  3. helm -n %s rollback %s %s", namespace, release, note(noteRevision, "REVISION")),
		fmt.Sprintf("  4. kubectl -n %s scale deployment/%s --replicas=%s", namespace, deployment, note(noteReplicas, "3")),
		fmt.Sprintf("  5. Set the target back to %s.", hop.From),
	), "\n")
}
