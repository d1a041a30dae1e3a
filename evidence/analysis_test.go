package evidence_test

import (
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis/passes/printf"

	"github.com/warrantproof/warrant/evidence/codespec"
	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/proptest"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/proof/prooftest"
)

func planForCode(source func(*codespec.Code) proof.Primitive) func(*proof.Pass) (proof.Primitive, error) {
	return func(p *proof.Pass) (proof.Primitive, error) {
		w, err := tooling.Load(p, tooling.Settings{})
		if err != nil {
			return nil, err
		}
		return source(codespec.New(w)), nil
	}
}

func TestCodespec(t *testing.T) {
	const door = `package m
var ErrOpen error
type Door struct{ open bool }
func (d *Door) Open() error { if d.open { return ErrOpen }; d.open = true; return nil }`
	const routes = `package m; import "net/http"; func Routes(m *http.ServeMux, h http.Handler) { m.Handle("GET /a", h) }`
	good, noCode := newInput("go.mod", goMod, "door.go", door), newInput("go.mod", goMod, "door.go", "package m")
	aggregate := codespec.Aggregate{Name: "door", Type: ".Door", Commands: []string{"Open"}}
	runConformanceTests(t, map[string]prooftest.Source{
		"symbol": {
			Plan: planForCode(func(c *codespec.Code) proof.Primitive { return c.Symbol(".Door.Open") }),
			Good: good, Empty: noCode, Bad: listInputs(newInput("door.go", strings.Replace(door, "Open()", "Push()", 1))),
		},
		"conforms": {
			Plan: planForCode(func(c *codespec.Code) proof.Primitive { return c.Conforms(aggregate) }),
			Good: good, Empty: noCode, Bad: listInputs(newInput("shut.go", `package m; func (d *Door) Shut() { d.open = false }`)),
		},
		"no mutation": {
			Plan: planForCode(func(c *codespec.Code) proof.Primitive { return c.NoMutationOnReject(aggregate) }),
			Good: good, Empty: noCode, Bad: listInputs(newInput("door.go", strings.Replace(door, "{ return ErrOpen", "{ d.open = false; return ErrOpen", 1))),
		},
		"routes": {
			Plan: planForCode(func(c *codespec.Code) proof.Primitive { return c.Routes([]codespec.Page{{Route: "GET /a"}}) }),
			Good: newInput("go.mod", goMod, "web.go", routes), Empty: noCode,
			Bad: listInputs(newInput("web.go", strings.Replace(routes, "/a", "/b", 1)), newInput("admin/web.go", strings.Replace(routes, "/a", "/admin", 1))),
		},
		// The finding depends on a fact about another package.
		"analyzer": {
			Plan: planForCode(func(c *codespec.Code) proof.Primitive { return c.Analyze(printf.Analyzer) }),
			Good: newInput("go.mod", goMod, "m.go", `package m; import "example.com/m/dep"; func F() { dep.Logf("%d", "text") }`,
				"dep/dep.go", `package dep; func Logf(string, ...any) {}`),
			Empty: newInput("go.mod", goMod),
			Bad:   listInputs(newInput("dep/dep.go", `package dep; import "fmt"; func Logf(format string, args ...any) { fmt.Printf(format, args...) }`)),
		},
	})
}

func TestProptest(t *testing.T) {
	const property = `package m
import ("testing"; "testing/quick")
func TestEven(t *testing.T) {
	if err := quick.Check(func(n int8) bool { return Double(n)%2 == 0 }, nil); err != nil { t.Fatal(err) }
}`
	runConformanceTests(t, map[string]prooftest.Source{"quick": {
		Plan: planForPackage(func(w *tooling.Workspace, pkg tooling.Package) proof.Primitive {
			return proptest.Source{Tests: gotest.Runner{Workspace: w}, Code: codespec.New(w)}.Test(pkg, "TestEven")
		}),
		Good:  newInput("go.mod", goMod, "m_test.go", property, "m.go", `package m; func Double(n int8) int8 { return 2 * n }`),
		Bad:   listInputs(newInput("m.go", `package m; func Double(n int8) int8 { return 2*n + 1 }`)),
		Empty: newInput("go.mod", goMod, "m_test.go", `package m; import "testing"; func TestEven(t *testing.T) {}`),
	}})
}
