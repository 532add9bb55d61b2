package simulator

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// store holds the objects of one cluster's API server.
type store struct {
	sim     *Simulator
	cluster *cluster
	tables  map[*resource]*table
	added   []*resource // CRDs that only this cluster has
}

// table holds the objects of one resource, in the order of their keys.
type table struct {
	entries map[string]*entry
	keys    []string
	owned   map[string][]string // keys, by the value of an ownerLabel
	history *history            // nil until a client lists or watches the resource
}

// Every cluster's Machines and snapshots share a namespace. Indexing these
// labels keeps the cost of one cluster's list independent of the estate's size.
var ownerLabels = []string{"cluster.x-k8s.io/cluster-name", "rke.cattle.io/cluster-name"}

// entry is one stored object, encoded without its apiVersion and kind.
type entry struct {
	namespace, name string
	labels          labels.Set
	data            []byte
	views           map[string][]byte
}

func (e *entry) key() string { return objectKey(e.namespace, e.name) }

func objectKey(namespace, name string) string { return namespace + "/" + name }

// view caches another API's rendering of the entry, which a write discards.
func (e *entry) view(name string, render func(Object) Object) []byte {
	if e.views[name] == nil {
		if e.views == nil {
			e.views = map[string][]byte{}
		}
		e.views[name] = encode(render(decode(e.data)))
	}
	return e.views[name]
}

func (st *store) resources() []*resource { return slices.Concat(standardResources, st.added) }

func (st *store) find(match func(*resource) bool) *resource {
	for _, list := range [][]*resource{standardResources, st.added} {
		if i := slices.IndexFunc(list, match); i >= 0 {
			return list[i]
		}
	}
	return nil
}

// resource finds a type by a name such as "pods" or "jobs.batch", or returns nil.
func (st *store) resource(name string) *resource {
	plural, group, _ := strings.Cut(name, ".")
	return st.find(func(r *resource) bool { return r.plural == plural && r.group == group })
}

// install adds a CRD to this cluster, unless the kind is known already.
func (st *store) install(apiVersion, kind string, traits trait) *resource {
	group, name, grouped := strings.Cut(apiVersion, "/")
	if !grouped {
		group, name = "", apiVersion
	}
	if known := st.find(func(r *resource) bool { return r.group == group && r.kind == kind }); known != nil {
		return known
	}
	plural := strings.ToLower(kind) + "s"
	if stem, ok := strings.CutSuffix(plural, "ys"); ok && !strings.HasSuffix(stem, "a") {
		plural = stem + "ies"
	} else if strings.HasSuffix(plural, "ss") {
		plural = strings.ToLower(kind) + "es"
	}
	r := &resource{group: group, plural: plural, kind: kind, versions: []served{{name: name}}, traits: traits | custom}
	st.added = append(st.added, r)
	return r
}

// versions lists the API versions in which this cluster serves a resource now.
func (st *store) versions(r *resource) []string {
	rancher := st.sim.rancher.version
	minor := versionOf(st.cluster.serverVersion).minor
	if r.is(ofRancher) {
		if !st.cluster.isLocal() {
			return nil
		}
		minor = rancher.minor
	}
	var names []string
	for _, v := range r.versions {
		tooEarly := r.group == capiGroup && v.name == "v1beta1" && !rancher.atLeast(6, 4)
		if minor >= v.since && (v.until == 0 || minor <= v.until) && !tooEarly {
			names = append(names, v.name)
		}
	}
	return names
}

func (st *store) entry(r *resource, namespace, name string) *entry {
	if t := st.tables[r]; t != nil {
		return t.entries[objectKey(namespace, name)]
	}
	return nil
}

// get returns a private copy of an object, or nil.
func (st *store) get(r *resource, namespace, name string) Object {
	if e := st.entry(r, namespace, name); e != nil {
		return decode(e.data)
	}
	return nil
}

// scan yields the entries that follow a key, in one namespace or, for "", in all.
func (st *store) scan(r *resource, namespace string, selector labels.Selector, after string) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		t := st.tables[r]
		if t == nil {
			return
		}
		keys := t.keys
		for _, label := range ownerLabels {
			if owner, ok := selector.RequiresExactMatch(label); ok {
				keys = t.owned[owner]
			}
		}
		if namespace != "" {
			after = max(after, objectKey(namespace, ""))
		}
		first, found := slices.BinarySearch(keys, after)
		if found {
			first++
		}
		for _, key := range keys[first:] {
			e := t.entries[key]
			if namespace != "" && e.namespace != namespace || selector.Matches(e.labels) && !yield(e) {
				return
			}
		}
	}
}

// list returns copies of the objects that have all the given labels.
func (st *store) list(r *resource, namespace string, having map[string]string) []Object {
	var objects []Object
	for e := range st.scan(r, namespace, labels.SelectorFromValidatedSet(having), "") {
		objects = append(objects, decode(e.data))
	}
	return objects
}

// put creates or replaces an object, as a controller would: nothing is checked.
func (st *store) put(r *resource, o Object) {
	delete(o, "apiVersion")
	delete(o, "kind")
	m := o.child("metadata")
	st.sim.revision++
	m["resourceVersion"] = strconv.Itoa(st.sim.revision)
	if m["uid"] == nil {
		m["uid"] = fmt.Sprintf("00000000-0000-4000-8000-%012x", st.sim.revision)
	}
	if m["creationTimestamp"] == nil {
		m["creationTimestamp"] = timestamp(st.sim.now)
	}
	if m["generation"] == nil && (r.is(custom) || r.group != "" && r.is(hasStatus)) {
		m["generation"] = 1
	}
	e := &entry{namespace: o.namespace(), name: o.name(), labels: o.stringMap("metadata", "labels"), data: encode(o)}
	t := st.table(r)
	old := t.entries[e.key()]
	if old != nil {
		t.reindex(old, withoutKey)
	}
	t.entries[e.key()], t.keys = e, withKey(t.keys, e.key())
	t.reindex(e, withKey)
	st.publish(r, old, e)
}

func (st *store) table(r *resource) *table {
	if st.tables[r] == nil {
		st.tables[r] = &table{entries: map[string]*entry{}, owned: map[string][]string{}}
	}
	return st.tables[r]
}

// edit changes an object in place. It does nothing if the object is absent,
// and keeps the resourceVersion if the object comes out the same.
func (st *store) edit(r *resource, namespace, name string, change func(Object)) {
	e := st.entry(r, namespace, name)
	if e == nil {
		return
	}
	o := decode(e.data)
	change(o)
	if !bytes.Equal(encode(o), e.data) {
		st.put(r, o)
	}
}

func (st *store) remove(r *resource, namespace, name string) {
	e := st.entry(r, namespace, name)
	if e == nil {
		return
	}
	st.sim.revision++
	t := st.tables[r]
	t.reindex(e, withoutKey)
	t.keys = withoutKey(t.keys, e.key())
	delete(t.entries, e.key())
	st.publish(r, e, nil)
	if r == namespaceResource {
		for contained := range st.tables {
			st.removeAll(contained, name, nil)
		}
	}
}

func (st *store) removeAll(r *resource, namespace string, having map[string]string) {
	for _, e := range slices.Collect(st.scan(r, namespace, labels.SelectorFromValidatedSet(having), "")) {
		st.remove(r, e.namespace, e.name)
	}
}

func (st *store) ensureNamespace(name string) {
	if name != "" && st.entry(namespaceResource, "", name) == nil {
		st.put(namespaceResource, Object{
			"metadata": meta("", name, map[string]string{"kubernetes.io/metadata.name": name}),
			"status":   Object{"phase": "Active"},
		})
	}
}

// apply stores a manifest of any kind, with its namespace and CRD if they are
// missing. It is merged into an object of the same name, if there is one.
func (st *store) apply(manifest Object) error {
	if manifest.str("apiVersion") == "" || manifest.str("kind") == "" || manifest.name() == "" {
		return errors.New("an object needs apiVersion, kind and metadata.name")
	}
	var traits trait
	if manifest.namespace() != "" {
		traits = namespaced
	}
	r := st.install(manifest.str("apiVersion"), manifest.str("kind"), traits)
	if r.is(namespaced) != (traits == namespaced) {
		return fmt.Errorf("%s %q: metadata.namespace must be given for namespaced kinds, and only for them",
			r.kind, manifest.name())
	}
	st.ensureNamespace(manifest.namespace())
	o := st.get(r, manifest.namespace(), manifest.name())
	if o == nil {
		o = Object{}
	}
	o.merge(manifest)
	st.put(r, o)
	return nil
}

// seed is apply for manifests that the simulator wrote, where an error is a bug.
func (st *store) seed(manifests ...Object) {
	for _, manifest := range manifests {
		if err := st.apply(manifest); err != nil {
			panic("simulator: " + err.Error())
		}
	}
}

func (t *table) reindex(e *entry, change func([]string, string) []string) {
	for _, label := range ownerLabels {
		if owner, ok := e.labels[label]; ok {
			t.owned[owner] = change(t.owned[owner], e.key())
		}
	}
}

func withKey(keys []string, key string) []string {
	if i, found := slices.BinarySearch(keys, key); !found {
		return slices.Insert(keys, i, key)
	}
	return keys
}

func withoutKey(keys []string, key string) []string {
	if i, found := slices.BinarySearch(keys, key); found {
		return slices.Delete(keys, i, i+1)
	}
	return keys
}
