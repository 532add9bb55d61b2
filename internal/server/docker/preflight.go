package docker

import (
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/catalog"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/finding"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/upgrade"
	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/version"
)

// Preflight implements server.Install.
func (i *Install) Preflight(ctx context.Context, hops []upgrade.Hop) []finding.Finding {
	l, err := i.look(ctx)
	if err != nil {
		return []finding.Finding{dataNotKept.CouldNotTell(i.spec.Container, err, "access to the Docker engine")}
	}
	server := l.server
	env := withVariables(ownVariables(server), i.spec.Env)
	findings := slices.Concat(i.checkData(server), checkPins(server, env))
	for _, owner := range []struct{ label, name string }{{"com.docker.compose.project", "Compose project"}, {"PODMAN_SYSTEMD_UNIT", "systemd unit"}} {
		if value := server.Config.Labels[owner.label]; value != "" {
			findings = append(findings, managedElsewhere.On(i.spec.Container, "belongs to the %s %s", owner.name, value))
		}
	}
	level, _ := strconv.Atoi(variable(env, "AUDIT_LEVEL"))
	present := map[string]bool{
		"docker-privileged":        !server.HostConfig.Privileged,
		"docker-airgap-registries": variable(env, "CATTLE_SYSTEM_DEFAULT_REGISTRY") != "" && !isMounted(server, "/etc/rancher/k3s/registries.yaml"),
		"audit-log-switch-2.12":    level > 0 && !strings.EqualFold(variable(env, "AUDIT_LOG_ENABLED"), "true"),
	}
	for n, hop := range hops {
		for _, hazard := range i.catalog.Hazards(catalog.Step{Component: version.Rancher, From: hop.From, To: hop.To, Install: catalog.Docker}) {
			if !present[hazard.ID] {
				continue
			}
			found := hazard.Finding(i.spec.Container)
			if n > 0 && found.Severity == finding.Block {
				found = found.WithSeverity(finding.Warn)
			}
			findings, present[hazard.ID] = append(findings, found), false
		}
	}
	return findings
}

// checkData finds what would make a hop, or the way back from it, lose data.
func (i *Install) checkData(server *instance) (findings []finding.Finding) {
	data := mountAt(server.InspectResponse, dataFolder)
	source := sourceOf(data)
	switch {
	case source == "" || !data.RW:
		return []finding.Finding{dataNotKept.On(i.spec.Container, "%s is neither a writable volume nor a writable bind mount", dataFolder)}
	case server.HostConfig.AutoRemove:
		findings = append(findings, dataNotKept.On(i.spec.Container, "was run with --rm, so the engine deletes it when it stops"))
	}
	if i.spec.Archives == source || isWithin(i.spec.Archives, data.Source) {
		findings = append(findings, archivesInsideData.On(i.spec.Container, "%s is where Rancher keeps its data", i.spec.Archives))
	}
	return findings
}

// checkPins finds the operator's variables that name a Rancher version's own parts.
func checkPins(server *instance, env []string) (findings []finding.Finding) {
	for _, name := range []string{"CATTLE_AGENT_IMAGE", "CATTLE_RANCHER_WEBHOOK_VERSION", "CATTLE_FLEET_VERSION", "CATTLE_KDM_BRANCH"} {
		if value := variable(env, name); value != "" {
			findings = append(findings, pinnedVariable.On(name, "container %s sets it to %s, and the next version would keep that", nameOf(server.InspectResponse), value))
		}
	}
	return findings
}

func isMounted(server *instance, file string) bool {
	for _, point := range server.Mounts {
		if isWithin(file, point.Destination) {
			return true
		}
	}
	return false
}

func isWithin(file, folder string) bool {
	return folder != "" && strings.HasPrefix(file+"/", path.Clean(folder)+"/")
}
