package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/report"
)

func (a *App) newValidateCommand() *cobra.Command {
	var req project.Request
	var reportOptions report.Options
	var out, key, shard, baseline string
	var recheck bool
	cmd := &cobra.Command{
		Use:   "validate [PACKAGE|CLAIM]...",
		Short: "Evaluate the tree of claims, and store a signed certificate",
		Long: `Validate evaluates every claim, replaying what no edit has touched, and stores a
signed certificate whether the root holds or not. Given packages or claims, it
evaluates only those, and the certificate is partial.`,
		Example: `  warrant validate
  warrant validate ./store/... code.passes_vet
  warrant validate --cache-stats           what ran, and why
  warrant validate --unsigned --out c.json  to sign where no tests run`,
		Annotations:       map[string]string{allFormatsAnnotation: "yes"},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	flags := cmd.Flags()
	flags.BoolVar(&reportOptions.All, "all", false, "print every claim, also those that hold")
	flags.BoolVar(&reportOptions.CacheStats, "cache-stats", false, "list what was recomputed, with its time and reason")
	flags.BoolVar(&req.Fresh, "fresh", false, "replay nothing")
	flags.BoolVar(&recheck, "recheck", false, "run again whatever would replay, and fail if a verdict differs")
	flags.BoolVar(&req.Short, "short", false, "run tests with -short")
	flags.IntVar(&req.Jobs, "jobs", 0, "run at most `N` sources at once (default: one for each processor)")
	flags.StringVar(&shard, "shard", "", "evaluate share `I/N` of the work, and leave the rest open")
	flags.StringVar(&baseline, "baseline", "", "in markdown and html, say what changed since `certificate`")
	flags.StringVar(&out, "out", "", "write the certificate to `file` too")
	flags.StringVar(&key, "key", "", "sign with the PEM or OpenSSH private key in `file`")
	flags.BoolVar(&req.Unsigned, "unsigned", false, "leave the certificate for 'warrant sign'")
	cmd.MarkFlagsMutuallyExclusive("key", "unsigned")
	cmd.MarkFlagsMutuallyExclusive("fresh", "recheck")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if req.Jobs < 0 {
			return fmt.Errorf("--jobs %d: it must be at least 1", req.Jobs)
		}
		if s := &req.Shard; flags.Changed("shard") {
			if _, err := fmt.Sscanf(shard+"\n", "%d/%d\n", &s.Index, &s.Count); err != nil || s.Count < 1 {
				return fmt.Errorf("--shard %q: write it as I/N, such as 2/4", shard)
			}
		}
		p, err := a.OpenProject()
		if err == nil && flags.Changed("key") {
			req.Signer, err = certificate.ReadPrivateKey(a.resolvePath(key))
		}
		if err != nil {
			return err
		}
		writeCertificate := a.newOutputWriter(out)
		base, err := a.loadBaseline(cmd.Context(), baseline)
		if err != nil {
			return err
		}
		progress := report.NewProgress(a.stderr)
		req.Only, req.Progress = args, progress.Update
		var v *project.Validation
		var differences []string
		if recheck {
			v, differences, err = p.Recheck(cmd.Context(), req)
		} else {
			v, err = p.Validate(cmd.Context(), req)
		}
		if progress.Clear(); err != nil {
			return err
		}
		if reportOptions.Changes, err = diffWithBaseline(base, v); err != nil {
			return err
		}
		if err := a.writeReport(v.Result, reportOptions); err != nil {
			return err
		}
		if out != "" {
			if err := saveCertificate(v, writeCertificate); err != nil {
				return err
			}
		}
		for _, d := range differences {
			fmt.Fprintln(a.stderr, "warrant: the replay and the fresh run differ:", sanitize.Line(d))
		}
		if len(differences) > 0 {
			return ErrCheckFailed
		}
		return requireHolds(v.Result.Root)
	}
	return cmd
}

func saveCertificate(v *project.Validation, write func([]byte) error) error {
	data, err := v.Certificate()
	if err != nil {
		return err
	}
	return write(data)
}

func (a *App) writeReport(r *proof.Result, reportOptions report.Options) error {
	reportOptions.Format, reportOptions.Color, reportOptions.ProjectDir = a.Format(), report.WantsColor(a.stdout), a.findProjectDir()
	return report.Write(a.stdout, r, reportOptions)
}

func requireHolds(n *proof.Node) error {
	if n.Status != proof.Holds {
		return ErrCheckFailed
	}
	return nil
}
