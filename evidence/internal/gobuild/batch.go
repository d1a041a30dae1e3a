package gobuild

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/evidence/internal/golist"
)

// A request asks a batch to process the package in dir.
type request struct {
	driver *Driver
	dir    string
	added  overlay
}

func (r request) getRequest() request { return r }

// A requestGroup is the requests that one go command serves.
type requestGroup struct {
	driver    *Driver
	indexes   []int
	arguments []string // one for each index
	added     overlay
	patch     envLogPatch
	// onlyLoads says that the command compiles nothing.
	onlyLoads bool
}

// groupRequests selects up to limit requests of the first one's module that are pairwise compatible.
func groupRequests[R interface{ getRequest() request }](requests []R, limit int, areCompatible func(a, b R) bool) requestGroup {
	g := requestGroup{driver: requests[0].getRequest().driver, added: overlay{}}
	g.indexes = golist.SelectCompatible(requests, limit, func(a, b R) bool {
		return a.getRequest().driver.module == b.getRequest().driver.module && (areCompatible == nil || areCompatible(a, b))
	})
	for _, i := range g.indexes {
		r := requests[i].getRequest()
		g.arguments = append(g.arguments, g.driver.Argument(r.dir))
		maps.Copy(g.added, r.added)
	}
	return g
}

// A commandOutput is all that a go command printed.
type commandOutput struct {
	stdout bytes.Buffer
	stderr string
	ok     bool
}

// runList lists the group's packages and their dependencies, and downloads the modules that are missing.
func (g requestGroup) runList(ctx context.Context, flags ...string) (*commandOutput, error) {
	g.onlyLoads = true
	return g.run(ctx, append([]string{"list", "-e", "-deps", "-pgo=off"}, flags...)...)
}

// run runs the go command with args, followed by the group's packages.
func (g requestGroup) run(ctx context.Context, args ...string) (*commandOutput, error) {
	cmd, err := g.driver.newCommand(g.added, g.patch, slices.Concat(args, g.arguments)...)
	if err != nil {
		return nil, err
	}
	// A credential helper may need any variable, and none changes a listing, unless a wrapper of go reads it.
	if g.onlyLoads && !g.driver.toolchain.IsShim {
		cmd.Env = append(command.NewFullEnv(g.driver.pass).Environ(), cmd.Env...)
	}
	output := new(commandOutput)
	cmd.Stdout = &output.stdout
	result, err := command.Run(ctx, cmd)
	if output.stderr, output.ok = result.Stderr.String(), result.OK(); err == nil && result.Signal != "" {
		err = fmt.Errorf("go %s was %s", args[0], result.Status())
	}
	if err == nil && !output.ok {
		err = findResourceError(output.stderr)
	}
	return output, err
}
