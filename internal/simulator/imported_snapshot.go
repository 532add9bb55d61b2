package simulator

import (
	"cmp"
	"fmt"
	"time"
)

var snapshotSaveResource = define("operation.cattle.io", "ETCDSnapshotSave", "etcdsnapshotsaves", rancherObject|namespaced|hasStatus, served{"v1alpha1", 15, 0})

func init() {
	publish := func(s *Simulator) {
		const setting = "imported-cluster-day2-ops-enabled"
		if s.rancher.version.atLeast(15, 0) {
			s.setSetting(setting, "true", "default")
		}
	}
	extend(extension{
		started: func(s *Simulator) error {
			publish(s)
			return nil
		},
		rancherUp: publish,
		written: func(w *write) {
			if w.resource != snapshotSaveResource || w.old != nil {
				return
			}
			if c := w.sim.byID[w.next.str("spec", "clusterRef", "name")]; c != nil {
				if m, ok := c.model.(*importedCluster); ok {
					m.serveSnapshotSave(w.next)
				}
			}
		},
	})
}

// saveSnapshotFile adds the cluster's own record of a snapshot. Releases before 1.26 keep none.
func (m *importedCluster) saveSnapshotFile(prefix string, taken time.Time) {
	if versionOf(m.serverVersion).minor < 26 {
		return
	}
	name := fmt.Sprintf("%s-%s-%d", prefix, m.nodes[0].name, taken.Unix())
	m.store.put(m.store.install("k3s.cattle.io/v1", "ETCDSnapshotFile", hasStatus), Object{
		"metadata": meta("", "local-"+name+"-"+digest(name, 6), nil),
		"spec":     Object{"snapshotName": name, "nodeName": m.nodes[0].name, "location": "file:///var/lib/rancher/" + m.kind.distribution + "/server/db/snapshots/" + name},
		"status":   Object{"readyToUse": true, "creationTime": timestamp(taken), "size": "12Mi"},
	})
}

// serveSnapshotSave stays Pending for a cluster that has no system agent.
func (m *importedCluster) serveSnapshotSave(save Object) {
	local := m.sim.local.store
	enter := func(phase, message string) {
		local.edit(snapshotSaveResource, save.namespace(), save.name(), func(o Object) {
			o.set(phase, "status", "phase")
			o.child("status").setCondition(condition{kind: phase, status: "True", message: message}, rancherStamp, m.sim.now)
		})
	}
	m.after(0.1, func() { enter("Pending", "waiting for system-agents to connect") })
	if m.isLocal() || m.management().str("metadata", "annotations", "rancher.io/operations-enabled") == "false" {
		return
	}
	m.after(0.3, func() { enter("InProgress", "Waiting in step Save") })
	m.after(1, func() {
		if f := m.snapshotFault("snapshot_failed"); f != nil {
			enter("Failed", f.textOr("etcd snapshot save failed for "+m.id+"/"+m.nodes[0].name))
		} else {
			enter("Succeeded", "")
			if m.snapshotFault("snapshot_missing") == nil {
				m.recordBackup()
				m.after(0.5, func() { m.saveSnapshotFile(cmp.Or(save.str("spec", "args", "name"), "on-demand"), m.sim.now) })
			}
		}
		if save.num("spec", "ttl") == 0 {
			local.remove(snapshotSaveResource, save.namespace(), save.name())
		}
	})
}
