package proof

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/engine"
	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/input"
)

// A File is one entry of a manifest.
type File struct {
	Path   string `json:"path"`
	Mode   string `json:"mode"`   // as git spells it: 100644, 100755, or one of the constants
	SHA256 string `json:"sha256"` // of the content, unless the mode's documentation says otherwise
}

// The modes of entries that are not regular files.
const (
	// ModeLink is a symbolic link. The hash is that of its target's name.
	ModeLink = input.ModeLink
	// ModeSubmodule is a submodule that is not checked out at the commit which the repository records. The hash is that of the commit's id.
	ModeSubmodule = input.ModeSubmodule
	// ModeSparse is a file or directory that a sparse checkout excludes. The hash covers git's ids of the files.
	ModeSparse = input.ModeSparse
)

// ListAbsent returns the paths that the repository records and the checkout lacked, each with the reason.
// No claim covers them.
func (r *Result) ListAbsent() (absent []Omission) {
	for _, file := range r.Manifest {
		switch file.Mode {
		case ModeSparse:
			absent = append(absent, Omission{file.Path, "is excluded by the sparse checkout"})
		case ModeSubmodule:
			reason := "is a submodule that is not checked out"
			if i, _ := searchManifest(r.Manifest, file.Path+"/"); i < len(r.Manifest) && strings.HasPrefix(r.Manifest[i].Path, file.Path+"/") {
				reason = "is a submodule that is checked out at a different commit from the one that the repository records"
			}
			absent = append(absent, Omission{file.Path, reason})
		}
	}
	return absent
}

// IsSparse reports whether a sparse checkout excluded any file under the root.
func (r *Result) IsSparse() bool {
	return slices.ContainsFunc(r.Manifest, func(file File) bool { return file.Mode == ModeSparse })
}

func searchManifest(manifest []File, name string) (index int, found bool) {
	return slices.BinarySearchFunc(manifest, name, func(file File, name string) int { return strings.Compare(file.Path, name) })
}

// listBuildSources returns the files that builds read under the root, sorted by path.
func listBuildSources(audit *engine.Audit) (sources []File) {
	for _, assessment := range audit.Assessments {
		if !assessment.Node.Entry.IsBuild {
			continue
		}
		for _, in := range assessment.Node.Entry.Inputs {
			if file, ok := in.AsRepositoryFile(); ok {
				sources = append(sources, File(file))
			}
		}
	}
	return sortFiles(sources)
}

// sortFiles sorts files by path, and keeps the first entry for each path.
func sortFiles(files []File) []File {
	slices.SortStableFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path })
}

// findIgnored returns the sources that manifest lacks. One that is reached
// through a link in manifest stands for the link's target, if that is under root.
func findIgnored(root string, sources, manifest []File) (ignored []File) {
	for _, source := range sources {
		i, isListed := searchManifest(manifest, source.Path)
		if isListed && manifest[i].Mode != ModeLink {
			continue
		}
		if isListed || hasLinkedAncestor(manifest, source.Path) {
			target, isUnderRoot := fsutil.Within(root, fsutil.RealPath(filepath.Join(root, source.Path)))
			if _, isListed := searchManifest(manifest, target); isListed || !isUnderRoot {
				continue
			}
			source.Path = target
		}
		ignored = append(ignored, source)
	}
	return sortFiles(ignored)
}

func hasLinkedAncestor(manifest []File, name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if i, found := searchManifest(manifest, dir); found {
			return manifest[i].Mode == ModeLink
		}
	}
	return false
}
