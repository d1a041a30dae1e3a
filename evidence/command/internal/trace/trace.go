// Package trace records what a process and all its children read and write.
//
// On Linux, a seccomp filter stops the process at each call that names a file
// or a socket. The tracer determines the call's dependencies, reports them to a
// [Recorder], and only then resumes the call, so the Recorder sees each file as
// the process will. It needs no privileges. It is not a sandbox: it assumes that
// the process is not adversarial.
package trace

import "errors"

// A Kind is the aspect of a file that a process depends on. Each includes
// whether the file exists.
type Kind uint8

// The kinds of dependency.
const (
	Content  Kind = 1 << iota // a file's bytes and Metadata
	Listing                   // the names in a directory
	Metadata                  // type, permissions and size
	Link                      // a symbolic link's target, or the Metadata of any other file
)

// A Recorder receives the dependencies of a process, never concurrently. Paths are absolute,
// and only their final component may be a symbolic link.
type Recorder interface {
	// Read is called before the process reads path. After RecordWrite, only a Listing is still
	// reported: a directory may contain files that the run did not create.
	Read(kind Kind, path string)
	// RecordWrite records that path is from now on an output of the run.
	RecordWrite(path string)
	// Searched records that the process looked up name in a directory on PATH.
	Searched(name string)
	// EnteredRoot records that a relative path or link led into the root from outside. From
	// another checkout it would lead to the same file, and not to that checkout's own.
	EnteredRoot()
	// Refused records that the process is about to connect to a local endpoint that has no
	// listener, such as "tcp 127.0.0.1:5432".
	Refused(endpoint string)
	// DeniedPrivileges records that the process started a program whose set-user-ID or set-group-ID bit has no effect.
	DeniedPrivileges()
	// Volatile records that the run depends on state that cannot be recorded.
	Volatile(reason string)
}

// Options select the files to trace.
type Options struct {
	// Root is the project's directory. It is traced even inside an ignored one.
	Root string
	// Temp is the run's private directory, empty at the start.
	Temp string
	// Ignore lists cache directories whose reads and writes are not recorded. /proc, /sys and /dev
	// are always ignored.
	Ignore []string
	// Path lists the directories on the process's PATH.
	Path []string
	// IsGoBuild records a stat by the go command as Metadata. It calls stat on every file in a package's directory.
	IsGoBuild bool
}

// ErrUnavailable is wrapped by the error that [Start] returns when it cannot
// trace on this system. The command has not been started then.
var ErrUnavailable = errors.New("tracing is unavailable")
