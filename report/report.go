// Package report writes a [proof.Result] for people and for other programs.
//
// Every format follows three rules: an open claim is never shown as passing, a qualitative verdict is shown as an
// opinion with its model and rationale, and text from tests, artifacts and models is escaped.
//
// [Text] and [JSON] are for local use. The other formats are for publishing, so
// their text passes through [proof.Result.Mask].
package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/jsonformat"
	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/proof"
)

// A Format is a kind of report. A *Format is a [flag.Value].
type Format string

// The formats.
const (
	Text     Format = "text"     // a tree for a terminal; the default
	JSON     Format = "json"     // a [Document]
	Markdown Format = "markdown" // a pull-request comment of at most [MaxMarkdown] bytes
	HTML     Format = "html"     // one file that loads nothing
	SARIF    Format = "sarif"    // SARIF 2.1.0, within GitHub's limits on results and size
	JUnit    Format = "junit"    // JUnit XML, with a test case for each atomic claim
	GitHub   Format = "github"   // annotations, as commands for GitHub Actions
)

// Formats lists the formats.
func Formats() []Format { return []Format{Text, JSON, Markdown, HTML, SARIF, JUnit, GitHub} }

// String returns the format's name.
func (f Format) String() string { return string(cmp.Or(f, Text)) }

// Type names the value in a flag's help.
func (Format) Type() string { return "format" }

// Set chooses a format by name.
func (f *Format) Set(name string) error {
	var names []string
	for _, known := range Formats() {
		if names = append(names, string(known)); name == string(known) {
			*f = known
			return nil
		}
	}
	return fmt.Errorf("%q is not a format: use one of %s", name, strings.Join(names, ", "))
}

// Options configures a report. The zero value is the collapsed tree, without colour.
type Options struct {
	Format Format
	// All expands the claims that hold.
	All bool
	// Claim, if set, limits the report to the claim with that id. As [Text], it
	// is shown in detail: its statement, its rationale and all its evidence.
	Claim string
	// Color adds a terminal's colours to [Text]. See [WantsColor].
	Color bool
	// Width is the column at which [Text] wraps messages. If it is 0, they wrap only on a terminal.
	Width int
	// CacheStats adds the memo's hits and misses to [Text] and [JSON].
	CacheStats bool
	// Changes, from [certificate.Diff], adds what changed against a base to [Markdown] and [HTML].
	Changes *certificate.Difference
	// ProjectDir is the project's root relative to its repository's, with forward slashes.
	// [SARIF] and [GitHub] prefix file paths with it.
	ProjectDir string
}

// Write writes a report of r. It fails only if w does, or if the options name an unknown format or claim.
func Write(w io.Writer, r *proof.Result, opts Options) error {
	whole := r
	r, err := selectClaim(r, opts.Claim)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	switch cmp.Or(opts.Format, Text) {
	case Text:
		newTreePrinter(out, w, opts).writeResult(r, outline.NewSubtree(whole, r.Root), opts)
	case JSON:
		err = jsonformat.Write(out, newDocument(r, opts))
	case Markdown:
		writeMarkdown(out, maskResult(r, opts.Format), maskChanges(r, opts.Changes))
	case HTML:
		err = writeHTML(out, maskResult(r, opts.Format), maskChanges(r, opts.Changes), opts.All)
	case SARIF:
		err = writeSARIF(out, maskResult(r, opts.Format), opts.ProjectDir)
	case JUnit:
		err = writeJUnit(out, maskResult(r, opts.Format))
	case GitHub:
		writeAnnotations(out, maskResult(r, opts.Format), opts.ProjectDir)
	default:
		err = opts.Format.Set(string(opts.Format))
	}
	return cmp.Or(err, out.Flush())
}

// FindProjectDir returns [Options.ProjectDir] for the project whose root is the given absolute path.
func FindProjectDir(root string) string {
	repositoryRoot, inGit := fsutil.FindUpwards(root, ".git")
	if projectDir, err := filepath.Rel(repositoryRoot, root); inGit && err == nil {
		return filepath.ToSlash(projectDir)
	}
	return ""
}

// selectClaim returns r with the named claim as its root.
func selectClaim(r *proof.Result, id string) (*proof.Result, error) {
	if id == "" {
		return r, nil
	}
	narrowed := *r
	if narrowed.Root = r.Root.Find(id); narrowed.Root != nil {
		return &narrowed, nil
	}
	hasID := func(o proof.Omission) bool { return o.ID == id }
	if i := slices.IndexFunc(r.Exempt, hasID); i >= 0 {
		return nil, fmt.Errorf("claim %q is exempt: %q", id, r.Exempt[i].Reason)
	}
	if i := slices.IndexFunc(r.Untested, hasID); i >= 0 {
		return nil, fmt.Errorf("claim %q is not made, for lack of evidence: %q", id, r.Untested[i].Reason)
	}
	var ids []string
	for n := range r.Root.All() {
		ids = append(ids, n.ID)
	}
	return nil, fmt.Errorf("there is no claim %q%s", id, suggest.Hint(id, ids))
}
