//go:build linux && (amd64 || arm64)

package trace

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// The tracer sees a call before it executes, and never sees its result. A file that is wrongly
// recorded as written would stop being an input, so each function here first excludes the
// common failures of its call.

// maxRenamedEntries bounds the walk through a renamed directory.
const maxRenamedEntries = 100_000

func (o *observer) recordWrite(p resolvedPath) {
	if !o.isPotentialInput(p) {
		return
	}
	o.markUncacheable(p.path)
	o.written[p.path] = true
	if o.partialWrites[p.path] == nil {
		o.recorder.RecordWrite(p.path)
	}
}

// canModifyParent reports whether the run can add p to its directory, or remove it.
func (o *observer) canModifyParent(p resolvedPath) bool {
	dir := resolveParent(p)
	o.recordRead(Metadata, dir)
	return dir.typ == typeDirectory && isWritable(dir.path)
}

// recordCreate handles calls that fail if p exists.
func (o *observer) recordCreate(p resolvedPath) {
	if !o.isPotentialInput(p) {
		return
	}
	o.recordRead(Metadata, p)
	if p.typ == typeAbsent && o.canModifyParent(p) {
		o.recordWrite(p)
	}
}

// recordMkdir handles mkdir, which fails if p exists. A run that has not checked p first may
// rely on that failure, so the absent listing is recorded too.
func (o *observer) recordMkdir(p resolvedPath) {
	if o.isPotentialInput(p) && p.typ == typeAbsent && o.recordedKinds[p.path] == 0 {
		o.recorder.Read(Listing, p.path)
	}
	o.recordCreate(p)
}

// recordModify handles calls that modify p but preserve part of its previous state.
func (o *observer) recordModify(p resolvedPath) {
	if p.typ == typeAbsent {
		o.recordRead(Metadata, p)
	} else {
		o.recordModifyOrCreate(p)
	}
}

func (o *observer) recordModifyOrCreate(p resolvedPath) {
	o.recordFullRead(p)
	o.recordWrite(p)
}

func (o *observer) recordFullRead(p resolvedPath) { o.recordRead(Content|Listing|Metadata, p) }

func (o *observer) recordSymlink(p resolvedPath) {
	o.tempHasLinks = o.tempHasLinks || p.zone == zonePrivate
	o.recordCreate(p)
}

func (o *observer) recordLink(from, to resolvedPath) {
	o.recordStat(from)
	if from.zone == zoneNone || isSameMount(from.path, filepath.Dir(to.path)) {
		o.tempHasLinks = o.tempHasLinks || to.zone == zonePrivate && from.typ == typeSymlink
		if readFileType(to.path) == typeAbsent && from.typ != typeDirectory {
			o.recordWrite(from) // A new hard link modifies the inode.
		}
		o.recordCreate(to)
	} else {
		o.recordRead(Metadata, to)
	}
}

func (o *observer) recordRemove(p resolvedPath, isDirectory bool) {
	if !o.isPotentialInput(p) {
		return
	}
	if o.partialWrites[p.path] == nil {
		o.recordRead(Metadata, p)
	}
	if p.typ == typeAbsent || isDirectory != (p.typ == typeDirectory) || !o.canModifyParent(p) || isDirectory && !o.isEmptyDirectory(p) {
		return
	}
	o.recordWrite(p)
}

func (o *observer) isEmptyDirectory(dir resolvedPath) bool {
	o.recordRead(Listing, dir)
	entries, err := os.ReadDir(dir.path)
	return err == nil && len(entries) == 0
}

func (o *observer) recordRename(from, to resolvedPath, flags uint64) {
	if from.zone == to.zone && from.zone != zoneTraced || from.zone == zoneNone || to.zone == zoneNone {
		return
	}
	from.typ, to.typ = readFileType(from.path), readFileType(to.path)
	exchange := flags&unix.RENAME_EXCHANGE != 0
	o.recordRead(Metadata, from)
	targetAllowed := to.typ == typeAbsent
	switch {
	case exchange:
		targetAllowed = !targetAllowed
	case !targetAllowed && flags&unix.RENAME_NOREPLACE == 0:
		targetAllowed = (from.typ == typeDirectory) == (to.typ == typeDirectory) && (to.typ != typeDirectory || o.isEmptyDirectory(to))
	}
	if !targetAllowed || flags != 0 || from.typ == typeDirectory {
		o.recordRead(Metadata, to)
	}
	if !targetAllowed || from.typ == typeAbsent || from.path == to.path || !o.canModifyParent(from) || !o.canModifyParent(to) ||
		!isSameMount(filepath.Dir(from.path), filepath.Dir(to.path)) {
		return
	}
	written := o.recordRenamedTree(from, to)
	if exchange {
		written = append(written, o.recordRenamedTree(to, from)...)
	}
	for _, p := range written {
		o.recordWrite(p)
	}
}

// recordRenamedTree records a read of every file under from, and returns their old and new paths.
func (o *observer) recordRenamedTree(from, to resolvedPath) (written []resolvedPath) {
	o.tempHasLinks = o.tempHasLinks || from.zone == zonePrivate || to.zone == zonePrivate
	err := filepath.WalkDir(from.path, func(path string, _ fs.DirEntry, err error) error {
		if len(written) > 2*maxRenamedEntries {
			return unix.E2BIG
		}
		old := resolvedPath{path: path, zone: from.zone, typ: readFileType(path), noFollow: true}
		o.recordFullRead(old)
		written = append(written, old, resolvedPath{path: to.path + path[len(from.path):], zone: to.zone})
		return err
	})
	if err != nil {
		o.markVolatile("renamed " + from.path + ", which is too large or cannot be read")
	}
	return written
}

// isSameMount reports whether a exists and can be renamed or linked into b.
func isSameMount(a, b string) bool {
	var x, y unix.Statx_t
	return unix.Statx(unix.AT_FDCWD, a, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_MNT_ID, &x) == nil &&
		unix.Statx(unix.AT_FDCWD, b, 0, unix.STATX_MNT_ID, &y) == nil && x.Mnt_id == y.Mnt_id
}

// A partialWrite is a file that was opened write-only and not truncated, such as a log. Its
// previous content is an input only if the run later reads it.
type partialWrite struct {
	before   os.FileInfo // nil if the file was absent
	readBack bool
	// overwrites is set if the file was opened without O_APPEND.
	overwrites bool
}

func (o *observer) recordPartialWrite(p resolvedPath, appends bool) {
	if o.recordedKinds[p.path]&Content != 0 || o.recordedKinds[p.path] != 0 && p.typ == typeAbsent {
		o.recordWrite(p) // Its previous content is already recorded.
	} else if write := o.partialWrites[p.path]; write != nil {
		write.overwrites = write.overwrites || !appends
	} else {
		before, _ := os.Lstat(p.path)
		o.markUncacheable(p.path)
		o.partialWrites[p.path] = &partialWrite{before: before, overwrites: !appends}
	}
}

// recordPartialWriteRead reports whether p is a partialWrite, and if so records a read of it.
func (o *observer) recordPartialWriteRead(p resolvedPath) bool {
	write := o.partialWrites[p.path]
	if write == nil || o.written[p.path] {
		return false
	}
	current, err := os.Lstat(p.path)
	if err == nil && write.before != nil && current.Size() == write.before.Size() && current.ModTime().Equal(write.before.ModTime()) {
		delete(o.partialWrites, p.path) // The file is still unmodified, so its content can be recorded.
		o.recordModify(p)
	} else {
		write.readBack = true
	}
	return true
}

func (o *observer) flushPartialWrites() {
	for path, write := range o.partialWrites {
		if write.readBack {
			// A file that was absent before the run and is absent or empty after it does not prevent a replay.
			if current, err := os.Lstat(path); write.before == nil && (err != nil || current.Size() == 0) {
				o.recorder.Read(Content, path)
			} else {
				o.markVolatile("appended to " + path + " and then read it")
			}
		}
		if !o.isExternalLog(path, write) {
			o.recorder.RecordWrite(path)
		}
	}
}

// isExternalLog reports whether the run only appended to path, outside the root. Other
// runs append to such a file too, so it is not an output that a replay requires.
func (o *observer) isExternalLog(path string, write *partialWrite) bool {
	_, isUnderRoot := fsutil.Within(o.root, path)
	isObserved := write.readBack || o.recordedKinds[path] != 0 || o.recordedKinds[filepath.Dir(path)]&Listing != 0
	return !isUnderRoot && !isObserved && !write.overwrites && !o.written[path]
}
