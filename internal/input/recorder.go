package input

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// A Recorder collects the inputs of one run. It is safe for concurrent use.
type Recorder struct {
	env     *Environment
	tempDir func() string

	mu       sync.Mutex
	reads    map[Input]*Read
	writes   map[string]int // by absolute path: how many reads preceded the first write
	untraced bool
}

// A Read is an input as a run found it.
type Read struct {
	Recorded
	Signature fsutil.Signature
	// Overwritten is set if the run changed the file after reading it.
	Overwritten bool
	// Untraced is set if a process that could not be traced may have read or written it.
	Untraced bool

	order   int           // how many reads preceded it
	entries []fs.DirEntry // of a listing, until the run's own files are known
}

// NewRecorder returns an empty recorder. Nothing below the directory that tempDir returns is an input.
func (e *Environment) NewRecorder(tempDir func() string) *Recorder {
	return &Recorder{env: e, tempDir: tempDir, reads: map[Input]*Read{}}
}

// Record records an input, and returns the state that it had when it was first recorded.
func (r *Recorder) Record(in Input) (state string) {
	r.mu.Lock()
	read, untraced := r.reads[in], r.untraced
	r.mu.Unlock()
	if read != nil {
		return read.State
	}
	found := r.env.Inspect(in)
	read = &Read{Recorded: Recorded{in, found.State}, Signature: found.Signature, Untraced: untraced}
	if in.Access == Listing && found.Signature.Mode.IsDir() && !strings.Contains(in.Args, "+") {
		read.entries, _ = r.env.ReadDir(r.env.Path(in.Name))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	read.order = len(r.reads)
	read = cmp.Or(r.reads[in], read)
	r.reads[in] = read
	return read.State
}

// RecordPath records path under each of its names, and returns its state.
func (r *Recorder) RecordPath(access Access, path, args string) (state string) {
	file := r.env.Absolute(path)
	if r.env.isHidden(file) {
		return Absent
	}
	if _, isTemporary := fsutil.Within(r.tempDir(), file); isTemporary {
		return "temporary"
	}
	names, isOutput := r.env.listNames(path), r.wrote(file)
	if isOutput && access == Listing {
		// A directory that the run created may hold other files next time.
		args = "?\x00" + args
	} else if _, isAboveRoot := fsutil.Within(file, r.env.Root); isOutput || isAboveRoot && access != Listing {
		return r.env.Inspect(Input{access, names[0], args}).State
	}
	for _, name := range names {
		state = r.Record(Input{access, name, args})
	}
	return state
}

// RecordRefusedConnection records that nothing listens at endpoint. It returns
// false for a remote endpoint, which a replay must not probe.
func (r *Recorder) RecordRefusedConnection(endpoint string) bool {
	if !isLocalEndpoint(endpoint) {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	in := Input{Access: Endpoint, Name: endpoint}
	r.reads[in] = &Read{Recorded: Recorded{in, Absent}}
	return true
}

// RecordWrite records that the run is about to create, replace or remove path.
func (r *Recorder) RecordWrite(path string) {
	path = r.env.Absolute(path)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.writes == nil {
		r.writes = map[string]int{}
	}
	if _, known := r.writes[path]; !known {
		r.writes[path] = len(r.reads)
	}
}

// wrote reports whether the run wrote the file at an absolute path.
func (r *Recorder) wrote(path string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, wrote := r.writes[path]
	return wrote
}

// ListWrites returns the absolute paths that the run wrote, sorted.
func (r *Recorder) ListWrites() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.writes) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(r.writes))
}

// MarkUntraced sets Untraced on the reads that follow.
func (r *Recorder) MarkUntraced() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.untraced = true
}

// Finish returns the run's inputs, sorted. What it wrote is left out of the other inputs, and is listed as [Output].
func (r *Recorder) Finish() []*Read {
	r.mu.Lock()
	defer r.mu.Unlock()
	writesByDir := map[string][]string{}
	for path := range r.writes {
		writesByDir[filepath.Dir(path)] = append(writesByDir[filepath.Dir(path)], path)
	}
	reads := make([]*Read, 0, len(r.reads))
	for _, read := range r.reads {
		if len(r.writes) > 0 && read.Access.IsFile() {
			path := r.env.Path(read.Name)
			_, wrote := r.writes[path]
			read.Overwritten = wrote && !strings.HasPrefix(read.Args, "?")
			if read.Overwritten && read.State == Absent && read.Access != Listing && isDirectory(path) {
				// The run checked for a directory and then created it. An existing one would have served too.
				read.Overwritten, read.Access, read.Args, read.State = false, Listing, "?\x00+", digestListing(nil, "")
			} else if read.entries != nil && writesByDir[path] != nil {
				r.excludeOutputs(read, writesByDir[path])
			}
		}
		read.entries = nil
		reads = append(reads, read)
	}
	for path := range r.writes {
		_, isTemporary := fsutil.Within(r.tempDir(), path)
		in := Input{Access: Output, Name: r.env.Name(path)}
		if state := r.env.Inspect(in).State; state != Absent && !isTemporary {
			reads = append(reads, &Read{Recorded: Recorded{in, state}})
		}
	}
	slices.SortFunc(reads, func(a, b *Read) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Access, b.Access), strings.Compare(a.Args, b.Args))
	})
	return reads
}

// excludeOutputs removes the run's own files from a listing. A file stays if it
// was written only after the listing and still exists, or is still absent, as
// the listing found it: the next run will see the same.
func (r *Recorder) excludeOutputs(listing *Read, paths []string) {
	slices.Sort(paths)
	var args strings.Builder
	for _, path := range paths {
		name := filepath.Base(path)
		if listing.order < r.writes[path] {
			_, existed := slices.BinarySearchFunc(listing.entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
			if _, err := os.Lstat(path); existed == (err == nil) {
				continue
			}
		}
		args.WriteString("\x00-" + name)
	}
	listing.Args += args.String()
	listing.State = digestListing(listing.entries, listing.Args)
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
