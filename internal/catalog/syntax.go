package catalog

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rancherupgrade/terraform-provider-rancherupgrade/internal/text"
)

var (
	// pasted undoes what editors and web pages do to a text.
	pasted = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n", "\u00a0", " ")
	// wrapping is a Markdown fence or a whole-line comment in JSON, both of which YAML would take for text.
	wrapping    = regexp.MustCompile("(?m)^(```[ \\w]*|[ \\t]*//.*)$")
	errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
)

// parseDocuments returns the root of each document of a YAML or JSON text.
func parseDocuments(content string) ([]*yaml.Node, error) {
	content = wrapping.ReplaceAllString(pasted.Replace(content), "")
	roots, err := decodeDocuments(content)
	if err == nil {
		return roots, nil
	}
	// The library names the line where the enclosing block began, or none. The fault is on the first line that brings the error about.
	lines := strings.SplitAfter(content, "\n")
	at := sort.Search(len(lines)-1, func(i int) bool {
		_, early := decodeDocuments(strings.Join(lines[:i+1], ""))
		return early != nil && early.Error() == err.Error()
	})
	cause := text.Clean(errorPrefix.ReplaceAllString(err.Error(), ""))
	if isJSON := strings.HasPrefix(strings.TrimSpace(content), "{"); !isJSON && strings.HasPrefix(strings.TrimLeft(lines[at], " "), "\t") {
		cause = "it is indented with a tab, and YAML takes only spaces"
	}
	return nil, fmt.Errorf("not valid YAML or JSON: line %d: %s", at+1, cause)
}

func decodeDocuments(content string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content[0])
	}
}
