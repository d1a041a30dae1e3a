package ledger_test

import (
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/warrantproof/warrant/internal/jsonformat"
	"github.com/warrantproof/warrant/ledger"
)

func TestUndeclaredCredentialsAreNotStored(t *testing.T) {
	const url = "postgres://app:hunter2@db/shop"
	s := newFixture(t)
	task := must(s.AddTask(s.ctx, ledger.NewTask{Title: "Migrate " + url}))(t)
	s.claimTask(1)
	check := s.validateScript(1, "echo "+url+"; echo Authorization: Bearer hunter2 >&2; false")
	assert.Equal(t, "postgres://app:***@db/shop\nAuthorization: Bearer ***", s.Tail(check.Execution, 100))
	assert.Equal(t, "echo postgres://app:***@db/shop; echo Authorization: Bearer ***; false", check.Command[2])
	run := must(s.Finish(s.ctx, 1, ledger.Ending{Status: ledger.RunBlocked, Note: url + " is down"}))(t)
	assert.NotContains(t, string(must(json.Marshal([]any{task, check, run}, jsonformat.Options))(t)), "hunter2")
}

func TestTruncationDoesNotExposeCredentials(t *testing.T) {
	const line, halfLimit = "postgres://app:hunter2@db", 1 << 19
	s := startRun(t)
	// The head ends with "hunt", and the tail starts with "ter2".
	content := fmt.Sprintf("%s\n%[2]s\n%[1]s\n%[2]s\n%[3]s", strings.Repeat(".", halfLimit-20), line, strings.Repeat(".", halfLimit-8))
	s.writeFiles("output", content)
	e := must(s.Exec(s.ctx, 1, newShellCommand("cat output")))(t)
	assert.True(t, e.Stdout.Truncated)
	assert.NotRegexp(t, "hunt|ter2", strings.Trim(s.readLog(e.Stdout), "."))
}

func TestMaskingKeepsScriptsDistinct(t *testing.T) {
	s := startRun(t)
	s.validateScript(1, "echo Authorization: abc && false")
	s.validateScript(1, "echo Authorization: abc && true")
	s.requireFinishRefused(1, "unresolved")
}
