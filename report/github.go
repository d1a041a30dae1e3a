package report

import (
	"bufio"
	"fmt"
	"path"
	"strings"

	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/proof"
)

// writeAnnotations writes workflow commands, and then the verdict as a line of the log.
func writeAnnotations(w *bufio.Writer, r *proof.Result, projectDir string) {
	dataEscaper := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscaper := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	annotate := func(level, location, title, text string) {
		fmt.Fprintf(w, "::%s %stitle=%s::%s\n", level, location, propertyEscaper.Replace(title), dataEscaper.Replace(text))
	}
	root := outline.New(r)
	for _, c := range root.AtomicClaims() {
		for _, f := range c.DistinctFindings() {
			location := ""
			if isRepositoryPath(f.File) {
				location = "file=" + propertyEscaper.Replace(sanitize.Line(path.Join(projectDir, f.File))) + ","
				if f.Line > 0 {
					location += fmt.Sprintf("line=%d,", f.Line)
				}
			}
			level := [...]string{proof.Open: "warning", proof.Holds: "notice", proof.Fails: "error"}[f.Status()]
			// The log shows only the message, so include the position in it.
			annotate(level, location, formatHeadline(c), formatFinding(f.Position(), f))
		}
	}
	// GitHub shows ten annotations of each level, so merge notes that have the same title.
	list := listNotifications(r, root)
	for len(list) > 0 {
		head, lines := list[0], []string(nil)
		for ; len(list) > 0 && list[0].title == head.title; list = list[1:] {
			lines = append(lines, list[0].text)
		}
		level := "notice"
		if head.warning {
			level = "warning"
		}
		annotate(level, "", head.title, strings.Join(lines, "\n"))
	}
	// The names of flaky tests are omitted, since the runner reads commands in the middle of a plain line.
	fmt.Fprintln(w, "warrant:", outline.JoinNonEmpty(" ", printer{}.formatClaim(root.Node), printer{}.formatMarks(removeSubjects(root.Marks()))))
}
