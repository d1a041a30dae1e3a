package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

type repository struct {
	name          string
	module        string // to copy from the module cache, at the version that go.mod requires
	scale         int    // for a generated repository: 10,000 files and 2,000 requirements per unit
	editedPackage string // the directory of the package to edit
}

func listRepositories() []repository {
	return []repository{
		{name: "cobra", module: "github.com/spf13/cobra", editedPackage: "."},
		{name: "text", module: "golang.org/x/text", editedPackage: "search"},
		{name: "generated", scale: 1, editedPackage: "pkg/p199"},
		{name: "large", scale: 10, editedPackage: "pkg/p199"},
	}
}

func (r repository) create(dir string) {
	if r.module == "" {
		generateRepository(dir, r.scale)
	} else {
		runCommand(".", nil, "go", "mod", "download", r.module)
		exitOnError(os.CopyFS(dir, os.DirFS(strings.TrimSpace(runCommand(".", nil, "go", "list", "-m", "-f={{.Dir}}", r.module)))))
	}
	runCommand(dir, nil, "git", "init", "-q")
	runCommand(dir, nil, "git", "add", "-A")
	runCommand(dir, nil, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0", "commit", "-qm", "Start")
}

func writeFile(dir, name, format string, args ...any) {
	exitOnError(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
	exitOnError(os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, format, args...), 0o666))
}

const requirementFormat = "kind: requirement\nslug: r%d-%d\ntext: When order %[2]d arrives, the system shall %s it.\ntests: [./pkg/p%[1]d.TestCase%[2]d]\n"

// generateRepository writes 200 packages that import each other as a binary tree. Each
// has tests that read fixtures, a requirement for each test, and files that nothing reads.
func generateRepository(dir string, scale int) {
	writeFile(dir, "go.mod", "module example.com/generated\n\ngo 1.27\n")
	for p := range 200 {
		packageDir := fmt.Sprint("pkg/p", p)
		imports, base := "", "1"
		if p > 0 {
			imports, base = fmt.Sprintf("import \"example.com/generated/pkg/p%d\"\n", (p-1)/2), fmt.Sprintf("p%d.Sum0(n)", (p-1)/2)
		}
		for f := range 4 {
			writeFile(dir, fmt.Sprintf("%s/f%d.go", packageDir, f), "package p%d\n%s\nfunc Sum%d(n int) int { return n + %s }\n", p, imports, f, base)
		}
		tests := fmt.Sprintf("package p%d\n\nimport (\n\"os\"\n\"testing\"\n)\n", p)
		for t := range 10 * scale {
			tests += fmt.Sprintf("\nfunc TestCase%d(t *testing.T) {\ndata, err := os.ReadFile(\"testdata/%[1]d.txt\")\n"+
				"if err != nil || Sum%d(len(data)) <= len(data) {\nt.Fatal(err)\n}\n}\n", t, t%4)
			writeFile(dir, fmt.Sprintf("%s/testdata/%d.txt", packageDir, t), "order %d of package %d\n", t, p)
			writeFile(dir, fmt.Sprintf("spec/p%d/r%d.yaml", p, t), requirementFormat, p, t, "sum")
		}
		writeFile(dir, packageDir+"/p_test.go", "%s", tests)
		for n := range 30*scale - 5 {
			writeFile(dir, fmt.Sprintf("docs/p%d/%d.md", p, n), "# Page %d of %d\n%s", n, p, strings.Repeat("Some words.\n", 80))
		}
	}
}
