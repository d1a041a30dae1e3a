package input

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/git"
)

// Inspect computes the current state of an input.
func (e *Environment) Inspect(in Input) Inspection {
	switch in.Access {
	case Variable:
		return Inspection{State: e.inspectVariable(in)}
	case Environ:
		return Inspection{State: e.inspectEnviron(strings.Split(in.Args, "\x00"))}
	case GitIgnored:
		return Inspection{State: strings.Join(git.SelectIgnored(context.Background(), e.Root, strings.Split(in.Args, "\x00")), "\x00")}
	case VariableSet:
		return Inspection{State: strings.Join(e.MatchEnv(strings.Split(in.Args, "\x00")), " ")}
	case Program:
		file, ok := e.LookPath(in.Name)
		if !ok {
			return Inspection{State: Absent}
		}
		// The path counts too: an interpreter finds its libraries relative to itself.
		name := e.Name(file)
		return Inspection{State: name + " " + e.inspectFile(Input{Access: Content, Name: name}).State}
	case RootPath:
		return Inspection{State: cachekey.Digest("root", e.Root)}
	case Output:
		in.Access = Content
	case Endpoint:
		return Inspection{State: probeEndpoint(in.Name)}
	}
	return e.inspectFile(in)
}

func (e *Environment) inspectFile(in Input) (found Inspection) {
	file := e.Path(in.Name)
	if e.isHidden(file) {
		return Inspection{State: Absent}
	}
	var err error
	found.Signature, found.IsLink, err = fsutil.Stat(file)
	mode := found.Signature.Mode
	switch {
	case in.Access == Link && found.IsLink:
		var target string
		if target, err = os.Readlink(file); filepath.IsAbs(target) {
			target = "absolute " + e.Name(target)
		}
		found.State = "link " + target
	case err != nil:
	case in.Access == Listing && mode.IsDir():
		found.State, err = e.Stats().Get(file+"\x00"+in.Args, found.Signature, func() (string, error) {
			entries, err := e.ReadDir(file)
			return digestListing(entries, in.Args), err
		})
	case !mode.IsRegular():
		found.State = mode.String()
	case in.Access == Content:
		found.State, err = e.Stats().Get(file, found.Signature, func() (string, error) {
			hash, err := fsutil.HashFile(file)
			return formatFileState(mode, hash), err
		})
	default:
		found.State = formatFileState(mode, strconv.FormatInt(found.Signature.Size, 10))
	}
	if err != nil {
		found.State = formatErrorState(err)
	}
	if found.State == Absent && in.Access == Listing && strings.HasPrefix(in.Args, "?") {
		found.State = digestListing(nil, "")
	}
	return found
}

func formatFileState(mode fs.FileMode, hashOrSize string) string {
	return filePrefix + strconv.FormatUint(uint64(mode.Perm()), 8) + " " + hashOrSize
}

func formatErrorState(err error) string {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return Absent
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return unreadablePrefix + err.Error()
}

// ReadDir lists the directory at the absolute path dir, without hidden entries.
func (e *Environment) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	for _, hidden := range e.hidden {
		if filepath.Dir(hidden) == dir {
			entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == filepath.Base(hidden) })
		}
	}
	return entries, err
}

// MatchEntry reports whether patterns is empty or one of them matches entry. A pattern that ends in a slash matches directories.
func MatchEntry(patterns []string, entry fs.DirEntry) bool {
	name := entry.Name()
	if entry.IsDir() {
		name += "/"
	}
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name)
		return ok
	})
}

// ListingArgs returns the Args of a listing of the entries that match patterns.
func ListingArgs(patterns []string) string {
	if len(patterns) == 0 {
		return ""
	}
	return "+" + strings.Join(patterns, "\x00+")
}

func digestListing(entries []fs.DirEntry, args string) string {
	var patterns []string
	excluded := map[string]bool{}
	for arg := range strings.SplitSeq(args, "\x00") {
		if pattern, ok := strings.CutPrefix(arg, "+"); ok {
			patterns = append(patterns, pattern)
		} else if name, ok := strings.CutPrefix(arg, "-"); ok {
			excluded[name] = true
		}
	}
	key := cachekey.NewBuilder("listing")
	for _, entry := range entries {
		if !excluded[entry.Name()] && MatchEntry(patterns, entry) {
			key.Add(entry.Name(), entry.Type().String())
		}
	}
	return key.Finish().String()
}

// isLocalEndpoint reports whether endpoint is on this machine, where probing it is cheap and sends no traffic.
func isLocalEndpoint(endpoint string) bool {
	network, address, _ := strings.Cut(endpoint, " ")
	host, _, _ := net.SplitHostPort(address)
	ip := net.ParseIP(host)
	return network == "unix" || network == "tcp" && (ip.IsLoopback() || ip.IsUnspecified())
}

func probeEndpoint(endpoint string) (state string) {
	if !isLocalEndpoint(endpoint) {
		return "remote"
	}
	network, address, _ := strings.Cut(endpoint, " ")
	conn, err := net.DialTimeout(network, address, time.Second)
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, fs.ErrNotExist) {
		return Absent
	}
	if err == nil {
		conn.Close()
	}
	return "listening"
}
