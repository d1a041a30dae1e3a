//go:build linux && (amd64 || arm64)

package trace

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Session is one traced process tree.
type Session struct {
	// Cmd is the running process.
	Cmd *exec.Cmd

	mu       sync.Mutex
	observer *observer     // nil once finished
	done     chan struct{} // closed when no traced process is left
}

// A notification is the kernel's struct seccomp_notif.
type notification struct {
	id   uint64
	tid  uint32
	_    uint32
	nr   uint32
	arch uint32
	_    uint64
	args [6]uint64
}

// A response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// serveNotifications responds to notifications until the last traced process has exited.
func (s *Session) serveNotifications(listener int) {
	defer close(s.done)
	defer unix.Close(listener)
	// From Linux 6.6 the tracee and this thread can switch synchronously on one CPU, which is
	// several times faster than waking another.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)

	// Before Linux 6.11 a receive does not return when the last process exits, so each needs a poll first.
	mustPoll := readKernelVersion() < 6011
	ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
	n, r := new(notification), new(response)
	for received := true; ; {
		if mustPoll || !received {
			if _, err := unix.Poll(ready, -1); err == nil && ready[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0 {
				return
			} else if err != nil || ready[0].Revents&unix.POLLIN == 0 {
				continue
			}
		}
		*n = notification{}
		if received = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(n)) == 0; !received {
			continue // A signal interrupted the call, or no traced process remains.
		}
		*r = response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if errno := s.handleNotification(listener, n); errno != 0 {
			r.errno, r.flags = -int32(errno), 0
		}
		_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(r))
	}
}

// handleNotification returns the errno for the tracee, or 0 to let the call execute.
func (s *Session) handleNotification(listener int, n *notification) unix.Errno {
	s.mu.Lock()
	defer s.mu.Unlock()
	isPending := func() bool { return ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&n.id)) == 0 }
	if s.observer == nil {
		if isPending() {
			_ = unix.Kill(int(n.tid), unix.SIGKILL)
		}
		return 0
	}
	errno, err := s.observer.handleSyscall(n)
	// If the tracee was killed in the meantime, its call never executes.
	if err != nil && isPending() {
		s.observer.markVolatile("made a system call that cannot be inspected: " + err.Error())
	}
	return errno
}

func ioctl(fd int, request uintptr, arg unsafe.Pointer) unix.Errno {
	for {
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(arg)); errno != unix.EINTR {
			return errno
		}
	}
}

// Finish ends the recording and kills any remaining traced process: with no tracer to respond
// to the filter, it could never open a file again.
func (s *Session) Finish() {
	s.mu.Lock()
	o := s.observer
	s.observer = nil
	s.mu.Unlock()
	o.flushRecording()
	select {
	case <-s.done:
	case <-time.After(10 * time.Millisecond):
		killByTempDir(o.tempDir)
	}
}

// killByTempDir kills the remaining processes whose TMPDIR is tempDir. Any other traced
// process is killed at its next traced call.
func killByTempDir(tempDir string) {
	if tempDir == "" {
		return
	}
	envEntry := []byte("TMPDIR=" + tempDir + "\x00")
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		// Open the process handle before reading the environment, so that a reused pid is never signalled.
		process, err := os.FindProcess(pid)
		if err != nil {
			continue
		}
		if env, _ := os.ReadFile(file); bytes.Contains(env, envEntry) {
			_ = process.Kill()
		}
		_ = process.Release()
	}
}
