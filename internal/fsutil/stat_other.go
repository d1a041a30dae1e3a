//go:build !linux && !darwin

package fsutil

import "io/fs"

// Without a change time the stat cache trusts no signature, so every file is hashed on every run.
func changeTimeAndInode(fs.FileInfo) (changed, inode int64) { return 0, 0 }
