package mcpserver

import (
	"context"
	"io"
	"strings"

	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/report"
)

type validateInput struct {
	Targets []string `json:"targets,omitempty" jsonschema:"packages such as ./booking, or claim ids; the default is everything"`
}

func (t tools) handleValidate(ctx context.Context, c toolCall[validateInput]) (reply, error) {
	return t.renderReport(ctx, c.in.Targets, report.Write)
}

func (t tools) handleTodo(ctx context.Context, _ toolCall[struct{}]) (reply, error) {
	return t.renderReport(ctx, nil, report.WriteTodo)
}

func (t tools) renderReport(ctx context.Context, targets []string, write func(io.Writer, *proof.Result, report.Options) error) (reply, error) {
	result, err := t.evaluate(ctx, targets)
	if err != nil {
		return reply{}, err
	}
	var text strings.Builder
	err = write(&text, result, report.Options{})
	if result.Root.Status != proof.Holds {
		return reply{text.String(), "fix the first thing listed, then validate."}, err
	}
	return reply{text.String(), "if you are in a run, record this as evidence: run_validate with no command."}, err
}
