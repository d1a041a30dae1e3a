//go:build linux && (amd64 || arm64)

package trace

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"sync"

	"golang.org/x/sys/unix"
)

// lastKnownSyscall is the highest system call number that was reviewed for [handlers].
const lastKnownSyscall = unix.SYS_RSEQ_SLICE_YIELD

// A call is one intercepted system call, blocked until the tracer responds.
type call struct {
	*observer
	thread
	arg   [6]uint64
	errno unix.Errno // if non-zero, the call fails with this error instead of executing
	err   error      // the error from inspecting the call, if any
}

type handler func(*call)

// cwd, as an argument index, selects the working directory for a call that has no dirfd argument.
const cwd = -1

// handlers maps each traced system call to its handler. The integer literals are argument indexes.
var handlers = sync.OnceValue(func() map[uint32]handler {
	h := map[uint32]handler{
		unix.SYS_OPENAT:     func(c *call) { c.handleOpen(0, 1, c.arg[2]) },
		unix.SYS_OPENAT2:    (*call).handleOpenat2,
		unix.SYS_GETDENTS64: (*call).handleGetdents,
		unix.SYS_EXECVE:     func(c *call) { c.handleExec(c.resolvePathArg(cwd, 0, follow)) },
		unix.SYS_EXECVEAT:   func(c *call) { c.handleExec(c.resolvePathOrFD(c.followsLinks(4))) },

		unix.SYS_NEWFSTATAT:        func(c *call) { c.handleStat(c.resolvePathArg(0, 1, c.followsLinks(3))) },
		unix.SYS_STATX:             func(c *call) { c.handleStat(c.resolvePathArg(0, 1, c.followsLinks(2))) },
		unix.SYS_READLINKAT:        func(c *call) { c.recordRead(Link, c.resolvePathArg(0, 1, noFollow)) },
		unix.SYS_CHDIR:             newMetadataHandler(cwd, 0, follow),
		unix.SYS_STATFS:            newMetadataHandler(cwd, 0, follow),
		unix.SYS_FACCESSAT:         newMetadataHandler(0, 1, follow),
		unix.SYS_FACCESSAT2:        newMetadataAtHandler(3),
		unix.SYS_INOTIFY_ADD_WATCH: newMetadataHandler(cwd, 1, follow),
		unix.SYS_NAME_TO_HANDLE_AT: newMetadataHandler(0, 1, noFollow),
		unix.SYS_FILE_GETATTR:      newMetadataAtHandler(4),

		unix.SYS_GETXATTR:    func(c *call) { c.handleXattrRead(c.resolvePathArg(cwd, 0, follow), c.arg[1]) },
		unix.SYS_LGETXATTR:   func(c *call) { c.handleXattrRead(c.resolvePathArg(cwd, 0, noFollow), c.arg[1]) },
		unix.SYS_FGETXATTR:   func(c *call) { c.handleXattrRead(c.resolveFD(), c.arg[1]) },
		unix.SYS_GETXATTRAT:  func(c *call) { c.handleXattrRead(c.resolvePathOrFD(c.followsLinks(2)), c.arg[3]) },
		unix.SYS_LISTXATTR:   func(c *call) { c.handleXattrRead(c.resolvePathArg(cwd, 0, follow), 0) },
		unix.SYS_LLISTXATTR:  func(c *call) { c.handleXattrRead(c.resolvePathArg(cwd, 0, noFollow), 0) },
		unix.SYS_FLISTXATTR:  func(c *call) { c.handleXattrRead(c.resolveFD(), 0) },
		unix.SYS_LISTXATTRAT: func(c *call) { c.handleXattrRead(c.resolvePathOrFD(c.followsLinks(2)), 0) },

		unix.SYS_MKDIRAT:   func(c *call) { c.recordMkdir(c.resolvePathArg(0, 1, noFollow)) },
		unix.SYS_MKNODAT:   func(c *call) { c.recordCreate(c.resolvePathArg(0, 1, noFollow)) },
		unix.SYS_SYMLINKAT: func(c *call) { c.recordSymlink(c.resolvePathArg(1, 2, noFollow)) },
		unix.SYS_LINKAT: func(c *call) {
			c.recordLink(c.resolvePathOrFD(c.arg[4]&unix.AT_SYMLINK_FOLLOW != 0), c.resolvePathArg(2, 3, noFollow))
		},
		unix.SYS_UNLINKAT: func(c *call) { c.recordRemove(c.resolvePathArg(0, 1, noFollow), c.arg[2]&unix.AT_REMOVEDIR != 0) },
		unix.SYS_RENAMEAT: func(c *call) { c.recordRename(c.resolvePathArg(0, 1, noFollow), c.resolvePathArg(2, 3, noFollow), 0) },
		unix.SYS_RENAMEAT2: func(c *call) {
			c.recordRename(c.resolvePathArg(0, 1, noFollow), c.resolvePathArg(2, 3, noFollow), c.arg[4])
		},

		unix.SYS_TRUNCATE:      newModifyHandler(cwd, 0, follow),
		unix.SYS_FCHMOD:        func(c *call) { c.recordModify(c.resolveFD()) },
		unix.SYS_FCHMODAT:      newModifyHandler(0, 1, follow),
		unix.SYS_FCHMODAT2:     newModifyAtHandler(3),
		unix.SYS_FCHOWNAT:      newModifyAtHandler(4),
		unix.SYS_UTIMENSAT:     newModifyAtHandler(3),
		unix.SYS_FILE_SETATTR:  newModifyAtHandler(4),
		unix.SYS_SETXATTR:      newModifyHandler(cwd, 0, follow),
		unix.SYS_LSETXATTR:     newModifyHandler(cwd, 0, noFollow),
		unix.SYS_SETXATTRAT:    newModifyAtHandler(2),
		unix.SYS_REMOVEXATTR:   newModifyHandler(cwd, 0, follow),
		unix.SYS_LREMOVEXATTR:  newModifyHandler(cwd, 0, noFollow),
		unix.SYS_REMOVEXATTRAT: newModifyAtHandler(2),

		unix.SYS_BIND:     (*call).handleBind,
		unix.SYS_LISTEN:   (*call).handleListen,
		unix.SYS_CONNECT:  func(c *call) { c.handleDestination(c.arg[1], c.arg[2]) },
		unix.SYS_SENDTO:   func(c *call) { c.handleDestination(c.arg[4], c.arg[5]) },
		unix.SYS_SENDMSG:  func(c *call) { c.handleSendmsg(1) },
		unix.SYS_SENDMMSG: func(c *call) { c.handleSendmsg(uint32(c.arg[2])) },

		unix.SYS_RT_SIGACTION:      (*call).handleChildSigaction,
		unix.SYS_IO_URING_SETUP:    (*call).handleIOUringSetup,
		unix.SYS_OPEN_BY_HANDLE_AT: func(c *call) { c.markVolatile("opened a file by its handle") },
	}
	for _, nr := range []uint32{
		unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_MOVE_MOUNT, unix.SYS_OPEN_TREE, unix.SYS_OPEN_TREE_ATTR,
		unix.SYS_FSOPEN, unix.SYS_CHROOT, unix.SYS_PIVOT_ROOT, unix.SYS_SETNS,
	} {
		h[nr] = func(c *call) { c.markNamespaceChanged("changed its mounts, root directory or namespaces") }
	}
	maps.Copy(h, legacyHandlers())
	return h
})

func newMetadataHandler(dirArg, nameArg int, followLinks bool) handler {
	return func(c *call) { c.recordRead(Metadata, c.resolvePathArg(dirArg, nameArg, followLinks)) }
}

func newMetadataAtHandler(flagsArg int) handler {
	return func(c *call) { c.recordRead(Metadata, c.resolvePathArg(0, 1, c.followsLinks(flagsArg))) }
}

func newModifyHandler(dirArg, nameArg int, followLinks bool) handler {
	return func(c *call) { c.recordModify(c.resolvePathArg(dirArg, nameArg, followLinks)) }
}

func newModifyAtHandler(flagsArg int) handler {
	return func(c *call) { c.recordModify(c.resolvePathOrFD(c.followsLinks(flagsArg))) }
}

func (o *observer) handleSyscall(n *notification) (unix.Errno, error) {
	c := &o.current
	*c = call{observer: o, thread: thread(n.tid), arg: n.args}
	switch h := handlers()[n.nr]; {
	case n.arch != nativeArch:
		o.markVolatile("ran a 32-bit program")
	case int32(n.nr) < 0: // A debugger cancelled the call.
	case h == nil:
		o.markVolatile(fmt.Sprintf("made the unknown system call %d", n.nr))
	case !o.namespaceChanged:
		h(c)
	}
	return c.errno, c.err
}

// checkError reports whether err is nil, and stores it in c.err otherwise. It does not store
// errors for bad addresses, descriptors and lengths: the kernel rejects those calls too.
func (c *call) checkError(err error) bool {
	if err != nil && !errors.Is(err, unix.EFAULT) && !errors.Is(err, unix.EBADF) && !errors.Is(err, unix.ENAMETOOLONG) {
		c.err = err
	}
	return err == nil
}

func (c *call) followsLinks(flagsArg int) bool { return c.arg[flagsArg]&unix.AT_SYMLINK_NOFOLLOW == 0 }

func (c *call) readStringArg(address uint64) string {
	if address == 0 {
		return ""
	}
	s, err := c.readString(address, c.buffer[:])
	c.checkError(err)
	return s
}

// resolvePathArg resolves the dirfd and path arguments at the given indexes. An empty path
// refers to an open file, which has already been recorded.
func (c *call) resolvePathArg(dirArg, nameArg int, followLinks bool) resolvedPath {
	return c.resolveAt(c.descriptorArg(dirArg), c.readStringArg(c.arg[nameArg]), followLinks)
}

// resolvePathOrFD resolves the first two arguments of a call that, given an empty path,
// operates on the descriptor itself.
func (c *call) resolvePathOrFD(followLinks bool) resolvedPath {
	const dirArg, nameArg = 0, 1
	if s := c.readStringArg(c.arg[nameArg]); s != "" {
		return c.resolveAt(c.descriptorArg(dirArg), s, followLinks)
	}
	return c.resolveFD()
}

// resolveFD resolves the descriptor in the first argument.
func (c *call) resolveFD() resolvedPath {
	path, err := c.readFDPath(c.descriptorArg(0))
	if !c.checkError(err) || path == "" {
		return resolvedPath{}
	}
	return c.resolvePath(c.thread, path, noFollow)
}

func (c *call) descriptorArg(arg int) int {
	if arg == cwd {
		return unix.AT_FDCWD
	}
	return int(int32(c.arg[arg]))
}

func (c *call) resolveAt(dirFD int, name string, followLinks bool) resolvedPath {
	if name == "" {
		return resolvedPath{}
	}
	if name[0] != '/' {
		base, err := c.readFDPath(dirFD)
		if !c.checkError(err) || base == "" {
			return resolvedPath{}
		}
		name = base + "/" + name
	}
	return c.resolvePath(c.thread, name, followLinks)
}

func (c *call) handleOpen(dirArg, nameArg int, flags uint64) {
	exclusive := flags&(unix.O_CREAT|unix.O_EXCL) == unix.O_CREAT|unix.O_EXCL
	c.recordOpen(c.resolvePathArg(dirArg, nameArg, flags&unix.O_NOFOLLOW == 0 && !exclusive), flags)
}

func (c *call) handleOpenat2() {
	var how [24]byte // flags, mode, resolve
	if _, err := c.readMemory(c.arg[2], how[:]); !c.checkError(err) {
		return
	}
	if binary.NativeEndian.Uint64(how[16:])&unix.RESOLVE_IN_ROOT != 0 {
		c.markVolatile("opened a file with RESOLVE_IN_ROOT")
		return
	}
	c.handleOpen(0, 1, binary.NativeEndian.Uint64(how[:]))
}

func (c *call) handleGetdents() { c.recordRead(Listing, c.resolveFD()) }
