package codespec_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/evidence/codespec"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

var (
	listDeclarations = proof.Define("types", proof.Codespec, func(_ context.Context, p *proof.Pass, target tooling.Target) error {
		pkg, err := codespec.LoadTypes(p, target)
		if err == nil {
			reportDeclarations(p, pkg)
		}
		return err
	})
	listTestDeclarations = proof.Define("test types", proof.Codespec, func(_ context.Context, p *proof.Pass, target tooling.Target) error {
		packages, err := codespec.LoadTestTypes(p, target)
		for _, pkg := range packages {
			reportDeclarations(p, pkg)
		}
		return err
	})
)

func reportDeclarations(p *proof.Pass, pkg *codespec.TypedPackage) {
	for id, obj := range pkg.TypesInfo.Defs {
		if position := pkg.Fset.Position(id.Pos()); obj != nil && obj.Exported() {
			p.Report(proof.Observation{Outcome: proof.OK, Subject: fmt.Sprint(obj), File: position.Filename, Line: position.Line})
		}
	}
}

func TestLoadTypesDependsOnThePackageAndItsImports(t *testing.T) {
	t.Parallel()
	tree := gotree.New(t, `
-- app/app.go --
package app

import "example.com/m/lib"

var A = lib.Value
-- app/app_test.go --
package app

var B = A
-- app/external_test.go --
package app_test

import "example.com/m/app"

var C = app.B
-- lib/lib.go --
package lib

var Value int
-- other/other.go --
package other
`)
	evaluate := func() *proof.Result {
		return tree.Evaluate(func(w *tooling.Workspace) gotree.Sources {
			pkg, _ := w.Lookup("app")
			return gotree.Sources{"code": listDeclarations(w.Target(pkg)), "tests": listTestDeclarations(w.Target(pkg))}
		})
	}
	result := evaluate()
	assert.Equal(t, "holds\nok app/app.go:5 var example.com/m/app.A int", gotree.Show(result, "code"))
	assert.Equal(t, `holds
ok app/app.go:5 var example.com/m/app.A int
ok app/app_test.go:3 var example.com/m/app.B int
ok app/external_test.go:5 var example.com/m/app_test.C int`, gotree.Show(result, "tests"))

	tree.Append("other/other.go", "var D int\n")
	tree.Write("-- added/added.go --\npackage added\n")
	result = evaluate()
	assert.Empty(t, gotree.Recomputed(result, "types:"))
	assert.Empty(t, gotree.Recomputed(result, "test types:"))

	tree.Replace("app/app_test.go", "B = A", "B = A > 0")
	result = evaluate()
	assert.Empty(t, gotree.Recomputed(result, "types:"))
	assert.Contains(t, gotree.Show(result, "tests"), "app_test.C bool")

	tree.Replace("lib/lib.go", "int", "float64")
	assert.Contains(t, gotree.Show(evaluate(), "code"), "app.A float64")

	tree.Replace("app/app.go", "lib.Value", "&lib.Value")
	assert.Contains(t, gotree.Show(evaluate(), "code"), "app.A *float64")

	tree.Replace("app/app.go", "Value", "Missing")
	assert.Equal(t, "open\nerror: load the types of example.com/m/app: app/app.go:5:14: undefined: lib.Missing", gotree.Show(evaluate(), "code"))
}
