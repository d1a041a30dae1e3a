package tooling_test

import (
	"fmt"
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

// formatTestPackage returns a test file in dir whose code can use mode, which looks up APP_MODE under a computed name.
func formatTestPackage(dir, code string) string {
	return fmt.Sprintf(`-- %s/a_test.go --
package a
import ("os"; "os/exec"; "slices"; "strings"; "syscall"; "testing")
var _, _, _ = exec.Command, slices.Contains[[]string], syscall.Getenv
func mode() string { return os.Getenv(strings.ToUpper("app_mode")) }
%s
`, dir, code)
}

func TestTestsDependOnTheVariablesThatTheyRead(t *testing.T) {
	byName := map[string]string{
		"body":     `func TestA(t *testing.T) { if mode() == "bad" { t.Fail() } }`,
		"init":     `var v = mode(); func TestA(t *testing.T) { if v == "bad" { t.Fail() } }`,
		"testmain": `var v string; func TestMain(m *testing.M) { v = mode(); m.Run() }; func TestA(t *testing.T) { if v == "bad" { t.Fail() } }`,
		"direct":   `func TestA(t *testing.T) { if v, _ := syscall.Getenv("APP_MODE"); v == "bad" { t.Fail() } }`,
	}
	byListing := map[string]string{
		"listing": `func TestA(t *testing.T) { if slices.Contains(os.Environ(), "APP_MODE=bad") { t.Fail() } }`,
		"child": `func TestA(t *testing.T) {
			if slices.Contains(os.Args, "child") { if mode() == "bad" { t.Fail() }; return }
			if exec.Command(os.Args[0], "child").Run() != nil { t.Fail() }
		}`,
	}
	archive := "-- go.mod --\nmodule m\ngo 1.27\n" + formatTestPackage("none", "func TestA(*testing.T) {}")
	if _, err := exec.LookPath("gcc"); err == nil && runtime.GOOS == "linux" {
		byListing["cgo"] = `func TestA(t *testing.T) { if getMode() == "bad" { t.Fail() } }`
		archive += "-- cgo/a.go --\npackage a\n// #include <stdlib.h>\nimport \"C\"\nfunc getMode() string { return C.GoString(C.getenv(C.CString(`APP_MODE`))) }\n"
		byListing["procfs"] = `func TestA(t *testing.T) { if b, _ := os.ReadFile("/proc/self/environ"); strings.Contains(string(b), "APP_MODE=bad") { t.Fail() } }`
	}
	expectedMarks := map[string]string{"m/none": "✓"}
	var expectedReruns []string
	for dir, code := range byName {
		archive, expectedMarks["m/"+dir] = archive+formatTestPackage(dir, code), "✗"
	}
	for dir, code := range byListing {
		archive, expectedMarks["m/"+dir] = archive+formatTestPackage(dir, code), "✗"
		expectedReruns = append(expectedReruns, "go.test:"+dir)
	}
	tree := newTree(t, archive)
	require.Equal(t, proof.Holds, tree.Evaluate(newTestSources).Root.Status)

	for _, name := range []string{"TMUX_PANE", "SSH_AUTH_SOCK", "OLDPWD", "GITHUB_RUN_ID", "CI_JOB_ID"} {
		t.Setenv(name, "4242")
	}
	assert.Empty(t, gotree.Recomputed(tree.Evaluate(newTestSources), "go.test"), "another shell or CI job")

	t.Setenv("APP_OTHER", "1")
	assert.ElementsMatch(t, expectedReruns, gotree.Recomputed(tree.Evaluate(newTestSources), "go.test"))

	t.Setenv("APP_MODE", "bad")
	assert.Equal(t, expectedMarks, collectMarks(tree.Evaluate(newTestSources), ""))
}

func TestCredentialsAreUnlistedAndMasked(t *testing.T) {
	for name, value := range map[string]string{
		"WARRANT_SIGNING_KEY": "private", "STORE_LOGIN": "store-login", "OTHER_LOGIN": "other-login",
		"SERVICE_TOKEN": "a-long-credential", "PROJECT_NAME": "a-long-plain-name", "GIT_INDEX_FILE": "index",
	} {
		t.Setenv(name, value)
	}
	tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\n"+formatTestPackage(".", `func TestA(t *testing.T) {
		all := "\n" + strings.Join(os.Environ(), "\n")
		for name, expected := range map[string]bool{"WARRANT_SIGNING_KEY": false, "WARRANT_ENV": false, "GIT_INDEX_FILE": false, "STORE_LOGIN": false, "OTHER_LOGIN": true} {
			if strings.Contains(all, "\n"+name) != expected { t.Error(name) }
		}
		if os.Getenv("STORE_LOGIN") != "store-login" || os.Getenv("WARRANT_SIGNING_KEY") != "" { t.Error("look-up") }
		if t.Setenv("STORE_LOGIN", "own"); !slices.Contains(os.Environ(), "STORE_LOGIN=own") { t.Error("own value") }
	}`))
	result := tree.EvaluateVariants(newTestSources, tooling.Settings{UnlistedEnv: []string{"STORE_LOGIN", "OTHER_LOGIN"}, Env: []string{"OTHER_LOGIN"}})
	require.Equal(t, proof.Holds, result.Root.Status, gotree.Show(result, "m"))
	assert.Equal(t, "$STORE_LOGIN $SERVICE_TOKEN a-long-plain-name", result.Mask("store-login a-long-credential a-long-plain-name"))
}

// The overlay on package syscall must not make Go compile every package that depends on it again.
func TestVariableLogKeepsTheBuildCache(t *testing.T) {
	program := testutil.Tool(t, "go")
	tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\n"+formatTestPackage(".", `func TestA(t *testing.T) {}`))
	if runtime.GOOS == "windows" {
		t.Skip("the wrapper is a shell script")
	}
	bin := t.TempDir()
	script := fmt.Sprintf(`#!/bin/sh
if [ "$1" = test ]; then '%[1]s' list "$2" "$3" -export -f '{{.BuildID}}' io/fs >"$0.patched"; '%[1]s' list -export -f '{{.BuildID}}' io/fs >"$0.plain"; fi
exec '%[1]s' "$@"
`, program)
	require.NoError(t, os.WriteFile(filepath.Join(bin, "go"), []byte(script), 0o700))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("GOFLAGS", "")
	require.Equal(t, proof.Holds, tree.Evaluate(newTestSources).Root.Status)
	patched, _ := os.ReadFile(filepath.Join(bin, "go.patched"))
	plain, _ := os.ReadFile(filepath.Join(bin, "go.plain"))
	require.NotEmpty(t, plain)
	assert.Equal(t, string(plain), string(patched))
}

func TestVariablesAreLoggedByAToolchainInTheModuleCache(t *testing.T) {
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(t, err)
	moduleCache := t.TempDir()
	if err := os.Symlink(strings.TrimSpace(string(goRoot)), filepath.Join(moduleCache, "toolchain")); err != nil {
		t.Skip(err)
	}
	t.Setenv("GOMODCACHE", moduleCache)
	t.Setenv("GOROOT", filepath.Join(moduleCache, "toolchain"))
	tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\n"+formatTestPackage(".", `func TestA(t *testing.T) { if mode() == "bad" { t.Fail() } }`))
	require.Equal(t, proof.Holds, tree.Evaluate(newTestSources).Root.Status)
	t.Setenv("APP_OTHER", "1")
	assert.Empty(t, gotree.Recomputed(tree.Evaluate(newTestSources), "go.test"))
	t.Setenv("APP_MODE", "bad")
	assert.Equal(t, proof.Fails, tree.Evaluate(newTestSources).Root.Status)
}

func TestRaceDetectorKeepsVariablesExact(t *testing.T) {
	testutil.Tool(t, "gcc")
	tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\n"+formatTestPackage(".", `func TestA(t *testing.T) { if mode() == "bad" { t.Fail() } }`))
	evaluate := func() *proof.Result { return tree.EvaluateVariants(newTestSources, tooling.Settings{Race: true}) }
	require.Equal(t, proof.Holds, evaluate().Root.Status)
	t.Setenv("APP_OTHER", "1")
	assert.Empty(t, gotree.Recomputed(evaluate(), "go.test"))
	t.Setenv("APP_MODE", "bad")
	assert.Equal(t, proof.Fails, evaluate().Root.Status)
}

func TestJobLimitSerializesTests(t *testing.T) {
	for name, c := range map[string]struct {
		goflags  string
		settings tooling.Settings
	}{"GOFLAGS": {goflags: "-p=1"}, "TestJobs": {"-p=8", tooling.Settings{TestJobs: 1}}} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("GOFLAGS", c.goflags)
			test := fmt.Sprintf(`package a
import ("os"; "testing"; "time")
func TestA(t *testing.T) {
	if err := os.Mkdir(%[1]q, 0o700); err != nil { t.Fatal(err) }
	time.Sleep(time.Second)
	os.Remove(%[1]q)
}
`, filepath.Join(t.TempDir(), "lock"))
			tree := newTree(t, "-- go.mod --\nmodule m\ngo 1.27\n-- a/a_test.go --\n"+test+"-- b/a_test.go --\n"+test+"-- c/a_test.go --\n"+test)
			assert.Equal(t, map[string]string{"m/a": "✓", "m/b": "✓", "m/c": "✓"}, collectMarks(tree.EvaluateVariants(newTestSources, c.settings), ""))
		})
	}
}
