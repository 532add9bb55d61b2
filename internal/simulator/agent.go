package simulator

import (
	"cmp"
	"net/http"
	"time"
)

// connection is the state of the tunnel through which Rancher reaches a cluster.
type connection struct {
	tunnelDownUntil time.Time
	// agentGone is true once Rancher has noticed, which it does late.
	agentGone bool
}

// dropTunnel breaks the proxy for some node times, as a restarting control plane does.
func (c *cluster) dropTunnel(nodeTimes float64) {
	c.store.forgetHistory()
	if until := c.sim.now.Add(c.sim.nodeTimes(nodeTimes)); until.After(c.tunnelDownUntil) {
		c.tunnelDownUntil = until
	}
}

// unreachable is the proxy's answer if it cannot reach the cluster, else nil.
func (c *cluster) unreachable() *reply {
	switch {
	case c.isLocal():
		return nil
	case c.awaitsNodes(), c.fault("never_connected") != nil:
		return (&apiError{http.StatusServiceUnavailable, "ClusterUnavailable", "cluster not provisioned"}).proxy()
	case c.fault("agent_disconnected") != nil:
		return agentDisconnected().delayed(c.sim.nodeTimes(3))
	case c.sim.now.Before(c.tunnelDownUntil):
		return textReply(http.StatusInternalServerError,
			"error trying to reach service: dial tcp 10.43.0.1:443: connect: connection refused")
	}
	return nil
}

func agentDisconnected() *reply {
	return textReply(http.StatusInternalServerError, "error trying to reach service: cluster agent disconnected")
}

// publishHealth sets Connected and Ready from the faults that affect them.
func (c *cluster) publishHealth() {
	connected, ready := isTrue("Connected"), isTrue("Ready")
	if c.agentGone {
		connected.status = "False"
		ready = condition{"Ready", "False", "Disconnected", "Cluster agent is not connected"}
	} else if f := c.fault("health_check_blip"); f != nil {
		ready = condition{"Ready", "False", "Error", f.textOr("cluster health check failed: " +
			"Failed to communicate with API server during namespace check: " +
			`Get "https://10.43.0.1:443/api/v1/namespaces/kube-system?timeout=45s": context deadline exceeded`)}
	}
	if c.sim.rancher.version.atLeast(6, 0) {
		c.setConditions(connected, ready)
	} else {
		c.setConditions(ready)
	}
	c.reconcile()
}

// checkAgent is Rancher's periodic check of the tunnel.
func (c *cluster) checkAgent() {
	gone := c.fault("agent_disconnected") != nil || c.fault("never_connected") != nil
	if gone == c.agentGone {
		return
	}
	c.agentGone = gone
	if !gone {
		c.updateAgent()
		for _, n := range c.nodes {
			c.editNode(n, func(Object) {})
		}
	}
	c.publishHealth()
}

func (s *Simulator) agentImage() string {
	return cmp.Or(s.variables()["CATTLE_AGENT_IMAGE"], "rancher/rancher-agent:"+s.rancher.version.String())
}

// agentImage is the one that Rancher sends to the cluster. It updates desiredAgentImage only for provisioned clusters.
func (c *cluster) agentImage() string {
	management := c.management()
	desired := management.str("spec", "desiredAgentImage")
	if c.kind.provisioned || desired == "fixed" {
		desired = ""
	}
	return cmp.Or(management.str("spec", "agentImageOverride"), desired, c.sim.agentImage())
}

// updateAgent lets a cluster that is connected catch up with Rancher.
func (c *cluster) updateAgent() {
	c.deployAgent()
	for _, e := range extensions {
		if e.agentUpdated != nil {
			e.agentUpdated(c)
		}
	}
}

// deployAgent rolls the cluster's agent out.
func (c *cluster) deployAgent() {
	if c.isLocal() {
		return
	}
	image := c.agentImage()
	c.editManagement(func(o Object) {
		if c.kind.provisioned || o.str("spec", "desiredAgentImage") == "fixed" {
			o.set(c.sim.agentImage(), "spec", "desiredAgentImage")
		}
		o.set(image, "status", "agentImage")
	})
	labels := map[string]string{"app": "cattle-cluster-agent"}
	pod := Object{"containers": []Object{{"name": "cluster-register", "image": image}}}
	c.store.put(deploymentResource, Object{
		"metadata": meta("cattle-system", "cattle-cluster-agent", nil),
		"spec": Object{
			"replicas": 1, "selector": Object{"matchLabels": labels},
			"template": Object{"metadata": Object{"labels": labels}, "spec": pod},
		},
		"status": Object{
			"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1,
			"conditions": []Object{{"type": "Available", "status": "True", "reason": "MinimumReplicasAvailable"}},
		},
	})
}

func (f *fault) textOr(standard string) string {
	if f.Text == "" {
		return standard
	}
	return f.Text
}

func init() {
	check := func(f *fault) {
		if f.sim.now.Equal(f.sim.epoch) {
			f.cluster.checkAgent()
		} else {
			f.cluster.after(1, f.cluster.checkAgent)
		}
	}
	registerFault("agent_disconnected", faultType{trigger: fromHopStart, begin: check, end: check})
	registerFault("never_connected", faultType{trigger: always, begin: check, end: check})

	registerFault("health_check_blip", faultType{
		trigger: fromHopStart,
		begin: func(f *fault) {
			if f.For == 0 {
				f.For = f.sim.nodeTimes(2)
			}
			f.cluster.publishHealth()
		},
		end: func(f *fault) { f.cluster.publishHealth() },
	})

	registerFault("cluster_user_denied", faultType{
		trigger: fromRancherUp,
		begin: func(f *fault) {
			f.cluster.bindUser(condition{"BindingExists", "False", "FailedToEnsureClusterMembershipBinding", f.Text})
		},
		end: func(f *fault) { f.cluster.bindUser(isTrue("BindingExists")) },
	})
}
