package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// importedCluster is the model of an RKE2 or K3s cluster that was registered with Rancher.
//
// Rancher turns the version into two Plans, and the cluster's own
// system-upgrade-controller runs a Job on each node. Rancher sees little of that.
type importedCluster struct {
	configured
	plans, jobs *resource
	// planned is the version in the Plans, which stays when the spec goes back.
	planned string
	// applying is the node that has a Job, and stuck is set once that Job can go no further.
	applying *node
	stuck    *fault
	// idleUntil holds the controller back between the two Plans, while Upgraded reads True.
	idleUntil time.Time
	// completed has the nodes whose Job has succeeded for the planned version.
	completed map[*node]bool
	lagging   int
}

const (
	upgraderNamespace = "cattle-system"
	upgraderName      = "system-upgrade-controller"
	managementToggle  = "rancher.io/imported-cluster-version-management"
)

func init() {
	for _, distribution := range []string{"rke2", "k3s"} {
		registerKind("imported-"+distribution, clusterKind{distribution: distribution, build: newImported})
	}
	registerFault("upgrade_job_failed", faultType{})
	registerFault("upgrade_image_missing", faultType{})
	deploy := func(available int) func(*fault) { return func(f *fault) { f.cluster.deployUpgrader(available) } }
	registerFault("upgrade_controller_down", faultType{begin: deploy(0), end: deploy(1)})
}

func newImported(c *cluster) (model, error) {
	distribution := c.kind.distribution
	m := &importedCluster{
		configured: configured{c, distribution + "Config"}, completed: map[*node]bool{},
		plans: c.store.install("upgrade.cattle.io/v1", "Plan", namespaced|hasStatus), jobs: c.store.resource("jobs.batch"),
	}
	if c.sim.rancher.version.atLeast(11, 0) {
		c.editManagement(func(o Object) { o.set("system-default", "metadata", "annotations", managementToggle) })
	}
	m.configure(distribution, Object{
		"kubernetesVersion":              c.version,
		distribution + "upgradeStrategy": initialStrategy(c.spec.Drain),
	})
	c.deployUpgrader(1)
	m.saveSnapshotFile("etcd-snapshot", c.sim.now.Add(-3*time.Hour))
	return m, nil
}

func (c *cluster) deployUpgrader(available int) {
	c.store.put(deploymentResource, Object{
		"metadata": meta(upgraderNamespace, upgraderName, nil), "spec": Object{"replicas": 1},
		"status": Object{"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": available, "availableReplicas": available},
	})
}

func (m *importedCluster) admit(w *write) *apiError {
	if !w.norman {
		return nil
	}
	for _, field := range []string{"rke2Config", "k3sConfig"} {
		if field != m.field && w.next.child("spec", field) != nil {
			return invalidContent("%s cannot be changed from nil", field)
		}
	}
	if m.sim.rancher.version.atLeast(11, 0) || !w.changed("spec", m.field, "kubernetesVersion") {
		return nil
	}
	to, running := w.next.str("spec", m.field, "kubernetesVersion"), w.old.str("status", "version", "gitVersion")
	if _, ok := parseVersion(to); !ok {
		return invalidContent("unable to compare cluster version [%s]", to)
	}
	if to != running && !isNewer(running, to) {
		return invalidContent("cannot upgrade cluster version from [%s] to [%s]. New version must be higher.", running, to)
	}
	return nil
}

// isNewer compares revisions as text, as Rancher does.
func isNewer(running, to string) bool {
	a, b := versionOf(running), versionOf(to)
	return cmp.Or(b.compareCore(a), strings.Compare(b.suffix, a.suffix)) > 0
}

func (m *importedCluster) managed() bool {
	if !m.sim.rancher.version.atLeast(11, 0) {
		return true
	}
	setting := m.sim.local.store.get(settingResource, "", "imported-cluster-version-management")
	toggle := m.management().str("metadata", "annotations", managementToggle)
	return toggle == "true" || toggle != "false" && cmp.Or(setting.str("value"), setting.str("default")) == "true"
}

func (m *importedCluster) written(w *write) {
	if to := m.versionWritten(w); to != "" {
		m.startHop(w, to)
		if !m.managed() || len(m.behind(to)) == 0 {
			m.abandonHop(m.serverVersion)
		}
	}
	m.lagging++
	m.after(plannerLag, func() {
		m.lagging--
		m.wake()
	})
}

// behind lists the nodes that are older than a version, servers first.
func (m *importedCluster) behind(to string) []*node {
	return slices.DeleteFunc(slices.Clone(m.nodes), func(n *node) bool { return !isNewer(n.version, to) })
}

func (m *importedCluster) wake() {
	for _, n := range m.nodes {
		n.unmanaged = m.store.get(nodeResource, "", n.name).str("metadata", "labels", "kubernetes.io/os") == "windows"
	}
	if m.lagging > 0 {
		return
	}
	written := m.config().str("kubernetesVersion")
	if m.managed() && len(m.behind(written)) > 0 && written != m.planned {
		m.deployPlans(written)
	}
	m.runController(written)
	m.showUpgraded(written)
	if m.hop != nil && m.settled() {
		m.finishHop()
	}
}

func (m *importedCluster) planName(controlPlane bool) string {
	if controlPlane {
		return m.kind.distribution + "-master-plan"
	}
	return m.kind.distribution + "-worker-plan"
}

// deployPlans also switches off every Plan that is not Rancher's, for good.
func (m *importedCluster) deployPlans(to string) {
	m.planned, m.idleUntil = to, m.sim.now.Add(m.sim.nodeTimes(0.5))
	m.after(0.5, m.wake)
	clear(m.completed)
	for _, plan := range m.store.list(m.plans, "", nil) {
		if plan.at("metadata", "labels", "rancher-managed") == nil {
			terms := plan.items("spec", "nodeSelector", "matchExpressions")
			plan.set(append(terms, Object{"key": "upgrade.cattle.io/disable", "operator": "Exists"}), "spec", "nodeSelector", "matchExpressions")
			m.store.put(m.plans, plan)
		}
	}
	for _, controlPlane := range []bool{true, false} {
		role := Object{"key": "node-role.kubernetes.io/control-plane", "operator": "DoesNotExist"}
		if controlPlane {
			role["operator"], role["values"] = "In", []string{"true"}
		}
		m.store.put(m.plans, Object{
			"metadata": meta(upgraderNamespace, m.planName(controlPlane), map[string]string{"rancher-managed": "true"}),
			"spec": Object{
				"version": to, "concurrency": 1, "cordon": true, "serviceAccountName": upgraderName,
				"nodeSelector": Object{"matchExpressions": []Object{role}}, "upgrade": Object{"image": m.image()},
			},
		})
	}
}

func (m *importedCluster) image() string { return "rancher/" + m.kind.distribution + "-upgrade" }

// showUpgraded is never False, and reads True whenever no Job runs and the API server is done.
func (m *importedCluster) showUpgraded(written string) {
	upgraded := condition{kind: "Upgraded", status: "Unknown", message: "cluster is being upgraded"}
	switch n := m.applying; {
	case m.planned == "":
		return
	case len(m.behind(written)) == 0, n == nil && !isNewer(m.serverVersion, written):
		upgraded = isTrue("Upgraded")
	case m.stuck != nil && m.stuck.Type == "message":
		upgraded.message = m.stuck.Text
	case n != nil && n.controlPlane:
		upgraded.message = fmt.Sprintf("controlplane node [%s] being upgraded", n.name)
	case n != nil:
		upgraded.message = fmt.Sprintf("worker node [%s] being upgraded", n.name)
	}
	m.setConditions(upgraded)
}

// settled leaves out dead nodes, since a user may accept one and go on.
func (m *importedCluster) settled() bool {
	return m.applying == nil && !slices.ContainsFunc(m.behind(m.version), func(n *node) bool { return n.ready && !n.unmanaged })
}

// initialStrategy leaves out what is false, as the stored object does.
func initialStrategy(drain bool) Object {
	strategy := Object{"serverConcurrency": 1, "workerConcurrency": 1}
	if drain {
		strategy["drainServerNodes"], strategy["drainWorkerNodes"] = true, true
	}
	return strategy
}
