// Package mcpserver exposes the ledger and the proof to agents over the Model Context
// Protocol. Each reply is short text that ends with the next step.
package mcpserver

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/warrantproof/warrant/cli/internal/ledgertext"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/ledger"
	"github.com/warrantproof/warrant/proof"
)

const instructions = `Warrant records your work and decides, on evidence, whether it is done.
After an edit, call validate: it checks again only what changed. todo says what is left.
To work on a task: task_claim, edit (run_exec for commands), run_validate, run_finish, task_done.
Any edit after a validation makes it stale. Deleting, skipping or exempting a failing test does not finish a task.
If you cannot finish, end the run as failed or blocked, with a note for the next attempt.`

// Validate evaluates the project, or only the named packages and claims.
type Validate func(ctx context.Context, targets []string) (*proof.Result, error)

type tools struct {
	ledger   *ledger.Ledger
	evaluate Validate
}

// New returns a server for one project. Cancelling ctx cancels its running calls.
func New(ctx context.Context, l *ledger.Ledger, validate Validate, version string) *mcp.Server {
	s := mcp.NewServer(&mcp.Implementation{Name: "warrant", Version: version}, &mcp.ServerOptions{Instructions: instructions})
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(call context.Context, method string, req mcp.Request) (mcp.Result, error) {
			call, stop := context.WithCancel(call)
			defer stop()
			defer context.AfterFunc(ctx, stop)()
			return next(call, method, req)
		}
	}, simplifyToolSchemas)
	t := tools{l, validate}
	destructive := false
	readOnly, appendOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}, &mcp.ToolAnnotations{DestructiveHint: &destructive}
	// A tool without hints counts as destructive, which suits those that run the project's code or any command.
	addTool(s, "validate", nil, t.handleValidate, "Check what holds about the repository. Only what changed is checked again. Not recorded in a run.")
	addTool(s, "todo", nil, t.handleTodo, "List what must be created or changed for every claim to hold, causes first.")
	addTool(s, "task_add", appendOnly, t.handleTaskAdd, "Add a task.")
	addTool(s, "task_list", readOnly, t.handleTaskList, "List the tasks that are not done.")
	addTool(s, "task_claim", nil, t.handleTaskClaim, "Start a run of a task. Returns the task, open obligations and earlier runs' failures.")
	addTool(s, "task_done", appendOnly, t.handleTaskDone, "Complete a task on a succeeded run.")
	addTool(s, "run_exec", nil, t.handleRunExec, "Run a command as part of the work, and record it. Its result is not evidence.")
	addTool(s, "run_validate", nil, t.handleRunValidate,
		"Run a check whose result is evidence. With no command it runs the project's proof, which a task that requires claims needs.")
	addTool(s, "run_attest", appendOnly, t.handleRunAttest, "Report a check that was made elsewhere. It is shown as attested, and proves no required claim.")
	addTool(s, "run_dismiss", appendOnly, t.handleRunDismiss, "Dismiss a failed validation, with a reason that stays on the record.")
	addTool(s, "run_finish", appendOnly, t.handleRunFinish, "End a run. To succeed it needs a passed validation of the files as they are, and no unresolved failure.")
	addTool(s, "run_show", readOnly, t.handleRunShow, "Show a run's latest records, and what it still needs to succeed.")
	return s
}

// A toolCall is one invocation of a tool.
type toolCall[In any] struct {
	in     In
	client string
}

// A reply is a result and the next step.
type reply struct{ text, next string }

// Size limits of a reply.
const (
	maxReplyLines = 150
	maxReplyWidth = 3000
	maxReplyBytes = 16 << 10
)

func addTool[In any](s *mcp.Server, name string, hints *mcp.ToolAnnotations, handle func(context.Context, toolCall[In]) (reply, error), description string) {
	tool := &mcp.Tool{Name: name, Description: description, Annotations: hints}
	mcp.AddTool(s, tool, func(ctx context.Context, req *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		if token := req.Params.GetProgressToken(); token != nil {
			go keepAlive(ctx, req.Session, token)
		}
		c := toolCall[In]{in: in}
		if client := req.ClientInfo(); client != nil {
			c.client = client.Name
		}
		r, err := handle(ctx, c)
		if refusal, ok := errors.AsType[*ledger.Refusal](err); ok {
			r.text = ledgertext.FormatList(refusal.What, refusal.Reasons)
		} else if err != nil {
			r = reply{text: err.Error()}
		}
		text := truncateReply(r.text)
		if r.next != "" {
			text += "\nNext: " + r.next
		}
		return &mcp.CallToolResult{IsError: err != nil, Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
	})
}

// truncateReply keeps the head and the tail of a long reply.
func truncateReply(text string) string {
	text = sanitize.Excerpt(text, maxReplyLines, maxReplyWidth)
	if len(text) > maxReplyBytes {
		text = strings.ToValidUTF8(text[:maxReplyBytes/2]+"\n[…]\n"+text[len(text)-maxReplyBytes/2:], "")
	}
	return text
}

// keepAlive sends periodic progress notifications until ctx is done.
func keepAlive(ctx context.Context, session *mcp.ServerSession, token any) {
	const interval = 10 * time.Second
	for seconds := interval.Seconds(); ; seconds += interval.Seconds() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			_ = session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: seconds})
		}
	}
}
