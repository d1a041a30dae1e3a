package gotest_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

func evaluatePackages(tree *gotree.Tree) *proof.Result {
	return tree.Evaluate(func(w *tooling.Workspace) gotree.Sources {
		sources := gotree.Sources{}
		for _, pkg := range w.Packages {
			sources[pkg.Dir] = gotest.Runner{Workspace: w}.Package(pkg)
		}
		return sources
	})
}

func TestFrameworkCases(t *testing.T) {
	t.Parallel()
	tree := gotree.At(t, t.TempDir())
	gotree.CopyModule(t, tree.Root, "testdata/frameworks")
	result := evaluatePackages(tree)
	for dir, expected := range map[string][]string{
		"specs": {
			"fails\n", "ok specs/specs_test.go:17 TestCart/Totals adds prices",
			"failed specs/specs_test.go:23 TestCart/Totals applies a discount: Expected\n    <int>: 90\nto equal\n    <int>: 80",
			"skipped specs/specs_test.go:25 TestCart/Totals rounds down: the spec is pending",
			"TestCart/Totals panics: Test Panicked: no cart", "TestCart/Taxes are included: no service",
			"ok specs/specs_test.go:32 TestCart/Totals when empty is zero#01", "ok specs/specs_test.go:48 TestCart/Shipping for a parcel",
		},
		"pending":    {"open\n", "TestCart: no case of the suite ran"},
		"focused":    {"open\n", "has focused specs"},
		"unreported": {"holds\nok :0 TestCart [subtests:2]"},
		"setup":      {"fails\nfailed setup/setup_test.go:11 TestCart: BeforeSuite: no database"},
		"flags":      {"holds\n", "TestCart/passes"},
		"methods": {
			"fails\n", "ok methods/methods_test.go:16 Test/CartSuite.TestAdds",
			"failed methods/methods_test.go:22 Test/CartSuite.TestDiscount: c.Assert(90, Equals, 80)\n... obtained int = 90\n... expected int = 80",
			"skipped methods/methods_test.go:27 Test/CartSuite.TestKnownBug", "Test/CartSuite.TestTaxes: no service (yet)",
		},
		"nomethods": {"open\n", "TestGocheck: no case of the suite ran", "TestTestify: no case of the suite ran"},
		"suites":    {"fails\n", "failed suites/suites_test.go:22 TestCart/TestDiscount: Not equal: \nexpected: 80\nactual  : 90", "ok :0 TestCart/TestAdds/two_prices"},
		"scenarios": {
			"fails\n", "ok scenarios/features/cart.feature:2 TestPlain/Two_prices", "ok scenarios/features/cart.feature:2 TestSubtests/Two_prices",
			"failed scenarios/features/cart.feature:5 TestPlain/A_discount: 90 equals 80: got 90, expected 80",
			"failed scenarios/features/cart.feature:5 TestSubtests/A_discount",
			`skipped scenarios/features/cart.feature:8 TestSubtests/Taxes: the step "no step matches this" is undefined`,
			`skipped scenarios/features/cart.feature:12 TestPlain/Rounding: the step "it is pending" is pending`,
		},
		"mainsuite": {"holds\n", "ok mainsuite/features/cart.feature:2 TestMain/Two_prices"},
		"nosteps":   {"open\n", "skipped :0 TestFeatures [skipped:1]: the suite has an undefined or pending step"},
	} {
		shown := gotree.Show(result, dir)
		assert.True(t, strings.HasPrefix(shown, expected[0]), "%s: %s", dir, shown)
		for _, line := range expected[1:] {
			assert.Contains(t, shown, line, dir)
		}
	}
	for dir, expected := range map[string][]string{
		"specs": {
			"go test -count=1 '-run=^TestCart$' ./specs '-ginkgo.focus=Totals applies a discount$'",
			"go test -count=1 '-run=^TestCart$' ./specs '-ginkgo.focus=Totals panics$'",
		},
		"methods": {`go test -count=1 '-run=^Test$' ./methods '-check.f=^CartSuite\.TestDiscount$'`},
	} {
		var commands []string
		for _, o := range result.Root.Find(dir).Obligations() {
			commands = append(commands, o.Reproduce)
		}
		assert.Equal(t, expected, commands, "each failure is listed once, without its suite")
	}
}

func TestSkipInsideSynctest(t *testing.T) {
	t.Parallel()
	tree := gotree.At(t, t.TempDir())
	tree.Write(`-- go.mod --
module m
go 1.27
-- bubble/bubble.go --
package bubble
import ("testing"; . "testing/synctest")
func Run(t *testing.T, body func(*testing.T)) { Test(t, body) }
-- a/a_test.go --
package a
import ("m/bubble"; "testing"; "testing/synctest")
func TestMessage(t *testing.T) { synctest.Test(t, func(t *testing.T) { t.Skip("no database") }) }
func TestHelper(t *testing.T) { bubble.Run(t, func(t *testing.T) { t.SkipNow() }) }
func TestPasses(t *testing.T) { synctest.Test(t, func(t *testing.T) { if t.Name() == "" { t.Skip() }; t.Log("ran") }) }
func TestFails(t *testing.T) { synctest.Test(t, func(t *testing.T) { t.Error("wrong"); t.SkipNow() }) }
`)
	assert.ElementsMatch(t, []string{
		"fails", "ok :0 TestPasses", "failed a/a_test.go:6 TestFails: wrong", "skipped :0 TestHelper: it skipped inside synctest.Test",
		"skipped a/a_test.go:3 TestMessage: it skipped inside synctest.Test", "no database",
	}, strings.Split(gotree.Show(evaluatePackages(tree), "a"), "\n"))
}

func TestFlakySubtestIsNamed(t *testing.T) {
	t.Parallel()
	tree := gotree.At(t, t.TempDir())
	tree.Write(fmt.Sprintf(`-- go.mod --
module m
go 1.27
-- a/a_test.go --
package a
import ("net"; "testing")
func TestA(t *testing.T) {
	t.Run("stable", func(*testing.T) {})
	t.Run("unstable", func(t *testing.T) {
		connection, _ := net.Dial("tcp", %q)
		if n, _ := connection.Read(make([]byte, 1)); n == 0 { t.Fail() }
	})
}
`, serveAfterFirstConnection(t)))
	assert.Contains(t, gotree.Show(evaluatePackages(tree), "a"), "failed :0 TestA/unstable")
	shown := gotree.Show(evaluatePackages(tree), "a")
	assert.Contains(t, shown, "ok :0 TestA/unstable [flaky:true]")
	assert.NotContains(t, shown, "TestA/stable [flaky")
}

// serveAfterFirstConnection returns the address of a server that writes a byte to every connection but the first.
func serveAfterFirstConnection(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for reply := ""; ; reply = "x" {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(connection, reply) // the client checks it
			connection.Close()
		}
	}()
	return listener.Addr().String()
}

func TestOutputIsNeitherSignedNorShared(t *testing.T) {
	t.Parallel()
	tree := gotree.At(t, t.TempDir())
	tree.Write(`-- go.mod --
module m
go 1.27
-- a/a_test.go --
package a
import ("os"; "testing")
func TestFails(t *testing.T) { t.Run("sub", func(t *testing.T) { t.Error("hunter2") }); t.Log("hunter2") }
func TestSkips(t *testing.T) { t.Skip("hunter2") }
func TestKept(t *testing.T) { t.Log("ran 7 cases with hunter2") }
func TestZExits(t *testing.T) { t.Log("hunter2"); os.Exit(3) }
`)
	var shared gotest.Run
	result := tree.Evaluate(func(w *tooling.Workspace) gotree.Sources {
		runner := gotest.Runner{Workspace: w, Keep: []string{"cases"}, Reports: []string{`ran \d+ cases`}}
		reader := proof.Rule{ID: "reader", Kind: proof.Tooling}.Func(func(_ context.Context, p *proof.Pass) error {
			run, err := runner.Suite(w.Packages[0]).Run().Get(p)
			run.Tests = slices.Clone(run.Tests)
			shared = run.WithoutOutput()
			return err
		})
		return gotree.Sources{"a": runner.Package(w.Packages[0]), "reader": reader}
	})
	assert.Equal(t, 4, strings.Count(gotree.Show(result, "a"), "hunter2"), "local reports show the output")
	evidence := result.Root.Find("a").Evidence[0]
	for _, o := range evidence.Observations {
		assert.NotContains(t, fmt.Sprint(o.WithoutOutput()), "hunter2")
	}
	assert.NotContains(t, evidence.Error, "hunter2")
	assert.NotContains(t, fmt.Sprint(shared), "hunter2")
	kept, _ := shared.Find("TestKept")
	assert.Equal(t, "ran 7 cases", kept.Output)
	assert.Equal(t, "TestZExits started and never ended (exit status 3)", shared.Incomplete)
}

func ExampleRun_Select() {
	spec := func(path ...string) gotest.Test {
		return gotest.Test{Name: "TestCart/" + strings.Join(path, " "), Parent: "TestCart", Case: &gotest.Case{Framework: gotest.Ginkgo, Path: path}}
	}
	run := gotest.Run{Tests: []gotest.Test{{Name: "TestCart"}, spec("Taxes", "are included"), spec("Totals", "adds prices"), spec("Totals", "rounds down")}}
	for _, test := range run.Select("TestCart/Totals") {
		fmt.Println(test.Name)
	}
	// Output:
	// TestCart/Totals adds prices
	// TestCart/Totals rounds down
}
