package codespec_test

import (
	"context"
	"fmt"
	"go/types"
	"log"

	"golang.org/x/tools/go/analysis/passes/nilfunc"

	"github.com/warrantproof/warrant/evidence/codespec"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
)

func ExampleCode_Analyze() {
	claim := proof.Claim{
		ID:       "functions.are_called",
		What:     "No function is compared with nil.",
		Why:      "Such a comparison nearly always lacks a call.",
		Prevents: "A check that is always true.",
	}
	plan := proof.Plan{Build: func(_ context.Context, p *proof.Pass) (proof.Tree, error) {
		workspace, err := tooling.Load(p, tooling.Settings{})
		if err != nil {
			return proof.Tree{}, err
		}
		return proof.Tree{Root: claim.By(codespec.New(workspace).Analyze(nilfunc.Analyzer))}, nil
	}}
	result, err := plan.Evaluate(context.Background(), proof.Options{Root: "testdata/example"})
	if err != nil {
		log.Fatal(err)
	}
	found := result.Root.Evidence[0].Observations[0]
	fmt.Printf("%s %s:%d: %s\n", result.Root.Status, found.File, found.Line, found.Detail)
	// Output: fails door.go:5: comparison of function check != nil is always true
}

// A source of your own can use a package's types without being an analyzer.
func ExampleLoadTypes() {
	noVariables := proof.Define("no variables", proof.Codespec, func(_ context.Context, p *proof.Pass, target tooling.Target) error {
		pkg, err := codespec.LoadTypes(p, target)
		if err != nil {
			return err
		}
		for _, name := range pkg.Types.Scope().Names() {
			if _, isVariable := pkg.Types.Scope().Lookup(name).(*types.Var); isVariable {
				p.Failf(name, "%s is a package-level variable", name)
			} else {
				p.OK(name)
			}
		}
		return nil
	})
	claim := proof.Claim{
		ID:       "packages.have_no_state",
		What:     "No package has a package-level variable.",
		Why:      "Tests run in parallel.",
		Prevents: "A data race.",
	}
	plan := proof.Plan{Build: func(_ context.Context, p *proof.Pass) (proof.Tree, error) {
		workspace, err := tooling.Load(p, tooling.Settings{})
		if err != nil {
			return proof.Tree{}, err
		}
		return proof.Tree{Root: claim.By(noVariables(workspace.Target(workspace.Packages[0])))}, nil
	}}
	result, err := plan.Evaluate(context.Background(), proof.Options{Root: "testdata/example"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Root.Status)
	// Output: holds
}
