package diagnose

import "sync"

// Parts of patterns.
const (
	failure = `\b(fail\w*|errors?|unable|cannot|can ?not|can't|could ?not|couldn't|timed? ?out)\b`
	// upTo joins two parts of one statement.
	upTo = `[^;]{0,80}`
	// builtInBeta is a version of one of Kubernetes' own groups. Any other may only lack its CRD for now.
	builtInBeta = `([a-z]+|[a-z.]+\.k8s\.io)/v\d(alpha|beta)\d`
	psp         = `\b(pod ?security ?polic(y|ies)|psps?)\b`
	// backup leaves out names such as snapshot-controller, and the snapshots of volumes.
	backup   = `(^|[ \[(])(etcd[- ]?)?(snapshots?|backups?|snapshotfiles?)([ .,:\])]|$)`
	notThere = `(not found|(does not|doesn't) exist|missing)`
)

// signs are the forms in which upstream reports each cause, tried in order. One
// failure wraps another, as when a webhook call fails on an expired certificate,
// so the deepest causes come first and the waits, which any of them can lie
// behind, come last. A permanent sign ends a wait early, so only exact refusals are.
var signs = sync.OnceValue(func() []sign {
	return []sign{
		{certificateExpired, mayClear, anyOf(
			`\bcert(ificate)?s?\b[^:;]{0,160}\b(expired|not yet valid|not valid (yet|before|after|until))\b`, `expired (\w+ ){0,2}cert`,
			`cert(ificate)?_?(has_?)?(expired|date_invalid|notyetvalid)`, `current time \S+ is (after|before)`,
		)},
		{agentDisconnected, passing, anyOf(
			`agent (is |has |was )?(not connected|disconnected)`, `(failed to find|no) ?session for client`, `can ?not build dialer`, `tunnel disconnect`,
		)},
		{etcdUnhealthy, mayClear, anyOf(`\[-\]etcd`)},
		// RKE appends the last line of the component's log, which can say anything.
		{probeFailing, mayClear, anyOf(`failed to verify health ?check`, `service \[[\w-]+\] is not healthy`)},

		{removedAPI, permanent, anyOf(
			`removed kubernetes api`, `no matches for kind "?\w+"? in version "?`+builtInBeta, `disable psps?\b`,
			`(does not|doesn't) have (the|a resource type) "?`+psp, psp+upTo+`\b(is|are|was|been) (removed|(not|no longer) supported)`,
		)},
		{removedAPI, passing, anyOf(psp + ` enabled, waiting for`)},
		{removedAPI, mayClear, anyOf(
			`no matches for (kind|[\w.]*/)`, `resource mapping not found`, `no kind "?\w+"? is registered`, `(doesn't|does not) have a resource type`,
			psp+`.*(removed|deprecated|not (be )?(available|supported|served|found|enabled)|unavailable|no longer|1\.25|could not find)`,
			`(could not find the requested resource|unknown|not registered|1\.25|remov\w+).*`+psp,
			`v\d(alpha|beta)\d.*(could not find the requested resource|unavailable in|removed in)`,
			`could not find the requested resource \(\w+ \w+\.(extensions|policy|batch|autoscaling|[\w.]+\.k8s\.io)`,
			`\bapi ?version "?[\w.-]+/v\d.*(not|no longer) (served|supported|available)`, `(no longer|not) served\b`,
			`\b(crds?|customresourcedefinitions?)\b.*could not find the requested resource`,
			`\b(removed|deprecated) (kubernetes |k8s )?apis?\b`, `\bapis? (\w+ ){0,3}removed`, `is not a valid group/version`, `must appear in spec\.versions`,
		)},

		{versionUnsupported, permanent, anyOf(
			`unsupported (kubernetes|k8s)( minor)? version`, `invalid version format`, `unable to compare cluster version`, `requires kubeversion`,
			`new version must be higher`, `cannot be downgraded`, `invalid downgrade`, `does not support rke1?\b`,
			`versionincompatible|versionnotsupported|notsupportedversion`, `kubernetes ?version \S+ is not supported`,
		)},
		{versionUnsupported, mayClear, anyOf(
			`release ?data (is |was )?(empty|nil)`, `no valid versions`, `version[- ]skew`, `one minor version at a time`, `unsupportedversion|invalidkubernetesversion`,
			`\b(unsupported|invalid|incompatible|unrecognized|not a (valid|supported)) ((kubernetes|k8s|master|node|cluster|docker|etcd|helm|rancher|rke2?|k3s|kubelet|minor|semantic|target) ?)*(version\b|upgrade|downgrade)`,
			`(\b|kubernetes|orchestrator|master|node)versions?\b.{0,100}\b(is|are) (currently )?((not |no longer |un)(supported|available|valid|allowed|compatible)|incompatible|invalid|too (old|new|low|high))`,
			`\bversion "?v?\d\S* (not |un)supported`, `(incompatible|not compatible) with`+upTo+`(version|kubernetes|rancher)`,
			`(does not|doesn't|no longer) supports? (kubernetes|k8s|(this |the )?version|downgrad|upgrad)`,
			`\brke1?\b`+upTo+`((not|no longer) supported|end of life)`, `rke1?[- ](related )?resources`,
			`(cannot|can't|can not) (be )?(upgrade|update)d? .{0,60}(\bversion|from \W?v?\d)`, `(cannot|can't|can not|refusing to) (be )?downgrade`,
			`(upgrad|updat)\w* .{0,80}\bv?\d\.\d+\b.{0,60}\b(version|from|to) \W?v?\d\.\d+.{0,60}\bnot (allowed|supported|available|permitted)`,
			`downgrad\w* .{0,80}(not (allowed|supported|permitted)|unsupported)`, `(skip\w*|more than (one|two|three|\d)) minor version`,
			`version.{0,60}\b(cannot|can't|must( not)?|should( not)?|needs to) (be (greater|higher|newer|lower|older|more than|at least|equal|within|the same)|match)`,
			`must (be updated to )?match (the )?(cluster|control plane).{0,60}version`, `version.{0,40} is (higher|newer|lower|older|greater|less) than`,
			`requires? (at least )?(kubernetes|k8s|rancher|helm)( version)? ?([<>=]|v?\d)`, `only supports? (\w+ ){0,5}version`,
			`(find|get|no) (\w+ )?(system ?images|service ?options) for`, `system images are not populated`,
		)},

		{imagePullFailed, mayClear, anyOf(
			`errimage(never)?pull`, `imagepull(backoff|error)`, `invalidimagename`, `imageinspecterror`, `back-?off pulling`, `(image pull|pullimage)\b`+upTo+failure,
			failure+`:? (to |while |when |during )?(pre-?)?pull(ing)?\b`, failure+` (to )?(get|resolve|fetch|unpack|extract|inspect|find|download) (\w+ )?(image|reference)`,
			`manifest[ _]unknown`, `manifest for \S+ not found`, `no match(ing)? (manifest|for platform)`, `pull access denied`, `pull rate limit`, `invalid reference format`,
			`no such image`, `\bimage \S+ (is |was )?(not (found|present)|does not exist|can't be pulled)`, `\S+/[\w.-]+(:\w[\w.-]*|@sha256:\w+)"?: not found`,
			`/v2/\S+/(manifests|blobs)/.*(`+failure+`|unauthorized|denied|refused|no such host|x509)`, `no basic auth credentials`, `repository (\S+ )?`+notThere,
		)},
		{rbacDenied, mayClear, anyOf(
			`user "?[^" ]*"? cannot \w+`, `forbidden: user\b`, `cannot \w+ (resource|path) "`, `cannot impersonate`, `(not allowed|unable) to impersonate`,
			`attempt(ing)? to grant (rbac|extra)`, `rbac: (access denied|\w*role\S* .{0,80}not found)`, `permissions not currently held`,
			`denied the request: (unauthorized|forbidden)`, `forbidden \(user=`, `permissiondenied.*\bcannot\b`, `can ?not \w+ \S+\.cattle\.io`,
			`error looking up service ?acc`, `can only (access|modify|update|create|delete) .{0,40}(node|pod)`, `no relationship found between node`,
		)},
		{webhookUnavailable, mayClear, anyOf(
			failure+` (calling|to call) (\w+ )?webhook`, `conversion webhook for .* failed`,
			`(services?|endpoints|deployments?(\.apps)?) "[\w.-]*(webhook|admission)[\w.-]*" not found`, `no endpoints available for service "?[\w.-]*(webhook|admission)`,
			`webhook[\w.-]* (is )?(unavailable|unreachable|not (ready|available|found|running))`, `https://[\w.-]*(webhook|admission)[\w.-]*\.svc\b\S*: `,
		)},
		{helmReleaseStuck, mayClear, anyOf(
			`another operation\b.{0,40}in progress.*helm`, `another operation \(install`, `pending[-_](install|upgrade|rollback)`, `has no deployed releases`,
			`re-?use a name that is still in use`, `release revision \d+ does not match`, `release:? (named \S+ )?already exists`,
			`previous helm job was interrupted`, `waiting for operator intervention`, `sh\.helm\.release\.v1\S* (already exists|not found)`,
			`release\b.{0,60}\b(uninstalling|stuck|locked|in (a )?(failed|pending|deleting) state|already (deleted|uninstalled))`, `(,|status\W+)uninstalling\b`,
			failure+` to (delete|purge|uninstall) (the )?release`, `uninstallation completed with \d+ error`, `release not loaded`, `(install|upgrade) retries exhausted`,
		)},

		// These speak of snapshots, but it is etcd itself that does not start.
		{etcdUnhealthy, mayClear, anyOf(`failed to bring up etcd plane`, `recover(ing)? (v3 )?backend from snapshot`, `no etcd machines exist`, `failed to find database snapshot file`)},
		{snapshotFailed, passing, anyOf(`waiting for` + upTo + `etcd (snapshot|restore|backup)`)},
		{snapshotFailed, mayClear, anyOf(
			failure+`[^";]{0,80}`+backup, backup+upTo+`(`+failure+`|`+notThere+`|not consistent|corrupt|already in progress|mismatch)`,
			failure+upTo+`(etcd restor|restor\w+ (the )?etcd)`, `etcd restor\w+`+upTo+failure, `etcd(snapshot|backup)\w*\.[\w.]+ "[^"]*" (not found|is invalid)`,
			failure+` (to )?(set|check\w*|initiali[sz]\w+|test for existence of|upload\w*( \w+)? to|creat\w+) (s3|bucket)`, `\bno (etcd )?(snapshots?|backups?) (\w+ )?(found|available)`,
			`/(backup|snapshots|etcd-snapshots)/\S+: (no such file|no space|permission denied)`,
		)},

		{drainBlocked, permanent, anyOf(
			`cannot delete (pods with local storage|daemonset-managed pods|pods not managed by|pods (that )?declare no controller)`,
			`more than one poddisruptionbudget`,
		)},
		{drainBlocked, mayClear, anyOf(
			failure+`:? (to |while |when |during )?((un)?drain|evict)`, `drain\w* (\S+ ){0,4}(did not complete|fail|timed? ?out\b|error|blocked)`,
			`(violat|block|exceed|allow)\w*`+upTo+`(disruption ?budget|\bpdbs?\b)`, `(disruption ?budget|\bpdbs?\b)`+upTo+`(violat|block|exceed|allow|needs)`,
			`pod ?(eviction|drain) ?failure`, `(failed|unsatisfied)(drain|pdb)`, `max retries while trying to evict`, `error when waiting for pod .*terminat`,
			`pending (pods|nodes) .{0,40}(drained|error occurred)`, `global timeout reached`, `eviction (\S+ ){0,4}(fail|timed? ?out)`,
			`pods with local storage`, `use --(delete-(emptydir|local)-data|ignore-daemonsets|force) to`, `drain not completed`,
		)},
		{cloudProviderError, mayClear, anyOf(
			// AWS
			`\b[a-z]+exception\b.*(status ?code|request ?id)`, `(status ?code|request ?id).*\b[a-z]+exception\b`, `status ?code: \d+, request ?id`,
			`\b(invalid(parameter|request|state)|resource(inuse|notfound|limitexceeded)|accessdenied|expiredtoken|unrecognizedclient|throttling)\w*exception`,
			`operation error (eks|ec2|sts|iam|cloudformation)`, `controller\.failuremessage`, `is not authorized to perform`, `security token included in the request`,
			`nodecreationfailure|asginstancelaunchfailures|ec2(launchtemplate|subnet|securitygroup)|insufficient(freeaddresses|instancecapacity)|(vcpu|instance)limitexceeded`,
			`invalidclienttokenid|unauthorizedoperation|nocredentialproviders|signaturedoesnotmatch|authfailure`, `\b(create|update|rollback)_failed`,
			// Azure
			`containerservice[./]`, `\b(autorest|msrestazure)\b`, `(management\.azure|login\.microsoftonline)\.com`, `\w+client#\w+`, `\bcode="\w+" message=`, `\baadsts\d+`, `correlation id`,
			`operationnotallowed|authorizationfailed|vmextension\w*error|subnetisfull|skunotavailable|allocationfailed|scopelocked|requestdisallowedbypolicy`,
			// Google
			`googleapi: `, `(container|compute|oauth2)\.googleapis\.com.*\berror`, `oauth2: cannot fetch token`, `gce_(stockout|quota)`, `zone_resource_pool_exhausted`, `running incompatible operation`,
			// Any of them, and Rancher's operators for them.
			`quota ?exceeded`, `exceed\w* .{0,40}quota limit`, `exceeding .{0,60}quota`, `insufficient (\w+ ){0,2}quota`, `\[syncing error`,
			`handler (eks|aks|gke)-(operator-)?controller: (`+failure+`|cluster)`, `(create|update) failure to be resolved`, `(update|creation) failed for cluster`,
		)},
		{agentDisconnected, passing, anyOf(
			`waiting for (the )?(cattle-)?(cluster|node)[- ]agent`, `waiting for (cluster )?(\S+ )?agent to connect`, `cluster (\S+ )?is (not connected|disconnected)`,
			`lost connection to cluster`, `tunnel request`, `tunnel.{0,40}not (found|connected)`, `no (active )?tunnel`, `unable to connect to agent`,
			`remotedialer\b.*`+failure, failure+`.*remotedialer`, `failed to connect to (proxy|peer)`, `websocket: (bad handshake|close 100)`,
			`clusterunavailable`, `cluster not provisioned`, `(cattle-)?cluster-agent\b.{0,80}(crashloop|not (running|ready|available))`,
			// What the agent says when it cannot reach or trust Rancher.
			`/ping is not accessible`, `cacerts checksum`, `strict ca verification`, `certificate chain is not complete`, `server certificate is not valid, please check`,
			`cattle_ca_checksum is set but`, `(securely connect|failed to connect) to (https|wss)://`, `/v3/connect\b.*`+failure,
		)},
		{etcdUnhealthy, mayClear, anyOf(
			`etcdserver: (request timed out|no leader|leader changed|member|mvcc|unhealthy|too many|re-configuration|server stopped|corrupt|rpc not|publish error|not capable|can only|peer|timed out)`,
			`\betcd(-\d)?( cluster| member| plane| node| server| host)?s?\]? (\S+ )?(is |are )?(unhealthy|unavailable|unreachable|not (healthy|ready|running|available|reachable)|(is|are) down)`,
			`failed to (check|get|start|connect to|reconcile|add|remove|join|delete|promote|list) (the )?(\w+ )?etcd\b`, `etcd[- ]?(health|readiness)\w*( check)? fail`,
			`waiting on etcd startup`, `failed to test (data ?store|etcd) connection`, `not a member of the etcd cluster`, `no etcd (nodes?|members?|endpoints?)`,
			`database space exceeded`, `alarm:? ?(nospace|corrupt)`, `cluster id mismatch`, `(lost|no|without|loss of) (etcd )?quorum`, `quorum (\w+ )?los[st]`,
			`member .{0,40}(permanently removed|already been bootstrapped)`, failure+` (to )?(get|list) member`, `unhealthy cluster`, `reported healthy=false`,
			`:23(79|80)\b.*(refused|deadline|timeout|unreachable|no route|eof|bad certificate)`, `(etcd-endpoints://|rafthttp).*`+failure,
			// etcd's own log.
			`failed to (commit proposal|publish local member|send out heartbeat|reach the peer)`, `prober detected unhealthy`, `health check for peer`, `(lost|no) leader`, `starting a new election`,
			`(apply|read-only range) (request|entries).*took too long`, `slow fdatasync`, `waiting for readindex`, `tocommit\(\d+\) is out of range`, `\b(wal|walpb|mvcc|bbolt): .*(crc|corrupt|`+failure+`)`,
		)},
		{nodeNotRegistered, mayClear, anyOf(
			`error getting node.*not found`, `\bnodes? ["\[]?[\w.-]+["\]]? (was )?not found`, `\bnode not found`, failure+` (to )?(find|register) (the )?node`, `failed to find plan for`,
			`node.{0,60} (is |has )?not (been |yet )?(registered|joined)`, `node[- ]passw(or)?d`, `no (matching|corresponding) node`, `\bno node (with|found|for)`,
			`node ?ref\w* (is )?(not|nil|empty)`, `waiting for (a )?node ?ref`, `waiting for a (kubernetes )?node with`, `waiting (for (\S+ ){0,3})?(to register|registering|to join)`,
			`waiting for at least one .*node`, `waiting for viable init node`, `node (\S+ )?(has been|was) deleted`, `node failed to report startup`, `node(notfound|provisioning|startuptimeout)`,
			// K3s and RKE2, as they join.
			failure+` (to )?join`, `failed to (get ca certs|validate (server )?token|validate connection to cluster)`, `(retrieve|get|getting) agent config`,
			`/v1-(k3s|rke2)/[\w-]+\.crt\b.*(`+failure+`|forbidden|unauthorized)`, `validate the identity of the api server`,
			`token ca hash does not match`, `encrypted with different token`, `critical configuration (value )?mismatch`, `duplicate (node|host) ?name`,
		)},
		{probeFailing, mayClear, anyOf(
			`(liveness|readiness|startup|http) probe (fail|error)`, `failed (liveness|readiness|startup) probe`, `probe \[?[\w-]+\]? (failed|is unhealthy)`,
			failure+upTo+`(for|running) probe\b`, `:(102(48|5[1269]|57)|9099)/\w+.*(refused|fail|timeout|deadline)`, `\[-\][\w/-]+ failed`, `(healthz|readyz|livez) check failed`,
			`component \S+ is unhealthy`, `\b(kubelet|scheduler|controller[- ]manager|kube-apiserver|kube-proxy) (is )?(unhealthy|(not|isn't) (running or )?healthy)`,
			`calico/node is not ready`, `\b(bird|felix) is not (ready|live)`,
		)},
		{nodeNotReady, mayClear, anyOf(
			`\b(hosts?|nodes?)( \S+)? ((is|are|became|was) )?(still )?(not |un)ready`, `not ?ready (hosts|nodes?)`, `(node|kubelet|networkplugin)notready`,
			`kubelet (stopped|never) post`, `nodestatus(unknown|neverupdated)`, `node condition \w+ is`, `condition \w+ on node is reporting`, `pleg is not healthy`,
			`(network( plugin)?|runtime) (is )?(not ready|down)`, `cni (config uninitialized|plugin not initialized)`, `failed to report ready`,
			`not enough (\w+ ){0,3}(nodes|hosts)`, `host\(s\).{0,200}(cannot be reached|could not be contacted|inactive)`, `node(\.kubernetes\.io/| is )(unreachable|not-ready)`,
			`removing host \S+ from node lists`, `kubelet has (disk pressure|insufficient)`, `status( is now)?:? notready`, `\bnotready(,schedulingdisabled)? +(<none>|control|worker|etcd|master)`,
		)},
		{planNotApplied, mayClear, anyOf(
			`(error|failure|failed)( while| to)? apply(ing)? (the )?plan`, `error executing instruction`, `plan (\S+ )?(has )?failed`, `failure threshold exceeded for plan`,
			`error (encountered when running apply|while staging|while connecting to kubernetes cluster)`, `connection info (file|missing)`,
			`secret received was too old`, `secret to process that was older`, `applyinator\].*(exit code: -?[1-9]|`+failure+`)`,
		)},

		{probeFailing, passing, anyOf(`waiting (for|on) probes?\b`)},
		{kubeletNotUpdated, passing, anyOf(`waiting (for|on) (the )?kubelet (version )?to (be )?(update|upgrade)`)},
		{planNotApplied, passing, anyOf(`waiting (for|on) (the )?plan to be applied`, `waiting for agent to check in`)},
		{nodeNotReady, mayClear, anyOf(`\b(non-ready|failing) [a-z ]+ (machine|node)\(s\)`)},
		{nodeNotReady, passing, anyOf(`waiting for (the )?(nodes?|hosts?|kubelet|container runtime) (\S+ )?to (be|become) ready`)},
		{etcdUnhealthy, passing, anyOf(`waiting for etcd (\w+ )?to become (available|ready|healthy)`)},
		{webhookUnavailable, passing, anyOf(`waiting for (\S+ ){0,2}\S*webhook\S* (\S+ ){0,2}(to|rollout)\b`)},
	}
})
