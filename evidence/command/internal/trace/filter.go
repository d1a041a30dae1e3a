//go:build linux && (amd64 || arm64)

package trace

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/warrantproof/warrant/evidence/command/internal/trace/launch"
)

// buildFilter returns the BPF program that notifies the tracer of the calls in [handlers], and
// of any unknown call. All other calls are allowed by number alone, which lets the kernel
// cache the decision.
func buildFilter() []unix.SockFilter {
	const nr, arch, args = 0, 4, 16 // offsets in struct seccomp_data
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	jump := func(test uint16, value uint32, ifTrue, ifFalse int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: uint8(ifTrue), Jf: uint8(ifFalse)}
	}
	notify := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	// Calls that are intercepted only for some values of the low 32 bits of one argument.
	conditional := map[uint32][]unix.SockFilter{
		unix.SYS_SENDTO:       {load(args + 5*8), jump(unix.BPF_JEQ, 0, 1, 0), notify, allow},
		unix.SYS_SENDMSG:      {load(args + 3*8), jump(unix.BPF_JEQ, launch.Cookie, 1, 0), notify, allow},
		unix.SYS_RT_SIGACTION: {load(args), jump(unix.BPF_JEQ, uint32(unix.SIGCHLD), 0, 1), notify, allow},
	}

	program := []unix.SockFilter{
		load(arch), jump(unix.BPF_JEQ, nativeArch, 1, 0), notify,
		load(nr), jump(unix.BPF_JGT, lastKnownSyscall, 0, 1), notify, // also matches x32 calls
	}
	for _, call := range slices.Sorted(maps.Keys(handlers())) {
		body, ok := conditional[call]
		if !ok {
			body = []unix.SockFilter{notify}
		}
		program = append(append(program, jump(unix.BPF_JEQ, call, 0, len(body))), body...)
	}
	return append(program, allow)
}
