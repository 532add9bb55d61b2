package simulator

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// serveSteve serves /v1, which shows every resource of the local cluster.
func (s *Simulator) serveSteve(r *request) *reply {
	parts := strings.Split(strings.Trim(strings.TrimPrefix(r.path, "/v1"), "/"), "/")
	if parts[0] == "" {
		return jsonReply(http.StatusOK, Object{"type": "apiRoot", "links": Object{"self": r.base + "/v1"}})
	}
	st := s.local.store
	res := st.find(func(res *resource) bool {
		name, ok := strings.CutPrefix(parts[0], res.group)
		name = strings.TrimPrefix(name, ".")
		return ok && (name == res.plural || strings.EqualFold(name, res.kind))
	})
	// A type that the user cannot see, or that is not loaded yet after a start, is a 404 with no body.
	if res == nil || len(st.versions(res)) == 0 || len(parts) > 3 || !s.steveShows(r.token, res) || s.now.Before(s.rancher.steveReady) {
		return &reply{status: http.StatusNotFound}
	}
	t := target{attempt{resource: res}, st.versions(res)[0]}
	if parts = append(parts[1:], "", ""); res.is(namespaced) {
		t.namespace, parts = parts[0], parts[1:]
	}
	t.name = parts[0]
	t.verb = verbOf(r.method, t.name)
	switch {
	case t.verb == "list":
		return s.steveList(r, t)
	case t.verb == "patch":
		return noSuchResource().steve()
	case r.token.Role == roleStandard && res != settingResource, r.writes() && res == managementClusterResource:
		return (&apiError{http.StatusForbidden, "PermissionDenied", "Method " + r.method + " not supported"}).steve()
	case !s.allows(r.token, s.local, t.attempt):
		return t.forbidden(r.token.user).steve()
	case t.verb == "update":
		if err := s.updateThroughSteve(r, t); err != nil {
			return err.steve()
		}
	case t.verb != "get":
		return methodNotAllowed(r.method).steve()
	}
	if e := st.entry(res, t.namespace, t.name); e != nil {
		return rawReply(http.StatusOK, s.steveView(r, t, e))
	}
	return notFound(res, t.name).steve()
}

func (s *Simulator) steveShows(t *token, r *resource) bool {
	switch {
	case t.roleOn(s.local) != "", t.granted(r), r == provisioningResource, r.group == managementGroup:
		return true
	case r == controlPlaneResource, r == snapshotResource:
		return t.Role == roleOwner
	}
	return false
}

func steveType(r *resource) string {
	return strings.TrimPrefix(r.group+"."+strings.ToLower(r.kind), ".")
}

func (s *Simulator) steveView(r *request, t target, e *entry) []byte {
	return e.view(r.base+"/v1 "+s.rancher.version.line(), func(Object) Object {
		o := decode(s.local.store.render(t, e))
		id := strings.TrimPrefix(e.key(), "/")
		o["id"], o["type"], o["links"] = id, steveType(t.resource), Object{"self": r.base + "/v1/" + steveType(t.resource) + "s/" + id}
		state, transitioning, message := summarize(o.child("status"))
		o.set(Object{
			"name": state, "transitioning": transitioning == "yes", "error": transitioning == "error", "message": cmp.Or(message, "Resource is Ready"),
		}, "metadata", "state")
		return o
	})
}

// updateThroughSteve replaces the whole object with the body.
func (s *Simulator) updateThroughSteve(r *request, t target) *apiError {
	w := &write{sim: s, cluster: s.local, resource: t.resource}
	if body, err := parseObject(r.body); err == nil && body.str("metadata", "resourceVersion") == "" {
		return &apiError{http.StatusInternalServerError, "ServerError", "metadata.resourceVersion is required for update"}
	}
	if err := s.local.store.readWrite(r, t, w); err != nil {
		return err
	}
	for _, path := range [][]string{{"id"}, {"type"}, {"links"}, {"metadata", "state"}, {"metadata", "fields"}, {"metadata", "relationships"}} {
		w.next.set(nil, path...)
	}
	return s.local.store.commit(w)
}

var steveFilter = regexp.MustCompile(`^metadata\.(name|namespace|labels\[(.+)\])(=|~)(.*)$`)

// steveFilters reads "filter=". A labelSelector is silently ignored.
func (s *Simulator) steveFilters(r *request) (exact labels.Set, tests []func(*entry) bool, _ *apiError) {
	exact = labels.Set{}
	for _, filter := range r.query["filter"] {
		parts := steveFilter.FindStringSubmatch(filter)
		if parts == nil {
			column, _, _ := strings.Cut(filter, "=")
			return nil, nil, &apiError{http.StatusUnprocessableEntity, "InvalidBodyContent", fmt.Sprintf("column is invalid [%s]: supplied column is invalid", column)}
		}
		field, label, want := parts[1], parts[2], strings.Trim(parts[4], `"'`)
		// Before the SQL cache, "=" matched substrings too.
		substring := parts[3] == "~" || !s.rancher.version.atLeast(12, 0) && want == parts[4]
		if label != "" && !substring {
			exact[label] = want
			continue
		}
		tests = append(tests, func(e *entry) bool {
			have := e.labels[label]
			switch field {
			case "name":
				have = e.name
			case "namespace":
				have = e.namespace
			}
			return have == want || substring && strings.Contains(have, want)
		})
	}
	return exact, tests, nil
}

func (s *Simulator) steveList(r *request, t target) *reply {
	exact, tests, err := s.steveFilters(r)
	if err != nil {
		return err.steve()
	}
	var entries []*entry
	for e := range s.local.store.scan(t.resource, t.namespace, labels.SelectorFromValidatedSet(exact), "") {
		fails := func(test func(*entry) bool) bool { return !test(e) }
		get := attempt{verb: "get", resource: t.resource, namespace: e.namespace, name: e.name}
		if !slices.ContainsFunc(tests, fails) && s.allows(r.token, s.local, get) {
			entries = append(entries, e)
		}
	}
	envelope := Object{
		"type": "collection", "resourceType": steveType(t.resource), "links": Object{"self": r.base + r.path},
		"revision": strconv.Itoa(s.revision),
	}
	if len(entries) > 0 {
		envelope["count"] = len(entries)
	}
	size := number(r.query.Get("pagesize"))
	if !s.rancher.version.atLeast(12, 0) { // The SQL cache ignores "limit".
		size = cmp.Or(size, number(r.query.Get("limit")))
	}
	if size = min(size, len(entries)); size <= 0 {
		size = len(entries)
	}
	page := min(max(number(r.query.Get("page")), 1), len(entries)+1)
	first := min(max(cmp.Or(number(r.query.Get("continue")), (page-1)*size), 0), len(entries))
	end := min(first+size, len(entries))
	if end < len(entries) {
		query := maps.Clone(r.query)
		query.Set("continue", strconv.Itoa(end))
		envelope["continue"] = strconv.Itoa(end)
		envelope["pagination"] = Object{"first": r.base + r.path, "next": r.base + r.path + "?" + query.Encode(), "partial": true}
	}
	items := make([][]byte, 0, end-first)
	for _, e := range entries[first:end] {
		items = append(items, s.steveView(r, t, e))
	}
	return rawReply(http.StatusOK, withArray(envelope, "data", items))
}
