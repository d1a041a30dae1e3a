package command_test

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/command"
)

func TestCheckThatNeedsPrivilegesRunsUntraced(t *testing.T) {
	if status, _ := os.ReadFile("/proc/self/status"); !strings.Contains(string(status), "NoNewPrivs:\t0") {
		t.Skip("this process cannot gain privileges")
	}
	if os.Geteuid() == 0 { // root is traced without giving up privileges
		const nobody = 65534
		child := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.v", "-test.run=^"+t.Name()+"$")
		child.Dir, child.Env = "/", append(os.Environ(), "TMPDIR=/tmp", "HOME=/nonexistent", "PATH=/usr/bin:/bin")
		child.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		output, err := child.CombinedOutput()
		if child.ProcessState == nil || strings.Contains(string(output), "--- SKIP") {
			t.Skipf("it cannot run as another user: %v %s", err, output)
		}
		require.NoError(t, err, "%s", output)
		return
	}
	requireTracing(t)
	r := newRepo(t)
	r.runShell("cp /bin/true privileged; chmod u+s privileged")
	check := command.Check{Name: "c", Args: command.Shell("./privileged && grep -q 'NoNewPrivs:.0' /proc/self/status")}
	r.requireHolds(check)
	assert.Contains(t, r.requireHolds(check), "privileges")
}
