package gobuild

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/warrantproof/warrant/proof"
)

func findWorkFile(p *proof.Pass, dir string) string {
	switch setting := p.Getenv("GOWORK"); setting {
	case "off":
		return ""
	case "", "auto":
		return findUpwards(p, dir, "go.work")
	default:
		return p.Name(setting)
	}
}

// A workFile is a go.work. Its directories are named as by [proof.Pass.Name].
type workFile struct {
	members, replacements []string
	parsed                *modfile.WorkFile // nil if it is absent or malformed
}

func readWorkFile(p *proof.Pass, name string) (w workFile) {
	if name == "" {
		return w
	}
	data, _ := p.ReadFile(toPassPath(p, name))
	if w.parsed, _ = modfile.ParseWork(name, data, nil); w.parsed != nil {
		for _, use := range w.parsed.Use {
			w.members = append(w.members, resolveName(p, path.Dir(name), use.Path))
		}
		w.replacements = listLocalReplacements(p, path.Dir(name), w.parsed.Replace)
	}
	return w
}

func listLocalReplacements(p *proof.Pass, baseDir string, replacements []*modfile.Replace) (dirs []string) {
	for _, r := range replacements {
		if r.New.Version == "" {
			dirs = append(dirs, resolveName(p, baseDir, r.New.Path))
		}
	}
	return dirs
}

// resolveName names a path that a file in baseDir refers to.
func resolveName(p *proof.Pass, baseDir, reference string) string {
	if !filepath.IsAbs(reference) {
		reference = path.Join(baseDir, filepath.ToSlash(reference))
	}
	return p.Name(reference)
}

// A moduleFile is what discovery needs of a go.mod.
type moduleFile struct {
	dir, workFile, root string // as in [Package]
	path                string
	ignored             []string
	isBlank             bool // it holds only comments
}

// readModuleFile tolerates a malformed file, which the go command will report.
func readModuleFile(p *proof.Pass, dir string) *moduleFile {
	data, readErr := p.ReadFile(path.Join(dir, "go.mod"))
	m := &moduleFile{dir: dir, path: cmp.Or(modfile.ModulePath(data), path.Join("module", dir))}
	isTied := false
	if file, err := modfile.Parse("go.mod", data, nil); err == nil {
		if file.Module != nil {
			m.path = file.Module.Mod.Path // ModulePath misreads a block
		}
		m.isBlank = readErr == nil && !slices.ContainsFunc(file.Syntax.Stmt, func(e modfile.Expr) bool {
			_, isComment := e.(*modfile.CommentBlock)
			return !isComment
		})
		m.ignored = mapSlice(file.Ignore, func(i *modfile.Ignore) string { return i.Path })
		isTied = hasTiedPath(p, dir, mapSlice(file.Replace, getReplacementPath)...)
	}
	workName := findWorkFile(p, dir)
	work := readWorkFile(p, workName)
	if work.parsed == nil || slices.Contains(work.members, dir) {
		m.workFile = workName
	}
	if work.parsed != nil {
		paths := slices.Concat(mapSlice(work.parsed.Replace, getReplacementPath), mapSlice(work.parsed.Use, func(u *modfile.Use) string { return u.Path }))
		isTied = isTied || hasTiedPath(p, path.Dir(workName), paths...)
	}
	if isTied {
		m.root = p.RecordRoot()
	}
	return m
}

func getReplacementPath(r *modfile.Replace) string { return r.New.Path }

// hasTiedPath reports whether one of the paths in a file in baseDir may not move with the
// checkout: it is absolute, or it leaves the root and enters it again by its name.
func hasTiedPath(p *proof.Pass, baseDir string, paths ...string) bool {
	return slices.ContainsFunc(paths, func(reference string) bool {
		if filepath.IsAbs(reference) || !filepath.IsLocal(baseDir) || filepath.IsLocal(path.Join(baseDir, filepath.ToSlash(reference))) {
			return filepath.IsAbs(reference)
		}
		p.RecordRoot() // the answer depends on it
		return filepath.IsLocal(resolveName(p, baseDir, reference))
	})
}

// ignores applies go.mod's ignore directives to a directory inside the module.
func (m *moduleFile) ignores(dir string) bool {
	return slices.ContainsFunc(m.ignored, func(pattern string) bool {
		elements := "/" + path.Clean(pattern) + "/"
		if strings.HasPrefix(pattern, "./") {
			return strings.HasPrefix("/"+dir+"/", elements)
		}
		return strings.Contains("/"+dir+"/", elements)
	})
}

// moduleFiles names the files that select the versions of a module's dependencies.
type moduleFiles struct {
	module  Module
	modfile string // the value of -modfile, or ""
}

// Label implements [proof.Labeler].
func (f moduleFiles) Label() string { return path.Join(f.module.dir, f.modfile) }

var moduleFilesStep = proof.DefineStep("go.modfiles", hashModuleFiles)

func (d *sourceDigest) addModuleFiles(m Module, modfile string) error {
	digest, err := moduleFilesStep(moduleFiles{m, modfile}).Get(d.pass)
	d.add(digest)
	return err
}

func hashModuleFiles(_ context.Context, p *proof.Pass, params moduleFiles) (string, error) {
	p.MarkBuild()
	m, d := params.module, newDigest(p)
	work := readWorkFile(p, m.workFile)
	vendorDir, files := path.Join(m.dir, "vendor"), []string{}
	if m.workFile != "" {
		vendorDir, files = path.Join(path.Dir(m.workFile), "vendor"), []string{m.workFile, m.workFile + ".sum"}
	}
	// The directory alone turns vendoring on.
	if info, err := p.Stat(toPassPath(p, vendorDir)); err == nil && info.IsDir() {
		files = append(files, path.Join(vendorDir, "modules.txt"))
	}
	replacements := work.replacements
	for _, dir := range append(work.members, m.dir) {
		name := path.Join(dir, "go.mod")
		if dir == m.dir && params.modfile != "" {
			name = resolveName(p, dir, params.modfile)
		}
		files = append(files, name, strings.TrimSuffix(name, ".mod")+".sum")
		data, _ := p.ReadFile(toPassPath(p, name))
		file, err := modfile.Parse("go.mod", data, nil)
		if err != nil {
			p.Volatile(name + " could not be parsed")
			continue
		}
		replacements = append(replacements, listLocalReplacements(p, dir, file.Replace)...)
		if hasTiedPath(p, dir, append(mapSlice(file.Replace, getReplacementPath), params.modfile)...) {
			d.add(p.RecordRoot())
		}
	}
	for _, dir := range replacements {
		files = append(files, path.Join(dir, "go.mod"))
	}
	slices.Sort(files)
	for _, name := range slices.Compact(files) {
		d.addFile(name, name)
	}
	return d.finish(), nil
}
