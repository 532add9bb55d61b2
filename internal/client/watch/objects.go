package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// Meta is the metadata by which events are selected.
type Meta struct {
	Namespace       string            `json:"namespace"`
	Name            string            `json:"name"`
	ResourceVersion string            `json:"resourceVersion"`
	Labels          map[string]string `json:"labels"`
}

// Event is a change of one object.
type Event struct {
	Meta      Meta
	IsDeleted bool
	// Object is JSON. It is decoded only if it is selected, and is not kept.
	Object []byte
}

func decodeEvent(object []byte) (Event, error) {
	var fields struct {
		Metadata Meta `json:"metadata"`
	}
	if json.Unmarshal(object, &fields) != nil || fields.Metadata.ResourceVersion == "" {
		return Event{}, errGarbled
	}
	return Event{Meta: fields.Metadata, Object: object}, nil
}

// isNewer compares the resourceVersions of one kind. It is false if either is not a number.
func isNewer(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order > 0
}

// Item is an object that has only the fields of T, with what identifies it.
type Item[T any] struct {
	Object       T
	key, version string
}

func keyOf(meta Meta) string { return meta.Namespace + "/" + meta.Name }

// UnmarshalJSON decodes a Kubernetes object.
func (i *Item[T]) UnmarshalJSON(encoded []byte) error {
	// One with no resourceVersion is still of use to the caller. The next event replaces it.
	event, _ := decodeEvent(encoded)
	i.key, i.version = keyOf(event.Meta), event.Meta.ResourceVersion
	return json.Unmarshal(encoded, &i.Object)
}

// Objects is the result of a get or a list.
type Objects[T any] struct {
	Items []Item[T]
	// Version is that of a list.
	Version string
}

// Values returns the objects in a new slice.
func (o Objects[T]) Values() (values []T) {
	for _, item := range o.Items {
		values = append(values, item.Object)
	}
	return values
}

func (o Objects[T]) sameAs(other any) bool {
	objects, _ := other.(Objects[T])
	return slices.EqualFunc(o.Items, objects.Items, func(a, b Item[T]) bool {
		return a.key == b.key && a.version == b.version
	})
}

func (o Objects[T]) newestVersion() (newest string) {
	for _, item := range o.Items {
		if newest == "" || isNewer(item.version, newest) {
			newest = item.version
		}
	}
	return newest
}

// with ignores an event that is older than what a direct read has shown.
func (o Objects[T]) with(event Event) (Objects[T], bool) {
	version, key := event.Meta.ResourceVersion, keyOf(event.Meta)
	at := slices.IndexFunc(o.Items, func(item Item[T]) bool { return item.key == key })
	if isNewer(o.Version, version) || at >= 0 && isNewer(o.Items[at].version, version) {
		return o, true
	}
	items := slices.Clone(o.Items)
	if at >= 0 {
		items = slices.Delete(items, at, at+1)
	}
	if !event.IsDeleted {
		item := Item[T]{key: key, version: version}
		if json.Unmarshal(event.Object, &item.Object) != nil {
			return o, false
		}
		at, _ = slices.BinarySearchFunc(items, item, func(a, b Item[T]) int { return cmp.Compare(a.key, b.key) })
		items = slices.Insert(items, at, item)
	}
	return Objects[T]{Items: items, Version: o.Version}, true
}

// List returns the Read of a list. coversSource says that the list has all that the source watches.
func List[T any](
	key string, source Source, selects func(Meta) bool, coversSource bool,
	direct func(context.Context) (Objects[T], error),
) Read[Objects[T]] {
	read := Read[Objects[T]]{
		Key: key, Direct: direct, Source: &source, Selects: selects,
		Apply: Objects[T].with, newestVersion: Objects[T].newestVersion,
	}
	if coversSource {
		read.listVersion = func(listed Objects[T]) string { return listed.Version }
	}
	return read
}

// Get returns the Read of one object. Its value has exactly one item, unless there is an error.
func Get[T any](
	key string, source Source, selects func(Meta) bool, direct func(context.Context) (Item[T], error),
) Read[Objects[T]] {
	read := List(key, source, selects, false, func(ctx context.Context) (Objects[T], error) {
		item, err := direct(ctx)
		return Objects[T]{Items: []Item[T]{item}}, err
	})
	read.Apply = func(before Objects[T], event Event) (Objects[T], bool) {
		after, ok := before.with(event)
		// Only the server's own error says that the object is gone.
		return after, ok && len(after.Items) == 1
	}
	return read
}
