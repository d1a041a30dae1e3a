package certificate

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// maxMessageSize is how many bytes of a message or a fact a certificate keeps.
const maxMessageSize = 300

// A redactor removes secrets and absolute paths from text.
type redactor struct {
	mask func(string) string
	// rootDirectories lists the directories under "/". It is called only if a name appears to contain a path.
	rootDirectories func() []string
}

func newRedactor(mask func(string) string) redactor {
	return redactor{mask, sync.OnceValue(func() []string {
		names := strings.Fields("Users Volumes builds home mnt nix opt private root srv tmp usr var workspace")
		entries, _ := os.ReadDir("/") // On an error, use only the common names.
		for _, e := range entries {
			names = append(names, e.Name())
		}
		return names
	})}
}

// redactMessage returns a prefix of text, without variable values or absolute paths.
func (r redactor) redactMessage(text string) string {
	// Mask before truncating, which could leave a partial secret.
	text = strings.TrimSpace(r.mask(text))
	text = shortenPaths(text[:min(len(text), 16*maxMessageSize)], func(string) bool { return true })
	if len(text) > maxMessageSize {
		end := maxMessageSize
		for end > maxMessageSize-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		text = text[:end] + "…"
	}
	return escapeText(text)
}

// redactName is redactMessage for an identifier. It does not truncate, and keeps a path
// that cannot be a local file, such as the route /rooms/{id}.
func (r redactor) redactName(text string) string {
	return escapeText(shortenPaths(r.mask(text), func(top string) bool { return slices.Contains(r.rootDirectories(), top) }))
}

// absolutePathPattern captures the text before a path, the path's directories, and the first directory.
var absolutePathPattern = sync.OnceValue(func() *regexp.Regexp {
	const name = `[^\s/\\"'<>|:;,()\[\]` + "`]+"
	return regexp.MustCompile(`(^|file://|[^\pL\pN./\\~…*}>:-]|:|\s-\pL|[^:]/)(/(` + name + `)/(?:` + name + `/)*|[A-Za-z]:[\\/](?:` + name + `[\\/]+)+)`)
})

// shortenPaths shortens absolute paths to their last element, if isLocal accepts their first.
func shortenPaths(text string, isLocal func(top string) bool) string {
	if !mayContainPath(text) {
		return text
	}
	return absolutePathPattern().ReplaceAllStringFunc(text, func(match string) string {
		parts := absolutePathPattern().FindStringSubmatch(match)
		if top := parts[3]; top != "" && !isLocal(top) {
			return match
		}
		return parts[1] + "…/"
	})
}

// mayContainPath is a fast filter that avoids the regular expression for most names, such as Test/sub and a/b.go.
func mayContainPath(text string) bool {
	for i := range len(text) {
		if text[i] != '/' && text[i] != '\\' {
			continue
		}
		if i == 0 || i > 1 && text[i-2] == '-' {
			return true
		}
		if c := text[i-1]; (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') {
			return true
		}
	}
	return false
}
