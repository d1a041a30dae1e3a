//go:build unix

package review_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/review"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/proof/prooftest"
	"github.com/warrantproof/warrant/schema"
)

func newShellFixture(t *testing.T, line string) *fixture {
	f := newFixture(t, "command")
	f.config.Command.Shell = line
	return f
}

func TestProgramGetsThePromptAndAllowedVariables(t *testing.T) {
	logPath := filepath.Join(t.TempDir(), "seen")
	f := newShellFixture(t, `{ cat; env; } >> "$SEEN"; echo '`+holdsReply+`'`)
	f.env = []string{"SEEN=" + logPath, "ALLOWED", "REVIEW_KEY"}
	f.environ = append(f.environ, "ALLOWED=yes", "PASSWORD=hunter2")
	countCalls := func() int {
		require.Equal(t, proof.Holds, f.askQuestion(guideQuestion).Status)
		data, _ := os.ReadFile(logPath)
		return strings.Count(string(data), "Is the guide clear?")
	}
	assert.Equal(t, 1, countCalls())
	data, _ := os.ReadFile(logPath)
	for _, expected := range []string{"Open the booking", "ALLOWED=yes", "REVIEW_KEY=" + apiKey} {
		assert.Contains(t, string(data), expected)
	}
	assert.NotContains(t, string(data), "hunter2")

	f.environ = append(f.environ, "LANG=fr_FR", "REVIEW_KEY=another-key")
	assert.Equal(t, 1, countCalls(), "neither the locale nor the key asks again")
	f.environ = append(f.environ, "ALLOWED=no")
	assert.Equal(t, 2, countCalls())
}

func TestFailingProgramIsOpen(t *testing.T) {
	for line, reason := range map[string]string{
		`echo '` + holdsReply + `'; echo loading >&2; echo "bad key $REVIEW_KEY" >&2; exit 3`: "exit status 3\nbad key $REVIEW_KEY",
		`grep booking >&2; exit 1`:         "quotes the prompt",
		`cat`:                              "not one JSON object",
		`true`:                             "empty",
		`head -c 2000000 /dev/zero`:        "longer than",
		`yes`:                              "longer than",
		`./no-such-reviewer`:               "exit status 127",
		`echo 'unclosed`:                   "exit status 2",
		`echo $(echo a) <(echo b) "${X?}"`: "exit status",
	} {
		newShellFixture(t, line).assertOpen(guideQuestion, reason)
	}
	f := newShellFixture(t, `echo '`+holdsReply+`'; exec sleep 60`)
	f.config.Timeout = schema.Duration(100 * time.Millisecond)
	f.assertOpen(guideQuestion, "did not answer")
}

func TestProgramNamedThroughAVariableIsAnInput(t *testing.T) {
	for _, line := range []string{`"$HOME/judge"`, `~/judge`} {
		home := t.TempDir()
		f := newShellFixture(t, line)
		f.environ = append(f.environ, "HOME="+home)
		for answer, expected := range map[string]proof.Status{holdsReply: proof.Holds, failsReply: proof.Fails} {
			require.NoError(t, os.WriteFile(filepath.Join(home, "judge"), []byte("#!/bin/sh\necho '"+answer+"'\n"), 0o700))
			assert.Equal(t, expected, f.askQuestion(guideQuestion).Status, line)
		}
	}
}

func TestProgramTakesNoImages(t *testing.T) {
	f := newShellFixture(t, "echo '"+holdsReply+"'")
	f.writeFile("shot.png", encodePNG(1))
	f.assertOpen(review.Question{ID: "q", Text: "Right?", Screenshots: []string{"shot.png"}}, "does not take image/png")
}

func TestProgramConformance(t *testing.T) {
	script := "#!/bin/sh\nif grep -q Confirm; then echo '" + holdsReply + "'; else echo '" + failsReply + "'; fi\n"
	for _, line := range []schema.CommandLine{{Argv: []string{"./judge.sh"}}, {Argv: []string{"sh", "judge.sh"}}, {Shell: `cat | sh "judge.sh"`}} {
		require.NoError(t, prooftest.TestSource(t.Context(), prooftest.Source{
			New: func() proof.Primitive {
				agent, err := review.New(schema.ReviewAgent{Provider: "command", Command: line})
				require.NoError(t, err)
				return agent.Ask(guideQuestion)
			},
			Good: prooftest.Input{Files: map[string]string{"guide.md": "Confirm.", "judge.sh": script}},
			Bad: []prooftest.Input{
				{Files: map[string]string{"guide.md": "Ring us."}},
				{Files: map[string]string{"judge.sh": strings.Replace(script, "Confirm", "Refund", 1)}},
			},
		}), line)
	}
}
