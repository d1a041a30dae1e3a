package codespec

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
)

// A TypedPackage is the syntax and types of a package. Its imports come from the
// compiler's export data, so they have types and no syntax.
type TypedPackage struct {
	// Fset has absolute file names, which [proof.Pass.Report] makes relative. In a
	// step's result, convert them with [proof.Pass.Name].
	Fset *token.FileSet
	// Files include comments. For a file that imports "C", it is cgo's output.
	Files     []*ast.File
	Types     *types.Package
	TypesInfo *types.Info
}

// LoadTypes parses and type-checks target without its tests, for a source that
// needs no [golang.org/x/tools/go/analysis.Analyzer]. It records the sources of
// target and of all that it imports, so an edit of those reruns the caller.
// A package that does not build is an error.
//
// Concurrent callers and analyses share one go command. Each gets its own syntax and types.
func LoadTypes(p *proof.Pass, target tooling.Target) (*TypedPackage, error) {
	packages, err := loadTypes(p, target, false)
	if err != nil {
		return nil, err
	}
	return packages[0], nil
}

// LoadTestTypes is [LoadTypes] with tests. It returns the package with its own
// test files, followed by its external test package if it has one.
func LoadTestTypes(p *proof.Pass, target tooling.Target) ([]*TypedPackage, error) {
	return loadTypes(p, target, true)
}

func loadTypes(p *proof.Pass, target tooling.Target, withTests bool) ([]*TypedPackage, error) {
	loaded, err := loadUnits(p, target, withTests)
	var packages []*TypedPackage
	if err == nil {
		packages, err = newChecker(p, loaded.arch).checkUnits(loaded.units)
	}
	if cause, ok := errors.AsType[*packageError](err); ok {
		p.Volatile("the package did not load")
		return nil, fmt.Errorf("load the types of %s: %s", target.ID, cause.summarize(p))
	}
	return packages, err
}

func (c *checker) checkUnits(units []*unit) (packages []*TypedPackage, _ error) {
	for _, u := range units {
		pass, err := c.checkUnit(u)
		if err != nil {
			return nil, &packageError{err}
		}
		packages = append(packages, &TypedPackage{pass.Fset, pass.Files, pass.Pkg, pass.TypesInfo})
	}
	return packages, nil
}
