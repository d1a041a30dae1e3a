package project

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/internal/suggest"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// A checkResolver builds the configured checks, each with the checks that it needs.
type checkResolver struct {
	config   schema.Config
	resolved map[string]command.Check
	stack    []string // the checks being resolved
}

func newCheckResolver(config schema.Config) *checkResolver {
	return &checkResolver{config: config, resolved: map[string]command.Check{}}
}

// resolveAll returns the checks with the given names. setting is where errors say that they are named.
func (r *checkResolver) resolveAll(setting string, names []string) (checks []command.Check, err error) {
	for _, name := range names {
		declared, isDeclared := r.config.Checks[name]
		if !isDeclared {
			return nil, fmt.Errorf("%s: no check is named %q%s", setting, name, suggest.Hint(name, slices.Sorted(maps.Keys(r.config.Checks))))
		}
		if start := slices.Index(r.stack, name); start >= 0 {
			return nil, fmt.Errorf("%s: the checks form a cycle: %s needs %s", setting, strings.Join(r.stack[start:], " needs "), name)
		}
		check, isResolved := r.resolved[name]
		if !isResolved {
			check, r.stack = newCheck(name, declared, r.config.Env), append(r.stack, name)
			check.Needs, err = r.resolveAll("checks."+name+".needs", declared.Needs)
			if r.stack = r.stack[:len(r.stack)-1]; err != nil {
				return nil, err
			}
			r.resolved[name] = check
		}
		checks = append(checks, check)
	}
	return checks, nil
}

// runGoNeeds validates every list of needs in config, and runs the checks that come before the Go code.
// It returns the claims of those that did not pass.
func runGoNeeds(pass *proof.Pass, config configFile) (failedClaimIDs []string, _ error) {
	resolver := newCheckResolver(config.Config)
	checks, err := resolver.resolveAll("go.needs", config.Go.Needs)
	if err == nil {
		_, err = resolver.resolveAll("checks", slices.Sorted(maps.Keys(config.Checks)))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", config.name, err)
	}
	steps := make([]proof.Step[command.CheckResult], len(checks))
	for i, check := range checks {
		steps[i] = check.Step()
	}
	results, err := proof.RunFirst(pass, steps)
	for i, result := range results {
		if !result.Passed() {
			failedClaimIDs = append(failedClaimIDs, getCheckClaimID(checks[i]))
		}
	}
	return failedClaimIDs, err
}
