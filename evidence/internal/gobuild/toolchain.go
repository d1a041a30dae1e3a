package gobuild

import (
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/internal/parallel"
	"github.com/warrantproof/warrant/proof"
)

// A toolchain is everything but source files that decides how a module builds.
type toolchain struct {
	Digest string
	// Program and GoRoot are named as by [proof.Pass.Name].
	Program, GoRoot string
	Flags           []string // the part of GOFLAGS that is kept
	Jobs            int      // -p in GOFLAGS, or 0
	HasCgo          bool
	IsShim          bool // see isShim
}

// buildSettings are the values of "go env" that change what is built.
const buildSettings = `GOVERSION GOOS GOARCH GO386 GOAMD64 GOARM GOARM64 GOMIPS GOMIPS64 GOPPC64 GORISCV64 GOWASM
	GOEXPERIMENT GOFIPS140 CGO_ENABLED CGO_CFLAGS CGO_CPPFLAGS CGO_CXXFLAGS CGO_FFLAGS CGO_LDFLAGS CC CXX`

var toolchainStep = proof.DefineStep("go.module", describeToolchain)

func describeToolchain(ctx context.Context, p *proof.Pass, m Module) (tools toolchain, _ error) {
	program, err := p.LookPath("go")
	if err != nil {
		return tools, ErrNoGo
	}
	tools.Program, tools.IsShim = p.Name(program), isShim(program)
	digest := newDigest(p)
	if err := digest.addModuleFiles(m, ""); err != nil {
		return tools, err
	}
	env, err := readGoEnv(ctx, p, m, program)
	if err != nil {
		return tools, err
	}
	for name := range strings.FieldsSeq(buildSettings) {
		digest.add(name, env[name])
	}
	if tools.Flags, err = selectBuildFlags(p, digest, m, env["GOFLAGS"]); err != nil {
		return tools, err
	}
	tools.Jobs, tools.HasCgo = parseJobs(env["GOFLAGS"]), env["CGO_ENABLED"] == "1"
	if env["GOROOT"] != "" {
		tools.GoRoot = p.Name(env["GOROOT"])
		p.RecordRead(proof.Content, filepath.Join(env["GOROOT"], "go.env"))
		digest.addFile("VERSION", filepath.Join(env["GOROOT"], "VERSION"))
		names := []string{"compile", "vet", "link", "asm", "cgo"}
		hashes := make([]string, len(names))
		parallel.For(len(names), func(i int) { hashes[i], _ = p.Digest(filepath.Join(env["GOTOOLDIR"], names[i]+executableSuffix)) })
		digest.add(hashes...)
	}
	if filepath.IsAbs(env["GOENV"]) {
		p.RecordRead(proof.Content, env["GOENV"])
	}
	for _, name := range []string{"CC", "CXX"} {
		// Also where cgo is off, which it is by default when there is no compiler.
		if words := strings.Fields(env[name]); len(words) > 0 {
			digest.addFile(name, findProgram(p, m.dir, words[0]))
		}
	}
	tools.Digest = digest.finish(tools.Flags...)
	return tools, nil
}

// findProgram records and returns the file that a command's name resolves to, or "".
func findProgram(p *proof.Pass, dir, name string) string {
	if filepath.Base(name) != name {
		return p.Path(resolveName(p, dir, name))
	}
	file, _ := p.LookPath(name)
	return file
}

// readGoEnv asks the toolchain that m selects for its settings. If there is none,
// it returns no settings, and the next go command reports the cause.
func readGoEnv(ctx context.Context, p *proof.Pass, m Module, program string) (env map[string]string, err error) {
	cmd := command.Cmd{
		Args: append([]string{program, "env", "-json", "GOROOT", "GOTOOLDIR", "GOENV", "GOFLAGS"}, strings.Fields(buildSettings)...),
		Dir:  p.Path(m.dir), Env: append(command.GoEnv(p, m.listEnv()...), "GOWORK="+m.getWorkSetting(p)),
	}
	var result command.Result
	if isShim(program) {
		result, err = command.Trace(ctx, p, cmd) // to learn which files choose the toolchain
	} else {
		result, err = command.Run(ctx, cmd)
	}
	if err != nil || !result.OK() {
		p.Volatile("go env failed")
		return nil, err
	}
	if err := json.Unmarshal(result.Stdout.Bytes(), &env); err != nil {
		return nil, fmt.Errorf("%s env did not print JSON: %w", program, err)
	}
	return env, nil
}

// isShim reports whether program is a wrapper of the go command, such as a version manager's.
func isShim(program string) bool {
	file, _ := filepath.EvalSymlinks(program)
	_, err := os.Stat(filepath.Join(file, "..", "..", "pkg", "tool"))
	return err != nil
}

// selectBuildFlags returns the flags in GOFLAGS that say how to build. The others
// could filter tests, turn off analyzers or rewrite go.mod.
func selectBuildFlags(p *proof.Pass, digest *sourceDigest, m Module, goflags string) (kept []string, _ error) {
	for _, flag := range splitFlags(goflags) {
		name, value, _ := strings.Cut(strings.TrimLeft(strings.Trim(flag, `'"`), "-"), "=")
		switch name {
		case "overlay":
			return nil, errors.New("GOFLAGS has -overlay, so go would not check the files that are certified: remove it")
		case "mod":
			if value == "mod" {
				flag = "-mod=readonly"
			}
		case "modfile":
			if err := digest.addModuleFiles(m, value); err != nil {
				return nil, err
			}
		case "toolexec":
			p.Volatile("GOFLAGS has -toolexec, whose inputs are unknown")
			digest.add(rand.Text())
		case "asan", "asmflags", "buildmode", "compiler", "gccgoflags", "gcflags", "installsuffix", "ldflags",
			"linkshared", "modcacherw", "msan", "pgo", "race", "tags", "trimpath":
		default:
			continue
		}
		kept = append(kept, flag)
	}
	return kept, nil
}

// parseJobs returns the value of the last -p in GOFLAGS, or 0.
func parseJobs(goflags string) (jobs int) {
	for _, flag := range splitFlags(goflags) {
		if value, ok := strings.CutPrefix(strings.TrimLeft(strings.Trim(flag, `'"`), "-"), "p="); ok {
			jobs, _ = strconv.Atoi(value)
		}
	}
	return max(jobs, 0)
}

// splitFlags splits GOFLAGS at spaces, except in a word that starts with a quote.
func splitFlags(text string) (flags []string) {
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		end := strings.IndexAny(text+" ", " \t\n\r")
		if text[0] == '\'' || text[0] == '"' {
			end = strings.IndexByte(text[1:], text[0]) + 2
		}
		flags, text = append(flags, text[:min(end, len(text))]), text[min(end, len(text)):]
	}
	return flags
}
