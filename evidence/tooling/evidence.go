package tooling

import (
	"context"
	"fmt"

	"github.com/warrantproof/warrant/evidence/internal/gobuild"
	"github.com/warrantproof/warrant/evidence/internal/nolint"
	"github.com/warrantproof/warrant/proof"
)

// Builds returns the evidence that pkg and its tests compile, and that they and a main package link.
func (w *Workspace) Builds(pkg Package) proof.Primitive {
	t := w.Target(pkg)
	return proof.Rule{ID: "build:" + t.ID, Kind: proof.Tooling, Group: t.ID}.Bind(t, checkBuild)
}

func checkBuild(_ context.Context, p *proof.Pass, t Target) error {
	build, err := gobuild.BuildAll(p, t)
	if err != nil {
		return err
	}
	if len(build.Problems) == 0 {
		p.OK(t.ID)
	}
	for _, problem := range build.Problems {
		p.Report(problem)
	}
	return nil
}

// Vet returns the evidence that go vet finds nothing in pkg or its tests. A
// finding under //nolint:govet is listed as exempt. A package that does not build is open.
func (w *Workspace) Vet(pkg Package) proof.Primitive {
	t := w.Target(pkg)
	return proof.Rule{ID: "vet:" + t.ID, Kind: proof.Tooling, Group: t.ID}.Bind(vetParams{t, w.settings.Vet}, checkVet)
}

type vetParams struct {
	target Target
	flags  []string
}

func checkVet(_ context.Context, p *proof.Pass, params vetParams) error {
	t := params.target
	// Vet compiles what the tests do. Running second, it finds that in Go's cache.
	binary, err := t.TestBinary().Get(p)
	if err != nil || len(binary.Problems) > 0 {
		for _, problem := range binary.Problems {
			problem.Outcome = proof.Skipped
			p.Report(problem)
		}
		return err
	}
	findings, err := gobuild.Vet(p, t, params.flags)
	if err != nil {
		for _, o := range findings {
			p.Report(o)
		}
		return err
	}
	isClean, waivers := true, nolint.Waivers{Pass: p, Name: "govet"}
	for _, o := range findings {
		if waivers.Covers(o.File, o.Line) {
			p.Exempt(fmt.Sprintf("vet:%s:%s", o.File, o.Subject), fmt.Sprintf("//nolint:govet, line %d", o.Line))
			continue
		}
		isClean, o.Reproduce = false, t.Reproduce("vet", params.flags...)
		p.Report(o)
	}
	if isClean {
		p.OK(t.ID)
	}
	return nil
}

// Omits returns evidence that only reports a skip, with the reason why pkg is not built, or not wholly.
// A claim on it that is [proof.Claim.Optional] is listed as untested.
func (w *Workspace) Omits(pkg ExcludedPackage) proof.Primitive {
	return proof.Rule{ID: "unbuilt:" + pkg.ID, Kind: proof.Tooling, Group: pkg.ID}.Bind(pkg.Reason, reportOmission)
}

func reportOmission(_ context.Context, p *proof.Pass, reason string) error {
	p.MarkPure()
	p.Report(proof.Observation{Outcome: proof.Skipped, Detail: reason})
	return nil
}
