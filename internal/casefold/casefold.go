// Package casefold matches file names in any letter case.
package casefold

import (
	"strings"
	"unicode"
)

// Pattern returns a pattern for [path.Match] that matches name in any letter case.
func Pattern(name string) string {
	var pattern strings.Builder
	for _, r := range name {
		if lower, upper := unicode.ToLower(r), unicode.ToUpper(r); lower != upper {
			pattern.WriteString("[" + string(lower) + string(upper) + "]")
		} else if strings.ContainsRune(`*?[\`, r) {
			pattern.WriteString(`\` + string(r))
		} else {
			pattern.WriteRune(r)
		}
	}
	return pattern.String()
}
