// Package codeid identifies the version of code in the running program, for cache keys.
//
// An id must change whenever the code, or anything that it calls, may have. It
// should survive a rebuild that changes neither. There are three:
//
//   - Warrant's own code, as a dependency, is identified by its checksum or its
//     source, and by the checksums of the modules that it requires.
//   - The code of another module with a checksum is identified by the checksums of all modules.
//   - Any other code, and code that may call a module without a checksum, is
//     identified by the executable.
package codeid

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"net/url"
	"os"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/wire"
)

const warrantModule = "github.com/warrantproof/warrant"

// Source holds Warrant's go.mod and source files, if the program links the module's root package.
var Source fs.FS

// Of returns the id of the code that defines v, a function or a value of a named type.
func Of(v any) string {
	p, name := program(), Name(v)
	id, known := p.idsByName.Load(name)
	if !known {
		id, _ = p.idsByName.LoadOrStore(name, p.findID(name))
	}
	return id.(string)
}

// IsCurrent reports whether this program has the code that id identifies.
func IsCurrent(id string) bool {
	p := program()
	return id == executableID() || id != "" && (id == p.warrantID || id == p.modulesID)
}

// Name returns the qualified name of the function v, or of v's type.
func Name(v any) string {
	value := reflect.ValueOf(v)
	if value.Kind() == reflect.Func {
		name := runtime.FuncForPC(value.Pointer()).Name()
		unescaped, _ := url.PathUnescape(name) // the linker escapes dots in a path's last element
		return cmp.Or(unescaped, name)
	}
	t := value.Type()
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath() + "." + t.Name()
}

type programInfo struct {
	modules              []*debug.Module
	warrantID, modulesID string // "" if the executable's id must serve
	idsByName            sync.Map
}

var program = sync.OnceValue(func() *programInfo {
	info, _ := debug.ReadBuildInfo()
	return describeProgram(cmp.Or(info, new(debug.BuildInfo)), Source)
})

func describeProgram(info *debug.BuildInfo, source fs.FS) *programInfo {
	p := &programInfo{modules: append(info.Deps[:len(info.Deps):len(info.Deps)], &info.Main)}
	var goMod []byte
	if source != nil {
		goMod, _ = fs.ReadFile(source, "go.mod")
	}
	build := []string{runtime.Version()}
	for _, setting := range info.Settings {
		if !strings.HasPrefix(setting.Key, "vcs") && setting.Key != "-ldflags" { // these name the tool's own version
			build = append(build, setting.Key, setting.Value)
		}
	}
	required, all := cachekey.NewBuilder("built-in code").Add(build...), cachekey.NewBuilder("released code").Add(build...)
	hasWarrant, requiredKnown, allKnown := false, true, true
	for _, module := range p.modules {
		sum := cmp.Or(module.Replace, module).Sum
		if module == &info.Main && sum == "" {
			continue
		}
		if module.Path == warrantModule {
			if hasWarrant = true; sum == "" && source != nil {
				sum = hashSource(source)
			}
		}
		if module.Path == warrantModule || goMod == nil || strings.Contains(wire.Text(goMod), "\t"+module.Path+" ") {
			required.Add(module.Path, sum)
			requiredKnown = requiredKnown && sum != ""
		}
		all.Add(module.Path, sum)
		allKnown = allKnown && sum != ""
	}
	if hasWarrant && requiredKnown {
		p.warrantID = required.Finish().String()
	}
	if allKnown {
		p.modulesID = all.Finish().String()
	}
	return p
}

// hashSource returns "" if source cannot be read.
func hashSource(source fs.FS) string {
	key := cachekey.NewBuilder("source")
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir() || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		data, err := fs.ReadFile(source, name)
		key.Add(name, wire.Text(data))
		return err
	})
	if err != nil {
		return ""
	}
	return key.Finish().String()
}

func (p *programInfo) findID(name string) string {
	var owner *debug.Module
	for _, module := range p.modules {
		rest, ok := strings.CutPrefix(name, module.Path)
		if ok && (strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, ".")) && (owner == nil || len(module.Path) > len(owner.Path)) {
			owner = module
		}
	}
	switch {
	case owner == nil, strings.HasPrefix(name, warrantModule+"/examples/"): // Source omits the examples
	case owner.Path == warrantModule && p.warrantID != "":
		return p.warrantID
	case cmp.Or(owner.Replace, owner).Sum != "" && p.modulesID != "":
		return p.modulesID
	}
	return executableID()
}

var executableID = sync.OnceValue(func() string {
	path := "/proc/self/exe" // still this program after a rebuild has replaced its file
	if runtime.GOOS != "linux" {
		path, _ = os.Executable()
	}
	id, _ := ContentID(path)
	return cmp.Or(id, rand.Text()) // unidentified code replays nothing
})
