//go:build unix

package command

import (
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// watchdogScript kills its process group when its standard input closes, which happens when
// this process exits, even by SIGKILL.
const watchdogScript = `trap '' HUP INT QUIT TERM; read _; kill -s KILL 0`

// A processGroup is the process group of one run. Its leader is a watchdog, which also
// prevents reuse of the group id while it may still be signalled.
type processGroup struct {
	id       int
	watchdog *exec.Cmd
}

func newProcessGroup(cmd *exec.Cmd) (*processGroup, error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript)
	watchdog.Env, watchdog.Dir = []string{}, "/"
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := watchdog.StdinPipe(); err != nil {
		return nil, err
	}
	g := &processGroup{}
	// Without /bin/sh there is no watchdog, and the process leads its own group.
	if watchdog.Start() == nil {
		g.id, g.watchdog = watchdog.Process.Pid, watchdog
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.id}
	setParentDeathSignal(cmd.SysProcAttr)
	return g, nil
}

func (g *processGroup) addProcess(p *os.Process) error {
	if g.id == 0 {
		g.id = p.Pid
	}
	return nil
}

func (g *processGroup) interrupt() { g.sendSignal(syscall.SIGTERM) }
func (g *processGroup) kill()      { g.sendSignal(syscall.SIGKILL) }

func (g *processGroup) sendSignal(sig syscall.Signal) {
	if g.id != 0 {
		_ = syscall.Kill(-g.id, sig) // The group may already be empty.
	}
}

func (g *processGroup) close() {
	if g.watchdog != nil {
		g.kill()
		_ = g.watchdog.Wait()
	}
}

func readSignalName(state *os.ProcessState) string {
	status, ok := state.Sys().(syscall.WaitStatus)
	if !ok || !status.Signaled() {
		return ""
	}
	if name := unix.SignalName(status.Signal()); name != "" {
		return name
	}
	return status.Signal().String()
}

// copyPending copies the bytes buffered in pipe to w. It reads at most the pipe's maximum
// capacity, since a writer that left the group may never stop.
func copyPending(w io.Writer, pipe *os.File) {
	raw, err := pipe.SyscallConn()
	if err != nil || pipe.SetReadDeadline(time.Time{}) != nil {
		return
	}
	buf := make([]byte, 1<<20)
	_ = raw.Read(func(fd uintptr) bool {
		if n, _ := syscall.Read(int(fd), buf); n > 0 {
			_, _ = w.Write(buf[:n])
		}
		return true
	})
}
