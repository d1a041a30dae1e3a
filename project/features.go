package project

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/clispec"
	"github.com/warrantproof/warrant/evidence/codespec"
	"github.com/warrantproof/warrant/evidence/codespec/passes/routes"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

func buildFeaturesBranch(ctx context.Context, p *proof.Pass, c *Catalog) ([]proof.Conclusion, error) {
	parts, err := c.findUnreadClaims(p, "features.are_read", "page", "command")
	if err != nil {
		return nil, err
	}
	for _, branch := range []Branch{buildPagesClaim, buildCommandsClaim, buildReviewClaims} {
		claims, err := branch(ctx, p, c)
		if err != nil {
			return nil, err
		}
		parts = append(parts, claims...)
	}
	if len(parts) == 0 {
		return nil, nil
	}
	return []proof.Conclusion{proof.Claim{
		ID:       "features.are_implemented",
		What:     "The pages, commands and flows that the project declares are there.",
		Why:      "A feature is real only if users can reach it.",
		Prevents: "Documenting what does not exist, and shipping what is not documented.",
	}.From(parts...)}, nil
}

func buildPagesClaim(_ context.Context, p *proof.Pass, c *Catalog) ([]proof.Conclusion, error) {
	declared, err := schema.All[schema.Page](p, c.Spec)
	if len(declared) == 0 {
		return nil, err
	}
	var pages []codespec.Page
	covered := map[string]string{}
	for _, page := range declared {
		covered["the page "+page.Route] = proof.Covered
		pages = append(pages, codespec.Page{Route: page.Route, Declared: toCodePosition(page.At("route"))})
	}
	var calls []routes.Call
	for _, r := range c.Config.Routers {
		calls = append(calls, routes.Call{
			Name: r.Call, Role: routes.Role(r.Role), PathArg: r.PathArg, MethodArg: r.MethodArg, Method: r.Method, RouterArg: r.RouterArg,
		})
		covered["router "+r.Call] = proof.Covered
	}
	return []proof.Conclusion{proof.Claim{
		ID:       "pages.match_router",
		What:     "Every declared page is a route that the code registers, and every route is a declared page.",
		Why:      "The routes are the surface that users, and attackers, can reach.",
		Prevents: "A page that answers 404, and an endpoint that nobody knows is there.",
		Terms:    covered,
	}.By(c.Code.Routes(pages, calls...))}, nil
}

func buildCommandsClaim(_ context.Context, p *proof.Pass, c *Catalog) ([]proof.Conclusion, error) {
	declared, err := schema.All[schema.Command](p, c.Spec)
	if len(declared) == 0 {
		return nil, err
	}
	commands, covered := map[string][]clispec.Command{}, map[string]string{}
	for _, command := range declared {
		position, dir := command.At("path"), path.Clean(command.Main)
		commands[dir] = append(commands[dir], clispec.Command{Path: command.Path, Flags: command.Flags, File: position.File, Line: position.Line})
		name := strings.Join(strings.Fields(dir+" "+command.Path), " ")
		covered["the command "+name] = proof.Covered
		for _, flag := range command.Flags {
			covered["the flag "+strings.TrimLeft(flag, "-")+" of "+name] = proof.Covered
		}
	}
	var evidence []proof.Primitive
	for _, dir := range slices.Sorted(maps.Keys(commands)) {
		program := clispec.Program{Main: strings.TrimSuffix("./"+dir, "/."), Commands: commands[dir], Env: c.Config.Env}
		for _, main := range slices.Sorted(maps.Keys(c.Config.Commands)) {
			if path.Clean(main) == dir {
				program.List = c.Config.Commands[main].List.Args()
				covered["listing of "+program.Main] = strings.Join(program.List, " ")
			}
		}
		evidence = append(evidence, clispec.Matches(c.Go, program))
	}
	return []proof.Conclusion{proof.Claim{
		ID:       "commands.match_binary",
		What:     "The built programs have the declared commands and flags, and no others.",
		Why:      "Scripts and manuals rely on the command line.",
		Prevents: "A documented command that is gone, and one that ships unannounced.",
		Justification: proof.Justification{
			Gap: proof.Soundness, Explanation: "A program assembles its commands as it starts, so reading its source would miss some.",
		},
		Terms: covered,
	}.By(evidence...)}, nil
}

func toCodePosition(p schema.Position) codespec.Position {
	return codespec.Position{File: p.File, Line: p.Line}
}
