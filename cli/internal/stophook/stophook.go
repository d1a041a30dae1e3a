// Package stophook decides which runs keep an agent from stopping. It follows
// Claude Code's hook protocol: a JSON object on standard input, and
// CLAUDE_CODE_SESSION_ID and CLAUDE_PID in the environment.
package stophook

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/warrantproof/warrant/ledger"
)

// The prefixes of session ids.
const (
	sessionPrefix = "session:"
	processPrefix = "pid:"
)

// ListSessionIDs returns the ids of the agent session that set environ, or nil if none did.
func ListSessionIDs(environ []string) (ids []string) {
	for _, entry := range environ {
		switch name, value, _ := strings.Cut(entry, "="); {
		case value == "":
		case name == "CLAUDE_CODE_SESSION_ID":
			ids = append(ids, sessionPrefix+value)
		case name == "CLAUDE_PID":
			ids = append(ids, processPrefix+value)
		}
	}
	return ids
}

// ListServerSessionIDs is [ListSessionIDs] for an MCP server. A server keeps its
// first session id after /clear and --continue, so it adds that of its parent, the agent's process.
func ListServerSessionIDs(environ []string) []string {
	if ids := ListSessionIDs(environ); ids != nil {
		return append(ids, processPrefix+strconv.Itoa(os.Getppid()))
	}
	return nil
}

// Input is what an agent passes to a Stop hook.
type Input struct {
	SessionID string `json:"session_id"`
	// IsActive is set if the agent is already continuing because a Stop hook blocked it.
	IsActive *bool `json:"stop_hook_active"`
}

const (
	// readTimeout bounds the wait for a pipe that a caller other than a hook left open.
	readTimeout  = time.Second
	maxInputSize = 16 << 20
)

// ReadInput returns the hook input in stdin, and whether there is one.
func ReadInput(stdin io.Reader) (Input, bool) {
	if file, ok := stdin.(*os.File); stdin == nil || ok && term.IsTerminal(int(file.Fd())) {
		return Input{}, false
	}
	decoded := make(chan Input, 1)
	go func() {
		var input Input
		if json.UnmarshalDecode(jsontext.NewDecoder(io.LimitReader(stdin, maxInputSize), jsontext.AllowInvalidUTF8(true)), &input) != nil {
			input = Input{}
		}
		decoded <- input
	}()
	select {
	case input := <-decoded:
		return input, input != Input{}
	case <-time.After(readTimeout):
		return Input{}, false
	}
}

// AllowsStop reports whether the agent may stop whatever its runs lack, since blocking it again could loop forever.
func (input Input) AllowsStop() bool { return input.IsActive != nil && *input.IsActive }

// idleTimeout is how long a run without a known session counts as the stopping agent's.
const idleTimeout = time.Hour

// OwnsRun reports whether the agent that is stopping has worked on run. sessionIDs
// is the result of [ListSessionIDs] for the hook's environment.
func (input Input) OwnsRun(ctx context.Context, l *ledger.Ledger, run ledger.Run, sessionIDs []string) (bool, error) {
	owners, err := l.SessionIDs(ctx, run.Number)
	if len(owners) == 0 && len(sessionIDs) == 0 {
		// This agent does not identify its sessions, so the run may be its own.
		return time.Since(run.LastActive) < idleTimeout, err
	}
	return slices.ContainsFunc(owners, func(id string) bool {
		return id == sessionPrefix+input.SessionID || slices.Contains(sessionIDs, id)
	}), err
}
