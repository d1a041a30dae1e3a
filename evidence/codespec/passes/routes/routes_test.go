package routes_test

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/warrantproof/warrant/evidence/codespec/passes/routes"
)

// Each line of the test data that gives routes lists them in a "serves:" comment.
// Each directory in apps is a program, and the other packages make one library.
func TestLink(t *testing.T) {
	analyzer := routes.New(
		routes.Call{Name: "example.com/m/own.Router.On", MethodArg: new(1), PathArg: 2},
		routes.Call{Name: "example.com/m/own.Router.Any"},
		routes.Call{Name: "example.com/m/own.Router.Under", Role: routes.Group},
		routes.Call{Name: "example.com/m/own.Router.Attach", Role: routes.Mount, RouterArg: new(1)},
	)
	programs := map[string][]*analysistest.Result{}
	for _, run := range analysistest.Run(t, analysistest.TestData(), analyzer, "./...", "example.com/old") {
		if pkg := run.Action.Package; pkg.ID == pkg.PkgPath && !strings.HasSuffix(pkg.ID, ".test") {
			name := "library"
			if app, ok := strings.CutPrefix(pkg.ID, "example.com/m/apps/"); ok {
				name, _, _ = strings.Cut(app, "/")
			}
			programs[name] = append(programs[name], run)
		}
	}
	for name, runs := range programs {
		t.Run(name, func(t *testing.T) { checkLinkedRoutes(t, runs) })
	}
}

func checkLinkedRoutes(t *testing.T, runs []*analysistest.Result) {
	servesPattern := regexp.MustCompile(`serves: (.*?)( \*/.*)?$`)
	var results []*routes.Result
	var expected, actual []string
	for _, run := range runs {
		pkg := run.Action.Package
		stored, err := json.Marshal(run.Result)
		require.NoError(t, err)
		results = append(results, nil)
		require.NoError(t, json.Unmarshal(stored, &results[len(results)-1]))

		text, err := os.ReadFile(pkg.GoFiles[0])
		require.NoError(t, err)
		for i, line := range strings.Split(string(text), "\n") {
			if match := servesPattern.FindStringSubmatch(line); match != nil {
				for route := range strings.SplitSeq(match[1], ", ") {
					expected = append(expected, fmt.Sprint(pkg.PkgPath, ":", i+1, " ", route))
				}
			}
		}
	}
	for _, route := range routes.Link(results) {
		text := route.String()
		if route.Undecided != "" {
			text = "?"
			assert.NotEmpty(t, route.Remedy)
		}
		actual = append(actual, fmt.Sprint(route.Package, ":", route.At.Line, " ", text))
		if route.Path == "/api/rooms/" {
			assert.True(t, route.Serves("GET /api/rooms"), "chi serves a mounted index without its slash")
		}
	}
	assert.ElementsMatch(t, expected, actual)
}

func TestServes(t *testing.T) {
	for _, c := range []struct {
		method, path, page string
		expected           bool
	}{
		{"GET", "/rooms/{id}", "GET /rooms/{id}", true},
		{"GET", "/rooms/:room", "get  /rooms/{id}", true},
		{"GET", "/rooms/{id:[0-9]{2}}", "/rooms/{id}", true},
		{"", "/files/*", "GET /files/{name...}", true},
		{"GET", "/{$}", "GET /", true},
		{"GET", "/rooms/{id}", "POST /rooms/{id}", false},
		{"GET", "/rooms/{id}", "GET /rooms/new", false},
		{"GET", "/rooms/", "GET /rooms", false},
		{"GET", "/files/{name...}", "GET /files/{name}", false},
	} {
		assert.Equal(t, c.expected, routes.Route{Method: c.method, Path: c.path}.Serves(c.page), "%+v", c)
	}
}

func FuzzServes(f *testing.F) {
	f.Add("/a/{b:{c}/*d")
	f.Fuzz(func(t *testing.T, path string) {
		if len(strings.Fields(path)) == 1 && strings.TrimSpace(path) == path {
			assert.True(t, routes.Route{Path: path}.Serves(path))
		}
	})
}

// The flag's text is part of the analyzer's memo key, so an index of 0 must differ from an absent one.
func TestRoutersFlagRoundTrips(t *testing.T) {
	const text = `[{"call":"m.Router.Add","pathArg":1,"methodArg":0},{"call":"m.Router.Sub","role":"group","pathArg":0}]`
	flag := routes.New().Flags.Lookup("routers").Value
	require.NoError(t, flag.Set(text))
	assert.Equal(t, text, flag.String())
}
