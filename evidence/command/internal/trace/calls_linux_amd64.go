package trace

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

// legacyHandlers covers the calls that newer architectures have only in their
// *at form.
func legacyHandlers() map[uint32]handler {
	return map[uint32]handler{
		unix.SYS_OPEN:     func(c *call) { c.handleOpen(cwd, 0, c.arg[1]) },
		unix.SYS_CREAT:    func(c *call) { c.handleOpen(cwd, 0, unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC) },
		unix.SYS_GETDENTS: (*call).handleGetdents,
		unix.SYS_STAT:     func(c *call) { c.recordStat(c.resolvePathArg(cwd, 0, follow)) },
		unix.SYS_LSTAT:    func(c *call) { c.recordStat(c.resolvePathArg(cwd, 0, noFollow)) },
		unix.SYS_READLINK: func(c *call) { c.recordRead(Link, c.resolvePathArg(cwd, 0, noFollow)) },
		unix.SYS_ACCESS:   newMetadataHandler(cwd, 0, follow),
		unix.SYS_MKDIR:    func(c *call) { c.recordMkdir(c.resolvePathArg(cwd, 0, noFollow)) },
		unix.SYS_MKNOD:    func(c *call) { c.recordCreate(c.resolvePathArg(cwd, 0, noFollow)) },
		unix.SYS_SYMLINK:  func(c *call) { c.recordSymlink(c.resolvePathArg(cwd, 1, noFollow)) },
		unix.SYS_LINK:     func(c *call) { c.recordLink(c.resolvePathArg(cwd, 0, noFollow), c.resolvePathArg(cwd, 1, noFollow)) },
		unix.SYS_UNLINK:   func(c *call) { c.recordRemove(c.resolvePathArg(cwd, 0, noFollow), false) },
		unix.SYS_RMDIR:    func(c *call) { c.recordRemove(c.resolvePathArg(cwd, 0, noFollow), true) },
		unix.SYS_RENAME: func(c *call) {
			c.recordRename(c.resolvePathArg(cwd, 0, noFollow), c.resolvePathArg(cwd, 1, noFollow), 0)
		},
		unix.SYS_CHMOD:     newModifyHandler(cwd, 0, follow),
		unix.SYS_CHOWN:     newModifyHandler(cwd, 0, follow),
		unix.SYS_LCHOWN:    newModifyHandler(cwd, 0, noFollow),
		unix.SYS_UTIME:     newModifyHandler(cwd, 0, follow),
		unix.SYS_UTIMES:    newModifyHandler(cwd, 0, follow),
		unix.SYS_FUTIMESAT: newModifyHandler(0, 1, follow),
	}
}
