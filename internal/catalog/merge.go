package catalog

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

// entry is a row of one of the catalog's lists.
type entry[T any] interface {
	// order sorts the list. Two rows that it cannot tell apart are the same row.
	order(other T) int
	// check returns the key at fault and what is wrong with it.
	check() (key string, err error)
}

// merge lays a text over the catalog. It replaces the catalog's lists and never writes into them.
func (c *Catalog) merge(content string) error {
	roots, err := parseDocuments(content)
	if err != nil {
		return err
	}
	for _, root := range roots {
		if err := c.mergeDocument(root); err != nil {
			return err
		}
	}
	return nil
}

func (c *Catalog) mergeDocument(root *yaml.Node) error {
	if isNull(root) {
		return nil
	}
	if root.Kind == yaml.ScalarNode {
		return fmt.Errorf("line %d: expected keys such as rancher_releases, found plain text; to read a file, use file()", root.Line)
	}
	var sections struct {
		CompleteThrough    date      `yaml:"complete_through"`
		Sources            yaml.Node `yaml:"sources"`
		RancherReleases    yaml.Node `yaml:"rancher_releases"`
		RancherWindows     yaml.Node `yaml:"rancher_windows"`
		KubernetesReleases yaml.Node `yaml:"kubernetes_releases"`
		RemovedAPIs        yaml.Node `yaml:"removed_apis"`
		Hazards            yaml.Node `yaml:"hazards"`
	}
	sections.CompleteThrough = c.completeThrough
	if err := decodeKeys(root, &sections); err != nil {
		return err
	}
	c.completeThrough = sections.CompleteThrough
	return errors.Join(
		mergeList(&c.sources, "sources", &sections.Sources),
		mergeList(&c.rancher, "rancher_releases", &sections.RancherReleases),
		mergeList(&c.windows, "rancher_windows", &sections.RancherWindows),
		mergeList(&c.kubernetes, "kubernetes_releases", &sections.KubernetesReleases),
		mergeList(&c.removedAPIs, "removed_apis", &sections.RemovedAPIs),
		mergeList(&c.hazards, "hazards", &sections.Hazards),
	)
}

// mergeList adds new rows, and changes only the stated keys of rows that exist.
func mergeList[T entry[T]](list *[]T, section string, rows *yaml.Node) error {
	if isNull(rows) {
		return nil
	}
	if rows.Kind != yaml.SequenceNode {
		return keyError(rows.Line, section, errors.New("expected a list of entries"))
	}
	merged := slices.Clone(*list)
	for _, node := range rows.Content {
		var row T
		if err := decodeKeys(node, &row); err != nil {
			return fmt.Errorf("%s, %w", section, err)
		}
		at, exists := slices.BinarySearchFunc(merged, row, T.order)
		if !exists {
			merged = slices.Insert(merged, at, row)
		} else if err := decodeKeys(node, &merged[at]); err != nil {
			return fmt.Errorf("%s, %w", section, err)
		}
		if key, err := merged[at].check(); err != nil {
			return fmt.Errorf("%s, %w", section, keyError(lineOf(node, key), key, err))
		}
	}
	*list = merged
	return nil
}

// decodeKeys fills a struct key by key, since the library's own errors name neither the key nor, for a version, the line.
func decodeKeys(node *yaml.Node, into any) error {
	target := reflect.ValueOf(into).Elem()
	keys := make([]string, target.NumField())
	for i := range keys {
		keys[i] = target.Type().Field(i).Tag.Get("yaml")
	}
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected keys and values, with keys out of %s", node.Line, strings.Join(keys, ", "))
	}
	seen := make([]bool, len(keys))
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		at := slices.Index(keys, text.Fold(key.Value))
		switch {
		case at < 0:
			return keyError(key.Line, key.Value, fmt.Errorf("no such key; expected one of %s", strings.Join(keys, ", ")))
		case seen[at]:
			return keyError(key.Line, key.Value, errors.New("given twice"))
		}
		seen[at] = true
		if err := decodeValue(keys[at], value, target.Field(at)); err != nil {
			return keyError(key.Line, key.Value, err)
		}
	}
	return nil
}

// foldedKeys hold words whose types belong to other packages, and so cannot fold their own letter case.
var foldedKeys = map[string]bool{"id": true, "component": true, "severity": true}

func decodeValue(key string, value *yaml.Node, field reflect.Value) error {
	field.SetZero()
	isText := field.Kind() == reflect.Struct && field.Type() != reflect.TypeFor[yaml.Node]()
	var mismatch *yaml.TypeError
	err := value.Decode(field.Addr().Interface())
	switch {
	case isText && value.Kind == yaml.MappingNode:
	case !errors.As(err, &mismatch):
		if foldedKeys[key] {
			field.SetString(text.Fold(field.String()))
		}
		return err
	case field.Kind() == reflect.Slice:
		return errors.New("expected a list of single values, in brackets")
	case field.Kind() == reflect.Bool:
		return errors.New("expected true or false")
	}
	return errors.New("expected a single value")
}

func isNull(node *yaml.Node) bool { return node.IsZero() || node.Tag == "!!null" }

func lineOf(mapping *yaml.Node, key string) int {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if text.Fold(pair[0].Value) == key {
			return pair[0].Line
		}
	}
	return mapping.Line
}

func keyError(line int, key string, err error) error {
	return fmt.Errorf("line %d, key %.64q: %w", line, key, err)
}

func readWord[T ~string](into *T, typed []byte, choices ...T) error {
	word := T(text.Fold(string(typed)))
	if word != "" && !slices.Contains(choices, word) {
		return fmt.Errorf("%.64q is not one of %q", typed, choices)
	}
	*into = word
	return nil
}

type date string

func (d *date) UnmarshalText(typed []byte) error {
	day := strings.TrimSpace(string(typed))
	if _, err := time.Parse(time.DateOnly, day); err != nil {
		return fmt.Errorf("%.64q is not a day: expected year-month-day, such as 2026-08-22", typed)
	}
	*d = date(day)
	return nil
}
