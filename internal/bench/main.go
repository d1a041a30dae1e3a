// Bench times Warrant beside its alternatives, and prints a table of ratios.
//
//	go run ./internal/bench [-dir DIR] [-cases REGEXP] [cobra] [text] [generated] [large]
//
// Run it from the repository, on an idle machine, and not as root, for whom one
// of cobra's tests fails. With turbo on PATH, it times Turborepo too.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/cli"
	"github.com/warrantproof/warrant/project"
)

func main() {
	log.SetFlags(0)
	dir := flag.String("dir", "", "keep the repositories in `directory`, so that Go's cache is warm next time")
	cases := flag.String("cases", "", "time only the situations that match `regexp`")
	peak := flag.Bool("peak", false, "validate the current directory, and print this process's peak memory")
	flag.Parse()
	if *peak {
		status := cli.Run(context.Background(), []string{"validate"}, nil, os.Stderr, os.Stderr, project.Options{})
		fmt.Print(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(must(os.ReadFile("/proc/self/status"))))[1])
		os.Exit(status)
	}
	if *dir == "" {
		*dir = must(os.MkdirTemp("", "bench"))
		defer os.RemoveAll(*dir)
	}
	*dir = must(filepath.Abs(*dir))
	warrant := filepath.Join(*dir, "warrant")
	runCommand(".", nil, "go", "build", "-o", warrant, "./cmd/warrant")

	fmt.Printf("%s, %s/%s, %d processors\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Println("| Repository | Situation | Warrant | Alternative | Its time | Ratio |\n|---|---|--:|---|--:|--:|")
	for _, r := range listRepositories() {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), r.name) {
			continue
		}
		b := &bench{repository: r, warrantPath: warrant, dir: filepath.Join(*dir, r.name), stateDir: filepath.Join(*dir, r.name+"-state")}
		b.prepareRepository()
		for _, s := range listSituations() {
			if regexp.MustCompile(*cases).MatchString(s.name) && (r.scale < 10 || !strings.Contains(s.name, "clone")) {
				b.situation = s.name
				s.measure(b)
			}
		}
	}
}

func must[T any](value T, err error) T {
	exitOnError(err)
	return value
}

func exitOnError(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
