package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema/internal/document"
)

// A Position is a location in a file. Lines and columns are 1-based.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitzero"`
	Column int    `json:"column,omitzero"`
}

// String returns file:line:column.
func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

func newPosition(file string, at document.Position) Position {
	return Position{file, at.Line, at.Column}
}

// Observe returns o with its file, line and column set to p.
func (p Position) Observe(o proof.Observation) proof.Observation {
	o.File, o.Line, o.Column = p.File, p.Line, p.Column
	return o
}

// A Problem is one error in a file.
type Problem struct {
	Position
	Message string `json:"message"`
	// Remedy is the suffix of Message that says how to fix the file, if it has one.
	Remedy string `json:"remedy,omitempty"`
}

// newProblem returns a problem whose message is cause, followed by remedy if that is not empty.
func newProblem(at Position, cause, remedy string) Problem {
	if remedy != "" {
		cause += remedySeparator + remedy
	}
	return Problem{Position: at, Message: cause, Remedy: remedy}
}

const remedySeparator = "; "

// Cause returns the message without its remedy.
func (p Problem) Cause() string { return strings.TrimSuffix(p.Message, remedySeparator+p.Remedy) }

// suggestName returns a remedy that names the candidate closest to name, or "" if none is close.
func suggestName(name string, candidates []string) string {
	return strings.TrimPrefix(suggest.Hint(name, candidates), remedySeparator)
}

// explainUnknownName returns cause with the closest candidate as its remedy or,
// if none is close to name, with the list of candidates and no remedy.
func explainUnknownName(cause, name string, candidates []string) (explained, remedy string) {
	if remedy = suggestName(name, candidates); remedy != "" {
		return cause, remedy
	}
	return cause + "; it can be " + strings.Join(candidates, ", "), ""
}

// String returns the position and the message.
func (p Problem) String() string { return p.Position.String() + ": " + p.Message }

// Problems is an error that lists one problem per line.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

func (ps Problems) sortByPosition() {
	slices.SortStableFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
}

func convertErrors(file string, errs ...*document.Error) Problems {
	var ps Problems
	for _, e := range errs {
		ps = append(ps, Problem{newPosition(file, e.Position), e.Message, e.Remedy})
	}
	return ps
}
