package cli_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// An mcpAgent is the SDK's client, talking to a warrant process.
type mcpAgent struct {
	*mcp.ClientSession
	t         testing.TB
	dir, home string
}

type mcpArgs = map[string]any

func startAgent(t testing.TB) mcpAgent {
	dir, home := t.TempDir(), t.TempDir()
	server := exec.Command("warrant", "-C", dir, "mcp") // TestMain put it on PATH
	server.Env = append(os.Environ(), "WARRANT_HOME="+home)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test-agent"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, session.Close()) })
	return mcpAgent{session, t, dir, home}
}

func (a mcpAgent) writeFile(name, content string) {
	require.NoError(a.t, os.WriteFile(filepath.Join(a.dir, name), []byte(content), 0o600))
}

func (a mcpAgent) callTool(isError bool, tool string, args mcpArgs) string {
	a.t.Helper()
	result, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	require.NoError(a.t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	require.Equal(a.t, isError, result.IsError, text)
	return text
}

func (a mcpAgent) requireToolSucceeds(tool string, args mcpArgs) string {
	a.t.Helper()
	text := a.callTool(false, tool, args)
	assert.Contains(a.t, text, "\nNext: ")
	assert.Less(a.t, len(text), 5000)
	return text
}

func TestAgentFinishesATaskOverMCP(t *testing.T) {
	a := startAgent(t)
	tools, err := a.ListTools(t.Context(), nil)
	require.NoError(t, err)
	assert.Len(t, tools.Tools, 12)

	a.writeFile("go.mod", "module example.com/m\n\ngo 1.27\n")
	a.writeFile("m.go", "package m\n\nconst Refund = 0\n")
	a.writeFile("m_test.go", "package m\n\nimport \"testing\"\n\nfunc TestRefund(t *testing.T) {\n\tif Refund != 1 {\n\t\tt.Error(\"no refund\")\n\t}\n}\n")
	assert.Contains(t, a.requireToolSucceeds("validate", nil), "project.is_validated ✗")
	assert.Contains(t, a.requireToolSucceeds("todo", nil), "no refund")
	a.requireToolSucceeds("task_add", mcpArgs{"title": "Fix refunds", "require": []string{"project.is_validated"}})
	assert.Contains(t, a.requireToolSucceeds("task_list", nil), "task 1 open")
	assert.Contains(t, a.requireToolSucceeds("task_claim", mcpArgs{"task": 1}), "no refund")

	run := mcpArgs{"run": 1}
	assert.Contains(t, a.requireToolSucceeds("run_validate", run), "no refund")
	assert.Contains(t, a.requireToolSucceeds("run_attest", mcpArgs{"run": 1, "status": "passed", "summary": "trust me"}), "cannot succeed yet")
	a.requireToolSucceeds("run_dismiss", mcpArgs{"run": 1, "validation": 1, "reason": "flaky"})
	succeed := mcpArgs{"run": 1, "status": "succeeded"}
	assert.Contains(t, a.callTool(true, "run_finish", succeed), "project.is_validated fails")

	a.writeFile("m.go", "package m\n\nconst Refund = 1\n")
	assert.Contains(t, a.requireToolSucceeds("run_validate", run), "run_finish with status succeeded")
	a.requireToolSucceeds("run_finish", succeed)
	assert.Contains(t, a.requireToolSucceeds("task_done", mcpArgs{"task": 1, "run": 1}), "rests on proved claims")
	assert.Contains(t, a.requireToolSucceeds("run_show", run), "by test-agent")
}

func TestToolSchemasSuitFunctionCallingAPIs(t *testing.T) {
	a := startAgent(t)
	tools, err := a.ListTools(t.Context(), nil)
	require.NoError(t, err)
	arrayCount := 0
	for _, tool := range tools.Tools {
		properties, ok := tool.InputSchema.(map[string]any)["properties"].(map[string]any)
		require.True(t, ok, tool.Name)
		for name, property := range properties {
			propertyType := property.(map[string]any)["type"]
			assert.Contains(t, []any{"string", "integer", "array"}, propertyType, "%s.%s", tool.Name, name)
			if propertyType == "array" {
				arrayCount++
			}
		}
	}
	assert.Equal(t, 4, arrayCount)
	a.requireToolSucceeds("task_add", mcpArgs{"title": "Accept null", "require": nil})
}

func TestStopHookFindsRunOfServerWithOutdatedSessionID(t *testing.T) {
	t.Setenv("CLAUDE_CODE_SESSION_ID", "before-clear")
	t.Setenv("CLAUDE_PID", "")
	a := startAgent(t)
	a.requireToolSucceeds("task_add", mcpArgs{"title": "Count"})
	a.requireToolSucceeds("task_claim", mcpArgs{"task": 1})
	for pid, expected := range map[int]int{os.Getpid(): 1, os.Getpid() + 1: 0} {
		hook := exec.Command("warrant", "-C", a.dir, "run", "check")
		hook.Env = append(os.Environ(), "WARRANT_HOME="+a.home, "CLAUDE_CODE_SESSION_ID=after-clear", fmt.Sprint("CLAUDE_PID=", pid))
		hook.Stdin = strings.NewReader(`{"session_id": "after-clear", "stop_hook_active": false}`)
		output, _ := hook.CombinedOutput()
		assert.Equal(t, expected, hook.ProcessState.ExitCode(), "%s", output)
	}
}

func TestCommandsOverMCP(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no sh")
	}
	a := startAgent(t)
	a.requireToolSucceeds("task_add", mcpArgs{"title": "Count"})
	a.requireToolSucceeds("task_claim", mcpArgs{"task": 1})
	sh := func(script string) mcpArgs { return mcpArgs{"run": 1, "command": []string{"sh", "-c", script}} }

	// A command gets neither the protocol's input nor its output.
	long := a.requireToolSucceeds("run_exec", sh("cat; seq 100000; echo cause >&2; exit 3"))
	assert.Regexp(t, `(?s)failed, exit 3.*│ 100000\n  │ cause\n`, long)

	slow := sh("sleep 20")
	slow["timeout_seconds"] = 1
	assert.Contains(t, a.requireToolSucceeds("run_validate", slow), "timed out")

	a.writeFile("scratch", "")
	assert.Contains(t, a.callTool(true, "run_exec", sh("rm -r scratch")), "recursive deletion")
	assert.FileExists(t, filepath.Join(a.dir, "scratch"))
	assert.Contains(t, a.callTool(true, "run_show", mcpArgs{"run": 7}), "not in the ledger")
	assert.Contains(t, a.callTool(true, "run_exec", mcpArgs{"run": 1}), "command")

	// A call that the client cancels is stopped, and recorded.
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = a.CallTool(ctx, &mcp.CallToolParams{Name: "run_exec", Arguments: sh("sleep 60")}) }()
	shows := func(text string) func() bool {
		return func() bool { return strings.Contains(a.callTool(false, "run_show", mcpArgs{"run": 1}), text) }
	}
	require.Eventually(t, shows("execution 2 running"), 30*time.Second, 20*time.Millisecond)
	cancel()
	require.Eventually(t, shows("execution 2 interrupted"), 30*time.Second, 20*time.Millisecond)
}

// BenchmarkMCP times round trips on a small module in which nothing changes.
func BenchmarkMCP(b *testing.B) {
	a := startAgent(b)
	a.writeFile("go.mod", "module example.com/m\n\ngo 1.27\n")
	a.writeFile("m_test.go", "package m\n\nimport \"testing\"\n\nfunc TestA(*testing.T) {}\n")
	a.requireToolSucceeds("task_add", mcpArgs{"title": "Be quick"})
	a.requireToolSucceeds("task_claim", mcpArgs{"task": 1})
	for tool, args := range map[string]mcpArgs{"validate": nil, "todo": nil, "run_show": {"run": 1}, "run_validate": {"run": 1}} {
		b.Run(tool, func(b *testing.B) {
			for a.t = b; b.Loop(); {
				a.requireToolSucceeds(tool, args)
			}
		})
	}
}
