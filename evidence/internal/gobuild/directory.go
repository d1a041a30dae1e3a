package gobuild

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/scanner"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// A directoryScan summarizes the files that the go command may use in one directory.
// It covers files that build constraints exclude too, which vet reads.
type directoryScan struct {
	// Code and Tests are digests.
	Code, Tests string
	Shape       shape
	// HasExternalIncludes says that assembly includes a file from another directory.
	HasExternalIncludes bool
}

// A shape covers only what go list reports on, so most edits leave it unchanged.
type shape struct {
	Digest string
	// Constraints holds the //go:build line of each file that has one, and cgoConstraint.
	Constraints map[string][]string
}

var (
	scanStep = proof.DefineStep("go.files", scanDirectory)
	// shapeStep lets a listing replay when only the bodies of a directory's files changed.
	shapeStep = proof.DefineStep("go.shape", getShape)
)

func getShape(_ context.Context, p *proof.Pass, dir directory) (shape, error) {
	scan, err := scanStep(dir).Get(p)
	return scan.Shape, err
}

const sourcePatterns = `[^._]*.go go.mod default.pgo *.s *.S *.sx *.c *.cc *.cpp *.cxx *.h *.hh *.hpp *.hxx *.inc *.m *.f *.F *.for *.f90 *.swig *.swigcxx *.syso`

func scanDirectory(_ context.Context, p *proof.Pass, name directory) (result directoryScan, _ error) {
	p.MarkBuild()
	dir := string(name)
	entries, err := p.ReadDir(toPassPath(p, dir), strings.Fields(sourcePatterns)...)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return result, fmt.Errorf("%w: make the directory readable, or name it in an ignore line of go.mod", err)
	}
	shape := newDigest(p)
	code, tests := &fileScanner{digest: newDigest(p), shape: shape, dir: dir}, &fileScanner{digest: newDigest(p), shape: shape, dir: dir}
	var assembly, includes bool
	result.Shape.Constraints = map[string][]string{}
	for _, e := range entries {
		name, s := e.Name(), code
		if mayBlock(p, dir, e) {
			return result, fmt.Errorf("%s is a pipe or a device, and go would block on it: remove or rename it", path.Join(dir, name))
		}
		if strings.HasSuffix(name, "_test.go") {
			s = tests
		}
		s.digest.addFile(name, path.Join(dir, name))
		// A file that cannot be read is recorded as such, and go reports it.
		data, _ := p.ReadFile(toPassPath(p, path.Join(dir, name)))
		if shape.add(name); strings.HasSuffix(name, ".go") {
			if constraints := s.scanGoFile(data); constraints != nil {
				result.Shape.Constraints[name] = constraints
			}
		} else {
			shape.addFile(name, path.Join(dir, name))
			ext := path.Ext(name)
			assembly, includes = assembly || ext == ".s", includes || (ext == ".s" || ext == ".h") && includesExternalFile(data, entries)
		}
	}
	result.HasExternalIncludes = assembly && includes
	result.Code, result.Tests, result.Shape.Digest = code.digest.finish(), tests.digest.finish(), shape.finish()
	return result, nil
}

// mayBlock reports whether reading an entry of dir may never end.
func mayBlock(p *proof.Pass, dir string, e fs.DirEntry) bool {
	if e.Type().IsRegular() {
		return false
	}
	info, err := p.Stat(toPassPath(p, path.Join(dir, e.Name())))
	return err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeDevice) != 0
}

// includesExternalFile reports whether assembly, or a header, includes a file that neither go nor the directory's digest covers.
func includesExternalFile(assembly []byte, entries []fs.DirEntry) bool {
	for line := range bytes.Lines(assembly) {
		_, rest, _ := bytes.Cut(line, []byte("#"))
		if rest, ok := bytes.CutPrefix(bytes.TrimSpace(rest), []byte("include")); ok {
			name, _ := strconv.QuotedPrefix(string(bytes.TrimSpace(rest)))
			name = strings.Trim(name, `"`)
			isSibling := strings.HasSuffix(name, ".h") && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
			if !isSibling && !slices.Contains([]string{"textflag.h", "funcdata.h", "go_asm.h"}, name) {
				return true
			}
		}
	}
	return false
}

// A fileScanner hashes a directory's test files, or its others.
type fileScanner struct {
	digest, shape *sourceDigest
	dir           string
}

// scanGoFile returns the file's entry in [shape.Constraints].
func (s *fileScanner) scanGoFile(data []byte) (constraints []string) {
	fset := token.NewFileSet()
	header, err := parser.ParseFile(fset, "", data, parser.ImportsOnly|parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		s.shape.add(string(data))
		return nil
	}
	s.shape.add(header.Name.Name)
	isBuilt := true
	for _, group := range header.Comments {
		for _, c := range group.List {
			if strings.Contains(c.Text, "go:") || strings.Contains(c.Text, "+build") || strings.Contains(c.Text, "#cgo") {
				s.shape.add(c.Text, strconv.FormatBool(c.Pos() < header.Package))
				isBuilt = isBuilt && strings.TrimSpace(c.Text) != "//go:build ignore"
				if c.Pos() < header.Package && constraint.IsGoBuild(c.Text) {
					constraints = append(constraints, strings.TrimSpace(c.Text))
				}
			}
		}
	}
	for _, spec := range header.Imports {
		if s.shape.add(spec.Path.Value); spec.Path.Value == `"C"` {
			constraints = append(constraints, cgoConstraint)
		}
	}
	if !isBuilt || !bytes.Contains(data, []byte("//go:embed")) {
		return constraints
	}
	var tokens scanner.Scanner
	tokens.Init(fset.AddFile("", -1, len(data)), data, nil, scanner.ScanComments)
	for {
		if _, kind, text := tokens.Scan(); kind == token.EOF {
			return constraints
		} else if kind == token.COMMENT && strings.HasPrefix(text, "//go:embed") {
			s.addEmbedded(text)
		}
	}
}

func (s *fileScanner) addEmbedded(comment string) {
	s.shape.add(comment)
	directive, _ := ast.ParseDirective(0, comment)
	args, _ := directive.ParseArgs() // go reports a malformed one
	for _, arg := range args {
		s.addEmbedPattern(arg.Arg)
	}
}

func (s *fileScanner) addEmbedPattern(pattern string) {
	if pattern, withHidden := strings.CutPrefix(pattern, "all:"); fs.ValidPath(pattern) {
		s.addMatches(s.dir, strings.Split(pattern, "/"), withHidden)
	}
}

// addMatches adds the files that a pattern's elements match, and what is in the directories that
// they match. There, names that start with "." or "_" count only if withHidden is set.
func (s *fileScanner) addMatches(dir string, elements []string, withHidden bool) {
	pattern := "[^._]*"
	if len(elements) > 0 {
		pattern, elements = elements[0], elements[1:]
	} else if withHidden {
		pattern = "*"
	}
	entries, _ := s.digest.pass.ReadDir(toPassPath(s.digest.pass, dir), pattern, pattern+"/")
	for _, e := range entries {
		name := path.Join(dir, e.Name())
		s.shape.add(name, e.Type().String())
		switch {
		case e.Name() == ".git":
		case e.IsDir() || len(elements) > 0:
			s.addMatches(name, elements, withHidden)
		default:
			s.digest.addFile(name, name)
		}
	}
}
