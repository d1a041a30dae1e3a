package web

import (
	"bufio"
	"bytes"
	"html"
	"html/template"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/proof"
)

// A markupWriter writes the parts of a page that repeat for every claim, for which a
// template is ten times too slow.
type markupWriter struct {
	bytes.Buffer
	// out, if not nil, receives each completed claim.
	out *bufio.Writer
}

// A markupFormat is markup in which each % is a placeholder for text, in an element or a
// quoted attribute. Only a constant converts to it implicitly.
type markupFormat string

func (m *markupWriter) writeFormat(f markupFormat, texts ...string) {
	rest := string(f)
	for _, text := range texts {
		before, after, _ := strings.Cut(rest, "%")
		m.WriteString(before)
		m.WriteString(html.EscapeString(text))
		rest = after
	}
	m.WriteString(rest)
}

// writeOptional calls writeFormat, unless text is empty.
func (m *markupWriter) writeOptional(f markupFormat, text string) {
	if text != "" {
		m.writeFormat(f, text)
	}
}

// newTemplateFunc adapts a method of markupWriter to a template function.
func newTemplateFunc[T any](write func(*markupWriter, T)) func(T) template.HTML {
	return func(value T) template.HTML {
		var m markupWriter
		write(&m, value)
		return template.HTML(m.String())
	}
}

// Tree renders the root's subtree, and returns the part that was not streamed to p.Out.
func (p *Proof) Tree() template.HTML {
	m := markupWriter{out: p.Out}
	m.writeChildren(p.Root)
	return template.HTML(m.String())
}

func formatExcerpt(text string) string { return sanitize.Excerpt(text, 200, 2000) }

// writePath writes a long name that can be wrapped after a slash.
func (m *markupWriter) writePath(name string) {
	m.WriteString(strings.ReplaceAll(html.EscapeString(sanitize.Line(name)), "/", "/<wbr>"))
}

func (m *markupWriter) writeStatus(s proof.Status) {
	m.writeFormat(`<span class="status %" role="img" aria-label="%">%</span>`, s.String(), s.String(), s.Mark())
}

func (m *markupWriter) writeTags(tags proof.Tags) {
	m.writeFormat(`<span class="tags">`)
	for _, tag := range [...]proof.Tags{proof.Static, proof.Runtime, proof.Qualitative} {
		if tags&tag != 0 {
			name := tag.String()
			m.writeFormat(`<span class="tag %">%</span>`, name, name)
		}
	}
	m.writeFormat(`</span>`)
}

// maxPillLength bounds a mark, which does not wrap. The page lists every flaky test in full elsewhere.
const maxPillLength = 48

func (m *markupWriter) writeMarks(marks []outline.Mark) {
	for _, mark := range marks {
		m.writeFormat(` <span class="pill open" title="%">%</span>`, mark.Meaning, sanitize.Clip(sanitize.Line(mark.Label()), maxPillLength))
	}
}

func (m *markupWriter) writeClaim(c *Claim) {
	m.writeFormat(`<details class="claim" id="%"`, sanitize.Line(c.ID))
	if !c.IsCollapsible() && c.DuplicateOf() == "" {
		m.writeFormat(" open")
	}
	m.writeFormat(">\n<summary>")
	m.writeStatus(c.Status)
	m.writeFormat(`<span class="name">`)
	m.writeOptional(`<span>%</span> `, sanitize.Line(c.statement))
	m.writeFormat(`<code>`)
	m.writePath(c.ID)
	m.writeFormat(`</code></span><span class="seen">%`, c.Summary())
	m.writeMarks(c.Marks())
	m.writeFormat(`</span>`)
	m.writeTags(c.Tags)
	m.writeFormat("</summary>\n<div class=\"inside\">")
	m.writeDescription(c)
	m.writeChildren(c)
	m.writeFormat("</div>\n</details>\n")
	if m.out != nil {
		_, _ = m.WriteTo(m.out) // A bufio.Writer keeps its first error.
	}
}

func (m *markupWriter) writeDescription(c *Claim) {
	if c.Why == "" {
		return
	}
	m.writeFormat("<dl class=\"facts\">\n")
	if c.statement != c.What {
		m.writeFormat(`<dt>What</dt><dd>%</dd>`, sanitize.Text(c.What))
	}
	m.writeFormat(`<dt>Why</dt><dd>%</dd><dt>Prevents</dt><dd>%</dd>`, sanitize.Text(c.Why), sanitize.Text(c.Prevents))
	if j := c.Justification; j.Gap != "" {
		m.writeFormat(`<dt>Not static</dt><dd>% <span class="quiet">(%)</span></dd>`, sanitize.Text(j.Explanation), sanitize.Line(string(j.Gap)))
	}
	if len(c.Evidence) > 0 {
		m.writeFormat(`<dt>Source</dt><dd>`)
		for _, name := range c.sourceNames() {
			m.writeFormat(`<code>%</code> `, sanitize.Line(name))
		}
		m.writeFormat(`</dd>`)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Terms)) {
		m.writeFormat(`<dt>%</dt><dd><code>%</code></dd>`, sanitize.Line(name), formatExcerpt(c.Terms[name]))
	}
	m.writeFormat(`</dl>`)
}

func (m *markupWriter) writeChildren(c *Claim) {
	for _, part := range c.Parts {
		m.writeClaim(part)
	}
	for _, f := range c.rows {
		m.writeFinding(f)
	}
	m.writeOptional(`<p class="advice"><b>Or configure</b> <code class="paste">%</code></p>`, sanitize.Line(c.Exemption))
	if len(c.passedSubjects) > 0 {
		m.writeFormat(`<ul class="passed" aria-label="Passed">`)
		for _, subject := range c.passedSubjects {
			m.writeFormat(`<li>%</li>`, sanitize.Line(subject))
		}
		m.writeFormat(`</ul>`)
	}
	if c.omittedCount > 0 && c.url != "" {
		m.writeFormat(`<p class="more"><a data-row href="%">% more…</a></p>`, c.url, strconv.Itoa(c.omittedCount))
	} else if c.omittedCount > 0 {
		m.writeFormat(`<p class="more">% more, none of them a failure.</p>`, strconv.Itoa(c.omittedCount))
	}
}

func (m *markupWriter) writeFinding(f outline.Finding) {
	status, opinion, title, position := f.Status(), f.Opinion(), f.Title(), f.Position()
	m.writeFormat(`<div class="finding %`, status.String())
	if opinion != "" {
		m.writeFormat(" judged")
	}
	m.writeFormat("\">\n"+`<p class="where"><span class="sign" role="img" aria-label="%">%</span>`, status.String(), status.Mark())
	switch {
	case opinion != "":
		m.writeFormat(`<b>%</b> <span class="opinion">%</span>`, sanitize.Line(f.Subject), sanitize.Line(opinion))
	case title != "" || position != "":
		m.writeOptional(`<b>%</b>`, sanitize.Line(title))
	case status == proof.Open:
		m.writeFormat(`<b>No verdict</b>`)
	default:
		m.writeFormat(`<b>Finding</b>`)
	}
	m.writeOptional(` <code>%</code>`, sanitize.Line(position))
	m.writeOptional(` <span class="quiet">%</span>`, sanitize.Line(f.Notes()))
	m.writeOptional(` <span class="kind">%</span>`, sanitize.Line(f.Kind.Name()))
	m.writeFormat(`</p>`)
	if f.DuplicateOf != "" {
		m.writeFormat(`<p class="advice">The cause is shown under <code>%</code>.</p>`, sanitize.Line(f.DuplicateOf))
	} else {
		m.writeOptional(`<pre>%</pre>`, formatExcerpt(f.Detail))
		m.writeOptional(`<p class="advice"><b>Fix</b> <span>%</span></p>`, formatExcerpt(f.Remedy))
		m.writeOptional(`<pre class="paste">%</pre>`, sanitize.Text(f.Skeleton))
		m.writeOptional(`<p class="advice"><b>Run</b> <code class="paste">%</code></p>`, sanitize.Text(f.Reproduce))
	}
	m.writeFormat("</div>\n")
}
