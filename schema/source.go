package schema

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/warrantproof/warrant/schema/internal/document"
)

// A sourceFile is a file that has been parsed, and not yet checked against a definition.
type sourceFile struct {
	name      string
	data      []byte
	documents []*document.Node
	errs      []*document.Error
	// isUnreadable is set if errs says that the file could not be opened.
	isUnreadable bool
	// isIncomplete is set if errs says that the child process failed, which it may not do next time.
	isIncomplete bool
}

// parseSource parses data in the format that name's extension gives.
func parseSource(ctx context.Context, name string, data []byte) *sourceFile {
	s := &sourceFile{name: name, data: data}
	if s.documents, s.errs = document.Parse(name, data); !slices.Contains(s.errs, document.ErrNeedsEvaluation) {
		return s
	}
	output, err := evaluateInChild(ctx, evaluateInput{name, data})
	if err != nil {
		s.isIncomplete, output.err = true, newChildError("evaluating this file", err)
	}
	if s.documents, s.errs = output.documents, nil; output.err != nil {
		s.errs = append(s.errs, output.err)
	}
	return s
}

func readSource(ctx context.Context, fsys fs.FS, name string) *sourceFile {
	data, err := readFile(fsys, name)
	if err != nil {
		cause := &document.Error{Position: document.Position{Line: 1, Column: 1}, Message: newReadProblem(name, err).Message}
		return &sourceFile{name: name, errs: []*document.Error{cause}, isUnreadable: true}
	}
	if !document.Supported(name) {
		return &sourceFile{name: name, data: data}
	}
	return parseSource(ctx, name, data)
}

// listItems returns the values that must be artifacts: each document, or its items if it is a list.
func listItems(documents []*document.Node) (items []*document.Node) {
	for _, n := range documents {
		if n.Type != document.List {
			items = append(items, n)
		}
		items = append(items, n.Items...)
	}
	return items
}

// needsCustomKinds reports whether the definitions of custom kinds could change how s is read.
func (s *sourceFile) needsCustomKinds() bool {
	if s.isUnreadable || s.isIncomplete {
		return false
	}
	items, builtinKinds := listItems(s.documents), listBuiltinKinds()
	return len(items) == 0 || len(s.errs) > 0 || slices.ContainsFunc(items, func(n *document.Node) bool {
		kind := n.Get("kind")
		return kind == nil || !slices.Contains(builtinKinds, kind.Text)
	})
}

func newReadProblem(name string, err error) Problem {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return newProblem(Position{name, 1, 1}, fmt.Sprintf("cannot be read: %v", err), "")
}

// readFile reads at most document.MaxBytes+1 bytes, enough to reject an oversized file.
func readFile(fsys fs.FS, name string) ([]byte, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, document.MaxBytes+1))
}
