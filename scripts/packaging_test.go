// These tests use a copy of this module as an external user would: from its git URL, or from an archive.
package scripts_test

import (
	"archive/zip"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/git"
	"github.com/warrantproof/warrant/internal/testutil"
)

const (
	module  = "github.com/warrantproof/warrant"
	version = "v0.0.1"
)

// An externalUser has its own module cache, and a git configuration that resolves this
// module to a tagged copy of the working tree.
type externalUser struct {
	*testing.T
	repo string
	env  []string
}

func newExternalUser(t *testing.T) *externalUser {
	_, err := exec.LookPath("git")
	testutil.Need(t, err)
	s := &externalUser{T: t, repo: t.TempDir()}
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	names, err := git.ListFiles(t.Context(), root)
	require.NoError(t, err)
	for _, name := range names {
		if info, err := os.Lstat(filepath.Join(root, name)); err == nil && info.Mode().IsRegular() {
			data, err := os.ReadFile(filepath.Join(root, name))
			require.NoError(t, err)
			s.writeFile(filepath.Join(s.repo, name), string(data))
		}
	}
	settings := strings.Split(s.mustRunCommand(root, "go", "env", "GOMODCACHE", "GOPROXY"), "\n")
	s.env = []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url." + fileURL(s.repo) + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
		// Other modules come from this machine's cache, where it has them.
		"GOPRIVATE=" + module, "GONOPROXY=" + module, "GOSUMDB=off", "GOPROXY=" + fileURL(settings[0]) + "/cache/download," + settings[1],
		// These are the release's flags, so that the two share compiled packages.
		"GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw -trimpath", "CGO_ENABLED=0", "GOWORK=off",
	}
	s.mustRunCommand(s.repo, "git", "init", "-q")
	s.mustRunCommand(s.repo, "git", "add", "-Af")
	s.mustRunCommand(s.repo, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "Release")
	s.mustRunCommand(s.repo, "git", "tag", version)
	return s
}

func fileURL(path string) string {
	return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/")
}

func (s *externalUser) writeFile(path, content string) {
	require.NoError(s, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(s, os.WriteFile(path, []byte(content), 0o644))
}

func (s *externalUser) runCommand(dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(s.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), s.env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (s *externalUser) mustRunCommand(dir string, args ...string) string {
	s.Helper()
	out, err := s.runCommand(dir, args...)
	require.NoError(s, err, "%s\n%s", args, out)
	return out
}

// testExamples copies examples into a new module, gets what they import, and runs their tests.
func (s *externalUser) testExamples(names ...string) {
	dir := s.TempDir()
	for _, name := range names {
		require.NoError(s, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(s.repo, "examples", name))))
	}
	get := []string{"go", "get", module + "@" + version}
	if goMod, err := os.ReadFile(filepath.Join(dir, "bot", "go.mod")); err == nil {
		_, rest, _ := strings.Cut(string(goMod), "github.com/google/go-github/")
		words := strings.Fields(rest)
		get = append(get, "github.com/google/go-github/"+words[0]+"@"+words[1])
		require.NoError(s, os.Remove(filepath.Join(dir, "bot", "go.mod")))
	}
	s.mustRunCommand(dir, "go", "mod", "init", "example.com/outside")
	s.mustRunCommand(dir, get...)
	s.mustRunCommand(dir, "go", "get", "-t", "./...")
	assert.Equal(s, len(names), strings.Count(s.mustRunCommand(dir, "go", "test", "-count=1", "-vet=off", "./..."), "ok  \texample.com/outside/"))
}

// validateAndGate validates a module with program, and checks the certificate.
func (s *externalUser) validateAndGate(program string) {
	dir := filepath.Join(s.TempDir(), "m")
	user := &externalUser{T: s.T, env: []string{"WARRANT_HOME=" + s.TempDir()}}
	s.writeFile(filepath.Join(dir, "go.mod"), "module m\n\ngo 1.27\n")
	s.writeFile(filepath.Join(dir, "m_test.go"), `package m; import "testing"; func TestName(t *testing.T) { if t.Name() == "" { t.Fail() } }`)
	assert.Contains(s, user.mustRunCommand(dir, program, "--version"), version+"\n")
	assert.Contains(s, user.mustRunCommand(dir, program, "validate", "--out", "../cert.json"), "project.is_validated ✓")
	s.writeFile(filepath.Join(dir, "../key.pub"), user.mustRunCommand(dir, program, "key", "public"))
	user.mustRunCommand(dir, program, "gate", "../cert.json", "--key", "../key.pub")

	s.writeFile(filepath.Join(dir, "bad_test.go"), `package m; import "testing"; func TestBad(t *testing.T) { t.Fail() }`)
	out, err := user.runCommand(dir, program, "validate")
	assert.EqualError(s, err, "exit status 1")
	assert.Contains(s, out, "TestBad")
}

func skipUnlessToolsRequired(t *testing.T) {
	if !testutil.ToolsRequired() {
		t.Skip("it compiles every dependency again: set WARRANT_REQUIRE_TOOLS=1")
	}
}

func TestGoGet(t *testing.T) { newExternalUser(t).testExamples("source") }

func TestGoInstallAndEveryExample(t *testing.T) {
	skipUnlessToolsRequired(t)
	s, bin := newExternalUser(t), t.TempDir()
	s.env = append(s.env, "GOBIN="+bin)
	s.mustRunCommand(bin, "go", "install", module+"/cmd/warrant@"+version)
	s.validateAndGate(filepath.Join(bin, "warrant"))
	s.testExamples("source", "tool", "harness", "bot")
}

func TestReleaseRefusesUncommittedWork(t *testing.T) {
	s := newExternalUser(t)
	s.writeFile(filepath.Join(s.repo, "cmd", "warrant", "extra.go"), "package main\n")
	out, err := s.runCommand(s.repo, "bash", "scripts/release")
	assert.Error(t, err)
	assert.Contains(t, out, "git status")
	assert.NoDirExists(t, filepath.Join(s.repo, "dist"))
}

// TestRelease builds one archive for each system, and runs this machine's.
func TestRelease(t *testing.T) {
	skipUnlessToolsRequired(t)
	s := newExternalUser(t)
	s.env = s.env[:1] // A release is built with the usual module cache.
	targets := map[string]string{"linux": "amd64", "darwin": "arm64", "windows": "amd64"}
	targets[runtime.GOOS] = runtime.GOARCH
	for system, arch := range targets {
		t.Run(system, func(t *testing.T) {
			s := &externalUser{t, s.repo, s.env}
			name := strings.Join([]string{"warrant", version, system, arch}, "_")
			s.mustRunCommand(s.repo, "bash", "scripts/release", system+"/"+arch)
			archive := filepath.Join(s.repo, "dist", name+".tar.gz")
			if system == "windows" {
				archive = filepath.Join(s.repo, "dist", name+".zip")
			}
			data, err := os.ReadFile(archive)
			require.NoError(t, err)
			sums, err := os.ReadFile(filepath.Join(s.repo, "dist", "warrant_"+version+"_SHA256SUMS"))
			require.NoError(t, err)
			assert.Contains(t, string(sums), fmt.Sprintf("%x  %s\n", sha256.Sum256(data), filepath.Base(archive)))

			dir, program := t.TempDir(), "warrant"
			if system == "windows" {
				z, err := zip.OpenReader(archive)
				require.NoError(t, err)
				defer z.Close()
				require.NoError(t, os.CopyFS(dir, z))
				program += ".exe"
			} else {
				s.mustRunCommand(dir, "tar", "xzf", archive)
			}
			dir = filepath.Join(dir, name)
			assert.FileExists(t, filepath.Join(dir, "LICENSE"))
			notices, err := os.ReadFile(filepath.Join(dir, "THIRD_PARTY_NOTICES"))
			require.NoError(t, err)
			info, err := buildinfo.ReadFile(filepath.Join(dir, program))
			require.NoError(t, err)
			assert.Equal(t, version, info.Main.Version)
			assert.Contains(t, info.String(), "GOOS="+system)
			for _, dep := range info.Deps {
				assert.True(t, strings.Contains(string(notices), "==> "+dep.Path+": "), "no licence of %s", dep.Path)
			}
			if system == runtime.GOOS {
				s.validateAndGate(filepath.Join(dir, program))
			}
		})
	}
}
