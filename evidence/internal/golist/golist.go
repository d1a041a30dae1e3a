// Package golist groups requests so that one go command serves many packages,
// and decodes the output of go list.
package golist

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// MaxArguments keeps a command line within what Windows allows.
const MaxArguments = 200

// SelectCompatible returns the indexes of the first requests that one go command can
// serve: at most limit, that are pairwise compatible.
func SelectCompatible[R any](all []R, limit int, areCompatible func(a, b R) bool) (indexes []int) {
	for i, r := range all {
		if len(indexes) < limit && !slices.ContainsFunc(indexes, func(j int) bool { return !areCompatible(all[j], r) }) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// A Package has the fields that every reader of go list needs. Embed it to read more.
type Package struct {
	ImportPath, Dir, Name, Export string
	Match, Imports                []string
	Error                         *Error
	DepsErrors                    []*Error
}

func (p *Package) getMatches() []string { return p.Match }

// Errors returns those of the package's dependencies, then its own.
func (p *Package) Errors() []*Error {
	if p.Error == nil {
		return p.DepsErrors
	}
	return append(slices.Clip(p.DepsErrors), p.Error)
}

// An Error says why a package does not load or compile.
type Error struct{ Pos, Err string }

func (e *Error) String() string { return strings.TrimPrefix(e.Pos+": "+e.Err, ": ") }

// PlainPath drops the " [p.test]" that marks a variant built for a test.
func PlainPath(importPath string) string {
	name, _, _ := strings.Cut(importPath, " ")
	return name
}

// Decode returns the packages that go list printed, in order, and the one that each argument named.
func Decode[P interface{ getMatches() []string }](output io.Reader) (all []P, byArgument map[string]P, _ error) {
	byArgument = map[string]P{}
	for decoder := jsontext.NewDecoder(output); ; {
		var pkg P
		if err := json.UnmarshalDecode(decoder, &pkg); errors.Is(err, io.EOF) {
			return all, byArgument, nil
		} else if err != nil {
			return nil, nil, fmt.Errorf("parse the output of go list: %w", err)
		}
		all = append(all, pkg)
		for _, argument := range pkg.getMatches() {
			if _, seen := byArgument[argument]; !seen { // the variants for tests come later
				byArgument[argument] = pkg
			}
		}
	}
}
