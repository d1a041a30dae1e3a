package project

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/proof"
)

func buildCodeBranch(_ context.Context, p *proof.Pass, c *Catalog) ([]proof.Conclusion, error) {
	list, err := tooling.ListPackages(c.Go.Settings()).Get(p) // records what c.Go.Unbuilt holds
	if err != nil {
		return nil, err
	}
	if len(c.Go.Packages) == 0 {
		for _, pkg := range list.Unbuilt {
			p.Exempt(getUnbuiltClaimID(pkg), pkg.Reason) // there is no branch to list it under
		}
		return nil, nil
	}
	var builds, vets []proof.Primitive
	var tests []proof.Conclusion
	for _, pkg := range c.Go.Packages {
		builds, vets = append(builds, c.Go.Builds(pkg)), append(vets, c.Go.Vet(pkg))
		tests = append(tests, proof.Claim{
			ID:       getTestsClaimID(pkg),
			What:     "The package's tests run to their end, at least one passes, and none fails.",
			Why:      "They record what its authors expect of it.",
			Prevents: "Breaking behaviour that a test covers.",
			Justification: proof.Justification{
				Gap: proof.Decidability, Explanation: "What a program computes cannot in general be known without running it.",
			},
			Optional: true,
		}.By(c.Tests.Package(pkg)))
	}
	for _, pkg := range list.Unbuilt {
		tests = append(tests, proof.Claim{
			ID:       getUnbuiltClaimID(pkg),
			What:     "No build constraint excludes the package's tests, or its files that need cgo.",
			Why:      "The go command leaves such files out without a message.",
			Prevents: "Taking tests that were never built for tests that pass.",
			Optional: true,
		}.By(c.Go.Omits(pkg)))
	}
	settings := c.Config.Go
	short := map[bool][]string{true: {"true"}}[c.Tests.Short]
	race := map[bool][]string{true: {"true"}}[settings.Race]
	minCases := map[bool][]string{true: {fmt.Sprint(c.Config.Properties.MinCases)}}[c.Config.Properties.MinCases != 0]
	return []proof.Conclusion{proof.Claim{
		ID:       "code.is_healthy",
		What:     "The Go code builds, passes vet and passes its tests.",
		Why:      "Every other claim about the code assumes this much.",
		Prevents: "Shipping code that the toolchain or its own tests reject.",
		Terms:    joinTerms(map[string][]string{"go.packages": settings.Packages, "go.exclude": settings.Exclude, "go.tags": settings.Tags}),
	}.From(
		proof.Claim{
			ID:       "code.builds",
			What:     "Every package and its tests compile, and every program links.",
			Why:      "The compiler's guarantees hold only for code that it accepts.",
			Prevents: "Type errors, and imports that do not resolve.",
		}.By(builds...),
		proof.Claim{
			ID:       "code.passes_vet",
			What:     "go vet finds nothing.",
			Why:      "It reports mistakes that compile and are nearly always bugs.",
			Prevents: "Wrong format strings, copied locks, lost cancellations and the like.",
			Terms:    joinTerms(map[string][]string{"go.vet": settings.Vet}),
		}.By(vets...),
		proof.Claim{
			ID:       "tests.pass",
			What:     "The tests of every package that has some pass.",
			Why:      "They are the evidence of what the code does when it runs.",
			Prevents: "Regressions in tested behaviour.",
			Terms:    joinTerms(map[string][]string{"go.short": short, "go.race": race, "properties.minCases": minCases}),
		}.From(tests...),
	)}, nil
}

func getTestsClaimID(pkg tooling.Package) string { return pkg.ID + ".tests_pass" }

func getUnbuiltClaimID(pkg tooling.ExcludedPackage) string {
	if pkg.IsPartial {
		return pkg.ID + ".is_fully_built"
	}
	return getTestsClaimID(pkg.Package)
}

// joinTerms returns the settings that are set, in any order.
func joinTerms(settings map[string][]string) map[string]string {
	set := map[string]string{}
	for name, values := range settings {
		if len(values) > 0 {
			set[name] = strings.Join(slices.Sorted(slices.Values(values)), "\n")
		}
	}
	return set
}

// resolveSelection turns packages into the ids of their rules and claims. Other names are claims' ids.
func (p *Project) resolveSelection(w *tooling.Workspace, names []string) (ids []string, _ error) {
	for _, name := range names {
		dir := name
		if !filepath.IsAbs(name) {
			dir = filepath.Join(p.dir, name)
		}
		dir, _ = filepath.Rel(p.root, dir)
		before := len(ids)
		isPath := strings.HasPrefix(name, ".") || filepath.IsAbs(name)
		isSelected := func(pkg tooling.Package) bool {
			return pkg.Match("./"+filepath.ToSlash(dir)) || !isPath && pkg.Match(name)
		}
		for _, pkg := range w.Packages {
			if isSelected(pkg) {
				ids = append(ids, w.Builds(pkg).Rule().ID, w.Vet(pkg).Rule().ID, getTestsClaimID(pkg))
			}
		}
		hasPackage := len(ids) > before
		for _, pkg := range w.Unbuilt {
			if !isSelected(pkg.Package) {
				continue
			}
			if !hasPackage {
				return nil, fmt.Errorf("%s matches no package that is built: in %s, %s", name, pkg.Dir, pkg.Reason)
			}
			ids = append(ids, getUnbuiltClaimID(pkg))
		}
		switch {
		case hasPackage:
		case isPath || strings.Contains(name, "..."):
			return nil, fmt.Errorf("%s matches no package that the project checks", name)
		default:
			ids = append(ids, name)
		}
	}
	return ids, nil
}
