package proof

import (
	"cmp"
	"context"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/wire"
)

// An Access is a way of depending on something. For each, absence is a state like any other.
type Access uint8

// The accesses that [Pass.RecordRead] records. None depends on a file's times.
const (
	Content  = Access(input.Content)  // a file's bytes and permissions, following links
	Listing  = Access(input.Listing)  // the names and types in a directory
	Metadata = Access(input.Metadata) // a file's type, permissions and size, following links
	Link     = Access(input.Link)     // a link's target, or the metadata of another kind of file
	Endpoint = Access(input.Endpoint) // that nothing listens at a local address, as in "tcp 127.0.0.1:5432" or "unix /run/db.sock"
)

// RecordRead records that something else, such as a child process, is about to
// read path. It inspects the state at once, so call it before the read.
func (p *Pass) RecordRead(access Access, path string) {
	if access != Endpoint {
		// A temporary file, such as a test binary, has no such state.
		if _, isInput := input.ContentHash(p.recordPath(access, path)); isInput && access == Content && p.env.FileContainsRoot(path) {
			p.RecordRoot()
		}
	} else if !p.execution.Inputs.RecordRefusedConnection(path) {
		p.Volatile("it tried to connect to " + path)
	}
}

func (p *Pass) recordPath(access Access, path string) (state string) {
	return p.execution.Inputs.RecordPath(input.Access(access), path, "")
}

// RecordRoot is [Pass.Root] for a result that depends on the checkout's path. Other checkouts do not replay it.
func (p *Pass) RecordRoot() string {
	p.execution.Inputs.Record(input.Input{Access: input.RootPath})
	return p.env.Root
}

// RecordRootIfNamed calls [Pass.RecordRoot] if text contains the root's absolute path. A process that
// is given such text reaches this checkout from any other. [Pass.RecordRead] does this for a file's content.
func (p *Pass) RecordRootIfNamed(text string) {
	if p.env.ContainsRoot(wire.Bytes(text)) {
		p.RecordRoot()
	}
}

// RecordWrite records that the run is about to create, replace or remove path.
// From then on the path is not an input, and listings exclude it. What the run
// had read of it before stays an input, in the state that it had then. The run
// replays only while a file that it leaves is as it left it.
func (p *Pass) RecordWrite(path string) { p.execution.Inputs.RecordWrite(path) }

// Untraced records every file under the root, for a process whose reads cannot
// be traced. Call it before the process starts. Evidence that depends on it is
// marked, and is never shared.
func (p *Pass) Untraced(reason string) {
	p.execution.MarkInexact(cmp.Or(reason, "no reason given"))
	if _, err := wholeTreeStep(struct{}{}).Get(p); err != nil {
		p.Volatile(err.Error())
	}
}

// wholeTreeStep records the files once, however many processes there are.
var wholeTreeStep = DefineStep("every file under the root", hashWholeTree)

func hashWholeTree(ctx context.Context, p *Pass, _ struct{}) (string, error) {
	p.execution.MarkInexact("")
	var walk func(dir string)
	walk = func(dir string) {
		entries, _ := p.ReadDir(dir) // an unreadable directory is recorded as such
		for _, entry := range entries {
			switch name := filepath.Join(dir, entry.Name()); {
			case ctx.Err() != nil:
			case entry.Name() == ".git":
				// Its other files change with every git command.
				p.RecordRead(Content, filepath.Join(name, "HEAD"))
				p.RecordRead(Content, filepath.Join(name, "packed-refs"))
				walk(filepath.Join(name, "refs"))
			case entry.IsDir():
				walk(name)
			case entry.Type() == fs.ModeSymlink:
				p.RecordRead(Link, name)
				fallthrough
			default:
				p.recordPath(Content, name)
			}
		}
	}
	walk(".")
	key := cachekey.NewBuilder("whole tree")
	for _, read := range p.execution.Inputs.Finish() {
		key.Add(read.Name, read.State)
	}
	return key.Finish().String(), ctx.Err()
}

// LookupEnv returns a variable, and records its value.
func (p *Pass) LookupEnv(name string) (string, bool) {
	p.execution.Inputs.Record(input.Input{Access: input.Variable, Name: name})
	value, ok := p.env.LookupEnv(name)
	p.RecordRootIfNamed(value)
	return value, ok
}

// Getenv is [Pass.LookupEnv], with "" for a variable that is not set.
func (p *Pass) Getenv(name string) string {
	value, _ := p.LookupEnv(name)
	return value
}

// LookupEnvUntracked returns a variable without recording it. It is for those that
// only locate files, such as PATH and HOME: the files must be recorded instead.
func (p *Pass) LookupEnvUntracked(name string) (string, bool) { return p.env.LookupEnv(name) }

// EnvironUntracked returns every variable as NAME=value, sorted, without recording any.
// The caller must record those that the result depends on.
func (p *Pass) EnvironUntracked() []string {
	entries := p.env.ListVariables(nil)
	for i, name := range entries {
		value, _ := p.env.LookupEnv(name)
		entries[i] += "=" + value
	}
	return entries
}

// secretPatterns match the names of variables that usually hold a credential.
const secretPatterns = `*TOKEN* *SECRET* *PASSWORD* *PASSWD* *PASSPHRASE* *CREDENTIAL* *_PASS *KEY *KEY_ID *_AUTH *_DSN *_PAT *PROXY`

// RecordEnviron records the values of all variables, except those that match
// one of the patterns, which are those of [path.Match]. [Result.Mask] masks every value
// that [Pass.LookupEnv] returned, but of these only the ones that look like credentials.
func (p *Pass) RecordEnviron(except ...string) {
	const minLength = 12 // a shorter value, such as "postgres", is also in names that a certificate needs
	p.execution.Inputs.Record(input.Input{Access: input.Environ, Args: strings.Join(except, "\x00")})
	secrets := strings.Fields(secretPatterns)
	for _, name := range p.env.ListVariables(nil) {
		value, _ := p.env.LookupEnv(name)
		if !input.MatchVariable(except, name) {
			p.RecordRootIfNamed(value)
		}
		if len(value) >= minLength && input.MatchVariable(secrets, strings.ToUpper(name)) {
			p.execution.Inputs.Record(input.Input{Access: input.Variable, Name: name, Args: input.MaskOnly})
		}
	}
}

// SelectIgnored returns those of files, which are under the root, that git ignores and in
// whose directory it tracks nothing. It records that, which costs each evaluation a git command.
func (p *Pass) SelectIgnored(files ...string) []string {
	if len(files) == 0 {
		return nil
	}
	state := p.execution.Inputs.Record(input.Input{Access: input.GitIgnored, Args: strings.Join(files, "\x00")})
	return strings.FieldsFunc(state, func(r rune) bool { return r == 0 })
}

// Variables returns which of the named variables are set, sorted, and records
// that but not their values. A name that ends in "*" is a prefix.
func (p *Pass) Variables(names ...string) []string {
	if len(names) == 0 {
		return nil
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	p.execution.Inputs.Record(input.Input{Access: input.VariableSet, Args: strings.Join(names, "\x00")})
	return p.env.MatchEnv(names)
}

// LookPath finds a program on PATH, and records its path and content, or its absence.
func (p *Pass) LookPath(name string) (string, error) {
	p.execution.Inputs.Record(input.Input{Access: input.Program, Name: name})
	if path, ok := p.env.LookPath(name); ok {
		return path, nil
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
