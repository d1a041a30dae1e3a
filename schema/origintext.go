package schema

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/schema/internal/document"
)

// textPatterns match the result of extractText, for files that have no syntax tree.
type textPatterns struct {
	kindValue, slugKey, kindWord, slugWord, dataStart, otherTool *regexp.Regexp
}

var loadTextPatterns = sync.OnceValue(func() textPatterns {
	// A key may end in any quotation mark. In CUE, ! and ? mark a constraint instead of a value.
	const keyEnd = `[^\w\s!?]{0,2}[ \t]*[:=]`
	return textPatterns{
		kindValue: regexp.MustCompile(`\bkind` + keyEnd + `\W*([\w-]+)`),
		slugKey:   regexp.MustCompile(`\bslug` + keyEnd),
		kindWord:  regexp.MustCompile(`\bkind\b`),
		slugWord:  regexp.MustCompile(`\bslug\b`),
		dataStart: regexp.MustCompile(`\A\s*([-\[{%]|/\*|package |import |\W?[\w-]+` + keyEnd + `)`),
		otherTool: regexp.MustCompile(`(?m)^\W*(openapi|swagger|asyncapi|apiversion)` + keyEnd),
	}
})

// extractText returns data in lower case and without comment lines, as far as it can be decoded.
func extractText(data []byte) string {
	if decoded, err := document.DecodeText(data); err == nil {
		data = decoded
	}
	var text strings.Builder
	// UTF-16 without a byte-order mark has a NUL beside each ASCII character.
	for line := range strings.Lines(strings.ReplaceAll(string(data), "\x00", "")) {
		trimmed := strings.TrimSpace(line)
		// In CUE, `#Name: {` starts a definition.
		isComment := strings.HasPrefix(trimmed, "//") || strings.HasPrefix(trimmed, "#") && !isCUEDefinition(trimmed)
		if !isComment {
			text.WriteString(strings.ToLower(line))
		}
	}
	return text.String()
}

func isCUEDefinition(line string) bool {
	name, value, _ := strings.Cut(line, ":")
	return !strings.Contains(name, " ") && strings.ContainsAny(value, "{[")
}

// listKindValues returns the first values that follow a key "kind" in text.
func listKindValues(text string) (values []string) {
	const maxMatches = 1000
	if strings.Contains(text, "kind") {
		for _, match := range loadTextPatterns().kindValue.FindAllStringSubmatch(text, maxMatches) {
			values = append(values, match[1])
		}
	}
	return values
}

// hasArtifactText reports whether text gives a slug, and a kind that is defined.
func (cl classifier) hasArtifactText(text string) bool {
	return strings.Contains(text, "slug") && loadTextPatterns().slugKey.MatchString(text) &&
		slices.ContainsFunc(listKindValues(text), func(name string) bool { return cl.findSimilarKind(name) != "" })
}

func hasKindAndSlugWords(text string) bool {
	patterns := loadTextPatterns()
	return strings.Contains(text, "slug") && patterns.slugWord.MatchString(text) && patterns.kindWord.MatchString(text)
}

// classifyText classifies a file that has syntax errors.
func (cl classifier) classifyText(text string) origin {
	kinds := listKindValues(text)
	switch {
	case slices.ContainsFunc(kinds, isSpecificKind):
		return originWarrant
	case cl.isFixture && cl.hasArtifactText(text) && !strings.Contains(text, "<%"): // An ERB template is not valid YAML.
		return originWarrant
	case cl.isFixture || loadTextPatterns().otherTool.MatchString(text):
		return originOtherTool
	case hasKindAndSlugWords(text) || slices.ContainsFunc(kinds, cl.catalog.isDefined):
		return originWarrant
	}
	return originUnknown
}

// isCandidateName reports whether a file with an unsupported extension may have been
// meant as an artifact, a kind or a rule. Source code and media are not opened.
func isCandidateName(name string) bool {
	extensions := strings.Split(strings.ToLower(name), ".")[1:]
	for i, extension := range extensions {
		switch strings.TrimSpace(extension) {
		case "cue", "json", "jsonc", "yaml", "yml", "mg", // followed by another extension or a space
			"json5", "jsonl", "ndjson", "hjson", "toml", "jsn", "jso", "josn", "yam", "ymal", "yalm", "yaml5", "dl", "datalog", "mangle":
			return true
		case "txt", "text", "md", "markdown", "csv", "tsv":
			if i == len(extensions)-1 {
				return true
			}
		}
	}
	return len(extensions) == 0
}

// explainMisnamedFile returns a cause if s, whose extension is unsupported, appears to be meant for Warrant.
func (cl classifier) explainMisnamedFile(s *sourceFile) (cause, remedy string) {
	text, extension := extractText(s.data), path.Ext(s.name)
	if cl.isFixture && !slices.ContainsFunc(listKindValues(text), isSpecificKind) {
		return "", ""
	}
	isArtifact := false
	switch strings.ToLower(extension) {
	case ".md", ".markdown":
		// Only front matter counts: the body may quote an example.
		rest, hasFrontMatter := strings.CutPrefix(text, "---\n")
		frontMatter, _, _ := strings.Cut(rest, "\n---")
		isArtifact, text = hasFrontMatter && cl.hasArtifactText(frontMatter), ""
	case ".csv", ".tsv":
		header, rows, _ := strings.Cut(text, "\n")
		isArtifact = hasKindAndSlugWords(header) && slices.ContainsFunc(cl.catalog.Kinds(), func(kind string) bool { return strings.Contains(rows, kind) })
	default:
		isArtifact = loadTextPatterns().dataStart.MatchString(text) && cl.hasArtifactText(text) && cl.classifyText(text) == originWarrant
	}
	reason := fmt.Sprintf("the extension %q is not read", extension)
	if extension == "" {
		reason = "it has no extension"
	}
	switch {
	case isArtifact:
		return "the file looks like an artifact, but " + reason, "save it as .yaml, .yml, .json, .jsonc or .cue"
	case text != "" && strings.Contains(strings.ToLower(path.Base(s.name)), ".kind."):
		return "the file looks like the definition of a kind, but " + reason, "save it as .kind.cue, .kind.json or .kind.yaml"
	case slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return strings.HasPrefix(line, "violation(") }):
		return "the file looks like a rule, but " + reason, "save it as .mg"
	}
	return "", ""
}
