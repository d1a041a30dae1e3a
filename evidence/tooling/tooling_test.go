package tooling_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/gotest"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

func newTree(t *testing.T, archive string) *gotree.Tree {
	tree := gotree.At(t, filepath.Join(t.TempDir(), "repo"))
	tree.Write(archive)
	return tree
}

func newStaticSources(w *tooling.Workspace) gotree.Sources {
	sources := gotree.Sources{}
	for _, pkg := range w.Packages {
		sources["build:"+pkg.ID], sources["vet:"+pkg.ID] = w.Builds(pkg), w.Vet(pkg)
	}
	return sources
}

func newTestSources(w *tooling.Workspace) gotree.Sources {
	sources := gotree.Sources{}
	for _, pkg := range w.Packages {
		if pkg.HasTests {
			sources[pkg.ID] = gotest.Runner{Workspace: w}.Package(pkg)
		}
	}
	return sources
}

func collectMarks(result *proof.Result, prefix string) map[string]string {
	all := map[string]string{}
	for _, n := range result.Root.Parts {
		if id, ok := strings.CutPrefix(n.ID, prefix); ok {
			all[id] = n.Status.Mark()
		}
	}
	return all
}

func TestPackagesAndModulesAreCheckedIndependently(t *testing.T) {
	t.Parallel()
	tree := newTree(t, `
-- go.mod --
module m
go 1.27
ignore ./ignored
-- a/a.go --
package a
-- types/a.go --
package types
var n int = "one"
-- importer/a.go --
package importer
import _ "m/types"
-- missing/a.go --
package missing
import _ "m/nowhere"
-- one/a.go --
package one
import _ "m/two"
-- two/a.go --
package two
import _ "m/one"
-- nomain/a.go --
package main
-- cmd/v2/a.go --
package main
func main() {}
-- needstest/a.go --
package needstest
var _ = helper
-- needstest/a_test.go --
package needstest
var helper int
-- elsewhere/a_plan9.go --
package elsewhere
-- ignored/a.go --
broken
-- _old/a.go --
broken
-- testdata/go.mod --
broken
-- bad/go.mod --
module bad
require nonsense
-- bad/a.go --
package bad
-- x/go.mod --
module same
-- x/a.go --
package same
-- y/go.mod --
module same
-- y/a.go --
package same
`)
	result := tree.Evaluate(newStaticSources)
	assert.Equal(t, map[string]string{
		"m/a": "✓", "m/cmd/v2": "✓", "same@x": "✓", "same@y": "✓",
		"m/types": "✗", "m/importer": "✗", "m/missing": "✗", "m/one": "✗", "m/two": "✗", "m/nomain": "✗", "m/needstest": "✗", "bad": "✗",
	}, collectMarks(result, "build:"))
	assert.Contains(t, gotree.Show(result, "build:m/importer"), "types/a.go:2")
	assert.Contains(t, gotree.Show(result, "build:m/missing"), "missing/a.go:2")
	assert.Contains(t, gotree.Show(result, "build:m/one"), "import cycle")
	assert.Contains(t, gotree.Show(result, "build:bad"), "bad/go.mod:2")
	assert.Equal(t, "?", collectMarks(result, "vet:")["m/types"])

	tree.Write("-- nowhere/a.go --\npackage nowhere\n-- two/a.go --\npackage two\n")
	after := collectMarks(tree.Evaluate(newStaticSources), "build:")
	assert.Equal(t, "✓✓✓", after["m/missing"]+after["m/one"]+after["m/two"])
}

func TestVet(t *testing.T) {
	t.Parallel()
	tree := newTree(t, `
-- go.mod --
module m
go 1.27
-- lib/lib.go --
package lib

import "fmt"

func Waived() {
	fmt.Printf("%d", "a") //nolint:errcheck,govet // on purpose
}

//nolint:govet
func Whole() {
	fmt.Printf("%d", "b")
}

func F() { fmt.Printf("%d", "c") } //nolint:errcheck
-- app/app.go --
package app
import "m/lib"
var _ = lib.F
-- app/app_test.go --
package app_test
import "fmt"
func f() { fmt.Printf("%d") }
`)
	// Go's cache now holds the facts of lib, as if vetting it had found nothing.
	cmd := exec.Command("go", "vet", "./app")
	cmd.Dir = tree.Root
	require.Error(t, cmd.Run())

	result := tree.Evaluate(newStaticSources)
	assert.Regexp(t, `^fails\nfailed lib/lib.go:14 printf: [^\n]*"c"[^\n]*$`, gotree.Show(result, "vet:m/lib"))
	assert.Regexp(t, `^fails\nfailed app/app_test.go:3 printf: [^\n]*$`, gotree.Show(result, "vet:m/app"))
	assert.Len(t, result.Exempt, 2)
}

const valueTest = "package m\nimport \"testing\"\nfunc TestA(t *testing.T) { if value() != \"good\" { t.Fail() } }\n"

func TestEveryBuildInputIsRecorded(t *testing.T) {
	const fromDep = "-- m.go --\npackage m\nimport \"example.com/dep\"\nfunc value() string { return dep.V }\n"
	const requires = "module m\ngo 1.27\nrequire example.com/dep v1.0.0\n"
	formatDependency := func(dir, value string) string {
		return fmt.Sprintf("-- %[1]s/go.mod --\nmodule example.com/dep\ngo 1.27\n-- %[1]s/d.go --\npackage dep\nconst V = %[2]q\n", dir, value)
	}
	for name, c := range map[string]struct{ before, edit string }{
		"replaced module": {fromDep + "-- go.mod --\n" + requires + "replace example.com/dep => ../dep\n" + formatDependency("../dep", "good"), formatDependency("../dep", "bad")},
		"go.mod": {
			fromDep + "-- go.mod --\n" + requires + "replace example.com/dep => ./_a\n" + formatDependency("_a", "good") + formatDependency("_b", "bad"),
			"-- go.mod --\n" + requires + "replace example.com/dep => ./_b\n",
		},
		"go.work": {fromDep + "-- go.work --\ngo 1.27\nuse (\n.\n../a\n)\n" + formatDependency("../a", "good") + formatDependency("../b", "bad"), "-- go.work --\ngo 1.27\nuse (\n.\n../b\n)\n"},
		"vendor": {
			fromDep + "-- go.mod --\n" + requires + "-- vendor/modules.txt --\n# example.com/dep v1.0.0\n## explicit; go 1.27\nexample.com/dep\n" + formatDependency("vendor/example.com/dep", "good"),
			formatDependency("vendor/example.com/dep", "bad"),
		},
		"new import": {
			"-- m.go --\npackage m\nimport \"m/a\"\nfunc value() string { return a.V }\n-- a/a.go --\npackage a\nconst V = `good`\n-- b/b.go --\npackage b\nconst V = `bad`\n",
			"-- a/a.go --\npackage a\nimport \"m/b\"\nconst V = b.V\n",
		},
		"constraint": {
			"-- m.go --\npackage m\nvar v = `good`\nfunc value() string { return v }\n-- x.go --\n//go:build never\n\npackage m\nfunc init() { v = `` }\n",
			"-- x.go --\n//go:build !never\n\npackage m\nfunc init() { v = `` }\n",
		},
		"embedded directory": {
			"-- m.go --\npackage m\nimport \"embed\"\n//go:embed \"all:the data\"\nvar f embed.FS\n" +
				"func value() string { if _, err := f.Open(`the data/sub/.new`); err == nil { return `` }; return `good` }\n-- the data/sub/a --\n",
			"-- the data/sub/.new --\n",
		},
		"assembly": {
			"-- m.go --\npackage m\nvar n int32\nfunc value() string { return []string{`good`, `bad`}[n] }\n" +
				"-- m.s --\n#include \"textflag.h\"\n#include \"inc/n.h\"\nDATA ·n(SB)/4, $N\nGLOBL ·n(SB), NOPTR, $4\n-- inc/n.h --\n#define N 0\n",
			"-- inc/n.h --\n#define N 1\n",
		},
		"header of a header": {
			"-- m.go --\npackage m\nvar n int32\nfunc value() string { return []string{`good`, `bad`}[n] }\n" +
				"-- m.s --\n#include \"textflag.h\"\n#include \"m.h\"\nDATA ·n(SB)/4, $N\nGLOBL ·n(SB), NOPTR, $4\n-- m.h --\n#include \"inc/n.h\"\n-- inc/n.h --\n#define N 0\n",
			"-- inc/n.h --\n#define N 1\n",
		},
		"cgo": {
			"-- m.go --\npackage m\nimport \"m/c\"\nfunc value() string { return c.V }\n" +
				"-- c/c.go --\npackage c\n// #cgo CFLAGS: -I${SRCDIR}/../first -I${SRCDIR}/../second\n// #include <v.h>\nimport \"C\"\nconst V = C.V\n" +
				"-- first/other.h --\n-- second/v.h --\n#define V \"good\"\n",
			"-- first/v.h --\n#define V \"bad\"\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath("gcc"); name == "cgo" && (err != nil || runtime.GOOS == "windows") {
				t.Skip("needs gcc")
			}
			t.Parallel()
			tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\n-- m_test.go --\n"+valueTest+c.before)
			result := tree.Evaluate(newTestSources)
			require.Equal(t, proof.Holds, result.Root.Status, gotree.Show(result, "m"))
			assert.Empty(t, tree.Evaluate(newTestSources).Stats.Misses)
			tree.Write(c.edit)
			assert.Equal(t, "fails\nfailed :0 TestA", gotree.Show(tree.Evaluate(newTestSources), "m"))
			assert.NoFileExists(t, filepath.Join(tree.Root, "go.work.sum"))
		})
	}
}

func TestEditRerunsOnlyAffectedSteps(t *testing.T) {
	t.Parallel()
	test := "import \"testing\"\nfunc TestA(t *testing.T) { t.Log(V()) }\n"
	tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\n"+
		"-- lib/a.go --\npackage lib\nfunc V() int { return 1 }\nfunc Unused() int { return 1 }\n"+
		"-- app/a.go --\npackage app\nimport \"m/lib\"\nvar V = lib.V\n-- app/a_test.go --\npackage app\n"+test+
		"-- other/a.go --\npackage other\nfunc V() int { return 1 }\n-- other/a_test.go --\npackage other\n"+test)
	traced := len(tree.Evaluate(newTestSources).Stats.Untraced) == 0

	tree.Replace("lib/a.go", "Unused() int { return 1", "Unused() int { return 2")
	result := tree.Evaluate(newTestSources)
	assert.Empty(t, gotree.Recomputed(result, "go.list:"))
	assert.Equal(t, []string{"go.testbinary:app"}, gotree.Recomputed(result, "go.testbinary:"))
	assert.Equal(t, traced, len(gotree.Recomputed(result, "go.test:")) == 0, "the binary is unchanged")

	tree.Replace("lib/a.go", "package lib\nfunc V() int { return 1", "package lib\nimport \"os\"\nfunc V() int { return len(os.Args)")
	result = tree.Evaluate(newTestSources)
	assert.Equal(t, []string{"go.list:lib"}, gotree.Recomputed(result, "go.list:"))
	if assert.Contains(t, gotree.Recomputed(result, "go.test:"), "go.test:app"); traced {
		assert.Len(t, gotree.Recomputed(result, "go.test:"), 1)
	}
}

func TestAnAbsoluteReplacementIsTheSameDirectoryInEveryCheckout(t *testing.T) {
	t.Parallel()
	original, elsewhere := t.TempDir(), t.TempDir()
	tree := gotree.At(t, original)
	tree.Write("-- dep/go.mod --\nmodule dep\n-- dep/a.go --\npackage dep\nconst V = `good`\n" +
		"-- repo/go.mod --\nmodule m\ngo 1.27\nrequire dep v0.0.0\nreplace dep => " + strconv.Quote(filepath.Join(original, "dep")) + "\n" +
		"-- repo/m.go --\npackage m\nimport \"dep\"\nfunc value() string { return dep.V }\n-- repo/m_test.go --\n" + valueTest)
	require.NoError(t, os.CopyFS(elsewhere, os.DirFS(original)))
	tree.Root = filepath.Join(original, "repo")
	require.Equal(t, proof.Holds, tree.Evaluate(newTestSources).Root.Status)

	tree.Replace("../dep/a.go", "good", "bad")
	tree.Root = filepath.Join(elsewhere, "repo") // its own ../dep is unchanged, and unused
	assert.Equal(t, proof.Fails, tree.Evaluate(newTestSources).Root.Status)
}

func TestToolchainSettings(t *testing.T) {
	tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\n-- m_test.go --\n"+valueTest+
		"-- a.go --\n//go:build !bad\n\npackage m\nfunc value() string { return `good` }\n-- b.go --\n//go:build bad\n\npackage m\nfunc value() string { return `` }\n")
	settings := filepath.Join(t.TempDir(), "env")
	t.Setenv("GOENV", settings)
	t.Setenv("GOFLAGS", "")
	assert.Equal(t, proof.Holds, tree.Evaluate(newTestSources).Root.Status)
	require.NoError(t, os.WriteFile(settings, []byte("GOFLAGS=-tags=bad -run=Nothing -mod=mod\n"), 0o666))
	assert.Equal(t, proof.Fails, tree.Evaluate(newTestSources).Root.Status)
}

func ExamplePackage_Match() {
	pkg := tooling.Package{ImportPath: "example.com/shop/store/sql", Dir: "store/sql"}
	for _, pattern := range []string{"./...", "./store", "./store/...", "./store/sql/...", "example.com/.../sql", "./stor/..."} {
		fmt.Println(pattern, pkg.Match(pattern))
	}
	// Output:
	// ./... true
	// ./store false
	// ./store/... true
	// ./store/sql/... true
	// example.com/.../sql true
	// ./stor/... false
}
