package ledger_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/internal/testutil"
	"github.com/warrantproof/warrant/ledger"
)

func TestValidationFailsWithAnyPartOfItsScript(t *testing.T) {
	testutil.Tool(t, "bash")
	s := startRun(t)
	for expected, commands := range map[ledger.Status][][]string{
		ledger.Failed: {
			{"sh", "-c", "false\ntrue"},
			{"sh", "-c", "false | cat"},
			{"/bin/sh", "-c", "false && true; true"},
			{"sh", "-c", `"$1" | cat`, "name", "false"},
			{"bash", "-uc", "false | cat"},
			{"bash", "--norc", "-o", "nounset", "-c", "--", "false; true"},
			{"env", "NAME=value", "timeout", "60", "bash", "-c", "false | cat"},
		},
		ledger.Passed: {
			{"sh", "-c", "false || true; echo a | cat"},
			{"bash", "-c", "if false; then exit 1; fi; [ -f absent ] && exit 1; true"},
			{"test", "sh", "!=", "-c"},
		},
	} {
		for _, args := range commands {
			v := must(s.Validate(s.ctx, 1, ledger.Command{Args: args}))(t)
			assert.Equal(t, expected, v.Status, "%q", args)
			assert.Equal(t, args, v.Command)
			assert.Empty(t, s.readLog(v.Stderr), "%q", args)
		}
	}
	assert.Equal(t, ledger.Passed, must(s.Exec(s.ctx, 1, newShellCommand("false; true")))(t).Status, "an execution is not evidence")
}
