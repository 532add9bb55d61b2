package text

import "strings"

// PEM removes what an indented heredoc or an editor adds to a key or a certificate, and PEM does not allow.
func PEM(typed string) []byte {
	var clean []byte
	for line := range strings.Lines(strings.TrimPrefix(typed, "\ufeff")) {
		clean = append(clean, strings.TrimSpace(line)+"\n"...)
	}
	return clean
}
