package simulator

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/testutil/recording"
)

// recordedEstate has the clusters of the recorded Rancher, under their ids.
const recordedEstate = `
rancher: {version: v2.14.3, install: helm}
node_time: 6s
clusters:
  - {name: live, id: c-m-x72lbmfl, version: v1.33.7+rke2r1, workers: 2, labels: {env: live}}
  - {name: empty, id: c-m-29db4vg8, version: v1.33.7+rke2r1, labels: {env: dev}}
  - {name: scratch, id: c-m-vsdns94f, version: v1.33.7+rke2r1, labels: {env: prod}}
  - {name: k3s-empty, id: c-m-77ncl7dg, version: v1.33.7+k3s1, labels: {env: dev}}
  - {name: imported, id: c-v7xzj, kind: imported-rke2, version: v1.34.3+rke2r1, workers: 1}
`

// notReplayed are the recordings that are not replayed here, with the reason.
var notReplayed = map[string]string{
	"timeline-":                      "compared as sequences, in timeline_test.go",
	"v3-cluster-put-partial":         "its answers were not recorded whole",
	"imported-v3-cluster-upgrading":  "its answer was not recorded whole",
	"imported-v3-put-version-guards": "compared by its effects, in kinds_test.go",
	"v3-token-create":                "tokens are made by the scenario",
	"v3-crtb-create":                 "users hold their roles without stored bindings",
	"-subscribe":                     "the provider opens no WebSocket",
	"-watch":                         "compared line by line, in watch_test.go",
	"releases-rke2-channels":         "the provider reads no channels",
	"v3-crtb-list":                   "users hold their roles without stored bindings",
}

func loadRecording(t testing.TB, name string) Object {
	t.Helper()
	var loaded Object
	recording.Decode(t, "wire/"+name+".json", &loaded)
	return loaded
}

func TestReplay_RecordedRequests_GetSameStatusAndShape(t *testing.T) {
	for _, name := range recording.Names(t, "*") {
		inName := func(part string) bool { return strings.Contains(name, part) }
		if slices.ContainsFunc(slices.Collect(maps.Keys(notReplayed)), inName) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			recorded := loadRecording(t, name)
			exchanges := recorded.items("exchanges")
			if exchanges == nil {
				exchanges = []Object{recorded}
			}
			simulate(t, recordedEstate, func(_ *testing.T, b *harness) {
				r := &replay{harness: b, name: name, versions: map[string]string{}}
				r.arrange()
				for i, exchange := range exchanges {
					r.exchange(i, exchange.child("request"), exchange.child("response"))
				}
			})
		})
	}
}

// replay sends one recording's requests, with the simulator's names in place of the recorded ones.
type replay struct {
	*harness
	name string
	// versions maps recorded resourceVersions to the simulator's.
	versions map[string]string
	// ids are pairs of a recorded cluster's id and the id that it was created under here.
	ids  []string
	last answer
}

// arrange sets up the state in which the recording was made.
func (r *replay) arrange() {
	has := func(part string) bool { return strings.Contains(r.name, part) }
	live := strings.Replace(prodPath, "prod", "live", 1)
	switch {
	case has("-create"):
		for _, name := range []string{"empty", "scratch", "imported"} {
			r.must(r.RemoveCluster(name))
		}
	case has("nonodes-"):
		r.must(r.RemoveCluster("empty"))
		r.send(loadRecording(r.t, "k8s-provcluster-create").child("request"))
		r.ids = []string{"c-m-29db4vg8", r.ClusterID("empty")}
	case has("-before-connect"):
		r.must(r.RemoveCluster("imported"))
		r.send(loadRecording(r.t, "imported-v3-create").child("request"))
		r.ids = []string{"c-v7xzj", r.ClusterID("imported")}
	case has("webhook-down"):
		r.must(r.AddFault("rancher", Fault{Type: "webhook_down"}))
	case has("never-connected"):
		r.must(r.AddFault("empty", Fault{Type: "never_connected"}))
	case has("disconnected"):
		r.must(r.AddFault("imported", Fault{Type: "agent_disconnected"}))
	case has("imported-upgrade-plans"):
		r.must(r.SetVersion("imported", "v1.35.7+rke2r1"))
		r.sleepNodeTimes(0.5)
	case has("failed-"), has("upgrading-") && !has("patch"):
		if has("failed-") {
			r.must(r.AddFault("live", Fault{Type: "plan_failed", Node: "worker-1"}))
		}
		r.call(http.StatusOK, http.MethodPatch, live, Object{"spec": Object{"kubernetesVersion": "v1.34.3+rke2r1"}})
		r.sleepNodeTimes(2)
	case has("put-stale"):
		r.versions["2351"] = "1"
	}
}

func (r *replay) send(creation Object) {
	r.call(http.StatusCreated, http.MethodPost, creation.str("path"), creation["body"])
}

func (r *replay) tokenFor(as string) string {
	spec := TokenSpec{Role: as, Clusters: []string{"empty"}}
	switch {
	case as == "admin":
		return r.Token()
	case as == "nobody":
		return ""
	case r.name == "auth-expired-token":
		spec = TokenSpec{TTL: -1}
	case r.name == "auth-unknown-token":
		return "token-nope1:secret"
	case r.name == "auth-wrong-secret":
		return r.Token() + "x"
	case r.name == "rbac-cluster-owner-with-nodes":
		spec.Clusters = []string{"live"}
	case r.name == "cluster-user-access":
		spec = TokenSpec{Role: roleStandard}
	}
	bearer, err := r.NewToken(spec)
	r.must(err)
	return bearer
}

var (
	recordedVersion  = regexp.MustCompile(`"resourceVersion":"(\d+)"`)
	recordedMachine  = regexp.MustCompile(`custom-[0-9a-f]{12}`)
	recordedToken    = regexp.MustCompile(`token-[0-9a-z]{5}`)
	recordedContinue = regexp.MustCompile(`continue=eyJ.*`)
)

func (r *replay) exchange(i int, request, want Object) {
	r.t.Helper()
	// Not modelled: the public settings that /v1 shows without a token, and checks against a CRD's schema.
	if request.str("as") == "nobody" && want.num("status") == http.StatusForbidden ||
		strings.Contains(request.str("path"), "fieldValidation") {
		return
	}
	live := r.byID["c-m-x72lbmfl"]
	if r.name == "cluster-user-access" && i == 1 {
		r.must(r.AddFault("live", Fault{Type: "cluster_user_denied"}))
	}
	rename := strings.NewReplacer(
		append(r.ids, "c-m-22tb62m4", live.id, "c-m-tx6tvpld", live.id, "u-7lo77p2a24", live.user())...)
	path := rename.Replace(request.str("path"))
	path = recordedMachine.ReplaceAllString(path,
		r.local.store.list(machineResource, "", map[string]string{ownerLabels[0]: "live"})[0].name())
	path = recordedToken.ReplaceAllString(path, strings.Split(r.Token(), ":")[0])
	path = recordedContinue.ReplaceAllString(path, "continue="+r.last.str("metadata", "continue"))

	var body any
	if request["body"] != nil {
		body = recordedVersion.ReplaceAllStringFunc(rename.Replace(string(encode(request["body"]))),
			func(field string) string {
				if recorded := recordedVersion.FindStringSubmatch(field)[1]; r.versions[recorded] == "" {
					r.bearer = r.Token()
					r.versions[recorded] = r.read(path).str("metadata", "resourceVersion")
				}
				return `"resourceVersion":"` + r.versions[recordedVersion.FindStringSubmatch(field)[1]] + `"`
			})
	}
	r.bearer = r.tokenFor(request.str("as"))
	got, err := r.try(request.str("method"), path, request.str("headers", "Content-Type"), body)
	r.must(err)
	r.last = got
	for _, difference := range differences(got, want) {
		r.t.Errorf("%s %s: %s", request.str("method"), path, difference)
	}
}

func differences(got answer, want Object) []string {
	if got.status != want.num("status") {
		return []string{fmt.Sprintf("status %d (%s), want %d", got.status, got.text, want.num("status"))}
	}
	var found []string
	gotType, _, _ := strings.Cut(got.header.Get("Content-Type"), ";")
	wantType, _, _ := strings.Cut(want.str("headers", "Content-Type"), ";")
	if wantType != "" && want["body"] != "" && gotType != wantType {
		found = append(found, fmt.Sprintf("content type %q, want %q", gotType, wantType))
	}
	body := want.child("body")
	if text, isText := want["body"].(string); isText && !strings.HasPrefix(text, "(cut") && text != got.text {
		found = append(found, fmt.Sprintf("body %q, want %q", got.text, text))
	}
	// A SelfSubjectAccessReview was recorded as its status alone.
	if allowed, isReview := cmp.Or(body["allowed"], body.at("status", "allowed")).(bool); isReview {
		if got.flag("status", "allowed") != allowed {
			found = append(found, fmt.Sprintf("allowed is not %t", allowed))
		}
		return found
	}
	if got.status >= http.StatusBadRequest {
		for field, value := range body {
			_, present := got.Object[field]
			isFreeText := field == "Message" || field == "message" || field == "details"
			if !present || !isFreeText && fmt.Sprint(value) != fmt.Sprint(got.Object[field]) {
				found = append(found, fmt.Sprintf("%s is %v, want %v", field, got.Object[field], value))
			}
		}
		return found
	}
	for _, path := range requiredFields {
		if hasPath(body, strings.Split(path, ".")) && !hasPath(got.Object, strings.Split(path, ".")) {
			found = append(found, path+" is missing")
		}
	}
	if cut := body["spec"] != nil && body["kind"] == nil || body["(cut) keys"] != nil; cut {
		return found
	}
	return append(found, shapeDifferences("", got.Object, body)...)
}

// requiredFields are fields that an upgrade depends on. The simulator may leave others out.
var requiredFields = strings.Fields(`
	id type apiVersion kind items data metadata.name metadata.resourceVersion metadata.generation
	spec.kubernetesVersion spec.displayName status.conditions status.clusterName status.observedGeneration
	status.agentConnected status.appliedSpec.kubernetesVersion status.nodeRef.name status.nodeInfo.kubeletVersion
	status.version.gitVersion gitVersion name driver provider state transitioning conditions version.gitVersion
	agentImage fleetWorkspaceName value default source expired expiresAt ttl Version RancherPrime
	pagination.limit pagination.total revision items.status.nodeInfo.kubeletVersion items.status.nodeRef.name
	items.status.conditions items.status.deprecated.v1beta1.conditions data.id
	data.info.kubernetes.kubeletVersion data.controlPlane data.requestedHostname data.unschedulable
	data.maxChannelServerVersion`)

func hasPath(o Object, path []string) bool {
	value, present := o[path[0]]
	if !present || len(path) == 1 {
		return present
	}
	return slices.ContainsFunc(append(o.items(path[0]), asObject(value)), func(inner Object) bool {
		return hasPath(inner, path[1:])
	})
}

// optional are fields whose keys are data, or that come and go with an object's
// state: most of the recorded clusters had no nodes yet.
var optional = strings.Fields(`
	labels annotations nodeLabels nodeAnnotations links actions machineGlobalConfig serverArgs agentArgs
	featureVersions reason message lastUpdateTime lastTransitionTime continue pagination revision chartValues
	ready agentDeployed clientSecretName version apiEndpoint caCert`)

// shapeDifferences finds the fields that the simulator has and the recording lacks, or has with another type.
func shapeDifferences(path string, got, want any) []string {
	text, isText := want.(string)
	if got == nil || want == nil || isText && (strings.HasPrefix(text, "(cut") || path == ".data" || path == ".items") {
		return nil
	}
	var found []string
	switch wanted := asObject(want); {
	case wanted != nil && asObject(got) != nil:
		for field, value := range asObject(got) {
			if _, recorded := wanted[field]; slices.Contains(optional, field) {
				continue
			} else if !recorded {
				found = append(found, path+"."+field+" is not in the recording")
			}
			found = append(found, shapeDifferences(path+"."+field, value, wanted[field])...)
		}
	case asObject(got) == nil && path == "":
	case fmt.Sprintf("%T", got) != fmt.Sprintf("%T", want):
		found = append(found, fmt.Sprintf("%s is a %T, want a %T", path, got, want))
	default:
		union := Object{}
		for _, item := range (Object{"list": want}).items("list") {
			union.merge(item)
			maps.Copy(union, nulls(item))
		}
		if items := (Object{"list": got}).items("list"); len(items) > 0 && len(union) > 0 {
			found = shapeDifferences(path+"[]", items[0], union)
		}
	}
	return found
}

func nulls(o Object) Object {
	kept := maps.Clone(o)
	maps.DeleteFunc(kept, func(_ string, value any) bool { return value != nil })
	return kept
}
