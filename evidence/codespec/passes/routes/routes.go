// Package routes defines an analyzer that finds the HTTP routes that code
// registers with net/http, chi, gin or a router described by [Call] values.
//
// A route's full path depends on groups and mounts that may be in other packages,
// importers included, so the analyzer gives a [Result] for each package and [Link]
// joins them. A driver adds what dependencies register on net/http's default mux with
// [ImportedRoutes]. The analyzer's diagnostics are the registrations that are not constant.
package routes

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"go/token"
	"reflect"

	"golang.org/x/tools/go/analysis"
)

// A Role says what a call does.
type Role string

// The roles of a [Call].
const (
	Handle Role = "route" // registers a handler; also the meaning of an empty role
	Group  Role = "group" // creates a router with a path prefix
	Mount  Role = "mount" // attaches an existing router at a path prefix
)

// A Call describes one function or method of a router. Arguments are counted
// from 0, without the receiver.
type Call struct {
	// Name is "import/path.Func" or "import/path.Type.Method".
	Name string `json:"call"`
	Role Role   `json:"role,omitempty"`
	// PathArg holds the path or prefix. It is negative if there is none.
	PathArg int `json:"pathArg"`
	// MethodArg holds the HTTP method, or a slice of them.
	MethodArg *int `json:"methodArg,omitempty"`
	// Method is the HTTP method, where the call always registers the same one.
	Method string `json:"method,omitempty"`
	// RouterArg holds the mounted router, or the callback that registers a group's routes.
	RouterArg *int `json:"routerArg,omitempty"`

	servesHead bool // a GET route also serves HEAD
}

// Result holds the router flows and registrations of one package. It is input for [Link] only.
type Result struct {
	Package string
	Flows   []flow         `json:",omitempty"`
	Calls   []registration `json:",omitempty"`
	Gifts   []escape       `json:",omitempty"`

	ImportPath string
	Imports    []string `json:",omitempty"`
	// Imported holds what dependencies register on the default mux, at the import or call in this package.
	Imported []importedRoute `json:",omitempty"`
	// BareServers names the variable of each http.Server that is created without a Handler, and
	// ConfiguredServers that of each whose Handler is assigned later. An unknown one is "".
	BareServers, ConfiguredServers []string `json:",omitempty"`
}

// A source is an origin of a router value: a node, or a constructor call.
type source struct {
	Node string `json:",omitempty"`
	// Family is the router's package, if the node is a constructor call or an allocation.
	Family string `json:",omitempty"`
	// Prefix comes from groups, and Strip from http.StripPrefix.
	Prefix string `json:",omitempty"`
	Strip  string `json:",omitempty"`
	// Lost is the reason that the router or its prefix is unresolved, or "".
	Lost string `json:",omitempty"`
}

// A flow records that a node (a parameter, result, field or variable) can hold a source.
type flow struct {
	To   string
	From source
}

type registration struct {
	At     token.Position
	Family string
	Role   Role
	// Guess is set for an interface call that was matched only by name and signature.
	Guess           bool `json:",omitzero"`
	Router, Handler []source
	Method, Path    string
	Lost            string `json:",omitempty"`
	// Uncalled names the enclosing function of the call, if that function is unreachable.
	Uncalled string `json:",omitempty"`
	// Legacy is set for net/http in a module whose go version selects the pattern syntax of Go 1.21.
	Legacy bool `json:",omitzero"`
	// ServesHead is set if the method GET includes HEAD.
	ServesHead bool `json:",omitzero"`
}

// An escape is a router passed to a function of another package.
type escape struct {
	At              token.Position
	Package, Callee string
}

// New returns the analyzer, for the built-in routers and the described ones.
func New(described ...Call) *analysis.Analyzer {
	analyzer := &analysis.Analyzer{
		Name:       "constant_routes",
		Doc:        "report HTTP routes whose method or path is not constant",
		ResultType: reflect.TypeFor[*Result](),
	}
	calls := callList(described)
	analyzer.Flags.Var(&calls, "routers", "other routers, as a JSON `list` of calls")
	analyzer.Run = func(pass *analysis.Pass) (any, error) { return scanPackage(pass, newCatalog(calls)), nil }
	return analyzer
}

type callList []Call

func (l *callList) Set(text string) error {
	return json.Unmarshal([]byte(text), l, json.MatchCaseInsensitiveNames(true))
}

func (l *callList) String() string {
	if len(*l) == 0 {
		return ""
	}
	text, _ := json.Marshal(l, jsontext.AllowInvalidUTF8(true)) // strings and integers always encode
	return string(text)
}
