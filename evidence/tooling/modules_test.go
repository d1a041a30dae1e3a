package tooling_test

import (
	"archive/zip"
	"bytes"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/internal/testutil"
	"github.com/warrantproof/warrant/proof"
)

func runIn(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(testutil.Tool(t, program), args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
}

// newTreeWithDependency returns a module whose test passes while example.com/dep, in a new module cache, is as its proxy serves it.
func newTreeWithDependency(t *testing.T) (tree *gotree.Tree, moduleCache string) {
	const goMod = "module example.com/dep\ngo 1.21\n"
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, content := range map[string]string{
		"go.mod": goMod, "d.go": "package dep\nimport \"example.com/dep/inner\"\nvar V = inner.Prefix + inner.Text\n",
		"inner/i.go": "package inner\nimport _ \"embed\"\nconst Prefix = `go`\n//go:embed data/text\nvar Text string\n", "inner/data/text": "od",
	} {
		file, err := w.Create("example.com/dep@v1.0.0/" + name)
		require.NoError(t, err)
		fmt.Fprint(file, content)
	}
	require.NoError(t, w.Close())
	proxy := t.TempDir()
	gotree.At(t, proxy).Write("-- example.com/dep/@v/v1.0.0.mod --\n" + goMod + "-- example.com/dep/@v/v1.0.0.info --\n{\"Version\":\"v1.0.0\"}\n")
	require.NoError(t, os.WriteFile(filepath.Join(proxy, "example.com/dep/@v/v1.0.0.zip"), archive.Bytes(), 0o600))
	moduleCache = t.TempDir()
	for name, value := range map[string]string{
		"GOPROXY": "file:///" + strings.TrimPrefix(filepath.ToSlash(proxy), "/"), "GOSUMDB": "off", "GOFLAGS": "-modcacherw", "GOMODCACHE": moduleCache,
	} {
		t.Setenv(name, value)
	}
	tree = newTree(t, "-- go.mod --\nmodule m\ngo 1.27\nrequire example.com/dep v1.0.0\n-- m_test.go --\n"+valueTest+
		"-- m.go --\npackage m\nimport \"example.com/dep\"\nfunc value() string { return dep.V }\n")
	runIn(t, tree.Root, "go", "mod", "tidy")
	return tree, moduleCache
}

func TestModuleCacheIsAnInput(t *testing.T) {
	tree, moduleCache := newTreeWithDependency(t)
	require.Equal(t, proof.Holds, tree.Evaluate(newTestSources).Root.Status)
	assert.Empty(t, tree.Evaluate(newTestSources).Stats.Misses)
	for name, edit := range map[string][2]string{"inner/i.go": {"`go`", "`no`"}, "inner/data/text": {"od", "ne"}} {
		require.NoError(t, os.Chmod(filepath.Join(moduleCache, "example.com/dep@v1.0.0", name), 0o600))
		dep := gotree.At(t, filepath.Join(moduleCache, "example.com/dep@v1.0.0"))
		dep.Replace(name, edit[0], edit[1])
		assert.Equal(t, proof.Fails, tree.Evaluate(newTestSources).Root.Status, name)
		dep.Replace(name, edit[1], edit[0])
	}

	// As on another machine: the module is downloaded to another path, and nothing is built.
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOPROXY", os.Getenv("GOPROXY")+",off")
	result := tree.Evaluate(newTestSources)
	assert.Equal(t, proof.Holds, result.Root.Status)
	assert.Empty(t, gotree.Recomputed(result, "go.test"))
}

func TestDownloadGetsCredentialsAndItsErrorIsNotShared(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the credential helper is a shell script")
	}
	tree, _ := newTreeWithDependency(t)
	files := http.FileServer(http.Dir(strings.TrimPrefix(os.Getenv("GOPROXY"), "file://")))
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer correct" {
			http.Error(w, "rejected "+r.Header.Get("Authorization"), http.StatusForbidden)
			return
		}
		files.ServeHTTP(w, r)
	}))
	defer server.Close()
	tree.Write("-- ../auth.sh --\nprintf '" + server.URL + "\\n\\nAuthorization: Bearer %s\\n\\n' \"$CORP_LOGIN\"\n" +
		"-- ../ca.pem --\n" + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	for name, value := range map[string]string{
		"GOMODCACHE": t.TempDir(), "GOPROXY": server.URL, "GOAUTH": "sh " + filepath.Join(tree.Root, "../auth.sh"),
		"SSL_CERT_FILE": filepath.Join(tree.Root, "../ca.pem"), "CORP_LOGIN": "expired",
	} {
		t.Setenv(name, value)
	}
	result := tree.Evaluate(newStaticSources)
	require.Equal(t, proof.Fails, result.Root.Status)
	assert.Contains(t, gotree.Show(result, "build:m"), "403")
	for _, o := range result.Root.Find("build:m").Evidence[0].Observations {
		assert.Equal(t, "the package did not load", o.WithoutOutput().Detail)
	}
	t.Setenv("CORP_LOGIN", "correct")
	assert.Equal(t, proof.Holds, tree.Evaluate(newStaticSources).Root.Status)
	t.Setenv("CORP_LOGIN", "rotated")
	t.Setenv("GOAUTH", "off")
	assert.Empty(t, tree.Evaluate(newStaticSources).Stats.Misses)
}

func TestPathIntoFirstCheckout(t *testing.T) {
	const readsFile = "-- m.go --\npackage m\nimport \"os\"\nvar path = %q\nfunc value() string { b, _ := os.ReadFile(path); return string(b[:4]) }\n-- dep/d.go --\ngood\n-- dep/go.mod --\n"
	const replaces = "-- m.go --\npackage m\nimport \"dep\"\nfunc value() string { return dep.V }\n-- dep/d.go --\npackage dep\nconst V = `good`\n-- dep/go.mod --\nmodule dep\n" +
		"-- go.mod --\nmodule m\ngo 1.27\nrequire dep v0.0.0\nreplace dep => %q\n"
	for name, c := range map[string]struct {
		format, path string
		isOwn        bool
	}{
		"own file": {readsFile, "dep/d.go", true}, "literal": {readsFile, "ROOT/dep/d.go", false},
		"own module": {replaces, "./dep", true}, "absolute replace": {replaces, "ROOT/dep", false}, "relative replace": {replaces, "../repo/dep", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\n-- m_test.go --\n"+valueTest)
			tree.Write(fmt.Sprintf(c.format, strings.Replace(c.path, "ROOT", tree.Root, 1)))
			result := tree.Evaluate(newTestSources)
			require.Equal(t, proof.Holds, result.Root.Status, gotree.Show(result, "m"))
			if len(result.Stats.Untraced) > 0 {
				t.Skip("needs tracing")
			}
			second := filepath.Join(tree.Root, "..", "second")
			require.NoError(t, os.CopyFS(second, os.DirFS(tree.Root)))
			tree.Replace("dep/d.go", "good", "evil")
			tree.Root = second
			if result = tree.Evaluate(newTestSources); c.isOwn {
				assert.Empty(t, result.Stats.Misses)
			} else {
				assert.Equal(t, proof.Fails, result.Root.Status)
			}
		})
	}
}

func TestIgnoredModulesAndSources(t *testing.T) {
	t.Parallel()
	tree := newTree(t, "-- .gitignore --\n/scratch/\n/forced/\ngen*\n*.out\n-- go.mod --\nmodule m\ngo 1.27\n"+
		"-- a.go --\npackage a\nimport \"embed\"\n//go:embed gen.txt\nvar s string\n//go:embed static\nvar f embed.FS\n"+
		"-- static/a --\n-- static/.hidden.out --\n-- gen.go --\npackage a\n-- gen.txt --\n-- cover.out --\n"+
		"-- scratch/one/go.mod --\nmodule one\n-- scratch/one/a.go --\npackage a\n-- forced/go.mod --\nmodule forced\n-- forced/a.go --\npackage a\n")
	expectedIgnored := []string{"gen.go", "gen.txt"}
	if _, err := exec.LookPath("gcc"); err == nil && runtime.GOOS == "linux" {
		tree.Write("-- c.go --\npackage a\n// #include \"include/gen.h\"\nimport \"C\"\n-- include/gen.h --\n")
		expectedIgnored = append(expectedIgnored, "include/gen.h")
	}
	runIn(t, tree.Root, "git", "init")
	runIn(t, tree.Root, "git", "add", "--force", "forced")
	result := tree.Evaluate(newStaticSources)
	assert.Equal(t, map[string]string{"m": "✓", "forced": "✓"}, collectMarks(result, "build:"))
	var ignored []string
	for _, file := range result.Ignored {
		ignored = append(ignored, file.Path)
	}
	if len(result.Stats.Untraced) == 0 {
		assert.Equal(t, expectedIgnored, ignored)
	}
	assert.Empty(t, tree.Evaluate(newStaticSources).Stats.Misses)

	tree.Replace(".gitignore", "/scratch/", "")
	assert.Contains(t, collectMarks(tree.Evaluate(newStaticSources), "build:"), "one")
	tree.Write("-- .git/info/exclude --\none\n")
	assert.NotContains(t, collectMarks(tree.Evaluate(newStaticSources), "build:"), "one")
}

func TestExcludedFilesAreListed(t *testing.T) {
	t.Setenv("CGO_ENABLED", "0")
	tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\n-- a.go --\npackage a\n-- a_plan9.go --\npackage a\n"+
		"-- db/db_test.go --\n//go:build integration\n\npackage db\n-- native/sqlite_bridge.go --\npackage a\nimport \"C\"\n"+
		"-- part/a.go --\npackage a\n-- part/a_plan9_test.go --\npackage a\n")
	listReasons := func(s tooling.Settings) map[string]string {
		reasons := map[string]string{}
		tree.EvaluateVariants(func(w *tooling.Workspace) gotree.Sources {
			for _, pkg := range w.Unbuilt {
				reasons[fmt.Sprint(pkg.ID, " ", pkg.IsPartial)] = pkg.Reason
			}
			return nil
		}, s)
		return reasons
	}
	assert.Equal(t, map[string]string{
		"m/db false":     "db_test.go not built: the build constraint //go:build integration is not met (go.tags sets build tags)",
		"m/native false": "sqlite_bridge.go not built: cgo is off (install a C compiler, and set CGO_ENABLED=1)",
		"m/part true":    "a_plan9_test.go not built: the name selects another platform",
	}, listReasons(tooling.Settings{}))
	assert.NotContains(t, listReasons(tooling.Settings{Tags: []string{"integration"}}), "m/db false")
}

func TestNestedModuleIsNamed(t *testing.T) {
	t.Parallel()
	tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\n-- a.go --\npackage a\n"+
		"-- tools/go.mod --\nmodule tools\ngo 1.21\nrequire m v0.0.0\nreplace m => ../\n-- tools/a.go --\npackage a\nimport _ \"m\"\n")
	o := tree.Evaluate(newStaticSources).Root.Find("build:tools").Evidence[0].Observations[0]
	assert.Equal(t, "in the module in tools: the go command failed: updates to go.mod needed", o.Cause)
	assert.Equal(t, "run go mod tidy in the directory tools", o.Remedy)
}
