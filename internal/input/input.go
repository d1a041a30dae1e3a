// Package input records what a task read, and finds out later whether it has changed.
//
// An [Input] names one thing that can be read: a file's content, a directory's
// listing, a variable. An [Environment] computes its state, a short string that
// is equal in two checkouts if the thing is. A [Recorder] collects the inputs of
// one run, a [Snapshot] gives many readers one consistent state of each, and a
// [StatCache] avoids hashing a file whose stat data is unchanged.
package input

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// An Access is a way of depending on something. For each, absence is a state like any other.
type Access uint8

// The accesses. None depends on a file's times.
const (
	Content     Access = iota // a file's bytes and permissions, following links
	Listing                   // the names and types in a directory
	Metadata                  // a file's type, permissions and size, following links
	Link                      // a link's target, or the metadata of another kind of file
	Output                    // Content, as a run left a file that it wrote
	Endpoint                  // that nothing listens at a local address
	RootPath                  // the absolute path of the root
	Variable                  // a variable's value
	VariableSet               // which of the variables in Args are set
	Program                   // the program that PATH finds
	Environ                   // the values of all variables, but those that match the patterns in Args
	GitIgnored                // which of the files in Args git ignores
)

// IsFile reports whether the input's name is a path.
func (a Access) IsFile() bool { return a <= Output }

// An Input is one thing that was read.
type Input struct {
	Access Access
	Name   string // for a path, see [Environment.Name]
	// Args holds NUL-separated words. A listing has "+pattern" for names to
	// include, "-name" for names to exclude, and "?" if an absent directory counts as empty.
	Args string
}

// A Recorded is an input and the state in which a run found it.
type Recorded struct {
	Input
	State string
}

// An Inspection is the current state of an input, with the stat data of a file.
type Inspection struct {
	State     string
	Signature fsutil.Signature
	IsLink    bool
}

// Absent is the state of an input that does not exist.
const Absent = "absent"

const (
	unreadablePrefix = "unreadable: "
	filePrefix       = "file " // followed by permissions, and a hash or a size
)

// ContentHash returns the SHA-256 in the state of a [Content] input, if it is that of a regular file.
func ContentHash(state string) (hash string, isRegular bool) {
	return state[strings.LastIndexByte(state, ' ')+1:], strings.HasPrefix(state, filePrefix)
}

// IsSpecialFile reports whether state is that of a pipe, socket or device, as [io/fs.FileMode.String] spells it.
func IsSpecialFile(state string) bool { return strings.ContainsAny(state[:1], "pSDc?") }

// AsRepositoryFile describes a regular file under the root whose content was read.
func (r Recorded) AsRepositoryFile() (file File, ok bool) {
	rest, isRegular := strings.CutPrefix(r.State, filePrefix)
	if r.Access != Content || !isRegular || !IsUnderRoot(r.Name) {
		return file, false
	}
	permissions, hash, _ := strings.Cut(rest, " ")
	bits, _ := strconv.ParseUint(permissions, 8, 32)
	return File{strings.TrimPrefix(r.Name, "./"), formatGitMode(fs.FileMode(bits)), hash}, true
}

func formatGitMode(mode fs.FileMode) string {
	if mode&0o100 != 0 {
		return "100755"
	}
	return "100644"
}

// DescribeChange says how the input's current state differs from the recorded one.
func (r Recorded) DescribeChange(current string) string {
	name := r.Name
	switch r.Access {
	case Variable:
		name = "$" + name
	case VariableSet:
		before, after := strings.Fields(r.State), strings.Fields(current)
		for _, variable := range slices.Concat(before, after) {
			if !slices.Contains(before, variable) {
				return "$" + variable + " appeared"
			} else if !slices.Contains(after, variable) {
				return "$" + variable + " is gone"
			}
		}
	case Environ:
		return describeEnvironChange(r.State, current)
	case GitIgnored:
		return "git ignores other directories"
	case Program:
		name = "the " + name + " on PATH"
	case Listing:
		name = "the listing of " + name
	case Output:
		name = "its output " + name
	case RootPath:
		return "the checkout has another path"
	case Endpoint:
		return "something listens at " + name
	}
	switch {
	case r.State == Absent:
		return name + " appeared"
	case current == Absent:
		return name + " is gone"
	}
	return name + " changed"
}
