package certificate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/proof"
)

// checkFiles refuses a certificate that is for other files than those of tree and policy, or that needed more or fewer.
func (v *Verdict) checkFiles(c *Certificate, tree []proof.File, policy Policy) {
	certified := c.result
	if c.Version() == 1 {
		certified = inferAbsent(certified.Manifest, tree)
	}
	v.Absent = certified.ListAbsent()
	if tree != nil || len(policy.Files) == 0 {
		v.compareTree(certified, tree, policy.Checkout)
		v.Refusals = slices.DeleteFunc(v.Refusals, func(r Refusal) bool { return slices.Contains(policy.Ignore, r.Subject) })
	}
	v.compareFiles(certified.Manifest, policy.Files)
	for _, f := range certified.Manifest {
		if f.Mode == proof.ModeSparse && !policy.AllowSparse {
			v.addRefusal(SparseCheckout, f.Path, "was excluded by a sparse checkout, so nothing in it was checked: validate a full checkout")
		}
	}
	for _, f := range certified.Ignored {
		switch _, isListed := findFile(tree, f.Path); {
		case isListed: // it is no longer ignored, and compareTree has checked it
		case !slices.ContainsFunc(policy.AllowIgnored, func(glob string) bool { return matchGlob(glob, f.Path) }):
			v.addRefusal(IgnoredSource, f.Path, "took part in a build, and is ignored by git (SHA-256 %s): commit it, or pass --allow-ignored", f.SHA256)
		default:
			v.Ignored = append(v.Ignored, f)
			if data, err := readCheckoutFile(policy.Checkout, f.Path); !errors.Is(err, fs.ErrNotExist) && Hash(data) != f.SHA256 {
				v.addRefusal(FileDiffers, f.Path, "is ignored, and %s", describeDifference(policy.Checkout, f))
			}
		}
	}
}

// inferAbsent adds to a version 1 manifest, which has only files, the absent paths of tree in which it has none.
func inferAbsent(manifest, tree []proof.File) *proof.Result {
	extended := slices.Clone(manifest)
	for _, f := range tree {
		if _, isListed := findFile(manifest, f.Path); isPlaceholderFile(f) && !isListed && !hasFilesUnder(manifest, f.Path) {
			extended = append(extended, f)
		}
	}
	slices.SortFunc(extended, func(a, b proof.File) int { return strings.Compare(a.Path, b.Path) })
	return &proof.Result{Manifest: extended}
}

// isPlaceholderFile reports whether f stands for a path that the checkout lacks.
func isPlaceholderFile(f proof.File) bool {
	return f.Mode == proof.ModeSubmodule || f.Mode == proof.ModeSparse
}

func searchFiles(sorted []proof.File, name string) (index int, found bool) {
	return slices.BinarySearchFunc(sorted, name, func(f proof.File, name string) int { return strings.Compare(f.Path, name) })
}

func findFile(sorted []proof.File, name string) (proof.File, bool) {
	if i, found := searchFiles(sorted, name); found {
		return sorted[i], true
	}
	return proof.File{}, false
}

func hasFilesUnder(sorted []proof.File, dir string) bool {
	i, _ := searchFiles(sorted, dir+"/")
	return i < len(sorted) && strings.HasPrefix(sorted[i].Path, dir+"/")
}

func (v *Verdict) compareTree(certified *proof.Result, tree []proof.File, checkout fs.FS) {
	unseen := make(map[string]proof.File, len(certified.Manifest))
	for _, f := range certified.Manifest {
		unseen[f.Path] = f
	}
	absentReasons := indexReasons((&proof.Result{Manifest: tree}).ListAbsent())
	for _, f := range tree {
		previous, ok := unseen[f.Path]
		if !ok {
			previous, ok = findFile(certified.Ignored, f.Path)
		}
		delete(unseen, f.Path)
		switch {
		case previous.Mode == f.Mode && previous.SHA256 == f.SHA256:
		case !ok && f.Path == IndexFile: // it names the certificate, so a project hides it from its evidence
		case f.Mode == proof.ModeSubmodule && previous.Mode == f.Mode:
			v.addRefusal(FileDiffers, f.Path, "is a submodule that has moved to another commit")
		case isPlaceholderFile(f) && previous.Mode != f.Mode:
			v.addRefusal(FileDiffers, f.Path, "%s, unlike in the certified tree", absentReasons[f.Path])
			maps.DeleteFunc(unseen, func(name string, _ proof.File) bool {
				_, isPresent := findFile(tree, name)
				return !isPresent && strings.HasPrefix(name, f.Path+"/")
			})
		case !ok:
			v.addRefusal(FileDiffers, f.Path, "is not in the certified tree")
		case previous.SHA256 != f.SHA256:
			v.addRefusal(FileDiffers, f.Path, "%s", describeDifference(checkout, previous))
		default:
			v.addRefusal(FileDiffers, f.Path, "has the mode %s, and was certified with %s", f.Mode, previous.Mode)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unseen)) {
		if isPlaceholderFile(unseen[name]) && hasFilesUnder(tree, name) {
			// Its files have been compared one by one. They are the same if git add has since recorded a moved submodule.
			v.Absent = slices.DeleteFunc(v.Absent, func(o proof.Omission) bool { return o.ID == name })
		} else {
			v.addRefusal(FileDiffers, name, "was certified, and is missing")
		}
	}
}

// describeDifference says how the file in checkout, which may be nil, differs from certified.
func describeDifference(checkout fs.FS, certified proof.File) string {
	const format = "differs from the certified file only in line endings: it was certified with %s. Check core.autocrlf, or set eol in .gitattributes"
	if data, err := readCheckoutFile(checkout, certified.Path); err == nil {
		withLF := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		switch certified.SHA256 {
		case Hash(withLF):
			return fmt.Sprintf(format, "LF, and has CRLF here")
		case Hash(bytes.ReplaceAll(withLF, []byte("\n"), []byte("\r\n"))):
			return fmt.Sprintf(format, "CRLF, and has LF here")
		}
	}
	return "differs from the certified file"
}

// readCheckoutFile reads a regular file of at most maxCheckoutFileSize bytes. A nil checkout is empty.
func readCheckoutFile(checkout fs.FS, name string) ([]byte, error) {
	const maxCheckoutFileSize = 1 << 30
	if checkout == nil {
		return nil, fs.ErrNotExist
	}
	info, err := fs.Stat(checkout, name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxCheckoutFileSize {
		return nil, fs.ErrInvalid
	}
	return fs.ReadFile(checkout, name)
}

func (v *Verdict) compareFiles(certified []proof.File, expected map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		switch f, ok := findFile(certified, name); {
		case !ok || isPlaceholderFile(f):
			v.addRefusal(FileDiffers, name, "is not in the certified tree")
		case f.Mode == proof.ModeLink:
			v.addRefusal(FileDiffers, name, "was certified as a link, not as a file")
		case !strings.EqualFold(f.SHA256, expected[name]):
			v.addRefusal(FileDiffers, name, "was certified with the hash %s", f.SHA256)
		}
	}
}

// matchGlob implements [Policy.AllowIgnored] for one valid glob.
func matchGlob(glob, name string) bool {
	elements := strings.Split(name, "/")
	// reached[i] is set if the patterns so far match elements[:i].
	reached := make([]bool, len(elements)+1)
	reached[0] = true
	for pattern := range strings.SplitSeq(path.Clean(glob), "/") {
		next := make([]bool, len(reached))
		for i := range next {
			if pattern == "**" {
				next[i] = reached[i] || i > 0 && next[i-1]
			} else if i > 0 && reached[i-1] {
				next[i], _ = path.Match(pattern, elements[i-1])
			}
		}
		reached = next
	}
	return slices.Contains(reached, true)
}
