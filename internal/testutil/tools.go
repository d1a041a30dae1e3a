package testutil

import (
	"os"
	"os/exec"
	"testing"
)

// ToolsRequired reports whether every test must run, as in CI.
func ToolsRequired() bool { return os.Getenv("WARRANT_REQUIRE_TOOLS") == "1" }

// Need skips the test if err, which reports a missing tool, is not nil. If [ToolsRequired], it fails the test instead.
func Need(t testing.TB, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if ToolsRequired() {
		t.Fatal(err)
	}
	t.Skip(err)
}

// Tool returns the path of the named program. It handles a missing one as [Need] does.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	Need(t, err)
	return path
}
