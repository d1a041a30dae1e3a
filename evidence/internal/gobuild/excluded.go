package gobuild

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// cgoConstraint stands for an import of "C" among a directory's constraints.
const cgoConstraint = `import "C"`

// An ExcludedPackage is a directory of which build constraints exclude tests, files that need cgo, or every file.
type ExcludedPackage struct {
	Package
	// IsPartial says that its other files are built.
	IsPartial bool
	// Reason names the files and their constraints, and says how to include them.
	Reason string
}

// describeExcluded returns the reason of an [ExcludedPackage], or "" if nothing in ignored needs
// one. constraints holds those that are written in files, by name.
func describeExcluded(ignored []string, constraints map[string][]string, isEmpty, isCgoEnabled bool) string {
	filesByCause := map[string][]string{}
	for _, name := range ignored {
		written := constraints[name]
		switch isCgo := slices.Contains(written, cgoConstraint); {
		case !isCgoEnabled && (isCgo || slices.Contains(written, "//go:build cgo")):
			const cause = "cgo is off (install a C compiler, and set CGO_ENABLED=1)"
			filesByCause[cause] = append(filesByCause[cause], name)
		case !isEmpty && !strings.HasSuffix(name, "_test.go"):
			// Most such files have a counterpart for this platform.
		case len(written) == 0 || written[0] == cgoConstraint:
			const cause = "the name selects another platform"
			filesByCause[cause] = append(filesByCause[cause], name)
		default:
			cause := fmt.Sprintf("the build constraint %s is not met (go.tags sets build tags)", written[0])
			filesByCause[cause] = append(filesByCause[cause], name)
		}
	}
	const maxNames = 3
	var reasons []string
	for _, cause := range slices.Sorted(maps.Keys(filesByCause)) {
		files := filesByCause[cause]
		list := strings.Join(files[:min(len(files), maxNames)], ", ")
		if len(files) > maxNames {
			list += fmt.Sprintf(" and %d more", len(files)-maxNames)
		}
		reasons = append(reasons, list+" not built: "+cause)
	}
	return strings.Join(reasons, "; ")
}
