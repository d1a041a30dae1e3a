package codespec

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/warrantproof/warrant/evidence/codespec/passes/routes"
	"github.com/warrantproof/warrant/proof"
)

// mergeImportedRoutes returns what the imports of u register on net/http's default mux,
// except those in the module skippedModule.
func mergeImportedRoutes(p *proof.Pass, u *unit, arch, skippedModule string) (routes.ImportedRoutes, error) {
	var steps []proof.Step[routes.ImportedRoutes]
	for _, dep := range u.deps {
		if module := dep.getModulePath(); module != "" && module != skippedModule && dep.dependsOnHTTP() {
			steps = append(steps, importedRoutesStep(externalPackage{dep, arch}))
		}
	}
	results, err := proof.GetAll(p, steps)
	merged := routes.NewImportedRoutes()
	for _, result := range results {
		maps.Copy(merged, result)
	}
	return merged, err
}

// findImportedRoutes returns what pkg and its dependencies register. Few packages register
// anything, so it searches the text before it type-checks.
func findImportedRoutes(_ context.Context, p *proof.Pass, pkg externalPackage) (routes.ImportedRoutes, error) {
	p.MarkPure()
	u, checker := pkg.unit, newChecker(p, pkg.arch)
	imported, err := mergeImportedRoutes(p, u, pkg.arch, "")
	if err != nil {
		return nil, err
	}
	mayRegister := false
	if matchSource := imported.NewSourceFilter(u.Imports); matchSource != nil {
		mayRegister = slices.ContainsFunc(u.CompiledGoFiles, func(name string) bool {
			if !filepath.IsAbs(name) {
				name = filepath.Join(u.Dir, name)
			}
			text, err := checker.readSource(name)
			return err != nil || matchSource(text) // checkUnit reports the error
		})
	}
	if mayRegister {
		pass, err := checker.checkUnit(u)
		if err != nil {
			return nil, &packageError{fmt.Errorf("it imports %s: %w", u.ImportPath, err)}
		}
		imported.ScanFunctions(pass)
	}
	imported.InheritInitializers(u.ImportPath, u.Imports)
	return imported, nil
}
