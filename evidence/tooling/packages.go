package tooling

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/internal/gobuild"
	"github.com/warrantproof/warrant/proof"
)

// A PackageList is the result of [ListPackages].
type PackageList struct {
	// Packages are sorted by ID.
	Packages []Package
	// Excluded lists directories of Go files that belong to no module.
	Excluded []proof.Omission
	// Unbuilt lists what build constraints exclude, by directory.
	Unbuilt []ExcludedPackage
}

// ListPackages returns the step behind [Load], for another step to get.
func ListPackages(s Settings) proof.Step[PackageList] { return packagesStep(listParams{s}) }

var packagesStep = proof.DefineStep("go.packages", listPackages)

type listParams struct{ settings Settings }

// Label implements [proof.Labeler].
func (l listParams) Label() string { return l.settings.Variant }

func listPackages(_ context.Context, p *proof.Pass, params listParams) (list PackageList, _ error) {
	s := params.settings
	packages, excluded, err := gobuild.Discover(p)
	if err == nil {
		packages, err = s.selectPackages(packages)
	}
	if err == nil {
		packages, list.Unbuilt, err = gobuild.Describe(p, packages, s.getBuildSettings())
	}
	if err != nil {
		return list, err
	}
	importPathCounts := map[string]int{}
	for _, pkg := range packages {
		importPathCounts[pkg.ImportPath]++
	}
	setID := func(pkg *Package, isAmbiguous bool) {
		if isAmbiguous {
			pkg.ID += "@" + pkg.Dir
		}
		if s.Variant != "" {
			pkg.ID += "+" + s.Variant
		}
		pkg.ID = strings.Join(strings.Fields(pkg.ID), "_") // go rejects such a path, and will report it
	}
	for i, pkg := range packages {
		setID(&packages[i], importPathCounts[pkg.ImportPath] > 1)
	}
	// A package that is not built does not change the id of one that is.
	allCounts := maps.Clone(importPathCounts)
	for _, pkg := range list.Unbuilt {
		if !pkg.IsPartial {
			allCounts[pkg.ImportPath]++
		}
	}
	for i, pkg := range list.Unbuilt {
		setID(&list.Unbuilt[i].Package, importPathCounts[pkg.ImportPath] > 1 || !pkg.IsPartial && allCounts[pkg.ImportPath] > 1)
	}
	slices.SortFunc(packages, func(a, b Package) int { return strings.Compare(a.ID, b.ID) })
	list.Packages, list.Excluded = packages, excluded
	return list, nil
}

func (s Settings) selectPackages(all []Package) ([]Package, error) {
	for _, pattern := range s.Packages {
		if !slices.ContainsFunc(all, func(pkg Package) bool { return pkg.Match(pattern) }) {
			return nil, fmt.Errorf("go.packages: %q matches no package: write directories as ./dir or ./dir/... from the root", pattern)
		}
	}
	return slices.DeleteFunc(all, func(pkg Package) bool {
		return len(s.Packages) > 0 && !slices.ContainsFunc(s.Packages, pkg.Match) || slices.ContainsFunc(s.Exclude, pkg.Match)
	}), nil
}
