// These tests run the examples that `go test ./...` does not reach, and keep the docs' code true.
package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/evidence/review"
	"github.com/warrantproof/warrant/internal/testutil"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

func run(t *testing.T, dir string, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func read(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestBot(t *testing.T) {
	out, err := run(t, "bot", []string{"GOWORK=off"}, "go", "test", "-count=1", "-vet=off", ".")
	require.NoError(t, err, out)
}

func TestWorkflowPassesActionlint(t *testing.T) {
	_, err := exec.LookPath("actionlint")
	testutil.Need(t, err)
	out, err := run(t, ".", nil, "actionlint", "workflow/warrant.yml")
	require.NoError(t, err, out)
}

// TestWorkflowSigns runs each job's scripts, and stands in for the actions that move files between jobs.
func TestWorkflowSigns(t *testing.T) {
	_, err := exec.LookPath("bash")
	testutil.Need(t, err)
	var workflow struct {
		Jobs map[string]struct {
			Steps []struct {
				Uses, Run string
				With, Env map[string]string
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "workflow/warrant.yml")), &workflow))
	repo, keyFile := t.TempDir(), filepath.Join(t.TempDir(), "key.pem")
	key, err := certificate.GenerateKey(keyFile)
	require.NoError(t, err)
	uploaded := map[string]string{}

	job := func(name, dir string) (passed bool) {
		temp, passed := t.TempDir(), true
		for _, step := range workflow.Jobs[name].Steps {
			path := strings.Replace(step.With["path"], "${{ runner.temp }}", temp, 1)
			switch action, _, _ := strings.Cut(step.Uses, "@"); action {
			case "actions/upload-artifact":
				require.FileExists(t, path)
				uploaded[step.With["name"]] = path
			case "actions/download-artifact":
				from := uploaded[step.With["name"]]
				if step.With["artifact-ids"] == "${{ needs.build.outputs.artifact }}" {
					from = uploaded["warrant"]
				}
				data, err := os.ReadFile(from)
				require.NoError(t, err)
				require.NoError(t, os.MkdirAll(path, 0o755))
				require.NoError(t, os.WriteFile(filepath.Join(path, filepath.Base(from)), data, 0o644))
			case "":
				env := []string{"RUNNER_TEMP=" + temp, "WARRANT_HOME=" + filepath.Join(temp, "state")}
				for variable := range step.Env {
					require.Equal(t, "sign", name, "no other job has a secret")
					env = append(env, variable+"="+read(t, keyFile))
				}
				out, err := run(t, dir, env, "bash", "-e", "-c", step.Run)
				t.Log(out)
				passed = passed && err == nil
			}
		}
		assert.NoFileExists(t, filepath.Join(temp, "key.pem"))
		return passed
	}

	require.True(t, job("build", ".."))
	for check, want := range map[string]proof.Status{"true": proof.Holds, "false": proof.Fails} {
		require.NoError(t, os.WriteFile(filepath.Join(repo, "warrant.cue"), []byte(`checks: ok: command: "`+check+`"`), 0o644))
		assert.Equal(t, want == proof.Holds, job("validate", repo))
		assert.Equal(t, want == proof.Holds, job("sign", repo))
		c, err := certificate.Verify([]byte(read(t, uploaded["certificate"])), key.Public())
		require.NoError(t, err)
		assert.Equal(t, want, c.Result().Root.Status)
	}
}

// blocks returns the code blocks of one language in a page of the docs.
func blocks(t *testing.T, page, language string) []string {
	var list []string
	for _, m := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, "../docs/"+page), -1) {
		list = append(list, m[1])
	}
	require.NotEmpty(t, list)
	return list
}

func TestDocsQuoteTheExamples(t *testing.T) {
	words := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	files, err := filepath.Glob("*/*.go")
	require.NoError(t, err)
	var compiled string
	for _, name := range files {
		compiled += read(t, name)
	}
	for _, block := range blocks(t, "sources.md", "go") {
		assert.True(t, strings.Contains(words(compiled), words(block)), "no example has this code:\n%s", block)
	}
}

// Making an agent contacts nothing.
func TestDocsConfigureAgents(t *testing.T) {
	for _, block := range blocks(t, "review.md", "cue") {
		config, err := schema.ParseConfig("warrant.cue", []byte(block))
		require.NoError(t, err)
		_, err = review.New(*config.ReviewAgent)
		assert.NoError(t, err)
	}
}
