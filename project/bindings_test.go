package project_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/project"
)

func TestBindingThatNoRunReachedLeavesTheClaimOpen(t *testing.T) {
	r := newSpecRepo(t, project.Options{})
	r.write("kit/kit.go", "package kit\n\nimport \"testing\"\n\nfunc Verify(t *testing.T, slug string) { t.Attr(`warrant`, slug) }\n")
	r.writeTests("a_test.go", `import "example.com/m/kit"
		func TestSkips(t *testing.T)  { t.Skip(); kit.Verify(t, "skips") }
		func TestFails(t *testing.T)  { t.Fatal(); t.Attr("warrant", "fails") }
		func TestReturns(t *testing.T) { if t.Name() != "" { return }; t.Attr("warrant", "returns") }
		func TestParent(t *testing.T) { t.Skip(); t.Run("a", func(t *testing.T) { t.Attr("warrant", "parent") }) }
		func TestTable(t *testing.T) {
			for _, slug := range []string{"row-runs", "row-skips"} {
				t.Run(slug, func(t *testing.T) { if slug == "row-skips" { t.Skip() }; t.Attr("warrant", slug); `+assertion+` })
			}
		}
		func wrap(t *testing.T, body func(*testing.T)) { t.Run("inner", body) }
		func TestWrapped(t *testing.T) { wrap(t, func(t *testing.T) { t.Attr("warrant", "wrapped"); `+assertion+` }) }`)
	const tagged = "//go:build integration\n\npackage m\n\nimport \"testing\"\n\nfunc TestTagged(t *testing.T) { t.Attr(`warrant`, %q); " + assertion + " }\n"
	r.write("tagged_test.go", fmt.Sprintf(tagged, "tagged-file"))
	r.write("it/it_test.go", fmt.Sprintf(tagged, "tagged-package"))
	fields := map[string]string{"names-file": "tests: [.TestTagged]", "names-package": "tests: [./it.TestTagged]"}
	for _, slug := range []string{"skips", "fails", "returns", "parent", "row-runs", "row-skips", "wrapped", "tagged-file", "tagged-package"} {
		fields[slug] = "tests: [.TestOK]"
	}
	r.write("spec/a.yaml", formatRequirements(fields))
	result := r.evaluate()
	r.assertStatuses(result, "skips.is_met ?", "fails.is_met ✗", "returns.is_met ?", "parent.is_met ?", "row-runs.is_met ✓", "row-skips.is_met ?",
		"wrapped.is_met ✓", "bindings.resolve ✓")
	behindTag := []string{"tagged-file", "tagged-package", "names-file", "names-package"}
	for _, slug := range behindTag {
		r.assertStatuses(result, slug+".is_met ?")
		assert.Contains(t, fmt.Sprint(result.Root.Find(slug+".is_met").Obligations()), "add the build tag integration to go.tags", slug)
	}

	r.write("warrant.cue", `go: tags: ["integration"]`)
	result = r.evaluate()
	for _, slug := range behindTag {
		r.assertStatuses(result, slug+".is_met ✓")
	}
}

func TestFrameworkCasesMeetRequirements(t *testing.T) {
	r := newSpecRepo(t, project.Options{})
	gotree.CopyModule(t, r.Root(), "../evidence/gotest/testdata/frameworks", "specs", "methods", "suites", "scenarios")
	fields := map[string]string{"spec-bound": "", "method-bound": ""}
	expected := []string{"spec-bound.is_met ✓", "method-bound.is_met ✓"}
	for _, slug := range []string{"spec-pending", "spec-skipped", "method-skipped"} {
		fields[slug], expected = "tests: [.TestOK]", append(expected, slug+".is_met ?")
	}
	for i, c := range [][2]string{
		{"specs.TestCart/Totals adds prices", "✓"},
		{"specs.TestCart/Totals/adds_prices", "✓"},
		{"specs.TestCart/adds prices", "✓"},
		{"specs.TestCart/Totals/when empty", "✓"},
		{"specs.TestCart/Shipping for a letter", "✓"},
		{"specs.TestCart/Totals", "✗"},
		{"specs.TestCart/Totals adds", "?"},
		{"specs.TestCart/checks nothing", "?"},
		{"methods.Test/CartSuite.TestAdds", "✓"},
		{"methods.Test/TestEmpty", "?"},
		{"methods.Test/TestKnownBug", "?"},
		{"suites.TestCart", "✗"},
		{"suites.TestCart/TestAdds/two prices", "✓"},
		{"suites.TestCart/TestAdds/nothing", "?"},
		{"suites.TestCart/TestEmpty", "?"},
		{"suites.TestCart/TestTautology", "?"},
		{"suites.TestIdle", "?"},
		{"scenarios.TestPlain/Two prices", "✓"},
		{"scenarios.TestSubtests/Two prices", "✓"},
		{"scenarios.TestPartial", "?"},
		{"scenarios.TestPartial/Two prices", "✓"},
		{"scenarios.TestSubtests/Taxes", "?"},
		{"scenarios.TestSubtests/Rounding", "?"},
	} {
		slug := fmt.Sprint("case", i)
		fields[slug], expected = fmt.Sprintf("tests: [%q]", "./"+c[0]), append(expected, slug+".is_met "+c[1])
	}
	r.write("spec/a.yaml", formatRequirements(fields))
	r.assertStatuses(r.evaluate(), expected...)
}
