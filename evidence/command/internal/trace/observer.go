//go:build linux && (amd64 || arm64)

package trace

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// An observer converts the system calls of one process tree to calls of a Recorder.
type observer struct {
	resolver
	recorder  Recorder
	tempDir   string
	isGoBuild bool
	pathDirs  map[string]bool // the directories on PATH, as real paths

	recordedKinds    map[string]Kind
	written          map[string]bool
	partialWrites    map[string]*partialWrite
	reported         map[string]bool // the reasons and endpoints already reported
	sockets          socketTable
	namespaceChanged bool // paths may resolve differently for the tracee and the tracer

	current call
	buffer  [unix.PathMax]byte
}

func newObserver(opts Options, recorder Recorder) *observer {
	o := &observer{
		recorder: recorder, tempDir: opts.Temp, isGoBuild: opts.IsGoBuild, pathDirs: map[string]bool{}, recordedKinds: map[string]Kind{},
		written: map[string]bool{}, partialWrites: map[string]*partialWrite{}, reported: map[string]bool{}, sockets: newSocketTable(),
	}
	o.resolver = newResolver(opts, o.recordRead)
	for _, dir := range opts.Path {
		o.pathDirs[absoluteRealPath(dir)] = true
	}
	return o
}

func (o *observer) flushRecording() {
	if o.enteredRoot {
		o.recorder.EnteredRoot()
	}
	o.flushPartialWrites()
	o.releaseDatagramSockets(true)
}

// markReported marks key as reported, and returns true if it was not already.
func (o *observer) markReported(key string) bool {
	reported := o.reported[key]
	o.reported[key] = true
	return !reported
}

func (o *observer) markVolatile(reason string) {
	if o.markReported(reason) {
		o.recorder.Volatile("it " + reason)
	}
}

func (o *observer) markNamespaceChanged(reason string) {
	o.namespaceChanged = true
	o.markVolatile(reason)
}

// isPotentialInput reports whether p is in the traced zone and has not been written by the run.
func (o *observer) isPotentialInput(p resolvedPath) bool {
	return p.zone == zoneTraced && !o.written[p.path]
}

// recordRead records that the run depends on the given kinds of p.
func (o *observer) recordRead(kinds Kind, p resolvedPath) {
	if p.zone != zoneTraced || o.recordPartialWriteRead(p) {
		return
	}
	switch p.typ {
	case typeSymlink:
		kinds = Link
	case typeAbsent:
		kinds = replaceWithMetadata(kinds, Content|Listing)
	case typeRegular:
		kinds = replaceWithMetadata(kinds, Listing)
	case typeDirectory:
		kinds = replaceWithMetadata(kinds, Content)
	default:
		kinds = replaceWithMetadata(kinds, Content|Listing)
	}
	if p.noFollow {
		kinds |= Link
	}
	if o.written[p.path] {
		kinds &= Listing
	}
	recorded := o.recordedKinds[p.path]
	if (recorded|kinds)&(Content|Link) != 0 {
		kinds &^= Metadata
	}
	if kinds &^= recorded; kinds == 0 {
		return
	}
	o.recordedKinds[p.path] = recorded | kinds
	if recorded == 0 && p.typ != typeDirectory && o.pathDirs[filepath.Dir(p.path)] {
		o.recorder.Searched(filepath.Base(p.path))
	}
	for kind := Content; kind <= Link; kind <<= 1 {
		if kinds&kind != 0 {
			o.recorder.Read(kind, p.path)
		}
	}
}

// replaceWithMetadata replaces any of the unavailable kinds in kinds with Metadata.
func replaceWithMetadata(kinds, unavailable Kind) Kind {
	if kinds&unavailable == 0 {
		return kinds
	}
	return kinds&^unavailable | Metadata
}

// recordStat records a stat as a read of the content. Timestamps are not recorded, but make,
// Python and go use them to decide whether to read a file or use their own cache.
func (o *observer) recordStat(p resolvedPath) { o.recordRead(Content, p) }

func (c *call) handleStat(p resolvedPath) {
	if c.isGoBuild && p.zone == zoneTraced && c.executableName() == "go" {
		c.recordRead(Metadata, p)
	} else {
		c.recordStat(p)
	}
}

func (o *observer) recordOpen(p resolvedPath, flags uint64) {
	if !o.isPotentialInput(p) {
		return
	}
	access, creates := flags&unix.O_ACCMODE, flags&unix.O_CREAT != 0
	switch {
	case flags&unix.O_PATH != 0:
		o.recordStat(p)
	case creates && flags&unix.O_EXCL != 0:
		o.recordCreate(p)
	case p.typ == unix.S_IFIFO || p.typ == unix.S_IFCHR || p.typ == unix.S_IFBLK:
		o.markVolatile("opened the pipe or device " + p.path)
	case access == unix.O_RDONLY && flags&unix.O_TRUNC == 0 && (!creates || p.typ != typeAbsent):
		o.recordRead(Content, p)
	case p.typ == typeAbsent && (!creates || !o.canModifyParent(p)),
		p.typ != typeAbsent && (p.typ != typeRegular || !isWritable(p.path)):
		o.recordRead(Metadata, p) // The call will fail, or creates an unnamed file (O_TMPFILE).
	case flags&unix.O_TRUNC == 0 && access != unix.O_WRONLY:
		o.recordModifyOrCreate(p)
	default:
		if creates {
			o.recordRead(Metadata, resolveParent(p))
		} else {
			o.recordRead(Metadata, p)
		}
		if flags&unix.O_TRUNC != 0 {
			o.recordWrite(p)
		} else {
			o.recordPartialWrite(p, flags&unix.O_APPEND != 0)
		}
	}
}

// handleXattrRead handles getxattr or, if name is 0, listxattr. Extended attributes are not
// recorded, so the run is volatile if it finds one. Security labels and ACLs are treated as
// part of the permissions.
func (c *call) handleXattrRead(p resolvedPath, name uint64) {
	c.recordRead(Metadata, p)
	if !c.isPotentialInput(p) {
		return
	}
	requested := c.readStringArg(name)
	size, err := unix.Llistxattr(p.path, c.buffer[:])
	if err != nil {
		return
	}
	for found := range strings.SplitSeq(string(c.buffer[:size]), "\x00") {
		if strings.HasPrefix(found, "user.") && (requested == "" || requested == found) {
			c.markVolatile("read the extended attributes of " + p.path)
		}
	}
}

func resolveParent(p resolvedPath) resolvedPath {
	dir := filepath.Dir(p.path)
	return resolvedPath{path: dir, zone: p.zone, typ: readFileType(dir)}
}

func isWritable(path string) bool { return unix.Access(path, unix.W_OK) == nil }
