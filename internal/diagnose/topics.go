package diagnose

import "sync"

// word matches one of some words standing alone, and not as part of a name such as etcd-backup.
func word(alternatives string) string {
	return `(^|[^\w/.,-])(` + alternatives + `)([^\w/-]|$)`
}

// topics are for a failure in a form that no sign has: what its prose speaks of
// is then the best guide. They are tried in order, and none is permanent.
var topics = sync.OnceValue(func() []sign {
	return []sign{
		{versionUnsupported, mayClear, anyOf(
			word(`downgrad\w+|kubeversion|minor versions?|supported versions?|upgrade path|available upgrades`),
			`(kubernetes|k8s|rancher|cluster|control plane) ?version.*\b(support|compatib|invalid|not (found|valid|available))`,
		)},
		{rbacDenied, mayClear, anyOf(
			`\b(user|service ?account)\b.*\b(not (allowed|authorized|permitted)|(not have|lacks|no|missing|insufficient) (\w+ ){0,3}(permission|access|privilege))`,
			`(privilege escalation|escalating privileges)`,
		)},
		// Admission answered, so it is available, and its reason is its own.
		{unknown, mayClear, anyOf(`denied (the )?request`, `violates podsecurity`, `exceeded quota`, `is forbidden: (unable to|may not|pod updates|no priorityclass)`, `: forbidden: `)},
		{webhookUnavailable, mayClear, anyOf(word(`((admission|conversion|validating|mutating|rancher|cert-manager)[- ]?)?webhooks?(configurations?)?`))},
		{snapshotFailed, mayClear, anyOf(word(`(etcd-?)?(snapshots?|backups?)|etcd-(restore|snapshot-once|download-backup)|s3|bucket|cluster-reset`), `^\[etcdsnapshot`)},
		{cloudProviderError, mayClear, anyOf(
			word(`eks|aks|gke|azure|aws|amazon|gcp|google|cloudformation|ec2|iam|vpc|vmss|ami|(eks|aks|gke)-\w*controller`),
			word(`(node ?group|node ?pool|agent ?pool|launch template|releaseversion|cloud ?credential|auto ?scaling group|resource group|security group|service principal|subscription|managed cluster|instance type)s?`),
		)},
		{imagePullFailed, mayClear, anyOf(`\bpull(ing|ed)?\b.*\b(image|registry)`, `\b(image|registry)\b.*\bpull`, word(`(private|image|docker|container) registry|docker\.io`))},
		{etcdUnhealthy, mayClear, anyOf(word(`etcd(server|main|ctl)?|raft|quorum|learner|defragment\w*`), `\betcd(member|cluster)\w+`)},
		{drainBlocked, mayClear, anyOf(word(`(node)?drain(ing|ed)?|evict(ing|ion)?`))},
		{helmReleaseStuck, mayClear, anyOf(`\brelease\b.*\b(pending|in progress|superseded|interrupted|stuck)`, `\b(rollback|uninstall)\w* (\S+ )?failed`)},
		{agentDisconnected, mayClear, anyOf(word(`(cattle-)?(cluster|node)[- ]agents?|websocket|agent connection|server-url`))},
		{planNotApplied, mayClear, anyOf(word(`(rancher-)?system[- ]agent|machine[- ]plan|plan secret|instructions?`), `^\[(k8s|applyinator)\]`)},
		{nodeNotRegistered, mayClear, anyOf(word(`provider ?id|node ?ref|join(ing|ed)?|bootstrap token`), `\bregist(er|ration)\w* (the |to |with |of )*(cluster|node|kubernetes)`, `\bnode registration`)},
		{nodeNotReady, mayClear, anyOf(
			word(`notready|pleg|(memory|disk|pid) ?pressure|ssh|node (status|lease)|container runtime|inactive hosts?`),
			`\b(host|node)s?\b.{0,60}\b(unreachable|unavailable|unhealthy|offline|is down|not (reachable|responding)|ready (state|status|condition))`,
			`(connect to|access) the docker (daemon|socket)`, `retrieve docker info`, `(ensure|update) lease`, `failed to (run|start) kubelet`,
		)},
		{probeFailing, mayClear, anyOf(word(`probes?|healthz|readyz|livez|healthcheck`))},
		{kubeletNotUpdated, mayClear, anyOf(`kubelet\b.*\bversion`, `kubelet (\w+ ){0,2}not (been )?(updated|upgraded)`)},
		{rbacDenied, mayClear, anyOf(`(is|\(|connection: ) ?forbidden`, word(`permissiondenied`), `\brbac[ :]`, `\b(cluster)?role(binding|template)?s?\b.*\bnot found`)},
	}
})
