package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/project/internal/stub"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// A Generation is the stubs that a project lacks.
type Generation struct {
	Files []Stub `json:"files"`
	// Refused says, for each missing declaration that no stub can provide, why not.
	Refused []proof.Omission `json:"refused,omitempty"`
}

// A Stub is a new Go file.
type Stub struct {
	// Path is relative to the root, with forward slashes.
	Path     string   `json:"path"`
	Declares []string `json:"declares"`
	Content  string   `json:"content"`
}

// Generate writes the files that [Project.Stubs] returns. It never changes a file that exists.
func (p *Project) Generate(ctx context.Context) (Generation, error) { return p.planStubs(ctx, true) }

// Stubs returns new files that declare the aggregates, commands, tests and
// properties that artifacts name and the code lacks. They compile, and their claims
// stay open until they are filled in. It writes nothing.
func (p *Project) Stubs(ctx context.Context) (Generation, error) { return p.planStubs(ctx, false) }

func (p *Project) planStubs(ctx context.Context, write bool) (Generation, error) {
	g := Generation{Files: []Stub{}}
	config, err := p.readConfigContext(ctx)
	if err != nil {
		return g, err
	}
	graph, err := schema.Load(os.DirFS(p.root), getSpecDir(config.Config), p.opts.Kinds...)
	if err != nil {
		return g, err
	}
	if len(graph.Problems) > 0 {
		return g, fmt.Errorf("nothing was generated, since the specification has errors:\n%w", graph.Problems)
	}
	requests, err := listStubRequests(graph.Artifacts)
	if err != nil {
		return g, err
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return g, err
	}
	defer root.Close()
	files, refusals, err := stub.Plan(ctx, root, requests, p.isDeclared)
	for _, r := range refusals {
		g.Refused = append(g.Refused, proof.Omission{ID: formatSymbolName(r.Dir, r.Name), Reason: r.Reason})
	}
	for _, file := range files {
		if write {
			if err := stub.Write(root, file); err != nil {
				return g, err
			}
		}
		g.Files = append(g.Files, Stub(file))
	}
	return g, err
}

// testNamePattern splits a test's directory from its top-level name. The directory need not exist yet.
var testNamePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(.*?)\.((?:Test|Fuzz|Example)[^./]*)(?:/.*)?$`) })

func listStubRequests(artifacts []schema.Artifact) ([]stub.Request, error) {
	aggregates, err1 := schema.Select[schema.Aggregate](artifacts)
	requirements, err2 := schema.Select[schema.Requirement](artifacts)
	claims, err3 := schema.Select[schema.Claim](artifacts)
	var requests []stub.Request
	addTests := func(kind stub.Kind, slug, text string, names []string) {
		for _, name := range names {
			// The schema guarantees that every name matches.
			if parts := testNamePattern().FindStringSubmatch(name); parts != nil {
				requests = append(requests, stub.Request{Kind: kind, Dir: path.Join(".", parts[1]), Name: parts[2], Slug: slug, Text: text})
			}
		}
	}
	for _, a := range aggregates {
		dir, name, _ := strings.CutLast(a.Code, ".")
		dir = path.Join(".", dir)
		requests = append(requests, stub.Request{Kind: stub.Type, Dir: dir, Name: name, Slug: a.Slug, Text: a.Description})
		for _, command := range a.Commands {
			requests = append(requests, stub.Request{Kind: stub.Command, Dir: dir, Receiver: name, Name: command, Slug: a.Slug})
		}
		addTests(stub.Property, a.Slug, "A rejected command changes nothing.", a.Properties)
		for _, invariant := range a.Invariants {
			addTests(stub.Property, invariant.Slug, invariant.Text, invariant.Properties)
			addTests(stub.Test, invariant.Slug, invariant.Text, invariant.Tests)
		}
	}
	for _, r := range requirements {
		addTests(stub.Property, r.Slug, r.Text, r.Properties)
		addTests(stub.Test, r.Slug, r.Text, r.Tests)
	}
	for _, c := range claims {
		addTests(stub.Property, c.Slug, c.What, c.Properties)
		addTests(stub.Test, c.Slug, c.What, c.Tests)
	}
	return requests, errors.Join(err1, err2, err3)
}

func formatSymbolName(dir, name string) string {
	if dir == "." {
		return "." + name
	}
	return "./" + dir + "." + name
}

// isDeclared asks the type checker whether a package has a symbol.
func (p *Project) isDeclared(ctx context.Context, dir, symbol string) (bool, error) {
	claim := proof.Claim{ID: "generate.is_declared", What: "The symbol exists.", Why: "A stub would hide it.", Prevents: "Replacing working code."}
	probe := *p
	probe.opts.Extend = []Branch{func(_ context.Context, _ *proof.Pass, c *Catalog) ([]proof.Conclusion, error) {
		return []proof.Conclusion{claim.By(c.Code.Symbol(formatSymbolName(dir, symbol)))}, nil
	}}
	result, err := probe.Evaluate(ctx, Request{Only: []string{claim.ID}})
	if err != nil {
		return false, err
	}
	if status := result.Root.Find(claim.ID).Status; status != proof.Open {
		return status == proof.Holds, nil
	}
	return false, errors.New("the type may get it from one that it embeds, which cannot be told until the package builds")
}
