package simulator

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Object is a Kubernetes object, or a part of one. It is untyped because the
// simulator, like an API server, must keep fields that it knows nothing about.
type Object map[string]any

func asObject(value any) Object {
	switch value := value.(type) {
	case Object:
		return value
	case map[string]any:
		return value
	}
	return nil
}

// encode marshals values that the simulator built, so a failure is a bug here.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("simulator: encoding %T: %v", value, err))
	}
	return data
}

// decode is the inverse of encode.
func decode(data []byte) Object {
	var o map[string]any
	if err := json.Unmarshal(data, &o); err != nil {
		panic(fmt.Sprintf("simulator: decoding a stored object: %v", err))
	}
	return o
}

// sameJSON compares values whatever Go types hold them.
func sameJSON(a, b any) bool { return bytes.Equal(encode(a), encode(b)) }

func (o Object) clone() Object { return decode(encode(o)) }

func (o Object) at(path ...string) any {
	var value any = o
	for _, key := range path {
		value = asObject(value)[key]
	}
	return value
}

func (o Object) child(path ...string) Object { return asObject(o.at(path...)) }

func (o Object) str(path ...string) string {
	text, _ := o.at(path...).(string)
	return text
}

func (o Object) flag(path ...string) bool { return o.at(path...) == true }

func (o Object) num(path ...string) int {
	switch value := o.at(path...).(type) {
	case float64:
		return int(value)
	case int:
		return value
	}
	return 0
}

// items returns the objects of an array. They share memory with o.
func (o Object) items(path ...string) []Object {
	switch values := o.at(path...).(type) {
	case []Object:
		return values
	case []any:
		objects := make([]Object, 0, len(values))
		for _, value := range values {
			if object := asObject(value); object != nil {
				objects = append(objects, object)
			}
		}
		return objects
	}
	return nil
}

func (o Object) stringMap(path ...string) map[string]string {
	if typed, ok := o.at(path...).(map[string]string); ok {
		return typed
	}
	texts := map[string]string{}
	for key, value := range o.child(path...) {
		texts[key] = fmt.Sprint(value)
	}
	return texts
}

// set stores a value, making the objects on the way. A nil value removes the field.
func (o Object) set(value any, path ...string) {
	last := len(path) - 1
	if value == nil {
		delete(o.child(path[:last]...), path[last])
		return
	}
	for _, key := range path[:last] {
		if asObject(o[key]) == nil {
			o[key] = Object{}
		}
		o = asObject(o[key])
	}
	o[path[last]] = value
}

// merge applies patch as a JSON merge patch (RFC 7386).
func (o Object) merge(patch Object) {
	for key, value := range patch {
		nested := asObject(value)
		switch {
		case value == nil:
			delete(o, key)
		case nested == nil:
			o[key] = value
		default:
			if o.child(key) == nil {
				o[key] = Object{}
			}
			o.child(key).merge(nested)
		}
	}
}

func (o Object) name() string      { return o.str("metadata", "name") }
func (o Object) namespace() string { return o.str("metadata", "namespace") }

// meta builds an object's metadata.
func meta(namespace, name string, labels map[string]string) Object {
	m := Object{"name": name}
	if namespace != "" {
		m["namespace"] = namespace
	}
	if len(labels) > 0 {
		texts := Object{}
		for key, value := range labels {
			texts[key] = value
		}
		m["labels"] = texts
	}
	return m
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// condition is one entry of a status.conditions array.
type condition struct{ kind, status, reason, message string }

func isTrue(kind string) condition { return condition{kind: kind, status: "True"} }

func waiting(kind, message string) condition {
	return condition{kind, "Unknown", "Waiting", message}
}

// Rancher's objects date a condition with one field, and Kubernetes' with another.
const (
	rancherStamp    = "lastUpdateTime"
	kubernetesStamp = "lastTransitionTime"
)

// setCondition adds or replaces a condition in o["conditions"].
func (o Object) setCondition(c condition, stamp string, now time.Time) {
	entry := Object{"type": c.kind, "status": c.status, stamp: timestamp(now)}
	if c.reason != "" {
		entry["reason"] = c.reason
	}
	if c.message != "" {
		entry["message"] = c.message
	}
	conditions := o.items("conditions")
	for i, old := range conditions {
		if old.str("type") != c.kind {
			continue
		}
		if old.str("status") == c.status && (stamp == kubernetesStamp || old.str("message") == c.message) {
			entry[stamp] = old[stamp]
		}
		conditions[i] = entry
		o["conditions"] = conditions
		return
	}
	o["conditions"] = append(conditions, entry)
}

// condition reads one of o["conditions"]; its status is empty if it is absent.
func (o Object) condition(kind string) condition {
	for _, c := range o.items("conditions") {
		if c.str("type") == kind {
			return condition{kind, c.str("status"), c.str("reason"), c.str("message")}
		}
	}
	return condition{kind: kind}
}

// toObject copies anything that encodes to a JSON object.
func toObject(value any) (Object, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("an object cannot be written as JSON: %w", err)
	}
	return parseObject(data)
}

// parseObject reads JSON that came from outside.
func parseObject(data []byte) (Object, error) {
	var o map[string]any
	if err := json.Unmarshal(data, &o); err != nil {
		return nil, fmt.Errorf("not a JSON object: %w", err)
	}
	if o == nil {
		return nil, errors.New("not a JSON object: null")
	}
	return o, nil
}
