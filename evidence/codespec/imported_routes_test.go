package codespec_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/codespec"
	"github.com/warrantproof/warrant/evidence/tooling"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/proof"
)

// The go command ignores _deps, so its module is a dependency and no part of the project.
const dependencies = `
-- go.mod --
module example.com/m

go 1.27

require example.com/dep v0.0.0

replace example.com/dep => ./_deps
-- _deps/go.mod --
module example.com/dep

go 1.27
-- _deps/trace/trace.go --
package trace

import web "net/http"

const path = "/debug/requests"

func init() {
	web.DefaultServeMux.Handler(new(web.Request))
	register()
}

func register() { web.HandleFunc(path, web.NotFound) }

func Health()              { web.DefaultServeMux.Handle("GET /healthz", web.NotFoundHandler()) }
func Expose(path string)   { web.Handle(path, web.NotFoundHandler()) }
func Handler() web.Handler { return web.DefaultServeMux }
-- _deps/rpc/rpc.go --
package rpc

import _ "example.com/dep/trace"
-- _deps/auto/auto.go --
package auto

import "example.com/dep/trace"

func init() { trace.Health() }
-- _deps/router/router.go --
package router

import "net/http"

type Router struct{}

func (*Router) ServeHTTP(http.ResponseWriter, *http.Request) {}
func (*Router) Get(path string, h http.HandlerFunc)          {}
func (*Router) Start(address string)                         {}
`

func formatProgram(imports, body string) string {
	return fmt.Sprintf("-- main.go --\npackage main\n\nimport (\"net/http\"; %s)\n\nvar own = http.NewServeMux()\n\nfunc main() { %s }\n", imports, body)
}

// evaluateRoutes returns the status, then what is not ok: an undeclared route, a missing page, or "?".
func evaluateRoutes(tree *gotree.Tree, pages ...string) string {
	result := tree.Evaluate(func(w *tooling.Workspace) gotree.Sources {
		var declared []codespec.Page
		for _, page := range pages {
			declared = append(declared, codespec.Page{Route: page})
		}
		return gotree.Sources{"c": codespec.New(w).Routes(declared)}
	})
	node := result.Root.Find("c")
	var subjects []string
	for _, o := range node.Evidence[0].Observations {
		switch o.Outcome {
		case proof.Failed:
			subjects = append(subjects, o.Subject)
		case proof.Skipped:
			subjects = append(subjects, "?")
		}
	}
	slices.Sort(subjects)
	return strings.Join(slices.Concat([]string{node.Status.String()}, slices.Compact(subjects)), ", ") + node.Evidence[0].Error
}

func TestRoutesThatDependenciesRegister(t *testing.T) {
	t.Parallel()
	const (
		expvar, trace = `_ "expvar"`, `"example.com/dep/trace"`
		serveDefault  = `http.Handle("/a", nil); http.ListenAndServe("", nil)`
		fillOwn       = `own.Handle("/a", nil); `
	)
	tree := gotree.New(t, dependencies)
	for _, c := range []struct{ name, imports, body, expected string }{
		{"standard library", expvar, serveDefault, "fails, GET /debug/vars"},
		{"transitive import", `_ "example.com/dep/rpc"`, serveDefault, "fails, /debug/requests"},
		{"call in an initializer", `_ "example.com/dep/auto"`, serveDefault, "fails, /debug/requests, GET /healthz"},
		{"call in the project", trace, "trace.Health(); " + serveDefault, "fails, /debug/requests, GET /healthz"},
		{"variable path", trace, `trace.Expose("/b"); trace.Handler(); ` + serveDefault, "fails, /debug/requests, ?"},
		{"own mux", expvar, fillOwn + `http.ListenAndServe("", own)`, "holds"},
		{"no server", expvar, fillOwn, "holds"},
		{"second server", expvar, fillOwn + `go http.ListenAndServe("", nil); http.ListenAndServe("", own)`, "fails, GET /debug/vars"},
		{"server without a handler", expvar, fillOwn + `new(http.Server).ListenAndServe(); http.ListenAndServe("", own)`, "fails, GET /debug/vars"},
		{"handler set later", expvar, fillOwn + `s := new(http.Server); s.Handler = own; go func() { s.ListenAndServe() }()`, "holds"},
		{"handler that may be nil", expvar, fillOwn + `serve := func(h http.Handler) { http.ListenAndServe("", h) }; serve(own); serve(nil)`, "open, ?"},
		{"mounted", expvar + `; _ "example.com/dep/rpc"`, fillOwn + `own.Handle("/debug/vars", http.DefaultServeMux); http.ListenAndServe("", own)`, "fails, GET /debug/vars"},
		{"undescribed router", `"example.com/dep/router"`, fillOwn + `new(router.Router).Get("/b", nil)`, "open, ?"},
		{"other method of a router", `"example.com/dep/router"`, fillOwn + `new(router.Router).Start(":80")`, "holds"},
	} {
		tree.Write(formatProgram(c.imports, c.body))
		assert.Equal(t, c.expected, evaluateRoutes(tree, "/a"), c.name)
	}

	tree.Write(formatProgram(`_ "example.com/dep/rpc"`, serveDefault))
	assert.Equal(t, "holds", evaluateRoutes(tree, "/a", "/debug/requests"))
	tree.Replace("_deps/trace/trace.go", "/debug/requests", "/debug/events")
	assert.Equal(t, "fails, /debug/events, /debug/requests", evaluateRoutes(tree, "/a", "/debug/requests"))

	tree.Write(formatProgram("", serveDefault) + "-- metrics/metrics.go --\npackage metrics\n\nimport _ \"expvar\"\n")
	assert.Equal(t, "holds", evaluateRoutes(tree, "/a"), "the server does not import metrics")
	tree.Write(formatProgram(`_ "example.com/m/metrics"`, serveDefault))
	assert.Equal(t, "fails, GET /debug/vars", evaluateRoutes(tree, "/a"))
}

func TestStandardRoutesAreThoseOfTheToolchain(t *testing.T) {
	t.Parallel()
	// The program prints the patterns that the default mux really has.
	tree := gotree.New(t, formatProgram(`_ "expvar"; _ "net/http/pprof"; "net/rpc"; "fmt"; "reflect"`, `rpc.HandleHTTP()
		if own == nil { http.ListenAndServe("", nil) }
		index := reflect.ValueOf(http.DefaultServeMux).Elem().FieldByName("index")
		for _, patterns := range index.FieldByName("segments").Seq2() { for _, p := range patterns.Seq2() { fmt.Println(p.Elem().FieldByName("str")) } }
		for _, p := range index.FieldByName("multis").Seq2() { fmt.Println(p.Elem().FieldByName("str")) }`))
	cmd := exec.Command("go", "run", ".")
	cmd.Dir = tree.Root
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Equal(t, "holds", evaluateRoutes(tree, strings.Split(strings.TrimSpace(string(output)), "\n")...))
}

func TestHeadAndFinalSlash(t *testing.T) {
	t.Parallel()
	tree := gotree.New(t, formatProgram("", `api := http.NewServeMux(); api.Handle("/v1/a", nil); api.Handle("HEAD /v1/b", nil); own.Handle("GET /v1/", api)
		own.Handle("GET /static/", nil); own.Handle("POST /files/{name...}", nil); own.Handle("GET /docs/{$}", nil)`))
	assert.Equal(t, "holds", evaluateRoutes(tree,
		"GET /v1/a", "HEAD /v1/a", "HEAD /v1/b", "GET /static/{file...}", "HEAD /static/*", "GET /static/{$}", "POST /files/", "GET /docs/"))
	assert.Equal(t, "fails, GET /docs/{$}, GET /docs/{rest...}, GET /static/, GET /v1/a, HEAD /files/", evaluateRoutes(tree,
		"HEAD /v1/a", "HEAD /v1/b", "GET /static/{$}", "POST /files/", "HEAD /files/", "GET /docs/{rest...}"))
}
