package cli

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/internal/sanitize"
	"github.com/warrantproof/warrant/proof"
)

func (a *App) newGateCommand() *cobra.Command {
	var policy certificate.Policy
	var keyFiles, files, allow []string
	var baseline string
	cmd := &cobra.Command{
		Use:   "gate CERT --key PUB",
		Short: "Decide whether a certificate shows what you require, for these files",
		Long: `Gate verifies the certificate, and passes it if the root or each required claim
holds, for exactly the files in this project, on evidence that is allowed, and
nothing was weakened since the baseline. It runs no checks.

Take the keys, the baseline and the flags from a source that the change under
review cannot edit.`,
		Example: `  warrant gate cert.json --key pub.pem
  warrant gate cert.json --key pub.pem --baseline main.json
  warrant gate cert.json --key pub.pem --require code.builds --allow S
  warrant gate cert.json --key pub.pem --max-age 1h --allow-ignored '**/*.pb.go'
  warrant gate cert.json --key pub.pem --file go.sum=SHA256   without a checkout`,
		Args: cobra.ExactArgs(1),
	}
	addTrustedKeysFlag(cmd, &keyFiles)
	flags := cmd.Flags()
	flags.StringArrayVar(&policy.Require, "require", nil, "require that `claim` holds, instead of the root; can be repeated")
	flags.StringSliceVar(&allow, "allow", []string{"S", "R", "Q"}, "the `tags` that the required claims may rest on")
	flags.StringVar(&baseline, "baseline", "", "require that nothing was weakened since `certificate`")
	flags.BoolVar(&policy.AllowAttested, "allow-attested", false, "accept evidence that was produced elsewhere")
	flags.BoolVar(&policy.AllowAssumed, "allow-assumed", false, "accept replays of runs that could not be traced")
	flags.StringArrayVar(&policy.AllowIgnored, "allow-ignored", nil, "accept a build that used the ignored files that match `glob`; can be repeated")
	flags.BoolVar(&policy.AllowSparse, "allow-sparse", false, "accept a certificate of a sparse checkout")
	flags.DurationVar(&policy.MaxAge, "max-age", 0, "require that every test and check ran within `duration`, such as 90m or 24h")
	flags.StringArrayVar(&files, "file", nil, "compare only `PATH=SHA256`, not the project's files; can be repeated")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		tags := strings.Join(allow, ",")
		if err := policy.Allow.UnmarshalText([]byte(strings.ToUpper(tags))); err != nil || policy.Allow == 0 {
			return fmt.Errorf("--allow %q: expected one or more of S, R and Q, as in S,R", tags)
		}
		if flags.Changed("max-age") && policy.MaxAge == 0 {
			policy.MaxAge = time.Nanosecond // In a policy, 0 would disable the check.
		}
		keys, err := a.readPublicKeys(keyFiles)
		if err == nil {
			policy.Files, err = parseFileHashes(files)
		}
		if err != nil {
			return err
		}
		c, err := a.loadCertificate(ctx, args[0], keys)
		if err == nil && flags.Changed("baseline") {
			if baseline == "" {
				return errors.New("--baseline needs a certificate")
			}
			policy.Baseline, err = a.loadCertificate(ctx, baseline, keys)
		}
		if err != nil {
			return err
		}
		var tree []proof.File
		if len(files) == 0 {
			p, err := a.OpenProject()
			if err != nil {
				return err
			}
			if tree, err = p.Manifest(ctx); err != nil {
				return err
			}
			policy.Checkout = os.DirFS(p.Root())
			policy.Ignore = a.listGateInputs(p.Root(), c, args[0], append(keyFiles, baseline))
		}
		verdict, err := certificate.Gate(c, tree, policy)
		if err == nil {
			err = printResult(a, verdict, describeVerdict(verdict, c.Result().Root))
		}
		if err == nil && !verdict.Passed {
			return ErrCheckFailed
		}
		return err
	}
	return cmd
}

func parseFileHashes(args []string) (map[string]string, error) {
	hashes := map[string]string{}
	for _, arg := range args {
		file, hash, _ := strings.CutLast(arg, "=")
		if sum, err := hex.DecodeString(hash); file == "" || err != nil || len(sum) != len(proof.Key{}) {
			return nil, fmt.Errorf("--file %q: write it as PATH=SHA256, with the hash in hex", arg)
		}
		name := path.Clean(filepath.ToSlash(file))
		if _, duplicate := hashes[name]; duplicate {
			return nil, fmt.Errorf("--file names %s twice", name)
		}
		hashes[name] = hash
	}
	return hashes, nil
}

// listGateInputs returns the gate's input files as manifest paths: certPath, which cannot
// list itself, and those of otherPaths that c does not list.
func (a *App) listGateInputs(root string, c *certificate.Certificate, certPath string, otherPaths []string) (paths []string) {
	certified := map[string]bool{}
	for _, f := range c.Result().Manifest {
		certified[f.Path] = true
	}
	for _, name := range append(otherPaths, certPath) {
		file, _ := filepath.Abs(a.resolvePath(name)) // A path that cannot be resolved matches nothing.
		file, _ = filepath.EvalSymlinks(file)
		file, _ = filepath.Rel(root, file)
		if file = filepath.ToSlash(file); name == certPath || !certified[file] {
			paths = append(paths, file)
		}
	}
	return paths
}

func describeVerdict(v *certificate.Verdict, root *proof.Node) string {
	if v.Passed {
		verb := " holds"
		if len(v.Required) > 1 {
			verb = " hold"
		}
		heading := "Passed: " + sanitize.Line(strings.Join(v.Required, ", ")) + verb + " for these files."
		return cmp.Or(formatList(heading, listCaveats(v, root)), heading+"\n")
	}
	byCause := map[bool][]certificate.Refusal{}
	for _, r := range v.Refusals {
		byCause[r.Cause == certificate.FileDiffers] = append(byCause[r.Cause == certificate.FileDiffers], r)
	}
	return formatList("Refused: the certificate is for other files. Validate these again.", byCause[true]) + formatList("Refused:", byCause[false])
}

// A caveat is something that a passed verdict does not cover, or that it tolerated.
type caveat string

func (c caveat) String() string { return string(c) }

func listCaveats(v *certificate.Verdict, root *proof.Node) (caveats []caveat) {
	for _, o := range v.Exempt {
		caveats = append(caveats, caveat(o.ID+" is exempt: "+o.Reason))
	}
	for _, o := range v.Absent {
		caveats = append(caveats, caveat(o.ID+" "+o.Reason))
	}
	for _, id := range v.Required {
		for _, test := range outline.ListFlakyTests(root.Find(id)) {
			caveats = append(caveats, caveat(test.String()))
		}
	}
	for _, f := range v.Ignored {
		caveats = append(caveats, caveat(outline.DescribeIgnored(f)))
	}
	return caveats
}

// formatList returns heading and the first items, or "" if items is empty.
func formatList[T fmt.Stringer](heading string, items []T) string {
	const maxListed = 200
	if len(items) == 0 {
		return ""
	}
	text := heading + "\n"
	for _, item := range items[:min(len(items), maxListed)] {
		text += "  " + sanitize.Line(item.String()) + "\n"
	}
	if len(items) > maxListed {
		text += fmt.Sprintf("  and %d more, which --json lists\n", len(items)-maxListed)
	}
	return text
}
