package fsutil

import (
	"io/fs"
	"syscall"
)

func changeTimeAndInode(info fs.FileInfo) (changed, inode int64) {
	s := info.Sys().(*syscall.Stat_t)
	return s.Ctim.Nano(), int64(s.Ino)
}
