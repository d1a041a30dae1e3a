// Package web holds the templates, style and script that the HTML report and the web UI share.
package web

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/internal/sanitize"
)

var (
	//go:embed *.html
	pages embed.FS
	//go:embed style.css
	style string
	//go:embed keys.js
	script string
)

// A Page is the data of a page's template.
type Page[T any] struct {
	Frame Frame
	Data  T
}

// A Frame is the data of every page's header and footer.
type Frame struct {
	Title, Project string
	Nav            []Link
}

// A Link is an entry of the navigation bar.
type Link struct {
	Name, URL string
	Current   bool
}

// A Pager links to the neighbouring pages of a list. An empty URL means that there is none.
type Pager struct {
	Label                  string
	Previous, Next         string
	PreviousName, NextName string
}

// normalizeNewlines converts CRLF to LF, as a browser does before hashing an inline asset.
func normalizeNewlines(asset string) string { return strings.ReplaceAll(asset, "\r\n", "\n") }

// Policy returns a content security policy that allows the pages' own style and script, and nothing else.
var Policy = sync.OnceValue(func() string {
	hash := func(asset string) string {
		sum := sha256.Sum256([]byte(normalizeNewlines(asset)))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; form-action 'none'", hash(style), hash(script))
})

// Templates returns the shared templates, ready to run.
var Templates = sync.OnceValue(ParseTemplates)

// ParseTemplates returns a new set of the shared templates, to which others can be added.
//
// The templates escape markup by themselves. Untrusted text must also pass
// through line, path, text or excerpt, which escape characters that would reorder or hide it.
func ParseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(normalizeNewlines(style)) },
		"script":  func() template.JS { return template.JS(normalizeNewlines(script)) },
		"policy":  Policy,
		"line":    sanitize.Line,
		"text":    sanitize.Text,
		"excerpt": formatExcerpt,
		"plural":  outline.Pluralize,
		"verdict": outline.FormatStatus,
		"path":    newTemplateFunc((*markupWriter).writePath),
		"status":  newTemplateFunc((*markupWriter).writeStatus),
		"tags":    newTemplateFunc((*markupWriter).writeTags),
		"marks":   newTemplateFunc((*markupWriter).writeMarks),
		"about":   newTemplateFunc((*markupWriter).writeDescription),
	}).ParseFS(pages, "*.html"))
}
