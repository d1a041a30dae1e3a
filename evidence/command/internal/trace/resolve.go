//go:build linux && (amd64 || arm64)

package trace

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/warrantproof/warrant/internal/fsutil"
)

const follow, noFollow = true, false

// A zone determines how the files under a directory are treated.
type zone uint8

const (
	zoneNone zone = iota // no file: the call fails, or refers to a pipe or another unnamed object
	zoneTraced
	zoneSystem  // /proc, /sys and /dev: not inputs, but their links can resolve to inputs
	zonePrivate // the run's temporary directory: treated like zoneSystem
	zoneCache   // not inputs, and assumed to contain no links
)

// A fileType is the S_IFMT part of a mode.
type fileType uint32

const (
	typeAbsent    fileType = 0
	typeRegular   fileType = unix.S_IFREG
	typeDirectory fileType = unix.S_IFDIR
	typeSymlink   fileType = unix.S_IFLNK
)

func readFileType(path string) fileType {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return typeAbsent
	}
	return fileType(st.Mode & unix.S_IFMT)
}

// A resolvedPath is the result of resolving a path.
type resolvedPath struct {
	path     string
	zone     zone
	typ      fileType // only known in the traced zone
	noFollow bool     // a link in the final component was not to be followed
}

// A cacheEntry is the cached state of one path.
type cacheEntry struct {
	zone        zone // set if the path is the root of a zone
	populated   bool // typ and target are set
	uncacheable bool // the run may modify the path, so nothing at or under it is cached
	typ         fileType
	target      string
}

// A resolver resolves paths as the kernel does, and caches each component.
type resolver struct {
	cache map[string]cacheEntry
	root  string
	// enteredRoot is set once a relative path or link has led into root from outside.
	enteredRoot bool
	// tempHasLinks is set once the private directory may contain a link. Until then its paths are
	// resolved without lstat.
	tempHasLinks bool
	// onTraverse receives the intermediate components that a resolution depends on.
	onTraverse func(Kind, resolvedPath)
}

func newResolver(opts Options, onTraverse func(Kind, resolvedPath)) resolver {
	r := resolver{onTraverse: onTraverse, cache: map[string]cacheEntry{
		"/proc": {zone: zoneSystem}, "/sys": {zone: zoneSystem}, "/dev": {zone: zoneSystem}, "/dev/shm": {zone: zoneTraced},
	}}
	root := absoluteRealPath(opts.Root)
	for _, dir := range opts.Ignore {
		// A cache directory that contains the root is not ignored, so that files beside the root are inputs.
		if dir = absoluteRealPath(dir); !strings.HasPrefix(root+"/", dir+"/") {
			r.cache[dir] = cacheEntry{zone: zoneCache}
		}
	}
	r.root = root
	r.cache[root] = cacheEntry{zone: zoneTraced}
	r.cache[absoluteRealPath(opts.Temp)] = cacheEntry{zone: zonePrivate}
	return r
}

// absoluteRealPath is [fsutil.RealPath] for an absolute path, and "" for any other.
func absoluteRealPath(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	return fsutil.RealPath(path)
}

// resolvePath resolves the absolute path as thread t would.
func (r *resolver) resolvePath(t thread, path string, followLinks bool) resolvedPath {
	const maxLinks = 40
	// isAnchoredOutside says that the path's start does not move with the root. The targets of
	// other absolute links are recorded, and an absolute path may derive from the working directory.
	isAnchoredOutside := false
	for links := 0; links <= maxLinks; {
		p, next := r.walkPath(t, path, followLinks)
		_, isInRoot := fsutil.Within(r.root, p.path)
		if isInRoot && isAnchoredOutside {
			r.enteredRoot = true
		}
		if next == "" {
			return p
		}
		if p.zone == zoneTraced && (!isInRoot || p.path == r.root) && (p.typ != typeSymlink && isDotDot(path, p.path) || p.typ == typeSymlink && r.isRelativeLink(p.path)) {
			isAnchoredOutside = true
		}
		if path = next; p.typ == typeSymlink {
			links++
		}
	}
	return resolvedPath{}
}

// isDotDot reports whether ".." is the component of path that follows its prefix dir.
func isDotDot(path, dir string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(path[len(dir):], "/"), "/")
	return name == ".."
}

func (r *resolver) isRelativeLink(path string) bool {
	return !strings.HasPrefix(r.cache[path].target, "/")
}

// walkPath resolves path component by component. At a link, "." or ".." it stops, and returns
// the rewritten path as next.
func (r *resolver) walkPath(t thread, path string, followLinks bool) (p resolvedPath, next string) {
	p = resolvedPath{path: "/", zone: zoneTraced, typ: typeDirectory}
	cacheable := true
	for start := 1; start < len(path); start = len(p.path) + 1 {
		name, _, more := strings.Cut(path[start:], "/")
		end := start + len(name)
		rest := path[end:]
		switch {
		case name == "" || name == ".":
			return p, path[:start] + strings.TrimPrefix(rest, "/")
		case name == "..":
			r.onTraverse(Metadata, p)
			if p.zone == zoneTraced && p.typ != typeDirectory {
				return resolvedPath{}, ""
			}
			// If the directory became a link, ".." would resolve differently.
			r.onTraverse(Link, p)
			return p, strings.TrimSuffix(filepath.Dir(p.path), "/") + "/" + strings.TrimPrefix(rest, "/")
		case p.path == "/proc" && (name == "self" || name == "thread-self"):
			return p, t.procDir() + rest
		}
		n := r.lookupEntry(path[:end], p, &cacheable)
		p = resolvedPath{path: path[:end], zone: n.zone, typ: n.typ, noFollow: !more && !followLinks}
		if n.typ != typeSymlink || p.noFollow {
			continue
		}
		r.onTraverse(Link, p)
		switch {
		case strings.HasPrefix(p.path, "/proc/") && !isFilePath(n.target):
			return resolvedPath{}, ""
		case strings.HasPrefix(n.target, "/"):
			return p, n.target + rest
		}
		return p, path[:start] + n.target + rest
	}
	return p, ""
}

// lookupEntry returns the entry for path, with its zone set.
func (r *resolver) lookupEntry(path string, parent resolvedPath, cacheable *bool) cacheEntry {
	stored := r.cache[path]
	*cacheable = *cacheable && !stored.uncacheable
	n := stored
	if n.zone == zoneNone {
		n.zone = parent.zone
	}
	if n.zone == zoneCache || n.zone == zonePrivate && !r.tempHasLinks {
		return cacheEntry{zone: n.zone}
	}
	if n.populated && *cacheable {
		return n
	}
	if n.typ = readFileType(path); n.typ == typeSymlink {
		n.target, _ = os.Readlink(path)
	}
	if n.zone == zoneTraced && *cacheable {
		r.cache[path] = cacheEntry{zone: stored.zone, populated: true, typ: n.typ, target: n.target}
	}
	return n
}

// markUncacheable disables caching for path, which the run is about to create, remove or
// replace. Evicting it once is not enough: another thread may resolve it before the call
// executes.
func (r *resolver) markUncacheable(path string) {
	r.cache[path] = cacheEntry{zone: r.cache[path].zone, uncacheable: true}
}
