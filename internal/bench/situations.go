package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
)

type situation struct {
	name    string
	measure func(*bench)
}

func listSituations() []situation {
	return []situation{
		{"nothing changed", (*bench).measureUnchanged},
		{"other commands", (*bench).measureOtherCommands},
		{"one artifact edited", (*bench).measureArtifactEdit},
		{"one package edited", (*bench).measurePackageEdit},
		{"empty memo", (*bench).measureEmptyMemo},
		{"peak memory", (*bench).measurePeakMemory},
		{"new clone", (*bench).measureNewClone},
	}
}

func (b *bench) newCLICandidate(setup func()) candidate {
	return candidate{"", setup, func() { b.runWarrant("validate") }}
}

func (b *bench) newLibraryCandidate(setup func()) candidate {
	return candidate{"library", setup, func() {
		p := must(project.Open(b.dir, project.Options{Home: b.stateDir, Environ: append(os.Environ(), "WARRANT_HOME="+b.stateDir)}))
		if v := must(p.Validate(context.Background(), project.Request{})); v.Result.Root.Status != proof.Holds {
			log.Fatal(v.Result.Obligations())
		}
	}}
}

// withLibraryMemo returns a copy of b with a separate warm memo, since the library runs in a
// different executable.
func (b *bench) withLibraryMemo() *bench {
	other := *b
	other.stateDir += "-library"
	other.newLibraryCandidate(nil).run()
	return &other
}

func (b *bench) newGoCandidate(setup func()) candidate {
	return candidate{"Go", setup, func() { b.runGoChecks() }}
}

func (b *bench) newGitStatusCandidate() candidate {
	return candidate{"git status", nil, func() { runCommand(b.dir, nil, "git", "status", "--short") }}
}

func (b *bench) measureUnchanged() {
	subjects := []candidate{b.newCLICandidate(nil)}
	if b.scale < 10 {
		subjects = append(subjects, b.withLibraryMemo().newLibraryCandidate(nil))
	}
	b.printComparison(subjects, b.newGoCandidate(nil))
	if b.scale > 0 {
		b.printComparison(subjects[:1], append(b.newTurborepoCandidates(), b.newGitStatusCandidate())...)
	}
}

// newTurborepoCandidates wraps Go's commands in one cached task, in a copy of the repository.
func (b *bench) newTurborepoCandidates() []candidate {
	if _, err := exec.LookPath("turbo"); err != nil || b.scale != 1 {
		return nil
	}
	dir := b.dir + "-turbo"
	if _, err := os.Stat(dir); err != nil {
		runCommand(".", nil, "git", "clone", "-q", b.dir, dir)
	}
	writeFile(dir, "package.json", `{"name": "bench", "packageManager": "npm@10.0.0", "scripts": {"check": "go vet ./... && go test ./..."}}`)
	writeFile(dir, "package-lock.json", `{"name": "bench", "lockfileVersion": 3, "packages": {"": {"name": "bench"}}}`)
	writeFile(dir, "turbo.json", `{"envMode": "loose", "tasks": {"check": {}}}`)
	writeFile(dir, ".gitignore", ".turbo\n")
	runTurbo := func() {
		runCommand(dir, []string{"TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1"}, "turbo", "run", "check", "--cache=local:rw")
	}
	runTurbo()
	runCommand(dir, nil, "git", "status") // refreshes git's index, as in a normal checkout
	return []candidate{{"Turborepo", nil, runTurbo}}
}

// measurePeakMemory prints the peak RSS of Warrant's process, with an empty memo and with nothing changed.
func (b *bench) measurePeakMemory() {
	if runtime.GOOS != "linux" {
		return
	}
	state := b.stateDir + "-memory"
	exitOnError(os.RemoveAll(state))
	for _, variant := range []string{"first run", "second run"} {
		kilobytes := must(strconv.Atoi(runCommand(b.dir, []string{"WARRANT_HOME=" + state}, must(os.Executable()), "-peak")))
		b.printRow(variant, fmt.Sprint(kilobytes/1000, " MB"), "", "", "")
	}
}

func (b *bench) measureOtherCommands() {
	if b.scale == 0 {
		return
	}
	cert, key := b.dir+"-cert.json", b.dir+"-key.pem"
	b.runWarrant("validate", "--out", cert)
	exitOnError(os.WriteFile(key, []byte(b.runWarrant("key", "public")), 0o666))
	b.printRow("certificate", fmt.Sprintf("%.1f MB", float64(must(os.Stat(cert)).Size())/1e6), "", "", "")
	var subjects []candidate
	for _, args := range [][]string{{"verify", cert, "--key", key}, {"gate", cert, "--key", key}, {"diff", cert, cert}, {"todo"}} {
		subjects = append(subjects, candidate{args[0], nil, func() { b.runWarrant(args...) }})
	}
	for format := range strings.FieldsSeq("json markdown html sarif junit github") {
		subjects = append(subjects, candidate{format + " report", nil, func() { b.runWarrant("validate", "--format", format) }})
	}
	b.printComparison(subjects, b.newGitStatusCandidate())
}

// measureEdit applies a unique edit before each run, and restores the repository afterwards.
func (b *bench) measureEdit(applyEdit func(n int64)) {
	setup := func() { applyEdit(time.Now().UnixNano()) }
	b.printComparison([]candidate{b.newCLICandidate(setup)}, b.newGoCandidate(setup))
	runCommand(b.dir, nil, "git", "checkout", "-q", ".")
	runCommand(b.dir, nil, "git", "clean", "-qf")
	b.warmCaches()
}

func (b *bench) measureArtifactEdit() {
	if b.scale > 0 {
		b.measureEdit(func(n int64) {
			writeFile(b.dir, "spec/p7/r3.yaml", requirementFormat, 7, 3, fmt.Sprint("add ", n, " to"))
		})
	}
}

// measurePackageEdit changes the test binary, so that its tests must run.
func (b *bench) measurePackageEdit() {
	name := strings.TrimSpace(runCommand(filepath.Join(b.dir, b.editedPackage), nil, "go", "list", "-f={{.Name}}"))
	applyEdit := func(n int64) {
		writeFile(b.dir, b.editedPackage+"/edited.go", "package %s\n\nvar Edited int64\n\nfunc init() { Edited += %d; if Edited == 0 { panic(0) } }\n", name, n)
	}
	applyEdit(time.Now().UnixNano())
	executedTests := regexp.MustCompile(`go\.test:\S+`).FindAllString(b.runWarrant("validate", "--cache-stats"), -1)
	b.printRow("tests that ran", strings.ReplaceAll(strings.Join(executedTests, " "), "go.test:", ""), "", "", "")
	b.measureEdit(applyEdit)
}

func (b *bench) measureEmptyMemo() {
	b.printComparison([]candidate{b.newCLICandidate(func() { b.runWarrant("cache", "clean") })}, candidate{"Go, -count=1", nil, func() { b.runGoChecks("-count=1") }})
}

func (b *bench) measureNewClone() {
	clones := must(os.MkdirTemp(filepath.Dir(b.dir), "clones"))
	defer os.RemoveAll(clones)
	clone := *b
	createClone := func() {
		clone.dir = must(os.MkdirTemp(clones, ""))
		runCommand(".", nil, "git", "clone", "-q", b.dir, clone.dir)
	}
	b.printComparison([]candidate{clone.newCLICandidate(createClone)}, clone.newGoCandidate(createClone))
}
