package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/report"
)

func (a *App) evaluateProject(ctx context.Context, only []string) (*project.Project, *proof.Result, error) {
	p, err := a.OpenProject()
	if err != nil {
		return nil, nil, err
	}
	progress := report.NewProgress(a.stderr)
	defer progress.Clear()
	result, err := p.Evaluate(ctx, project.Request{Only: only, Progress: progress.Update})
	return p, result, err
}

func (a *App) newShowCommand() *cobra.Command {
	var logs bool
	cmd := &cobra.Command{
		Use:   "show [CLAIM]",
		Short: "Explain a claim and all its evidence, or print the whole tree",
		Long:  "Show evaluates what it prints, replaying what it can. It stores no certificate.",
		Example: `  warrant show
  warrant show code.passes_vet
  warrant show tests.pass --logs`,
		Args:              cobra.MaximumNArgs(1),
		Annotations:       map[string]string{allFormatsAnnotation: "yes"},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			p, result, err := a.evaluateProject(cmd.Context(), args)
			if err != nil {
				return err
			}
			reportOptions := report.Options{All: true}
			if len(args) > 0 && result.Root.Find(args[0]) != nil {
				reportOptions.Claim = args[0]
			}
			if logs {
				err = a.printLogs(cmd.Context(), p, result)
			} else {
				err = a.writeReport(result, reportOptions)
			}
			if err != nil {
				return err
			}
			return requireHolds(result.Root)
		},
	}
	cmd.Flags().BoolVar(&logs, "logs", false, "print the output of the processes that failed, instead")
	return cmd
}

func (a *App) printLogs(ctx context.Context, p *project.Project, result *proof.Result) error {
	type log struct {
		Claim  string `json:"claim"`
		Digest string `json:"digest"`
		Text   string `json:"text"`
	}
	logs, text := []log{}, ""
	for _, o := range result.Obligations() {
		if o.Log == "" || slices.ContainsFunc(logs, func(l log) bool { return l.Digest == o.Log }) {
			continue
		}
		data, err := proof.ReadLog(ctx, p.State().Memo(), o.Log)
		if err != nil {
			return fmt.Errorf("the log of %s is gone (%w): run 'warrant validate --fresh %[1]s'", o.Claim, err)
		}
		logs = append(logs, log{o.Claim, o.Log, string(data)})
		text += sanitize.Line(o.Claim) + "\n" + sanitize.Indent("  ", sanitize.Text(string(data))) + "\n"
	}
	return printResult(a, logs, text)
}

func (a *App) newTodoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "todo [PACKAGE|CLAIM]...",
		Short: "List what to create or change for the root to hold, causes first",
		Example: `  warrant todo
  warrant todo --json`,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, result, err := a.evaluateProject(cmd.Context(), args)
			if err == nil {
				err = report.WriteTodo(a.stdout, result, report.Options{Format: a.Format(), Color: report.WantsColor(a.stdout)})
			}
			if err != nil {
				return err
			}
			return requireHolds(result.Root)
		},
	}
}
