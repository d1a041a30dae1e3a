//go:build linux && (amd64 || arm64)

package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/warrantproof/warrant/evidence/command/internal/trace/launch"
)

// launchTimeout bounds the handshake, with a wide margin for a loaded machine.
const launchTimeout = time.Minute

// Start starts a traced process as cmd describes it. It uses cmd's Path, Args,
// Dir, Env and SysProcAttr, and its three streams, which must be files. The
// caller waits for the session's Cmd, then calls [Session.Finish].
func Start(cmd *exec.Cmd, opts Options, recorder Recorder) (*Session, error) {
	if err := checkSupport(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	request, err := encodeRequest(cmd)
	if err != nil {
		return nil, err
	}
	launcher, socket, err := startLauncher(cmd)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	defer socket.Close()
	killLauncher := func() {
		_ = launcher.Process.Kill()
		_ = launcher.Wait()
	}
	listener, err := performHandshake(socket, request, launcher.Process.Pid)
	if err != nil {
		killLauncher()
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	s := &Session{Cmd: launcher, observer: newObserver(opts, recorder), done: make(chan struct{})}
	go s.serveNotifications(listener)

	var report launch.Report
	if _, err = socket.Write([]byte{0}); err == nil {
		_ = socket.SetDeadline(time.Time{}) // The Recorder may be slow to hash a large executable.
		if _, err = io.ReadFull(socket, report.Bytes()); errors.Is(err, io.EOF) {
			return s, nil
		} else if err == nil {
			err = report.Errno
		}
	}
	killLauncher()
	s.Finish()
	return nil, err
}

// readKernelVersion returns major*1000 + minor: 5008 for Linux 5.8.
func readKernelVersion() int {
	var name unix.Utsname
	var major, minor int
	_ = unix.Uname(&name)
	_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	return major*1000 + minor
}

func checkSupport() error {
	// Before 5.8 a listener is not notified when its last process exits.
	if readKernelVersion() < 5008 {
		return errors.New("it needs Linux 5.8 or later")
	}
	if self, _ := os.Readlink("/proc/self"); self != fmt.Sprint(os.Getpid()) {
		return errors.New("/proc does not show this process")
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "-buildmode" && s.Value != "exe" && s.Value != "pie" {
				return errors.New("the running executable is not a Go program")
			}
		}
	}
	return nil
}

func encodeRequest(cmd *exec.Cmd) ([]byte, error) {
	if strings.Contains(strings.Join(slices.Concat(cmd.Args, cmd.Env), ""), "\x00") {
		return nil, errors.New("an argument or variable contains NUL")
	}
	program, err := binary.Append(nil, binary.NativeEndian, buildFilter())
	if err != nil {
		return nil, err
	}
	encodeList := func(items []string) string { return strings.Join(append(slices.Clip(items), ""), "\x00") }
	var request []byte
	for _, frame := range []string{string(program), cmd.Dir, cmd.Path, encodeList(cmd.Args), encodeList(cmd.Environ())} {
		request = append(binary.NativeEndian.AppendUint32(request, uint32(len(frame))), frame...)
	}
	return request, nil
}

// startLauncher starts the launcher with this process's environment and no standard streams,
// so that code that runs before its init neither fails nor writes to the program's output.
func startLauncher(cmd *exec.Cmd) (launcher *exec.Cmd, socket *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	_ = unix.SetNonblock(pair[0], true) // for deadlines
	socket, childSocket := os.NewFile(uintptr(pair[0]), "launcher"), os.NewFile(uintptr(pair[1]), "tracer")
	defer childSocket.Close()
	launcher = &exec.Cmd{
		Path:        "/proc/self/exe",
		Args:        []string{"warrant-launcher"},
		Env:         append(os.Environ(), launch.Variable+"=1"),
		ExtraFiles:  []*os.File{childSocket, cmd.Stdin.(*os.File), cmd.Stdout.(*os.File), cmd.Stderr.(*os.File)},
		SysProcAttr: cmd.SysProcAttr,
	}
	if err := launcher.Start(); err != nil {
		socket.Close()
		return nil, nil, err
	}
	return launcher, socket, nil
}

func performHandshake(socket *os.File, request []byte, pid int) (listener int, err error) {
	_ = socket.SetDeadline(time.Now().Add(launchTimeout))
	if _, err := socket.Write(request); err != nil {
		return 0, err
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return 0, err
	}
	var report launch.Report
	var size int
	rights := make([]byte, unix.CmsgSpace(4))
	if err := raw.Read(func(fd uintptr) bool {
		_, size, _, _, err = unix.Recvmsg(int(fd), report.Bytes(), rights, unix.MSG_CMSG_CLOEXEC)
		return !errors.Is(err, unix.EAGAIN)
	}); err != nil {
		return 0, err
	}
	switch {
	case report.Errno == unix.EBUSY:
		return 0, errors.New("another process holds a seccomp listener for this one, and Linux allows only one (EBUSY): " +
			"WSL, a container runtime or an outer run of Warrant may have installed it")
	case report.Errno != 0:
		return 0, os.NewSyscallError("seccomp", report.Errno)
	case err != nil || size < unix.CmsgLen(4):
		return 0, errors.New("the launcher did not send the seccomp listener")
	}
	listener = int(binary.NativeEndian.Uint32(rights[unix.CmsgLen(0):]))
	if _, err := thread(pid).readMemory(uint64(report.Address), make([]byte, 1)); err != nil {
		_ = unix.Close(listener)
		return 0, os.NewSyscallError("process_vm_readv", err)
	}
	return listener, nil
}
