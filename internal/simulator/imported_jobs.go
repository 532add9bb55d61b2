package simulator

import (
	"fmt"
	"strings"
)

// runController is the system-upgrade-controller: it gives the next node a Job, one at a time.
func (m *importedCluster) runController(written string) {
	if m.stuck != nil && !m.stuck.active {
		m.removeJob(m.applying)
		m.applying, m.stuck = nil, nil
	}
	planGone := m.store.entry(m.plans, upgraderNamespace, m.planName(true)) == nil
	if m.applying != nil || planGone || m.sim.now.Before(m.idleUntil) || m.fault("upgrade_controller_down") != nil {
		return
	}
	for _, n := range m.behind(m.planned) {
		// From 2.9.4 the Plans select only the nodes that Rancher has labelled as older than the spec.
		selected := !m.sim.rancher.version.atLeast(9, 4) || isNewer(n.version, written)
		if selected && n.ready && !n.unmanaged && !m.completed[n] {
			m.startJob(n)
			return
		}
	}
}

func (m *importedCluster) jobName(n *node) string {
	return fmt.Sprintf("apply-%s-on-%s-with-%s", m.planName(n.controlPlane), n.name, digest(m.planned, 8))
}

func (m *importedCluster) tag() string { return strings.ReplaceAll(m.planned, "+", "-") }

func (m *importedCluster) putJob(n *node, job, pod Object) {
	labels := map[string]string{
		"upgrade.cattle.io/plan": m.planName(n.controlPlane), "upgrade.cattle.io/node": n.name, "upgrade.cattle.io/version": m.tag(),
	}
	m.store.put(m.jobs, Object{"metadata": meta(upgraderNamespace, m.jobName(n), labels), "spec": Object{"backoffLimit": 2}, "status": job})
	owned := meta(upgraderNamespace, m.jobName(n)+"-"+digest(n.name, 5), labels)
	owned["ownerReferences"] = []Object{{"apiVersion": "batch/v1", "kind": "Job", "name": m.jobName(n), "controller": true}}
	m.store.put(podResource, Object{"metadata": owned, "spec": Object{"nodeName": n.name}, "status": pod})
}

func (m *importedCluster) removeJob(n *node) {
	for _, r := range []*resource{m.jobs, podResource} {
		m.store.removeAll(r, upgraderNamespace, map[string]string{"upgrade.cattle.io/node": n.name})
	}
}

func (m *importedCluster) endedJob(outcome condition) Object {
	status := Object{}
	status.setCondition(outcome, kubernetesStamp, m.sim.now)
	return status
}

func (m *importedCluster) startJob(n *node) {
	m.applying = n
	m.putJob(n, Object{"active": 1}, Object{"phase": "Running"})
	if m.stuck = m.fault("upgrade_image_missing"); m.stuck != nil {
		pulling := Object{"reason": "ImagePullBackOff", "message": m.stuck.textOr(fmt.Sprintf("Back-off pulling image %q", m.image()+":"+m.tag()))}
		m.putJob(n, Object{"active": 1}, Object{"phase": "Pending", "containerStatuses": []Object{{"name": "upgrade", "state": Object{"waiting": pulling}}}})
		return
	}
	m.setCordoned(n, true)
	if m.stuck = m.nodeFault("upgrade_job_failed", n); m.stuck != nil {
		failed := condition{"Failed", "True", "BackoffLimitExceeded", m.stuck.textOr("Job has reached the specified backoff limit")}
		m.putJob(n, m.endedJob(failed), Object{"phase": "Failed"})
		return
	}
	if m.stuck = m.fault("message"); m.stuck != nil {
		return
	}
	to := m.planned
	m.after(0.4, func() { m.restartNode(n, to) })
	m.after(1, func() { m.endJob(n) })
}

// restartNode reports the new version before the node is Ready again.
func (m *importedCluster) restartNode(n *node, to string) {
	if m.nodeFault("old_kubelet", n) == nil {
		m.setKubelet(n, to)
	}
	m.setReady(n, false)
	if !n.controlPlane {
		return
	}
	m.setServerVersion(to)
	m.dropTunnel(0.4)
	if m.isLocal() {
		// Rancher runs here, and is away for longer than the node.
		m.sim.stopRancher()
		m.after(2, func() { m.sim.startRancher(m.sim.rancher.version) })
	}
}

func (m *importedCluster) endJob(n *node) {
	m.setReady(n, m.nodeFault("dead_node", n) == nil)
	m.setCordoned(n, false)
	m.putJob(n, m.endedJob(isTrue("Complete")), Object{"phase": "Succeeded"})
	m.applying, m.completed[n] = nil, true
	if n.controlPlane {
		m.idleUntil = m.sim.now.Add(m.sim.nodeTimes(1.5))
		m.after(1.5, m.wake)
	}
	m.wake()
}
