package simulator

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
)

// serveProxy serves /k8s/clusters/ID/.
func (s *Simulator) serveProxy(r *request) *reply {
	rest, ok := strings.CutPrefix(r.path, "/k8s/clusters/")
	if !ok {
		return pageNotFound()
	}
	id, path, _ := strings.Cut(rest, "/")
	c := s.byID[id]
	toSteve := path == "v1" || strings.HasPrefix(path, "v1/")
	if id == localID {
		switch {
		case toSteve:
			return c.serveSteve(r, "/k8s/clusters/"+id+"/v1")
		case (path == "api" || path == "apis") && s.rancher.version.atLeast(15, 0):
			return &reply{status: http.StatusTemporaryRedirect, header: http.Header{"Location": {"/" + path + "/"}}}
		case path == "readyz":
			return pageNotFound()
		case strings.HasPrefix(path, "apis/"+managementGroup+"/") && r.token.roleOn(c) == "":
			return &reply{status: http.StatusForbidden}
		}
		return c.serveKubernetes(r, "/"+path)
	}
	switch {
	case r.token.roleOn(c) == "":
		return accessRequest{verb: "get", resource: managementClusterResource, name: id}.forbidden(r.token.user).proxy()
	case toSteve && (c == nil || c.unreachable() != nil):
		return textReply(http.StatusInternalServerError,
			"lost connection to cluster: failed to find Session for client stv-cluster-"+id).delayed(s.nodeTimes(1.5))
	case c == nil:
		return notFound(managementClusterResource, id).proxy()
	case toSteve:
		return c.serveSteve(r, "/k8s/clusters/"+id+"/v1")
	}
	if answer := c.unreachable(); answer != nil {
		return answer
	}
	return c.serveKubernetes(r, "/"+path)
}

// serveDirect serves the local cluster's own API server.
func (s *Simulator) serveDirect(r *request) *reply {
	if r.token == nil {
		return unauthenticated(r)
	}
	return s.local.serveKubernetes(r, r.path)
}

// target is what a Kubernetes request is about.
type target struct {
	accessRequest
	apiVersion string // without the group
}

func (c *cluster) serveKubernetes(r *request, path string) *reply {
	if answer := c.serveEndpoint(r, path); answer != nil {
		return answer
	}
	parts := strings.Split(strings.Trim(path, "/"), "/")
	if parts[0] == "api" {
		parts = slices.Insert(parts, 1, "")
	} else if parts[0] != "apis" {
		return pageNotFound()
	}
	if len(parts) <= 3 {
		return c.store.discover(parts[1:])
	}
	t, ok := c.store.resolve(parts[1], parts[2], parts[3:])
	if !ok {
		return noSuchResource().kubernetes()
	}
	selector, err := fields.ParseSelector(r.query.Get("fieldSelector"))
	if err != nil {
		return badRequest(err.Error()).kubernetes()
	}
	t.verb = verbOf(r.method, t.name)
	// RBAC treats a list that selects one name as a request about that name.
	asked := t.accessRequest
	if t.verb == "list" {
		asked.name, _ = selector.RequiresExactMatch("metadata.name")
		if r.isWatch() {
			asked.verb = "watch"
		}
	}
	if !c.sim.allows(r.token, c, asked) {
		return asked.forbidden(r.token.user).kubernetes()
	}
	switch t.verb {
	case "list":
		return c.store.serveList(r, t, selector)
	case "get":
		if e := c.store.entry(t.resource, t.namespace, t.name); e != nil {
			return rawReply(http.StatusOK, c.store.render(t, e))
		}
		return notFound(t.resource, t.name).kubernetes()
	}
	return c.store.serveWrite(r, t)
}

// serveEndpoint answers the paths that are not stored resources, and returns nil for others.
func (c *cluster) serveEndpoint(r *request, path string) *reply {
	role := r.token.roleOn(c)
	if path == "/metrics" && role != roleAdmin && role != roleOwner {
		return (&apiError{
			http.StatusForbidden, "Forbidden", fmt.Sprintf("forbidden: User %q cannot get path %q", r.token.user, path),
		}).kubernetes()
	}
	if strings.HasPrefix(path, "/openapi/v3") && c.paths["/openapi/v3"] == nil {
		c.store.serveOpenAPI()
	}
	if serve := c.paths[path]; serve != nil {
		return serve(r)
	}
	switch path {
	case "/version":
		return jsonReply(http.StatusOK, c.versionInfo())
	case "/readyz", "/healthz", "/livez":
		return textReply(http.StatusOK, "ok")
	case "/metrics":
		return textReply(http.StatusOK, "# TYPE apiserver_requested_deprecated_apis gauge\n")
	case "/apis/authorization.k8s.io/v1/subjectaccessreviews":
		return c.review(r, false)
	case "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews":
		return c.review(r, true)
	}
	return nil
}

func verbOf(method, name string) string {
	switch {
	case method == http.MethodGet && name == "":
		return "list"
	case method == http.MethodPost:
		return "create"
	case method == http.MethodPut:
		return "update"
	}
	return strings.ToLower(method)
}

func (st *store) resolve(group, apiVersion string, parts []string) (t target, ok bool) {
	t.apiVersion = apiVersion
	if parts[0] == "namespaces" && len(parts) > 2 && parts[2] != "status" {
		t.namespace, parts = parts[1], parts[2:]
	}
	t.resource = st.resource(parts[0] + "." + group)
	if t.resource == nil || len(parts) > 3 || !slices.Contains(st.versions(t.resource), apiVersion) {
		return t, false
	}
	parts = append(parts, "", "")
	t.name, t.sub = parts[1], parts[2]
	inScope := t.resource.is(namespaced) == (t.namespace != "") || t.namespace == "" && t.name == ""
	return t, inScope && (t.sub == "" || t.sub == "status" && t.resource.is(hasStatus))
}

// render encodes an entry in the version that was asked for.
func (st *store) render(t target, e *entry) []byte {
	data := e.data
	if t.resource.group == capiGroup && t.apiVersion != "v1beta2" {
		both := st.sim.rancher.version.atLeast(11, 0)
		data = e.view("v1beta1 "+strconv.FormatBool(both), func(o Object) Object { return asV1beta1(o, both) })
	}
	typeMeta := `{"apiVersion":"` + t.resource.apiVersion(t.apiVersion) + `","kind":"` + t.resource.kind + `",`
	return slices.Concat([]byte(typeMeta), data[1:])
}

func (st *store) serveList(r *request, t target, byField fields.Selector) *reply {
	byLabel, err := labels.Parse(r.query.Get("labelSelector"))
	if err != nil {
		return badRequest(err.Error()).kubernetes()
	}
	after, err := base64.RawURLEncoding.DecodeString(r.query.Get("continue"))
	if err != nil {
		return badRequest("continue key is not valid: " + err.Error()).kubernetes()
	}
	for _, term := range byField.Requirements() {
		if t.resource.is(custom) && term.Field != "metadata.name" && term.Field != "metadata.namespace" {
			return badRequest("field label not supported: " + term.Field).kubernetes()
		}
	}
	if r.isWatch() {
		return st.serveWatch(r, t, byLabel, byField)
	}
	st.keepHistory(t.resource)

	listMeta := Object{"resourceVersion": strconv.Itoa(st.sim.revision)}
	if t.resource.is(custom) {
		listMeta["continue"] = ""
	}
	envelope := Object{
		"apiVersion": t.resource.apiVersion(t.apiVersion), "kind": t.resource.kind + "List", "metadata": listMeta,
	}
	metadataOnly := strings.Contains(r.header.Get("Accept"), "as=PartialObjectMetadataList")
	if metadataOnly {
		envelope["apiVersion"], envelope["kind"] = "meta.k8s.io/v1", "PartialObjectMetadataList"
	}
	limit := number(r.query.Get("limit"))
	var (
		items [][]byte
		last  *entry
	)
	for e := range st.scan(t.resource, t.namespace, byLabel, string(after)) {
		if !byField.Empty() && !byField.Matches(&entryFields{entry: e}) {
			continue
		}
		if limit > 0 && len(items) == limit {
			listMeta["continue"] = base64.RawURLEncoding.EncodeToString([]byte(last.key()))
			break
		}
		last = e
		switch {
		case metadataOnly:
			items = append(items, encode(Object{
				"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": decode(e.data)["metadata"],
			}))
		case t.resource.is(custom):
			items = append(items, st.render(t, e))
		default: // The items of a built-in list have no apiVersion or kind.
			items = append(items, e.data)
		}
	}
	return rawReply(http.StatusOK, withArray(envelope, "items", items))
}

// entryFields lets a field selector read an entry, which it decodes only if it must.
type entryFields struct {
	entry  *entry
	object Object
}

func (f *entryFields) Has(field string) bool { return f.Get(field) != "" }

func (f *entryFields) Get(field string) string {
	switch field {
	case "metadata.name":
		return f.entry.name
	case "metadata.namespace":
		return f.entry.namespace
	}
	if f.object == nil {
		f.object = decode(f.entry.data)
	}
	if value := f.object.at(strings.Split(field, ".")...); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}
