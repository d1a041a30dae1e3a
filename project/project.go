// Package project validates a repository: it reads the configuration, builds
// the tree of built-in claims, evaluates it and signs the result.
//
//	p, err := project.Open(".", project.Options{})
//	…
//	v, err := p.Validate(ctx, project.Request{})
//	…
//	fmt.Println(v.Result.Root.Status)
//
// A Go repository needs no configuration. [Options] adds a program's own claims
// and kinds of artifact to the built-in ones.
package project

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/evidence/review"
	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// Options configures a project. The zero value is what the warrant command uses.
type Options struct {
	// Home holds all state. The default is $WARRANT_HOME, or else the user's cache and data directories.
	Home string
	// Environ is the environment. The default is the process's.
	Environ []string
	// Kinds are kinds of artifact, beside the built-in ones and those that the repository defines.
	Kinds []schema.Kind
	// Extend adds claims under the root.
	Extend []Branch
	// Extensions names what this program adds. A project whose configuration
	// lists an extension that is not here is not evaluated.
	Extensions []string
	// RequirementEvidence, if not nil, returns more evidence for a requirement.
	// All of it must hold, and a requirement that has some needs no test.
	RequirementEvidence func(context.Context, *proof.Pass, *Catalog, schema.Requirement) ([]proof.Primitive, error)
	// Reviewer, if not nil, answers in place of the configured model, within the configured limits.
	Reviewer review.Reviewer
	// ReviewerName is required with Reviewer. Verdicts are memoized under it, so
	// it must change whenever the reviewer could answer differently.
	ReviewerName string
	// Shared, if not nil, is the shared memo, in place of the configured store's.
	Shared proof.Memo
}

// A Project is a repository. It caches nothing that an edit could invalidate, and is safe for concurrent use.
type Project struct {
	root, dir string
	state     *State
	opts      Options
}

// Open returns the project that dir lies in. Its root is the nearest directory
// upwards with a configuration, within git's top-level directory; else that directory;
// else the nearest with a go.work or go.mod; else dir.
func Open(dir string, opts Options) (*Project, error) {
	absolute, err := fsutil.ResolveExisting(dir)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if info, statErr := os.Stat(absolute); err == nil && (statErr != nil || !info.IsDir()) {
		err = errors.New("not a directory")
	}
	if err != nil {
		return nil, fmt.Errorf("open project directory %q: %w", dir, err)
	}
	if opts.Reviewer != nil && strings.TrimSpace(opts.ReviewerName) == "" {
		return nil, errors.New("project.Options.Reviewer needs a ReviewerName, or two reviewers would share verdicts")
	}
	state, err := OpenState(opts)
	if err != nil {
		return nil, err
	}
	return &Project{root: findRoot(absolute), dir: absolute, state: state, opts: opts}, nil
}

func findRoot(dir string) string {
	gitRoot, inGit := fsutil.FindUpwards(dir, ".git")
	for root := dir; ; root = filepath.Dir(root) {
		// readConfig reports the error.
		if name, _ := findConfigName(root); name != "" {
			return root
		}
		if root == gitRoot || root == filepath.Dir(root) {
			break
		}
	}
	if inGit {
		return gitRoot
	}
	if root, ok := fsutil.FindUpwards(dir, "go.work", "go.mod"); ok {
		return root
	}
	return dir
}

// Root returns the project's directory, as an absolute path without links.
func (p *Project) Root() string { return p.root }

// State returns where the project's memo, certificates and key are kept.
func (p *Project) State() *State { return p.state }

// Environ returns the environment that the project sees.
func (p *Project) Environ() []string {
	if p.opts.Environ == nil {
		return os.Environ()
	}
	return p.opts.Environ
}

// Manifest lists the repository's files as a certificate made now would.
func (p *Project) Manifest(ctx context.Context) ([]proof.File, error) {
	opts, err := p.newEvaluatorOptions()
	if err != nil {
		return nil, err
	}
	return proof.Manifest(ctx, opts)
}

func (p *Project) newEvaluatorOptions() (proof.Options, error) {
	opts := proof.Options{Root: p.root, Memo: p.state.Memo(), Environ: p.opts.Environ, Hide: []string{certificate.IndexFile}}
	for _, dir := range []string{p.state.Data, p.state.Memo().Dir} {
		switch relative, err := filepath.Rel(p.root, fsutil.RealPath(dir)); {
		case relative == ".":
			return opts, fmt.Errorf("the state directory %s is the project's root: set WARRANT_HOME to another", dir)
		case err == nil && filepath.IsLocal(relative):
			opts.Hide = append(opts.Hide, relative)
		}
	}
	return opts, nil
}
