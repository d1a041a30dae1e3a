package report

import (
	"slices"
	"strings"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/input"
	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/proof"
)

// maskResult returns a copy of r without secrets. Call it before truncating or escaping, which would keep a
// secret from matching. Claim ids and the paths in the manifest are unchanged, as in a certificate.
//
// Only [HTML] shows more of a collapsible claim than its id, counts and flaky tests, so the other formats copy few of those claims.
func maskResult(r *proof.Result, format Format) *proof.Result {
	m := masker{r}
	return &proof.Result{
		Root: m.maskNode(r.Root, format == HTML), Exempt: mapSlice(r.Exempt, m.maskOmission), Untested: mapSlice(r.Untested, m.maskOmission),
		Warnings: mapSlice(r.Warnings, r.Mask), Manifest: r.Manifest, Ignored: r.Ignored,
	}
}

func maskChanges(r *proof.Result, d *certificate.Difference) *certificate.Difference {
	if d == nil {
		return nil
	}
	mask := func(c certificate.Change) certificate.Change {
		masker{r}.maskStrings(&c.Subject, &c.Detail)
		return c
	}
	return &certificate.Difference{Weakened: mapSlice(d.Weakened, mask), Other: mapSlice(d.Other, mask)}
}

func mapSlice[A, B any](list []A, f func(A) B) []B {
	out := make([]B, len(list))
	for i, a := range list {
		out[i] = f(a)
	}
	return out
}

type masker struct{ result *proof.Result }

func (m masker) maskStrings(texts ...*string) {
	for _, text := range texts {
		if *text != "" {
			*text = m.result.Mask(*text)
		}
	}
}

// maskMap masks the values of in, and the keys too, except those that reports look up.
func (m masker) maskMap(in map[string]string) map[string]string {
	if in == nil {
		return nil
	}
	out := make(map[string]string, len(in))
	for name, value := range in {
		if name != proof.FactFlaky && name != "model" && name != "text" {
			name = m.result.Mask(name)
		}
		out[name] = m.result.Mask(value)
	}
	return out
}

func (m masker) maskOmission(o proof.Omission) proof.Omission {
	m.maskStrings(&o.Reason)
	return o
}

func (m masker) maskNode(original *proof.Node, all bool) *proof.Node {
	if !all && outline.IsCollapsible(original) && len(outline.ListFlakyTests(original)) == 0 {
		return original
	}
	n := *original
	m.maskStrings(&n.What, &n.Why, &n.Prevents, &n.Justification.Explanation)
	n.Parts = mapSlice(n.Parts, func(part *proof.Node) *proof.Node { return m.maskNode(part, all) })
	n.Terms, n.Evidence = m.maskMap(n.Terms), mapSlice(n.Evidence, m.maskEvidence)
	return &n
}

func (m masker) maskEvidence(original *proof.Evidence) *proof.Evidence {
	e := *original
	m.maskStrings(&e.Rule, &e.Error)
	e.Expected, e.Observations = mapSlice(e.Expected, m.result.Mask), slices.Clone(e.Observations)
	for i := range e.Observations {
		o := &e.Observations[i]
		m.maskStrings(&o.Subject, &o.Detail, &o.Cause, &o.Remedy, &o.Skeleton, &o.Reproduce)
		if o.Facts = m.maskMap(o.Facts); !m.isInManifest(o.File) {
			m.maskStrings(&o.File)
		}
	}
	return &e
}

func (m masker) isInManifest(file string) bool {
	_, found := slices.BinarySearchFunc(m.result.Manifest, file, func(f proof.File, file string) int { return strings.Compare(f.Path, file) })
	return found
}

func isRepositoryPath(file string) bool {
	return input.IsUnderRoot(file)
}
