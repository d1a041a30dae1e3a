package worker

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"time"
)

// A process is the parent's end of one child.
type process struct {
	cmd       *exec.Cmd
	stdin     io.Writer
	stdout    *bufio.Reader
	stderr    prefixBuffer
	isReady   bool
	idleTimer *time.Timer
}

func startProcess() (*process, error) {
	path, err := findExecutable()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: &exec.Cmd{Path: path, Args: []string{"warrant-worker"}, Env: append(os.Environ(), variable+"=1"), WaitDelay: time.Second}}
	p.cmd.Stderr = &p.stderr
	if p.stdin, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.stdout = bufio.NewReader(stdout)
	return p, p.cmd.Start()
}

func findExecutable() (string, error) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "-buildmode" && slices.Contains([]string{"c-archive", "c-shared", "plugin"}, setting.Value) {
				return "", fmt.Errorf("a library built with -buildmode=%s has no executable of its own", setting.Value)
			}
		}
	}
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil // It is still this program after a rebuild has replaced its file.
	}
	return os.Executable()
}

func (p *process) sendRequest(payload string) (messageType, string, error) {
	if !p.isReady {
		// Until then the child does not read, and may be blocked on a write.
		if _, _, err := readMessage(p.stdout); err != nil {
			return "", "", err
		}
		p.isReady = true
	}
	if err := writeMessage(p.stdin, typeRequest, payload); err != nil {
		return "", "", err
	}
	return readMessage(p.stdout)
}

func (p *process) kill() { _ = p.cmd.Process.Kill() } // It fails only if the child has exited.

// terminate kills the child, waits for it, and describes how it ended. The error does
// not quote stderr, because it may become evidence.
func (p *process) terminate() error {
	p.kill()
	_ = p.cmd.Wait() // ProcessState has the status.
	if !p.isReady {
		return fmt.Errorf("the child process, a copy of this program, ended during package initialization (%v)", p.cmd.ProcessState)
	}
	return fmt.Errorf("the child process ended unexpectedly (%v)", p.cmd.ProcessState)
}

// isOutOfMemory reports whether the Go runtime ended the terminated child for lack of memory.
func (p *process) isOutOfMemory() bool {
	return regexp.MustCompile(`(?m)^fatal error: .*(out of memory|cannot allocate memory|stack overflow)`).Match(p.stderr.data.Bytes())
}

// A prefixBuffer keeps the first maxStderrBytes that are written to it.
type prefixBuffer struct{ data bytes.Buffer }

const maxStderrBytes = 64 << 10

func (b *prefixBuffer) Write(data []byte) (int, error) {
	b.data.Write(data[:min(len(data), maxStderrBytes-b.data.Len())])
	return len(data), nil
}
