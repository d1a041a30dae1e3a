// Package nolint finds the findings that a //nolint:<name> comment waives.
package nolint

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// A Waivers finds the lines that //nolint:<Name> covers, as golangci-lint reads it:
// its own line, and the declaration, statement or file that starts right below it.
type Waivers struct {
	Pass *proof.Pass
	Name string

	ranges map[string][][2]int
}

// Covers reports whether a line of file, which is named as by [proof.Pass.Name], is waived.
func (w *Waivers) Covers(file string, line int) bool {
	if w.ranges == nil {
		w.ranges = map[string][][2]int{}
	}
	if _, ok := w.ranges[file]; !ok && strings.HasSuffix(file, ".go") {
		path := file
		if strings.HasPrefix(file, "~/") {
			path = w.Pass.Path(file)
		}
		source, _ := w.Pass.ReadFile(path) // an unreadable file waives nothing
		w.ranges[file] = w.findRanges(source)
	}
	return slices.ContainsFunc(w.ranges[file], func(r [2]int) bool { return r[0] <= line && line <= r[1] })
}

func (w *Waivers) findRanges(source []byte) (ranges [][2]int) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", append([]byte{}, source...), parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	ends := map[[2]int]int{} // the last line of what starts at a line and column
	for n := range ast.Preorder(file) {
		position := fset.Position(n.Pos())
		key := [2]int{position.Line, position.Column}
		ends[key] = max(ends[key], fset.Position(n.End()).Line)
	}
	for _, group := range file.Comments {
		if !slices.ContainsFunc(group.List, w.isWaiver) {
			continue
		}
		start, end := fset.PositionFor(group.Pos(), false), fset.Position(group.End()).Line
		// A comment that trails code covers only its own line.
		if lineStart := start.Offset - start.Column + 1; len(bytes.TrimSpace(source[lineStart:start.Offset])) == 0 {
			end = max(end, ends[[2]int{end + 1, start.Column}])
		}
		ranges = append(ranges, [2]int{fset.Position(group.Pos()).Line, end})
	}
	return ranges
}

func (w *Waivers) isWaiver(c *ast.Comment) bool {
	names, ok := strings.CutPrefix(strings.TrimLeft(c.Text, "/ "), "nolint:")
	names, _, _ = strings.Cut(names, "//")
	return ok && slices.Contains(strings.FieldsFunc(names, func(r rune) bool { return r == ',' || r == ' ' }), w.Name)
}
