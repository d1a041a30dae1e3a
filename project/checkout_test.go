package project_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/testutil"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
)

// A gitCheckout is a committed repository with a submodule, lib, and a second project, service.
type gitCheckout struct {
	t         *testing.T
	dir, home string
}

func newGitCheckout(t *testing.T) gitCheckout {
	if testutil.Tool(t, "git"); runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	c := gitCheckout{t, t.TempDir(), t.TempDir()}
	c.runShell(`git init -q; mkdir -p lib service docs/guide
		echo 1 > lib/x; git -C lib init -q; git -C lib add .; git -C lib commit -qm one; git submodule add -q ./lib lib
		echo 'checks: {a: {command: "true"}}' | tee warrant.yaml > service/warrant.yaml
		echo 1 | tee a.src docs/index docs/guide/start; echo /generated > .gitignore
		git add .; git commit -qm one`)
	return c
}

func (c gitCheckout) runShell(script string) string {
	c.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = c.dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com")
	out, err := cmd.CombinedOutput()
	require.NoError(c.t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

func (c gitCheckout) validate(subdirectory string, req project.Request, extend ...project.Branch) *certificate.Certificate {
	c.t.Helper()
	p, err := project.Open(filepath.Join(c.dir, subdirectory), project.Options{Home: c.home, Extend: extend})
	require.NoError(c.t, err)
	v, err := p.Validate(c.t.Context(), req)
	require.NoError(c.t, err)
	verified, err := v.Verified()
	require.NoError(c.t, err)
	require.Equal(c.t, v.Result.OldestEvidence, verified.Result().OldestEvidence)
	return verified
}

func TestCertificateNamesACommitOnlyForItsFiles(t *testing.T) {
	const moveSubmodule = "echo 2 > lib/x; git -C lib commit -qam two"
	for name, test := range map[string]struct {
		script, subdirectory string
		isDirty              bool
		absent               string
	}{
		"no change":                 {},
		"an unused ignored file":    {script: "echo 1 > generated"},
		"a changed index":           {script: "echo 1 > warrant.proof.json; git add .; git commit -qm index"},
		"an unchanged skipped file": {script: "git update-index --assume-unchanged a.src"},
		"a subproject":              {subdirectory: "service"},
		"an absent submodule":       {script: "mv lib .git/saved; mkdir lib", absent: "lib is a submodule that is not checked out"},

		"an edit":                     {script: "echo 2 > a.src", isDirty: true},
		"a staged edit":               {script: "echo 2 > a.src; git add .", isDirty: true},
		"a deleted file":              {script: "rm a.src", isDirty: true},
		"a new mode":                  {script: "chmod +x a.src", isDirty: true},
		"an untracked file":           {script: "git config status.showUntrackedFiles no; echo 1 > b.src", isDirty: true},
		"an edit assumed unchanged":   {script: "git update-index --assume-unchanged a.src; echo 2 > a.src", isDirty: true},
		"a deletion assumed away":     {script: "git update-index --assume-unchanged a.src; rm a.src", isDirty: true},
		"an edit to a skipped file":   {script: "git update-index --skip-worktree a.src; echo 2 > a.src", isDirty: true},
		"an edit in a submodule":      {script: "git config submodule.lib.ignore all; echo 2 > lib/x", isDirty: true},
		"a new file in a submodule":   {script: "echo 1 > lib/y", isDirty: true},
		"an edit beside a subproject": {script: "echo 2 > a.src", subdirectory: "service", isDirty: true},
		"an ignored project":          {script: "cp -r service generated", subdirectory: "generated", isDirty: true},
		"a moved submodule":           {script: moveSubmodule, isDirty: true, absent: "lib is a submodule that is checked out at a different commit"},
		"a sparse checkout":           {script: "git sparse-checkout set --cone --skip-checks lib service", isDirty: true, absent: "docs is excluded by the sparse checkout"},
		"a sparse index":              {script: "git sparse-checkout set --cone --sparse-index --skip-checks lib service", isDirty: true, absent: "docs is excluded"},
		"an absent skipped file":      {script: "git update-index --skip-worktree docs/index; rm docs/index", isDirty: true, absent: "docs/index is excluded"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newGitCheckout(t)
			c.runShell(test.script)
			expected := c.runShell("git rev-parse HEAD")
			if test.isDirty {
				expected += certificate.DirtySuffix
			}
			for range 2 { // the second run reuses the certificate
				verified := c.validate(test.subdirectory, project.Request{})
				assert.Equal(t, expected, verified.Commit())
				absent := verified.Result().ListAbsent()
				if test.absent == "" {
					assert.Empty(t, absent)
				} else if assert.Len(t, absent, 1) {
					assert.Contains(t, absent[0].ID+" "+absent[0].Reason, test.absent)
				}
				index := filepath.Join(c.dir, test.subdirectory, certificate.IndexFile)
				if verified.Result().IsSparse() {
					assert.NoFileExists(t, index)
				} else {
					assert.Contains(t, c.runShell("cat "+filepath.Join(test.subdirectory, certificate.IndexFile)), `"commitSHA": "`+expected+`"`)
					require.NoError(t, os.Remove(index))
				}
			}
		})
	}
}

func TestCommittingReplacesTheDirtyCertificate(t *testing.T) {
	c := newGitCheckout(t)
	c.runShell("echo 2 > a.src")
	dirty := c.validate("", project.Request{})
	head := c.runShell("git commit -qam two; git rev-parse HEAD")
	clean := c.validate("", project.Request{})
	assert.Equal(t, dirty.TreeHash(), clean.TreeHash())
	assert.Equal(t, head, clean.Commit())
}

func TestReusedCertificateKeepsTheAgeOfItsEvidence(t *testing.T) {
	c := newGitCheckout(t)
	first := c.validate("", project.Request{}).Result()
	if first.Root.Find("a.passes").Evidence[0].Untraced {
		t.Skip("an untraced check may not replay")
	}
	require.False(t, first.OldestEvidence.IsZero())
	time.Sleep(time.Second) // the resolution of the time
	assert.Equal(t, first.OldestEvidence, c.validate("", project.Request{}).Result().OldestEvidence)
	c.runShell("echo 2 > a.src")
	assert.Equal(t, first.OldestEvidence, c.validate("", project.Request{}).Result().OldestEvidence, "a new certificate of replayed evidence")
	fresh := c.validate("", project.Request{Fresh: true}).Result()
	assert.True(t, fresh.OldestEvidence.After(first.OldestEvidence))
	assert.Equal(t, fresh.OldestEvidence, c.validate("", project.Request{}).Result().OldestEvidence)
}

func TestIgnoredSourcesAreNamed(t *testing.T) {
	c := newGitCheckout(t)
	c.runShell(`mkdir generated; for name in direct file directory data; do printf $name > generated/$name; done
		ln -s generated/file file-link; ln -s generated directory-link; ln -s a.src tracked-link; git add .; git commit -qm links`)
	newReader := func(id string, isBuild bool, paths ...string) proof.Primitive {
		return proof.Rule{ID: id, Kind: proof.Tooling}.Func(func(_ context.Context, p *proof.Pass) error {
			if p.OK(id); isBuild {
				p.MarkBuild()
			}
			for _, path := range paths {
				if _, err := p.ReadFile(path); err != nil {
					return err
				}
			}
			return nil
		})
	}
	build := func(context.Context, *proof.Pass, *project.Catalog) ([]proof.Conclusion, error) {
		return []proof.Conclusion{testutil.NewClaim("sources.build", "They build.").By(
			newReader("build", true, "a.src", "lib/x", "tracked-link", "generated/direct", "file-link", "directory-link/directory"),
			newReader("test", false, "generated/data"),
		)}, nil
	}
	var expected []proof.File
	for _, name := range []string{"direct", "directory", "file"} {
		expected = append(expected, proof.File{Path: "generated/" + name, Mode: "100644", SHA256: certificate.Hash([]byte(name))})
	}
	verified := c.validate("", project.Request{}, build)
	assert.Equal(t, expected, verified.Result().Ignored)
	assert.True(t, strings.HasSuffix(verified.Commit(), certificate.DirtySuffix))

	head := c.runShell("git add -f generated; git commit -qm generated; git rev-parse HEAD")
	verified = c.validate("", project.Request{}, build)
	assert.Empty(t, verified.Result().Ignored)
	assert.Equal(t, head, verified.Commit())
}
