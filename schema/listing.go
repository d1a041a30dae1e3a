package schema

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/casefold"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema/internal/document"
)

// A directoryListing classifies the files of a specification directory by name.
type directoryListing struct {
	// Artifacts includes files with an unsupported extension, which are reported if they hold one.
	Artifacts []string `json:"artifacts,omitempty"`
	Kinds     []string `json:"kinds,omitempty"`
	Rules     []string `json:"rules,omitempty"`
	Problems  Problems `json:"problems,omitempty"`
	// IsRelated is set if a problem must be reported even though no file is meant for Warrant.
	IsRelated bool `json:"related,omitzero"`
}

func listDirectory(fsys fs.FS, dir string) (directoryListing, error) {
	var list directoryListing
	dir = path.Clean(dir)
	info, err := fs.Stat(fsys, dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return list, nil
	} else if err != nil {
		return list, err
	}
	list.walkDirectory(fsys, dir, false)
	return list, nil
}

func (l *directoryListing) addRelatedProblem(problem Problem) {
	l.Problems, l.IsRelated = append(l.Problems, problem), true
}

func (l *directoryListing) walkDirectory(fsys fs.FS, dir string, insideSymlink bool) {
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		l.addRelatedProblem(newReadProblem(dir, err))
	}
	for _, entry := range entries {
		name, mode := path.Join(dir, entry.Name()), entry.Type()
		if strings.HasPrefix(entry.Name(), ".") || strings.HasPrefix(entry.Name(), "_") || entry.Name() == "cue.mod" {
			continue
		}
		isSymlink := mode&fs.ModeSymlink != 0
		if isSymlink {
			// List a dangling symlink as a file, so that reading it reports the error.
			mode = 0
			if info, err := fs.Stat(fsys, name); err == nil {
				mode = info.Mode()
			}
		}
		_, definesKind := parseKindFileName(name)
		switch {
		case mode.IsDir() && isSymlink && insideSymlink:
			l.Problems = append(l.Problems, newProblem(Position{name, 1, 1}, "a symlinked directory inside a symlinked directory may form a cycle", "remove one of the links"))
		case mode.IsDir():
			l.walkDirectory(fsys, name, insideSymlink || isSymlink)
		case !mode.IsRegular():
		case strings.EqualFold(path.Ext(name), ".mg"):
			l.Rules = append(l.Rules, name)
		case !document.Supported(name):
			if isCandidateName(entry.Name()) && !isDerivedFile(entry.Name(), entries) {
				l.Artifacts = append(l.Artifacts, name)
			}
		case definesKind:
			l.Kinds = append(l.Kinds, name)
		default:
			l.Artifacts = append(l.Artifacts, name)
		}
	}
}

// isDerivedFile reports whether name is a backup or a template of one of the sorted
// siblings, as a.yaml.orig is of a.yaml. An editor adds .txt to a file that is neither.
func isDerivedFile(name string, siblings []fs.DirEntry) bool {
	original := strings.TrimSuffix(name, path.Ext(name))
	_, exists := slices.BinarySearchFunc(siblings, original, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	return exists && (document.Supported(original) || strings.EqualFold(path.Ext(original), ".mg")) && !strings.EqualFold(path.Ext(name), ".txt")
}

// addMisnamedDirectories reports dir if it is a dangling symlink, and each sibling with artifacts
// whose name differs from dir in letter case or, if dir is absent, by a final s.
func (l *directoryListing) addMisnamedDirectories(p *proof.Pass, dir string) {
	if dir == "." {
		return
	}
	pattern := casefold.Pattern(path.Base(dir))
	patterns := []string{pattern, pattern + "/"}
	_, statErr := fs.Stat(p.FS(), dir)
	if statErr != nil {
		patterns = append(patterns, pattern+"[sS]/")
	}
	siblings, _ := p.ReadDir(path.Dir(dir), patterns...) // If the parent is absent, so is dir.
	hasExactName := slices.ContainsFunc(siblings, func(e fs.DirEntry) bool { return e.Name() == path.Base(dir) })
	if statErr == nil && !hasExactName {
		return // The file system ignores letter case, so dir has been listed.
	}
	for _, sibling := range siblings {
		name := path.Join(path.Dir(dir), sibling.Name())
		if name == dir && statErr != nil {
			l.addRelatedProblem(newProblem(Position{dir, 1, 1}, "the symlink's target does not exist", "restore it, or remove the symlink"))
		} else if name != dir {
			if file := findArtifactFile(p.FS(), name); file != "" {
				l.addRelatedProblem(newProblem(Position{file, 1, 1}, fmt.Sprintf("artifacts are read from %q, not from %q", dir, name), "rename the directory, or change the spec setting"))
			}
		}
	}
}

// findArtifactFile returns the first file under dir whose text resembles an artifact, or "".
func findArtifactFile(fsys fs.FS, dir string) string {
	list, _ := listDirectory(fsys, dir) // An unreadable directory has no such file.
	cl := classifier{catalog: new(Catalog)}
	for _, name := range list.Artifacts {
		if document.Supported(name) && !isFixturePath(strings.TrimPrefix(name, dir+"/")) {
			data, _ := readFile(fsys, name)
			if text := extractText(data); cl.hasArtifactText(text) && cl.classifyText(text) == originWarrant {
				return name
			}
		}
	}
	return ""
}
