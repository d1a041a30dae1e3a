package gobuild

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/proof"
)

var executableSuffix = map[bool]string{true: ".exe"}[runtime.GOOS == "windows"]

// A Driver starts the go command in one module. It is valid until the run that made it returns.
type Driver struct {
	pass      *proof.Pass
	module    Module
	toolchain toolchain
	env       []string
}

// Driver returns the driver of the package's module, and records the toolchain and its environment.
func (t Target) Driver(p *proof.Pass) (*Driver, error) { return newDriver(p, t.module) }

func newDriver(p *proof.Pass, m Module) (*Driver, error) {
	tools, err := toolchainStep(m).Get(p)
	return &Driver{p, m, tools, command.GoEnv(p, m.listEnv()...)}, err
}

// Command returns the go command with args: in the module's directory, with the
// settings' tags, and unable to write in the repository. Running it records
// nothing, so get [Target.Sources] first.
func (d *Driver) Command(args ...string) (command.Cmd, error) {
	return d.newCommand(nil, envLogPatch{}, args...)
}

// Argument names dir, which is relative to the root, on the command line. In an
// absolute path, go would take a "..." in the checkout's own path for a wildcard.
func (d *Driver) Argument(dir string) string {
	relative, _ := filepath.Rel(d.pass.Path(d.module.dir), d.pass.Path(dir))
	if relative == "." {
		return relative
	}
	return "./" + filepath.ToSlash(relative)
}

// An overlay adds files to a build: their content, by path relative to the root.
type overlay map[string]string

func (d *Driver) newCommand(added overlay, patch envLogPatch, args ...string) (cmd command.Cmd, _ error) {
	tempDir, err := d.pass.TempDir()
	if err != nil {
		return cmd, err
	}
	work, err := d.copyWorkFile(tempDir)
	if err != nil {
		return cmd, err
	}
	jobs := min(d.pass.Jobs(), cmp.Or(d.toolchain.Jobs, d.pass.Jobs()))
	// Stamping a version runs git status, which rewrites git's index.
	flags := slices.Concat(d.toolchain.Flags, []string{"-buildvcs=false", "-p=" + strconv.Itoa(jobs)}, d.module.listFlags())
	if patch.gcflags != "" {
		args = slices.Insert(slices.Clone(args), 1, patch.gcflags)
	}
	if len(added)+len(patch.replace) > 0 {
		file, err := d.writeOverlay(added, patch.replace, tempDir)
		if err != nil {
			return cmd, err
		}
		args = slices.Insert(slices.Clone(args), 1, "-overlay="+file)
	}
	env := append(slices.Clone(d.env), "GOFLAGS="+strings.Join(flags, " "), "GOWORK="+work, "GO111MODULE=on", "GOTMPDIR="+tempDir)
	program := d.pass.Path(d.toolchain.Program)
	if patch.goRoot != "" {
		program, env = filepath.Join(patch.goRoot, "bin", "go"+executableSuffix), append(env, "GOROOT="+patch.goRoot, "GOTOOLCHAIN=local")
	}
	return command.Cmd{Args: append([]string{program}, args...), Dir: d.pass.Path(d.module.dir), Env: env}, nil
}

// findResourceError returns an error if go's output shows that the machine ran out of a resource, which is not evidence against the code.
func findResourceError(output string) error {
	for _, cause := range []string{
		"no space left on device", "disk quota exceeded", "read-only file system", "input/output error", "too many open files",
		"cannot allocate memory", "out of memory", "resource temporarily unavailable", "signal: killed", "signal: terminated",
	} {
		if strings.Contains(output+"\n", ": "+cause+"\n") {
			return errors.New("go could not finish: " + cause)
		}
	}
	return nil
}

func (d *Driver) writeOverlay(added overlay, replacedFiles map[string]string, tempDir string) (string, error) {
	replace := map[string]string{}
	maps.Copy(replace, replacedFiles)
	for name, content := range added {
		file := filepath.Join(tempDir, strconv.Itoa(len(replace))+filepath.Base(name))
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return "", err
		}
		replace[d.pass.Path(name)] = file
	}
	file := filepath.Join(tempDir, "overlay.json")
	data, err := json.Marshal(struct{ Replace map[string]string }{replace})
	return file, cmp.Or(err, os.WriteFile(file, data, 0o600))
}

// getWorkSetting returns the value of GOWORK that selects the module's own go.work.
func (m Module) getWorkSetting(p *proof.Pass) string {
	if m.workFile == "" {
		return "off"
	}
	return p.Path(m.workFile)
}

// copyWorkFile returns the value of GOWORK. The go command writes go.work.sum
// beside go.workFile when it needs to, so it is given a copy of both.
func (d *Driver) copyWorkFile(tempDir string) (string, error) {
	original := d.module.getWorkSetting(d.pass)
	if d.module.workFile == "" {
		return original, nil
	}
	data, _ := os.ReadFile(original)
	work, err := modfile.ParseWork(original, data, nil)
	_, vendorErr := os.Stat(filepath.Join(original, "..", "vendor", "modules.txt"))
	if err != nil || len(data) == 0 || vendorErr == nil {
		return original, nil // go reports a malformed file, and adds no sums when it vendors
	}
	makeAbsolute := func(line *modfile.Line, dir string) {
		if !filepath.IsAbs(dir) {
			line.Token[len(line.Token)-1] = modfile.AutoQuote(filepath.Join(original, "..", dir))
		}
	}
	for _, use := range work.Use {
		makeAbsolute(use.Syntax, use.Path)
	}
	for _, r := range work.Replace {
		if r.New.Version == "" {
			makeAbsolute(r.Syntax, r.New.Path)
		}
	}
	sums, err := os.ReadFile(original + ".sum")
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	file := filepath.Join(tempDir, "go.work")
	return file, cmp.Or(err, os.WriteFile(file+".sum", sums, 0o600), os.WriteFile(file, modfile.Format(work.Syntax), 0o600))
}
