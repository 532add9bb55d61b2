package simulator

import (
	"cmp"
	"fmt"
	"slices"
)

// PoolSpec describes a node pool of a hosted cluster.
type PoolSpec struct {
	Name  string `yaml:"name"`
	Nodes int    `yaml:"nodes"`
	// Version is the cluster's by default.
	Version string `yaml:"version"`
	// LaunchTemplate gives an EKS pool a template of the user's own, so that it ignores its version.
	LaunchTemplate bool `yaml:"launch_template"`
	// Unmanaged leaves the pool's version null in Rancher's spec. If every pool is so, the whole array is null.
	Unmanaged bool `yaml:"unmanaged"`
	// SelfManaged makes nodes that the cloud does not list as a pool.
	SelfManaged bool `yaml:"self_managed"`
}

type cloudPool struct {
	PoolSpec
	version string
	nodes   []*node
}

func (p *cloudPool) follows() bool { return !p.LaunchTemplate && !p.Unmanaged && !p.SelfManaged }

// addPools makes two by default, so that a write which leaves one out is seen.
func (m *hostedCluster) addPools() error {
	specs := m.spec.Pools
	if len(specs) == 0 {
		specs = []PoolSpec{{Name: "system", Nodes: 1}, {Name: "apps", Nodes: max(0, m.spec.Workers-1)}}
	}
	for i, spec := range specs {
		spec.Name = fold(spec.Name)
		v, readable := parseVersion(cmp.Or(fold(spec.Version), m.version))
		switch {
		case !namePattern.MatchString(spec.Name) || m.pool(spec.Name) != nil:
			return fmt.Errorf("pools[%d]: name %q must be unique, and 1 to 63 letters, digits and dashes", i, spec.Name)
		case !readable:
			return fmt.Errorf("pools[%d]: version %q is not a Kubernetes version", i, spec.Version)
		case spec.Nodes < 0 || spec.Nodes > maxNodes:
			return fmt.Errorf("pools[%d]: nodes must be from 0 to %d", i, maxNodes)
		}
		pool := &cloudPool{PoolSpec: spec, version: m.spell(v)}
		m.pools = append(m.pools, pool)
		for range spec.Nodes {
			m.hire(pool, pool.version)
		}
	}
	return nil
}

func (m *hostedCluster) pool(name string) *cloudPool {
	for _, pool := range m.pools {
		if pool.Name == name {
			return pool
		}
	}
	return nil
}

func (m *hostedCluster) hire(pool *cloudPool, poolVersion string) *node {
	m.hired++
	n := &node{name: fmt.Sprintf("%s-%d", pool.Name, m.hired), worker: true, version: m.kubeletOf(poolVersion), unmanaged: !pool.follows()}
	m.addNode(n)
	if !pool.SelfManaged {
		m.editNode(n, func(o Object) { o.set(pool.Name, "metadata", "labels", m.poolLabel) })
	}
	pool.nodes = append(pool.nodes, n)
	return n
}

// describePool has a field that no client knows, which a write must send back.
func (m *hostedCluster) describePool(pool *cloudPool) Object {
	entry := Object{m.poolName: pool.Name, m.poolVersion: pool.version, "size": pool.Nodes, "laterAddition": Object{"kept": []int{1, 2}}}
	if pool.LaunchTemplate {
		entry["launchTemplate"] = Object{"id": "lt-" + digest(pool.Name, 8), "name": pool.Name, "version": 1}
	}
	return entry
}

func (m *hostedCluster) hideUnmanaged(config Object) {
	entries, unmanaged := config.items(m.poolsField), 0
	for _, entry := range entries {
		if m.pool(entry.str(m.poolName)).Unmanaged {
			entry[m.poolVersion] = nil
			unmanaged++
		}
	}
	if unmanaged == len(entries) {
		config[m.poolsField] = nil
	}
}

// judgePools also carries out the deletion of a pool that a write left out.
func (m *hostedCluster) judgePools(w *write) {
	violate := func(rule, format string, args ...any) { m.sim.violate(rule, m.name, format, args...) }
	before, after := w.old.items("spec", m.field, m.poolsField), w.next.items("spec", m.field, m.poolsField)
	if before == nil && after != nil {
		violate("pools-taken-over", "the pools were not Rancher's to manage, and were written")
	}
	for _, old := range before {
		name := old.str(m.poolName)
		i := slices.IndexFunc(after, func(entry Object) bool { return entry.str(m.poolName) == name })
		if pool := m.pool(name); i < 0 && pool != nil && after != nil {
			violate("pool-deleted", "pool %s was left out of a write", name)
			for _, n := range pool.nodes {
				m.removeNode(n)
			}
			m.pools = slices.DeleteFunc(m.pools, func(other *cloudPool) bool { return other == pool })
		}
		if i < 0 || old.str(m.poolVersion) == after[i].str(m.poolVersion) {
			continue
		}
		if to := after[i].str(m.poolVersion); versionOf(to).compare(versionOf(m.controlPlane)) > 0 {
			violate("pool-ahead", "pool %s was set to %s with the control plane at %s", name, to, m.controlPlane)
		} else if old[m.poolVersion] == nil {
			violate("pools-taken-over", "the version of pool %s was not Rancher's to manage, and was written", name)
		}
	}
}

func (m *hostedCluster) poolRefusal(config Object) string {
	for _, entry := range config.items(m.poolsField) {
		if to := entry.str(m.poolVersion); versionOf(to).compare(versionOf(m.controlPlane)) > 0 {
			return fmt.Sprintf("versions for cluster [%s] and node pool [%s] are not compatible", m.controlPlane, to)
		}
	}
	return ""
}

// nextPoolChange replaces one node of the first pool that is behind its spec, or returns nil.
func (m *hostedCluster) nextPoolChange(config Object) func() {
	for _, entry := range config.items(m.poolsField) {
		pool, to := m.pool(entry.str(m.poolName)), cmp.Or(entry.str(m.poolVersion), m.controlPlane)
		if pool == nil || entry[m.poolVersion] == nil || pool.LaunchTemplate || m.ignores(pool.Name) || versionOf(to).compare(versionOf(pool.version)) <= 0 {
			continue
		}
		return func() { m.replaceNode(pool, to) }
	}
	return nil
}

// replaceNode starts the new node before it drains the old one.
func (m *hostedCluster) replaceNode(pool *cloudPool, to string) {
	i := slices.IndexFunc(pool.nodes, func(n *node) bool { return n.version != m.kubeletOf(to) })
	if i < 0 {
		m.work(0.3, func() { pool.version = to })
		return
	}
	old, replacement := pool.nodes[i], m.hire(pool, to)
	m.setReady(replacement, false)
	m.after(0.4, func() {
		m.setReady(replacement, true)
		m.setCordoned(old, true)
	})
	m.work(1, func() {
		pool.nodes = slices.DeleteFunc(pool.nodes, func(n *node) bool { return n == old })
		m.removeNode(old)
	})
}
