package project

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/evidence/junit"
	"github.com/warrantproof/warrant/evidence/sarif"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

func buildChecksBranch(_ context.Context, _ *proof.Pass, c *Catalog) ([]proof.Conclusion, error) {
	if len(c.Config.Checks) == 0 {
		return nil, nil
	}
	checks, err := newCheckResolver(c.Config).resolveAll("checks", slices.Sorted(maps.Keys(c.Config.Checks)))
	if err != nil {
		return nil, err
	}
	var parts []proof.Conclusion
	for _, check := range checks {
		parts = append(parts, buildCheckClaim(check, c.Config.Checks[check.Name]).By(check))
	}
	return []proof.Conclusion{proof.Claim{
		ID:       "checks.pass",
		What:     "Every configured command passes.",
		Why:      "The project relies on tools and languages beyond its Go tests.",
		Prevents: "A green result while a suite, linter or scanner of the project's own is red.",
	}.From(parts...)}, findSharedReport(checks)
}

func newCheck(name string, declared schema.Check, env []string) command.Check {
	check := command.Check{
		Name: name, Args: declared.Command.Args(), Dir: declared.Dir, Env: slices.Concat(env, declared.Env),
		Kind: proof.Kind(declared.Kind), Timeout: time.Duration(declared.Timeout),
	}
	if declared.JUnit != "" {
		check.Reports = append(check.Reports, junit.Report(declared.JUnit))
	}
	if declared.SARIF != "" {
		check.Reports = append(check.Reports, sarif.ReportAtLevel(declared.SARIF, sarif.Level(declared.SARIFLevel)))
		if declared.JUnit == "" {
			check.Kind = cmp.Or(check.Kind, proof.Tooling)
		}
	}
	return check
}

func getCheckClaimID(check command.Check) string { return check.Name + ".passes" }

func buildCheckClaim(check command.Check, declared schema.Check) proof.Claim {
	// The command stays out of the text, which certificates show: it may hold a secret.
	claim := proof.Claim{
		ID:       getCheckClaimID(check),
		What:     cmp.Or(declared.What, "The command of the check "+check.Name+" passes."),
		Why:      cmp.Or(declared.Why, "The project's configuration asks for it."),
		Prevents: cmp.Or(declared.Prevents, "Accepting a change that this command rejects."),
		Terms: map[string]string{
			"command": fmt.Sprintf("%q %q %q %q", check.Args, check.Dir, declared.JUnit, declared.SARIF),
		},
	}
	// A value such as PYTEST_ADDOPTS can change what the command checks. Passing a name on cannot.
	if set := slices.DeleteFunc(slices.Clone(check.Env), func(v string) bool { return !strings.Contains(v, "=") }); len(set) > 0 {
		claim.Terms["env"] = fmt.Sprintf("%q", set)
	}
	if declared.SARIFLevel != "" && declared.SARIFLevel != "warning" {
		claim.Terms["sarifLevel"] = declared.SARIFLevel
	}
	if j := declared.Justification; j != nil {
		claim.Justification = proof.Justification{Gap: proof.Gap(j.Gap), Explanation: j.Explanation}
	} else if check.Rule().Kind.Tag() != proof.Static {
		claim.Justification = proof.Justification{
			Gap:         proof.Decidability,
			Explanation: "What an arbitrary program does cannot be derived from its text, so it is run.",
		}
	}
	return claim
}

// findSharedReport refuses two checks that could read the same report. They run at
// the same time, so each could take the other's for its own.
func findSharedReport(checks []command.Check) error {
	type file struct{ check, pattern string }
	var files []file
	for _, check := range checks {
		for _, r := range check.Reports {
			if r.Path == "-" || strings.HasPrefix(r.Path, "$TMPDIR/") {
				continue
			}
			pattern := filepath.Clean(r.Path)
			if !filepath.IsAbs(pattern) {
				pattern = filepath.Join(check.Dir, pattern)
			}
			for _, f := range files {
				a, _ := filepath.Match(f.pattern, pattern)
				b, _ := filepath.Match(pattern, f.pattern)
				if f.check != check.Name && (a || b || f.pattern == pattern) {
					return fmt.Errorf("the checks %s and %s share the report %s: give each its own", f.check, check.Name, r.Path)
				}
			}
			files = append(files, file{check.Name, pattern})
		}
	}
	return nil
}
