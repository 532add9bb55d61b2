package diagnose

import "sync"

// Parts of patterns.
const (
	failure  = `(fail\w*|errors?|unable|cannot|can ?not|can't|could ?not|couldn't|timed? ?out)`
	snapshot = `(snapshots?|etcd ?backups?|etcd restore|restore etcd|restoring etcd|backup (of )?etcd)`
)

// signs are tried in order. One failure wraps another, as when a webhook call
// fails on an expired certificate, so the deepest causes come first and the
// waits, which any of them can lie behind, come last.
var signs = sync.OnceValue(func() []sign {
	return []sign{
		{certificateExpired, mayClear, anyOf(
			`\bcert(ificate)?s?\b[^:;]{0,80}\b(expired|not yet valid)`, `expired (\w+ )?cert`, `cert_(has_expired|date_invalid)`,
		)},
		{removedAPI, permanent, anyOf(
			`removed kubernetes api`, `ensure crds are installed first.*podsecuritypolic`,
			`no matches for kind "?\w+"? in version "?[\w./-]*v\d(alpha|beta)\d`,
			`podsecuritypolic(y|ies)\b.*(removed|not (be )?(available|supported|served|found)|unavailable|no longer|1\.25)`,
			`(does not|doesn't) have (the|a resource type) "?(podsecuritypolic|psp)`, `disable psps?\b`,
			`(could not find the requested resource|unknown|not registered).*podsecuritypolic`,
			`v\d(alpha|beta)\d.*could not find the requested resource`,
			`could not find the requested resource \(\w+ \w+\.(extensions|policy|batch|autoscaling|[\w.]+\.k8s\.io)`,
			`api ?version "?[\w./-]+"? .*(is not available|no longer (served|supported|available))`,
			`no kind "\w+" is registered for version`, `is no longer served`,
		)},
		{removedAPI, mayClear, anyOf(`no matches for kind`, `resource mapping not found`)},
		{versionUnsupported, mayClear, anyOf(`kdm release data is empty`, `releasedata (is )?nil`)},
		{versionUnsupported, permanent, anyOf(
			`(unsupported|invalid|incompatible) (kubernetes|k8s|master|node|cluster|docker|etcd|helm)( minor)? version`,
			`unsupported (minor )?(version|upgrade|downgrade)`, `invalid version format`, `unable to compare cluster version`,
			`version\b.{0,100}\b((is|are) (not |no longer |un)supported|(is|are) incompatible|is deprecated|is not (available|valid|allowed))`,
			`requires kubeversion`, `incompatible with kubernetes`, `does not support (rke1?\b|kubernetes|k8s|(this )?version)`,
			`rke1? (clusters? |resources? )?(is|are) (not|no longer) supported`,
			`new version must be higher`, `cannot (be )?(upgrade|downgrade)d? .{0,60}\bversion`,
			`(upgrad|downgrad|updat)\w* .{0,80}\d\.\d+.{0,80}\bnot (allowed|supported|available|permitted)`,
			`downgrad\w* .{0,60}not (allowed|supported|permitted)`, `cannot (be )?downgrade`, `invalid downgrade`,
			`version.{0,60}(cannot|can't|must not) be (greater|higher|newer|lower|older|more than)`,
			`(skip\w*|more than (one|two|\d)) minor version`, `one minor version at a time`, `version[- ]skew`,
			`versionincompatible|versionnotsupported|notsupportedversion|unsupportedversion`, `no valid versions with the prefix`,
			`version.{0,40} should be equal to .{0,40}version`, `not compatible with .{0,40}(version|kubernetes)`,
			`(kubelet|nodegroup|node group|node pool)s? .{0,40}must match (the )?(cluster|control plane).{0,20}version`,
		)},
		{imagePullFailed, mayClear, anyOf(
			`errimage(never)?pull`, `imagepullbackoff`, `invalidimagename`, `back-?off pulling`, `image pull (has )?(fail|error)`,
			failure+` (to |while |when )?(pull|pulling|prepull)\b`, `(failed|unable) to (get|resolve|fetch|unpack) (\w+ )?(image|reference)`,
			`manifest[ _]unknown`, `manifest for \S+ not found`, `no matching manifest`, `pull access denied`, `pull rate limit`,
			`no such image`, `image .{0,120}(not found|can't be pulled)`, `\S+/[\w.-]+(:[\w][\w.-]*|@sha256:\w+)"?: not found`,
		)},
		{rbacDenied, mayClear, anyOf(
			`user "[^"]*" cannot \w+`, `forbidden: user\b`, `cannot \w+ (resource|path) "`, `cannot impersonate`,
			`attempt(ing)? to grant (rbac|extra)`, `rbac: (access denied|\w*role\S* .{0,80}not found)`,
			`denied the request: unauthorized`, `forbidden \(user=`, `permissiondenied.*\bcannot\b`, `can ?not \w+ \S+\.cattle\.io`,
		)},
		{webhookUnavailable, mayClear, anyOf(
			`failed (calling|to call) (admission )?webhook`, `conversion webhook for .* failed`,
			`services? "[\w.-]*(webhook|admission)[\w.-]*" not found`, `no endpoints available for service "[\w.-]*(webhook|admission)`,
			`webhook[\w.-]* (is )?(unavailable|unreachable|not (ready|available|found|running))`,
		)},
		{helmReleaseStuck, mayClear, anyOf(
			`another operation \(install/upgrade/rollback\)`, `pending-(install|upgrade|rollback)`, `has no deployed releases`,
			`cannot re-?use a name that is still in use`, `release revision \d+ does not match`, `release: already exists`,
			`previous helm job was interrupted`, `waiting for operator intervention`, `release.{0,60}\b(uninstalling|is stuck|in a failed state)`,
			`sh\.helm\.release\.v1\S* already exists`, `failed to (delete|purge) (the )?release`,
		)},
		// These speak of snapshots, but it is etcd itself that does not start.
		{etcdUnhealthy, mayClear, anyOf(`failed to bring up etcd plane`, `recover(ing)? (v3 )?backend from snapshot`)},
		{snapshotFailed, passing, anyOf(`waiting for etcd (snapshot|restore)`)},
		{snapshotFailed, mayClear, anyOf(
			`\b`+failure+`\b[^"]{0,80}\b`+snapshot+`\b`, `\b`+snapshot+`\b.{0,80}\b(`+failure+`|not found|(does not|doesn't) exist|missing|not consistent)\b`,
			`failed to (set|check|initiali[sz]e|test for existence of|upload to) (s3|bucket)`, `backup failed`, `failed to (take|perform|create) (\w+ )?backup`,
		)},
		{drainBlocked, permanent, anyOf(
			`cannot delete (pods with local storage|daemonset-managed pods|pods not managed by|pods (that )?declare no controller)`,
			`more than one poddisruptionbudget`,
		)},
		{drainBlocked, mayClear, anyOf(
			`\b`+failure+`:? (to |while |when |during )?(un)?(drain|evict)`, `disruption ?budget`, `drain\w* (\S+ ){0,4}(did not complete|fail|timed? ?out\b|error)`,
			`pod ?(eviction|drain) ?failure`, `max retries while trying to evict`, `error when waiting for pod .* terminating`,
			`pending (pods|nodes) .{0,40}(drained|error occurred)`, `global timeout reached`, `eviction (fail|timed? ?out)`,
		)},
		{cloudProviderError, mayClear, anyOf(
			`\b[a-z]+exception\b.*(status ?code|request ?id)`, `(status ?code|request ?id).*\b[a-z]+exception\b`,
			`\b(invalidparameter|invalidrequest|resourceinuse|resourcenotfound|resourcelimitexceeded|accessdenied|expiredtoken|unrecognizedclient)\w*exception`,
			`operation error (eks|ec2|sts|iam|cloudformation)`, `controller\.failuremessage`, `status code: \d+, request id`,
			`nodecreationfailure|asginstancelaunchfailures|ec2launchtemplate|insufficientfreeaddresses|invalidclienttokenid|unauthorizedoperation`,
			`is not authorized to perform`, `security token included in the request`, `nocredentialproviders`, `\b(create|update|rollback)_failed`,
			`containerservice\.`, `\b(autorest|msrestazure)\b`, `management\.azure\.com`, `\w+client#\w+`, `\bcode="\w+" message=`, `\baadsts\d+`, `correlation id`,
			`operationnotallowed|authorizationfailed|vmextensionprovisioningerror|subnetisfull|skunotavailable`,
			`googleapi: `, `\.googleapis\.com.*\berror`, `oauth2: cannot fetch token`, `gce_(stockout|quota)`, `zone_resource_pool_exhausted`,
			`quota ?exceeded`, `exceed\w* .{0,40}quota limit`, `exceeding .{0,60}quota`, `insufficient (\w+ ){0,2}quota`, `\[syncing error`,
		)},
		{agentDisconnected, passing, anyOf(
			`agent (is |has )?(not connected|disconnected)`, `waiting for (the )?(cattle-)?cluster[- ]agent`, `cluster is (not connected|disconnected)`,
			`(failed to find|no) session for client`, `lost connection to cluster`, `tunnel (disconnect|request)`, `can ?not build dialer`,
			`remotedialer\b.*`+failure, failure+`.*remotedialer`, `failed to connect to proxy`, `websocket: (bad handshake|close 100)`,
			`clusterunavailable`, `cluster not provisioned`, `unable to connect to agent`, `/ping is not accessible`, `tunnel.{0,40}not (found|connected)`,
			`(cattle-)?cluster-agent\b.{0,80}(crashloop|not (running|ready|available))`,
		)},
		{etcdUnhealthy, mayClear, anyOf(
			`etcdserver: (request timed out|no leader|leader changed|member|mvcc|unhealthy|too many|re-configuration|server stopped|corrupt|rpc not|publish error|not capable|can only|peer|timed out)`,
			`etcd( cluster| member| plane| node| server)?s? (\S+ )?(is |are )?(unhealthy|unavailable|not (healthy|ready|running|available|reachable)|down)`,
			`failed to (check|get|start|connect to|reconcile|add|remove|join|delete|promote|list) (\w+ )?etcd`, `etcd[- ]?(health|readiness)\w*( check)? fail`,
			`\[-\]etcd`, `waiting on etcd startup`, `failed to test (data ?store|etcd) connection`, `not a member of the etcd cluster`,
			`database space exceeded`, `cluster id mismatch`, `(lost|no|without) (etcd )?quorum`, `member .{0,40}(permanently removed|already been bootstrapped)`,
			`no etcd machines exist`, `:23(79|80)\b.*(refused|deadline|timeout|unreachable|no route|eof|bad certificate)`,
			`etcd-endpoints://.*`+failure, `failed to (get|list) (etcd )?member`, `unhealthy cluster`, `rafthttp.*`+failure,
		)},
		{nodeNotRegistered, mayClear, anyOf(
			`error getting node.*not found`, `\bnodes? "[^"]+" (was )?not found`, `(failed|unable) to (find|register) node`, `can't find node`,
			`node.{0,60} (is )?not registered`, `node password (rejected|validation)`, `node-passwd`, `no matching node`, `noderef\w* (is )?not`,
			`waiting for (a )?node ?ref`, `waiting for a node with`, `waiting (for node )?to register`, `no (corresponding )?node (with|found|for)`,
			`cannot find node`, `waiting for at least one .*node`, `waiting for viable init node`, `failed to join`, `node (has been|was) deleted`,
			`failed to (get ca certs|validate (server )?token)`,
		)},
		{probeFailing, mayClear, anyOf(
			`failed to verify health ?check`, `service \[[\w-]+\] is not healthy`, `(liveness|readiness|startup) probe (fail|error)`,
			`probe \[?[\w-]+\]? (failed|is unhealthy)`, `error while running probe`, `:102(48|5[1269]|57)/healthz.*(refused|fail|timeout)`,
			`component \S+ is unhealthy`, `kubelet (is not|isn't) (running or )?healthy`,
		)},
		{nodeNotReady, mayClear, anyOf(
			`\b(hosts?|nodes?)( \S+)? ((is|are|became) )?(not |un)ready`, `not ?ready (hosts|nodes?)`, `(node|kubelet|networkplugin)notready`,
			`kubelet (stopped|never) post`, `nodestatus(unknown|neverupdated)`, `node condition \w+ is`, `pleg is not healthy`,
			`(network( plugin)?|runtime) (is )?(not ready|down)`, `cni (config uninitialized|plugin not initialized)`, `failed to report ready`,
			`not enough (\w+ ){0,3}(nodes|hosts)`, `host\(s\).{0,200}(cannot be reached|could not be contacted)`, `node(\.kubernetes\.io/| is )unreachable`,
			`kubelet has (disk pressure|insufficient)`, `status( is now)?:? notready`,
		)},
		{planNotApplied, mayClear, anyOf(`(error|failure|failed)( while| to)? apply(ing)? (the )?plan`, `error executing instruction`)},
		{probeFailing, passing, anyOf(`waiting (for|on) probes?\b`)},
		{kubeletNotUpdated, passing, anyOf(`waiting (for|on) (the )?kubelet to (be )?(update|upgrade)`)},
		{planNotApplied, passing, anyOf(`waiting (for|on) (the )?plan to be applied`, `waiting for agent to check in`)},
		{nodeNotReady, mayClear, anyOf(`\b(non-ready|failing) [a-z ]+ (machine|node)\(s\)`)},
	}
})

// topics are for a failure whose words match no sign: what it speaks of is then the best guide.
var topics = sync.OnceValue(func() []sign {
	return []sign{
		// The webhook answered, so it is available, and its reason is its own.
		{unknown, mayClear, anyOf(`denied the request`)},
		{webhookUnavailable, mayClear, anyOf(`(^|[^\w/-])(admission|conversion|validating|mutating|rancher)[- ]?webhook`)},
		{cloudProviderError, mayClear, anyOf(`\b(eks|aks|gke|azure|aws|amazon|google cloud|cloudformation|ec2)\b[^-./]`, `\b(node ?group|node ?pool|agent ?pool|launch template|cloud credential)s?\b`)},
		{etcdUnhealthy, mayClear, anyOf(`(^|[^\w/,-])etcd(server|main)?\b[^-,/]`, `\braft\b`)},
		{imagePullFailed, mayClear, anyOf(`\bpull(ing|ed)?\b.*\b(image|registry)`, `\b(image|registry)\b.*\bpull`)},
		{drainBlocked, mayClear, anyOf(`\b(drain|evict)(ing|ion|ed)? (the )?(node|pod|machine)s?\b[^(]`)},
		{probeFailing, mayClear, anyOf(`\b(probes?|healthz|readyz|livez)\b`)},
		{nodeNotRegistered, mayClear, anyOf(`\bprovider ?id\b`, `\b(join|register)(ing)? (the |to |with )*(cluster|node|kubernetes)`)},
		{nodeNotReady, mayClear, anyOf(`ssh tunnel`, `updat(e|ing) node (status|lease)`, `\bnotready\b`, `(memory|disk|pid) ?pressure`, `\b(host|node)s? .{0,60}unreachable`)},
		{planNotApplied, mayClear, anyOf(`rancher-system-agent`, `machine-plan`)},
		{agentDisconnected, mayClear, anyOf(`\b(cluster|node)[- ]agent\b[^"/-]`, `\btunnel\b`)},
	}
})
