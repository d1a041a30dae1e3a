//go:build linux && (amd64 || arm64)

package trace

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// handleExec records a program, and the interpreters that the kernel opens for it.
func (c *call) handleExec(p resolvedPath) {
	const maxInterpreters = 6
	for range maxInterpreters {
		c.recordStat(p)
		if p.zone == zoneNone {
			return
		}
		info, err := os.Stat(p.path)
		if err != nil || !info.Mode().IsRegular() {
			return
		}
		if info.Mode()&(os.ModeSetuid|os.ModeSetgid) != 0 && os.Geteuid() != 0 {
			c.markVolatile("ran " + p.path + ", which gains no privileges while traced")
			c.recorder.DeniedPrivileges()
		}
		p = c.resolveAt(unix.AT_FDCWD, readInterpreter(p.path), follow)
	}
}

// readInterpreter returns the program named by a #! line or an ELF header, if any.
func readInterpreter(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	head := make([]byte, 256) // the kernel's BINPRM_BUF_SIZE
	n, _ := f.Read(head)
	if line, ok := bytes.CutPrefix(head[:n], []byte("#!")); ok {
		line = bytes.TrimLeft(line, " \t")
		if end := bytes.IndexAny(line, " \t\n\x00"); end >= 0 {
			line = line[:end]
		}
		return string(line)
	}

	// elf.NewFile would also read every section header, at each exec.
	var header elf.Header64
	if _, err := binary.Decode(head, binary.NativeEndian, &header); err != nil ||
		!bytes.HasPrefix(head, []byte(elf.ELFMAG)) || elf.Class(head[elf.EI_CLASS]) != elf.ELFCLASS64 {
		return ""
	}
	segments := make([]elf.Prog64, header.Phnum)
	if binary.Read(io.NewSectionReader(f, int64(header.Phoff), 1<<22), binary.NativeEndian, segments) != nil {
		return ""
	}
	for _, s := range segments {
		if elf.ProgType(s.Type) == elf.PT_INTERP {
			name := make([]byte, min(s.Filesz, unix.PathMax))
			_, _ = f.ReadAt(name, int64(s.Off))
			return unix.ByteSliceToString(name)
		}
	}
	return ""
}

func (c *call) executableName() string {
	exe, _ := os.Readlink(c.procDir() + "/exe")
	return filepath.Base(exe)
}

// handleChildSigaction adds SA_RESTART to a shell's SIGCHLD handler. A signal can interrupt a
// call that is blocked on the tracer, and these shells would interpret EINTR from stat as an
// absent file. They wait for children in sigsuspend, which is never restarted, so the flag has
// no other effect on them.
func (c *call) handleChildSigaction() {
	const restart, flagsOffset = 0x10000000, 8
	if c.arg[1] == 0 {
		return
	}
	switch name, _, _ := strings.Cut(c.executableName(), "-"); name {
	case "dash", "ash", "busybox", "zsh", "mksh", "sh":
		var flags [8]byte
		if _, err := c.readMemory(c.arg[1]+flagsOffset, flags[:]); err == nil {
			binary.NativeEndian.PutUint64(flags[:], binary.NativeEndian.Uint64(flags[:])|restart)
			_, _ = c.writeMemory(c.arg[1]+flagsOffset, flags[:])
		}
	}
}

// handleIOUringSetup marks the run volatile, since a ring can open files without a traced
// call. Node creates rings of 64 or 256 entries at start-up only to batch calls, and falls
// back to ordinary calls on ENOSYS.
func (c *call) handleIOUringSetup() {
	if entries := uint32(c.arg[0]); (entries == 64 || entries == 256) && strings.HasPrefix(c.executableName(), "node") {
		c.errno = unix.ENOSYS
		return
	}
	c.markVolatile("used io_uring")
}
