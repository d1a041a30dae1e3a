package report

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/proof"
)

// WantsColor reports whether w is a terminal that shows colour, and NO_COLOR is not set.
func WantsColor(w io.Writer) bool {
	name := os.Getenv("TERM")
	capable := name != "" && name != "dumb" || os.Getenv("WT_SESSION") != ""
	return capable && os.Getenv("NO_COLOR") == "" && getTerminalWidth(w) > 0
}

// getTerminalWidth returns the width of w, or 0 if w is not a terminal.
func getTerminalWidth(w io.Writer) int {
	f, ok := w.(*os.File)
	if !ok {
		return 0
	}
	width, _, err := term.GetSize(int(f.Fd()))
	if err != nil {
		return 0
	}
	return width
}

type style string

const (
	normal  style = ""
	bold    style = "1"
	faint   style = "2"
	red     style = "1;31"
	green   style = "32"
	yellow  style = "33"
	magenta style = "35"
	cyan    style = "36"
)

// Size limits of one message.
const (
	maxBriefLines = 15
	maxFullLines  = 200
	maxLineWidth  = 1000
)

// A printer writes lines for a terminal. Its writer keeps the first error.
type printer struct {
	w        *bufio.Writer
	color    bool
	maxLines int // per message
	width    int // of the terminal, or 0
}

// applyStyle sanitizes text, and applies the style s.
func (p printer) applyStyle(s style, text string) string {
	text = sanitize.Line(text)
	if !p.color || s == normal || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// writeLine writes margin, followed by the styled parts that are not empty.
func (p printer) writeLine(margin string, parts ...string) {
	fmt.Fprintln(p.w, strings.TrimRight(p.applyStyle(faint, margin)+outline.JoinNonEmpty("  ", parts...), " "))
}

// writeBlock writes untrusted lines, each after the margin.
func (p printer) writeBlock(margin, text string, maxLines int) {
	text = sanitize.Excerpt(text, maxLines, maxLineWidth)
	fmt.Fprint(p.w, sanitize.Indent(p.applyStyle(faint, margin), text))
}

// writeField writes a labelled value. A multi-line value starts below its label.
func (p printer) writeField(margin, label, value string) {
	switch value = strings.TrimSpace(value); {
	case strings.Contains(value, "\n"):
		p.writeLine(margin, p.applyStyle(cyan, label+":"))
		p.writeBlock(margin+gutter, value, maxFullLines)
	case value != "":
		p.writeLine(margin, p.applyStyle(cyan, label+":")+" "+p.applyStyle(normal, value))
	}
}

// gutter prefixes quoted lines, so that they cannot be mistaken for lines of the report.
const gutter = "┆ "

func (p printer) formatStatus(s proof.Status) string {
	return p.applyStyle([...]style{proof.Open: yellow, proof.Holds: green, proof.Fails: red}[s], s.Mark())
}

// formatClaim returns "<id> <mark> [<tags>]".
func (p printer) formatClaim(n *proof.Node) string {
	id := bold
	if n.Status == proof.Holds {
		id = normal
	}
	return p.applyStyle(id, n.ID) + " " + p.formatStatus(n.Status) + " " + p.applyStyle(faint, "["+n.Tags.String()+"]")
}

func (p printer) formatMarks(list []outline.Mark) string {
	if len(list) == 0 {
		return ""
	}
	return p.applyStyle(yellow, "("+joinMarkLabels(list)+")")
}

func joinMarkLabels(list []outline.Mark) string {
	separator := ", "
	if slices.ContainsFunc(list, func(m outline.Mark) bool { return m.Subjects != "" }) {
		separator = "; "
	}
	return strings.Join(mapSlice(list, outline.Mark.Label), separator)
}

// removeSubjects returns marks that hold no untrusted text.
func removeSubjects(list []outline.Mark) []outline.Mark {
	return mapSlice(list, func(m outline.Mark) outline.Mark { return outline.Mark{Name: m.Name, Meaning: m.Meaning} })
}

// writeFinding writes f without its skeleton. The first line starts with firstMargin
// and prefix, and the others with restMargin.
func (p printer) writeFinding(firstMargin, restMargin, prefix string, f outline.Finding) {
	title, suffix := p.applyStyle(bold, f.Title()), ""
	if f.Opinion() != "" {
		title = p.applyStyle(magenta, f.Title())
	} else if f.Kind.Tag() == proof.Static && f.Line > 0 && f.Detail != "" && title != "" {
		// The position is more specific than the subject.
		title, suffix = "", p.applyStyle(faint, "("+f.Title()+")")
	} else if f.Outcome == proof.OK {
		title = p.applyStyle(normal, f.Title())
	}
	detail := sanitize.Excerpt(f.Detail, p.maxLines, maxLineWidth)
	inline := ""
	const prefixWidth = 24
	fits := p.width <= 0 || utf8.RuneCountInString(firstMargin+f.Position()+f.Title()+detail)+prefixWidth <= p.width
	if !strings.Contains(detail, "\n") && f.Opinion() == "" && fits {
		inline, detail = strings.ReplaceAll(strings.TrimSpace(detail), "\t", " "), ""
	}
	p.writeLine(firstMargin, prefix, outline.JoinNonEmpty(": ", p.applyStyle(cyan, f.Position()), title, inline), suffix, p.applyStyle(faint, f.Notes()))
	if p.width > 0 {
		detail = sanitize.Wrap(detail, max(p.width-utf8.RuneCountInString(restMargin+gutter), 40))
	}
	fmt.Fprint(p.w, sanitize.Indent(p.applyStyle(faint, restMargin+gutter), detail))
	p.writeField(restMargin, "fix", f.Remedy)
	if f.Outcome != proof.OK {
		p.writeField(restMargin, "run", f.Reproduce)
	}
}
