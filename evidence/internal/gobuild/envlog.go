package gobuild

import (
	"context"
	_ "embed"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/proof"
)

// A test binary logs the variables that it looks up through an overlay on package
// syscall, since Go's own test log misses init, TestMain and os.Environ.
//
// The overlay leaves the package's export data as it is, so that only its direct
// importers are compiled again. For that it moves no line, keeps the file's name in
// positions, and adds its declarations in a file that sorts last.

//go:embed envlog.go.txt
var envLogSource string

const (
	envLogVariable   = "WARRANT_ENV_LOG"
	unlistedVariable = "WARRANT_ENV_UNLISTED" // names, each followed by a space
	// listingRecord is in the log if the process listed its environment, as it does to pass it to a child.
	listingRecord = "="
)

// An envLogPatch is what a go command needs to link a binary that writes the log. The zero value changes nothing.
type envLogPatch struct {
	replace map[string]string // files of GOROOT, and those that replace them
	gcflags string
	goRoot  string // if set, a link to GOROOT, through which go must run
}

// envLogPatches maps a [Module] to a function that returns its envLogPatch.
var envLogPatches proof.Scoped[sync.Map]

// getEnvLogPatch returns the zero value if the toolchain cannot be patched. Its tests then depend on every variable.
func (d *Driver) getEnvLogPatch(ctx context.Context) envLogPatch {
	get, _ := envLogPatches.Get(d.pass).LoadOrStore(d.module, sync.OnceValue(func() envLogPatch { return d.writeEnvLogPatch(ctx) }))
	return get.(func() envLogPatch)()
}

func (d *Driver) writeEnvLogPatch(ctx context.Context) (patch envLogPatch) {
	cmd, err := d.Command("env", "-json", "GOROOT", "GOCACHE", "GOMODCACHE")
	if err != nil {
		return patch
	}
	var env struct{ GOROOT, GOCACHE, GOMODCACHE string }
	if result, _ := command.Run(ctx, cmd); json.Unmarshal(result.Stdout.Bytes(), &env) != nil || !filepath.IsAbs(env.GOCACHE) {
		return patch
	}
	name, fileType := "env_unix.go", "int"
	if runtime.GOOS == "windows" {
		name, fileType = "env_windows.go", "Handle"
	}
	original, _ := os.ReadFile(filepath.Join(env.GOROOT, "src", "syscall", name))
	patched, ok := insertLogCalls(string(original))
	if !ok {
		return patch
	}
	added := strings.Replace(envLogSource, "warrantFile", fileType, 1)
	// The paths are in the key of Go's build cache, so they must be the same next time.
	dir := filepath.Join(env.GOCACHE, "warrant-"+cachekey.Digest("environment log", env.GOROOT, patched, added)[:16])
	if os.MkdirAll(dir, 0o777) != nil {
		return patch
	}
	goRoot := env.GOROOT
	// go refuses an overlay in the module cache, where it downloads toolchains.
	if _, ok := fsutil.Within(env.GOMODCACHE, goRoot); ok {
		goRoot = filepath.Join(dir, "goroot")
		_ = os.Symlink(env.GOROOT, goRoot) // it may exist
		if target, _ := os.Readlink(goRoot); target != env.GOROOT {
			return patch
		}
		patch.goRoot = goRoot
	}
	patch.replace = map[string]string{}
	for _, file := range [][2]string{{name, patched}, {"zz_warrant.go", added}} {
		path := filepath.Join(dir, file[0])
		if current, _ := os.ReadFile(path); string(current) != file[1] && fsutil.WriteAtomic(path, []byte(file[1]), 0o644) != nil {
			return envLogPatch{}
		}
		patch.replace[filepath.Join(goRoot, "src", "syscall", file[0])] = path
	}
	// With -trimpath, go gives the replacement the original's name itself.
	isTrimmed := slices.ContainsFunc(d.toolchain.Flags, func(flag string) bool { return flag == "-trimpath" || flag == "-trimpath=true" })
	if !isTrimmed && !strings.ContainsAny(dir, "';") {
		patch.gcflags = "-gcflags=syscall='-trimpath=" + dir + "=>$GOROOT/src/syscall'"
	}
	return patch
}

// insertLogCalls makes Getenv and Environ in the source of package syscall write to the log.
func insertLogCalls(source string) (patched string, ok bool) {
	for header, insertion := range map[string]string{
		"\nfunc Getenv(key string) (value string, found bool) {": ` warrantLogName(key)`,
		"\nfunc Environ() []string {":                            ` warrantLogName("` + listingRecord + `"); return warrantRemoveUnlisted(warrantEnviron()) }; func warrantEnviron() []string {`,
	} {
		if strings.Count(source, header+"\n") != 1 {
			return "", false
		}
		source = strings.Replace(source, header, header+insertion, 1)
	}
	return source, true
}

// An envLog is what a test process read of its environment.
type envLog struct {
	names []string
	// isWritten is false if the binary was linked without the patch, or did not start.
	isWritten, hasListing bool
}

func readEnvLog(file string) envLog {
	data, _ := os.ReadFile(file)
	records := strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
	log := envLog{isWritten: len(data) > 0, hasListing: slices.Contains(records, listingRecord)}
	log.names = slices.DeleteFunc(records, func(record string) bool { return record == listingRecord })
	return log
}
