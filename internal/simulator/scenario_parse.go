package simulator

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// ParseScenario reads a scenario from YAML or JSON, and reports every mistake in it.
func ParseScenario(data []byte) (Scenario, error) {
	var sc Scenario
	if err := parseStrictly(data, &sc); err != nil {
		return Scenario{}, err
	}
	if err := sc.normalize(); err != nil {
		return Scenario{}, err
	}
	return sc, nil
}

func parseStrictly(data []byte, into any) error {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var document yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return errors.New("the document is empty")
	} else if err != nil {
		return fmt.Errorf("not valid YAML or JSON: %w", err)
	}
	var next any
	if err := decoder.Decode(&next); next != nil || err != nil && !errors.Is(err, io.EOF) {
		return errors.New("there is more text after the first document")
	}
	if err := checkShape(document.Content[0], reflect.TypeOf(into).Elem(), "the document"); err != nil {
		return err
	}
	return document.Decode(into)
}

// checkShape compares a node with the type that it must fill. The decoder
// would find most of this too, but would explain it in Go's names.
func checkShape(node *yaml.Node, t reflect.Type, field string) error {
	wrong := func(want string) error { return fmt.Errorf("line %d: %s must be %s", node.Line, field, want) }
	switch {
	case node.Kind == yaml.AliasNode, node.Tag == "!!null":
		return nil
	case t == reflect.TypeFor[time.Duration]():
		node.Value, node.Tag = fold(node.Value), "!!str"
		if _, err := time.ParseDuration(node.Value); err != nil {
			return wrong(`a duration, such as "100ms"`)
		}
	case t.Kind() == reflect.Pointer:
		return checkShape(node, t.Elem(), field)
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		if node.Kind != yaml.MappingNode {
			return wrong("a mapping of keys to values")
		}
		if t.Kind() == reflect.Struct {
			return checkKeys(node, t)
		}
	case t.Kind() == reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			return wrong("a list")
		}
		var errs []error
		for _, item := range node.Content {
			errs = append(errs, checkShape(item, t.Elem(), "each of "+field))
		}
		return errors.Join(errs...)
	case node.Decode(reflect.New(t).Interface()) != nil, t.Kind() == reflect.Int && node.Tag == "!!float":
		return wrong(describe(t.Kind()))
	}
	return nil
}

func describe(kind reflect.Kind) string {
	switch kind {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}

func checkKeys(node *yaml.Node, t reflect.Type) error {
	var names []string
	types := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); name != "" && name != "-" {
			names, types[name] = append(names, name), field.Type
		}
	}
	var errs []error
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if key.Tag == "!!merge" {
			continue
		}
		if key.Value = fold(key.Value); types[key.Value] == nil {
			errs = append(errs, fmt.Errorf("line %d: unknown key %q; the keys here are: %s", key.Line, key.Value, strings.Join(names, ", ")))
			continue
		}
		errs = append(errs, checkShape(value, types[key.Value], key.Value))
	}
	return errors.Join(errs...)
}
