//go:build linux && (amd64 || arm64)

package launch

import (
	"runtime"
	"syscall"
	"unsafe"
)

// The launcher communicates with the tracer over file descriptor 3; 4, 5 and 6 are the
// program's standard streams.
//
//	tracer:   five frames: filter, directory, program, arguments, environment
//	launcher: a Report, with the filter's listener if there is one
//	tracer:   one byte, once it serves the listener
//	launcher: nothing if the program started, else a Report
//
// A frame is a native 32-bit length and that many bytes. Strings in a list each
// end in NUL.
const (
	// Variable is set in the launcher's environment, and not in the program's.
	Variable = "WARRANT_TRACE_LAUNCHER"
	// Cookie, as the unused fourth argument of sendmsg, exempts the call from the filter. The
	// sendmsg that transfers the listener would otherwise block, since nothing serves the listener
	// yet.
	Cookie = 0x57524e54

	socketFD = 3
)

// A Report is the status of one step of the launch.
type Report struct {
	Errno syscall.Errno
	// Address is an address in the launcher, with which the tracer tests process_vm_readv.
	Address uintptr
}

// Bytes returns the memory of r.
func (r *Report) Bytes() []byte { return unsafe.Slice((*byte)(unsafe.Pointer(r)), unsafe.Sizeof(*r)) }

func init() {
	if _, ok := syscall.Getenv(Variable); ok {
		// Init runs on the main thread, so the filter is on the thread that execs.
		report := Report{Errno: syscall.EINVAL}
		if errno, ok := execProgram().(syscall.Errno); ok { //nolint:errorlint // No error is wrapped here.
			report.Errno = errno
		}
		_, _ = syscall.Write(socketFD, report.Bytes())
		syscall.Exit(127)
	}
}

func execProgram() error {
	filter, dir, program, args, env := readFrame(), string(readFrame()), string(readFrame()), decodeList(readFrame()), decodeList(readFrame())
	listener, err := installFilter(filter)
	if err != nil {
		return err
	}
	report := &Report{Address: uintptr(unsafe.Pointer(&filter[0]))}
	if err := sendWithFD(report.Bytes(), listener); err != nil {
		return err
	}
	_ = syscall.Close(listener)
	readFull(make([]byte, 1))

	syscall.CloseOnExec(socketFD)
	for fd := range 3 {
		if err := syscall.Dup3(socketFD+1+fd, fd, 0); err != nil {
			return err
		}
		_ = syscall.Close(socketFD + 1 + fd)
	}
	if err := syscall.Chdir(dir); err != nil {
		return err
	}
	return syscall.Exec(program, args, env)
}

func installFilter(filter []byte) (int, error) {
	const (
		setModeFilter = 1
		specAllow     = 1 << 2 // avoids the speculation mitigations that older kernels enable with a filter
		newListener   = 1 << 3
		waitKillable  = 1 << 5 // Linux 5.19: signals do not interrupt a call being served
		noNewPrivs    = 38
	)
	sysSeccomp := uintptr(317)
	if runtime.GOARCH == "arm64" {
		sysSeccomp = 277
	}
	program := syscall.SockFprog{Len: uint16(len(filter) / 8), Filter: (*syscall.SockFilter)(unsafe.Pointer(&filter[0]))}
	flags, privileged := uintptr(specAllow|newListener|waitKillable), true
	for {
		fd, _, errno := syscall.RawSyscall(sysSeccomp, setModeFilter, flags, uintptr(unsafe.Pointer(&program)))
		switch {
		case errno == 0:
			return int(fd), nil
		case errno == syscall.EINVAL && flags&waitKillable != 0:
			flags &^= waitKillable
		case errno == syscall.EACCES && privileged:
			privileged = false
			_, _, _ = syscall.RawSyscall6(syscall.SYS_PRCTL, noNewPrivs, 1, 0, 0, 0, 0)
		default:
			return 0, errno
		}
	}
}

func sendWithFD(data []byte, fd int) error {
	rights := syscall.UnixRights(fd)
	msg := syscall.Msghdr{
		Iov: &syscall.Iovec{Base: &data[0], Len: uint64(len(data))}, Iovlen: 1,
		Control: &rights[0], Controllen: uint64(len(rights)),
	}
	if _, _, errno := syscall.Syscall6(syscall.SYS_SENDMSG, socketFD, uintptr(unsafe.Pointer(&msg)), 0, Cookie, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// readFull fills p from socketFD, or exits if the tracer has closed the socket.
func readFull(p []byte) {
	for len(p) > 0 {
		n, err := syscall.Read(socketFD, p)
		if n > 0 {
			p = p[n:]
		} else if err != syscall.EINTR {
			_, _ = syscall.Write(2, []byte(Variable+" is set, but no tracer is connected: unset it\n"))
			syscall.Exit(127)
		}
	}
}

func readFrame() []byte {
	var size uint32
	readFull((*[4]byte)(unsafe.Pointer(&size))[:])
	p := make([]byte, size)
	readFull(p)
	return p
}

func decodeList(p []byte) (items []string) {
	start := 0
	for i, c := range p {
		if c == 0 {
			items, start = append(items, string(p[start:i])), i+1
		}
	}
	return items
}
