// Package passes gathers Warrant's analyzers for other drivers, such as go vet
// and golangci-lint. Each analyzer is an ordinary one, in a package of its own
// below this one.
package passes

import (
	"encoding/json/v2"
	"errors"
	"fmt"

	"golang.org/x/tools/go/analysis"

	"github.com/warrantproof/warrant/evidence/codespec/passes/canfail"
	"github.com/warrantproof/warrant/evidence/codespec/passes/mutation"
	"github.com/warrantproof/warrant/evidence/codespec/passes/routes"
	"github.com/warrantproof/warrant/evidence/codespec/passes/symbols"
)

// A Suite is the settings of the analyzers. It implements the LinterPlugin
// interface of golangci-lint's module plugins.
type Suite struct {
	// Aggregates lists types, as "import/path.Type", whose methods must not write and then fail.
	Aggregates []string `json:"aggregates"`
	// Require lists symbols, as "import/path.Name", that must exist.
	Require []string `json:"require"`
	// Routers describes routers other than net/http, chi and gin.
	Routers []routes.Call `json:"routers"`
}

// Plugin decodes a Suite from the settings that golangci-lint passes to a plugin.
func Plugin(settings any) (Suite, error) {
	var suite Suite
	text, err := json.Marshal(settings, json.Deterministic(true))
	if err == nil {
		// golangci-lint lower-cases the keys of its configuration.
		err = json.Unmarshal(text, &suite, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true))
	}
	// The wording of package json's errors is deliberately unstable.
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		err = fmt.Errorf("json: unknown field %q", semantic.JSONPointer.LastToken())
	}
	if err != nil {
		return Suite{}, fmt.Errorf("settings of the warrant linter: %w", err)
	}
	return suite, nil
}

// Analyzers returns every built-in analyzer.
func (s Suite) Analyzers() []*analysis.Analyzer {
	return []*analysis.Analyzer{mutation.New(s.Aggregates...), symbols.New(s.Require...), routes.New(s.Routers...), canfail.New()}
}

// BuildAnalyzers is [Suite.Analyzers] for golangci-lint.
func (s Suite) BuildAnalyzers() ([]*analysis.Analyzer, error) { return s.Analyzers(), nil }

// GetLoadMode tells golangci-lint that the analyzers need type information.
func (Suite) GetLoadMode() string { return "typesinfo" }
