//go:build unix

package command_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/command"
)

func newShellCmd(line string) command.Cmd {
	return command.Cmd{Args: []string{"sh", "-c", line}, Env: command.Environ(os.Environ())}
}

func runCmd(t testing.TB, c command.Cmd) command.Result {
	t.Helper()
	res, err := command.Run(t.Context(), c)
	require.NoError(t, err)
	return res
}

func requireProcessExits(t *testing.T, pid string) {
	t.Helper()
	id, err := strconv.Atoi(strings.TrimSpace(pid))
	require.NoError(t, err)
	require.Eventually(t, func() bool {
		// In a container there may be no init process to reap a zombie.
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", id))
		return syscall.Kill(id, 0) != nil || bytes.Contains(status, []byte("(zombie)"))
	}, 20*time.Second, 20*time.Millisecond)
}

func TestRunReportsExitStatus(t *testing.T) {
	res := runCmd(t, newShellCmd("echo out; echo err >&2; exit 3"))
	assert.Equal(t, "exit status 3", res.Status())
	assert.Equal(t, "out\n", res.Stdout.String())
	assert.Equal(t, "err\n", res.Stderr.String())

	res = runCmd(t, newShellCmd("kill -s USR1 $$"))
	assert.Equal(t, "killed by SIGUSR1", res.Status())
	assert.False(t, res.OK())
}

func TestRunPreservesOrderWithSharedWriter(t *testing.T) {
	var combined bytes.Buffer
	c := newShellCmd("echo 1; echo 2 >&2; cat")
	c.Stdin, c.Stdout, c.Stderr = strings.NewReader("3\n"), &combined, &combined
	res := runCmd(t, c)
	assert.Equal(t, "1\n2\n3\n", combined.String())
	assert.Equal(t, "1\n2\n3\n", res.Stdout.String())
	assert.Zero(t, res.Stderr.Size)
}

func TestRunKeepsHeadAndTail(t *testing.T) {
	var text []byte
	for i := 0; len(text) < 300_000; i++ {
		text = fmt.Appendln(text, i)
	}
	for _, limit := range []int{1, 2, 7, 4096, 100_001} {
		for _, size := range []int{0, limit - 1, limit, limit + 1, 2*limit + 1, len(text)} {
			c := newShellCmd("cat")
			c.Stdin, c.Limit = bytes.NewReader(text[:size]), limit
			out := runCmd(t, c).Stdout
			assert.Equal(t, int64(size), out.Size)
			assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256(text[:size])), out.SHA256)
			assert.Equal(t, size > limit, out.Truncated())
			assert.Equal(t, min(size, limit), len(out.Head)+len(out.Tail))
			assert.True(t, bytes.HasPrefix(text[:size], out.Head) && bytes.HasSuffix(text[:size], out.Tail))
		}
	}
}

func TestRunSearchesPathOfCmdEnv(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "bin"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "bin", "ls"), []byte("#!/bin/sh\necho mine\n"), 0o700))
	for _, name := range []string{"ls", "bin/ls"} {
		res := runCmd(t, command.Cmd{Args: []string{name}, Dir: dir, Env: []string{"PATH=/bin", "PATH=bin:/bin"}})
		assert.Equal(t, "mine\n", res.Stdout.String())
	}
	_, err := command.Run(t.Context(), command.Cmd{Args: []string{"ls"}})
	assert.ErrorIs(t, err, exec.ErrNotFound)
}

func TestRunKillsProcessGroup(t *testing.T) {
	t.Run("on exit", func(t *testing.T) {
		res := runCmd(t, newShellCmd("sleep 600 & echo $!"))
		assert.True(t, res.OK())
		requireProcessExits(t, res.Stdout.String())
	})
	t.Run("on timeout, despite exit status 0", func(t *testing.T) {
		c := newShellCmd("trap 'exit 0' TERM; sleep 600 & echo $!; wait")
		c.Timeout = time.Second
		res := runCmd(t, c)
		assert.True(t, res.TimedOut)
		assert.False(t, res.OK())
		requireProcessExits(t, res.Stdout.String())
	})
	t.Run("on cancel, with SIGTERM ignored", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		c := newShellCmd("trap '' TERM; sleep 600 & echo $!; wait")
		c.Stdout = writerFunc(func([]byte) { cancel() })
		res, err := command.Run(ctx, c)
		assert.ErrorIs(t, err, context.Canceled)
		requireProcessExits(t, res.Stdout.String())
	})
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

func TestRunDoesNotBlockOnOpenPipes(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs setsid")
	}
	input, inputWriter := io.Pipe()
	defer inputWriter.Close()
	c := newShellCmd("mkfifo left; setsid sh -c 'echo $$ >left; exec sleep 600' & cat left; head -c 60000 /dev/zero >&2")
	c.Dir, c.Stdin = t.TempDir(), input
	c.Stderr = writerFunc(func([]byte) { time.Sleep(400 * time.Millisecond) })
	res := runCmd(t, c)
	pid, err := strconv.Atoi(strings.TrimSpace(res.Stdout.String()))
	require.NoError(t, err)
	assert.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	assert.Equal(t, int64(60000), res.Stderr.Size, "a slow writer loses nothing")
}

func TestChildrenExitWhenRunnerIsKilled(t *testing.T) {
	if os.Getenv("BE_THE_RUNNER") != "" {
		c := newShellCmd("sleep 600 & echo $!; wait")
		c.Stdout = os.Stdout
		runCmd(t, c)
	}
	runner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	runner.Env = append(os.Environ(), "BE_THE_RUNNER=1")
	out, err := runner.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, runner.Start())
	pid, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, runner.Process.Kill())
	require.Error(t, runner.Wait())
	requireProcessExits(t, pid)
}

func TestEnviron(t *testing.T) {
	actual := command.Environ([]string{
		"PATH=/bin", "GOFLAGS=-v", "GOOGLE_API_KEY=secret", "LC_ALL=C", "MODE=a", "TOKEN=secret", "TZ=UTC", "=C:=x", "TZ CI=1",
	}, "MODE", "UNSET", "TZ=CET", "EMPTY=")
	assert.Equal(t, []string{"EMPTY=", "GOFLAGS=-v", "LC_ALL=C", "MODE=a", "PATH=/bin", "TZ=CET"}, actual)
}

// The allocated bytes do not depend on the size of the output.
func BenchmarkRunGigabyte(b *testing.B) {
	b.ReportAllocs()
	b.SetBytes(1 << 30)
	for b.Loop() {
		require.Equal(b, int64(1<<30), runCmd(b, newShellCmd("head -c 1073741824 /dev/zero")).Stdout.Size)
	}
}
