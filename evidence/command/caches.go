package command

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// goSettings reads the go command's settings without the cost of running `go env`.
type goSettings struct {
	env, fileLines []string
	configDir      string
}

func newGoSettings(env []string) goSettings {
	configDir := cmp.Or(lookupEnv(env, "XDG_CONFIG_HOME"), filepath.Join(lookupEnv(env, "HOME"), ".config"))
	switch runtime.GOOS {
	case "darwin":
		configDir = filepath.Join(lookupEnv(env, "HOME"), "Library", "Application Support")
	case "windows":
		configDir = lookupEnv(env, "APPDATA")
	}
	configDir = filepath.Join(configDir, "go")
	file, _ := os.ReadFile(cmp.Or(lookupEnv(env, "GOENV"), filepath.Join(configDir, "env")))
	return goSettings{env, strings.Split(string(file), "\n"), configDir}
}

// get returns the setting, or else the path of the fallback elements.
func (s goSettings) get(name string, fallback ...string) string {
	return cmp.Or(lookupEnv(s.env, name), lookupEnv(s.fileLines, name), filepath.Join(fallback...))
}

// findGoCaches returns the directories that a go command with environment env uses on Linux, and that are no inputs.
// Of the module cache, those are the archives, which go verifies, and the toolchains' standard libraries.
func findGoCaches(env []string) []string {
	home, settings := lookupEnv(env, "HOME"), newGoSettings(env)
	gopath, _, _ := strings.Cut(settings.get("GOPATH", home, "go"), string(filepath.ListSeparator))
	moduleCache := settings.get("GOMODCACHE", gopath, "pkg", "mod")
	toolchains, _ := filepath.Glob(filepath.Join(moduleCache, "golang.org", "toolchain@*", "src"))
	return slices.DeleteFunc(append(toolchains,
		settings.get("GOCACHE", cmp.Or(lookupEnv(env, "XDG_CACHE_HOME"), filepath.Join(home, ".cache")), "go-build"),
		filepath.Join(moduleCache, "cache"),
		filepath.Join(gopath, "pkg", "sumdb"),
		filepath.Join(settings.configDir, "telemetry"),
	), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// findGoRelease returns the GOROOT of the go on c's PATH, if that is a release. A
// toolchain built from a checkout has no VERSION file.
func findGoRelease(c Cmd) (string, bool) {
	c.Args = []string{"go"}
	program, err := c.findProgram(c.Dir, func(string) {})
	if err == nil {
		program, err = filepath.EvalSymlinks(program)
	}
	root := filepath.Dir(filepath.Dir(program))
	for _, name := range []string{"VERSION", "pkg/tool", "src/runtime"} {
		if err == nil {
			_, err = os.Stat(filepath.Join(root, name))
		}
	}
	return root, err == nil
}
