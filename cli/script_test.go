package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/cli"
	"github.com/warrantproof/warrant/project"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"warrant": func() { cli.Main(project.Options{}) }, "custom-tool": runCustomTool})
}

// TestScripts runs testdata/script. Each script has its own state directory, and can use
//
//	exits N PROGRAM ARG...    run a program, and require that exit status
func TestScripts(t *testing.T) {
	out, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	require.NoError(t, err)
	caches := strings.Split(strings.ReplaceAll(string(out), "\r", ""), "\n")
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Vars = append(env.Vars, "HOME="+home, "WARRANT_HOME="+filepath.Join(env.WorkDir, ".state"),
				"GOCACHE="+caches[0], "GOMODCACHE="+caches[1], "GOPROXY=off", "GOTOOLCHAIN=local", "WARRANT_TRACE="+os.Getenv("WARRANT_TRACE"))
			// Without this, go leaves a process behind that writes in the home directory.
			mode := filepath.Join(home, ".config", "go", "telemetry", "mode")
			return errors.Join(os.MkdirAll(filepath.Dir(mode), 0o777), os.WriteFile(mode, []byte("off"), 0o666))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": requireExitStatus},
	})
}

func requireExitStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits N PROGRAM ARG...")
	}
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, expected %s", status, args[0])
	}
}
