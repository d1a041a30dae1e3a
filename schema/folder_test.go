package schema_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// queryKind calls All, and Get with a missing slug and with a page's slug. It
// returns their errors and the ids of the tasks that ran.
func queryKind[T schema.Typed](t *testing.T, files map[string]string, kinds ...schema.Kind) (errs [3]error, taskIDs []string) {
	t.Helper()
	root := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(root, "spec"), 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(root, "spec", "home.yaml"), []byte("{kind: page, slug: home, route: /}"), 0o666))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(root, "spec", name), []byte(text), 0o666))
	}
	spec := schema.NewFolder("spec", kinds...)
	query := proof.Rule{ID: "query", Kind: proof.Schema}.Func(func(_ context.Context, p *proof.Pass) error {
		_, errs[0] = schema.All[T](p, spec)
		_, errs[1] = schema.Get[T](p, spec, "missing")
		_, errs[2] = schema.Get[T](p, spec, "home")
		return nil
	})
	result, err := proof.Evaluate(t.Context(), proof.Claim{ID: "c", What: "w", Why: "y", Prevents: "p"}.By(query), proof.Options{Root: root})
	require.NoError(t, err)
	for _, miss := range result.Stats.Misses {
		taskIDs = append(taskIDs, miss.ID)
	}
	return errs, taskIDs
}

func TestUndefinedKindIsAnError(t *testing.T) {
	for expected, files := range map[string]map[string]string{
		`unknown kind "risk"; it can be persona, pain-point`: nil,
		`unknown kind "risk"; did you mean "risks"?`:         {"risks.kind.cue": "level?: int"},
	} {
		errs, _ := queryKind[risk](t, files)
		for _, err := range errs {
			assert.ErrorContains(t, err, expected)
		}
	}
}

func TestDefinedKindWithoutArtifactsIsNotAnError(t *testing.T) {
	for _, definition := range []string{"level?: int", "level?: ("} {
		errs, _ := queryKind[risk](t, map[string]string{"risk.kind.cue": definition})
		assert.Zero(t, errs, definition)
		errs, _ = queryKind[risk](t, nil, schema.Kind{Name: "risk", Source: definition})
		assert.Zero(t, errs, definition)
	}
}

func TestBuiltinKindDoesNotReadCustomKinds(t *testing.T) {
	errs, taskIDs := queryKind[schema.Flow](t, map[string]string{"risk.kind.cue": "level?: int"})
	assert.Zero(t, errs)
	assert.Contains(t, taskIDs, "spec.index")
	assert.NotContains(t, taskIDs, "spec.kinds")
}

type lookupParams struct {
	spec *schema.Folder
	slug string
}

func (l lookupParams) Label() string { return l.slug }

var lookupRule = proof.Define("lookup", proof.Schema, func(_ context.Context, p *proof.Pass, params lookupParams) error {
	artifact, err := params.spec.Lookup(p, params.slug)
	if artifact == nil || artifact.Invalid {
		p.Failf(params.slug, "it is missing or invalid")
	} else {
		p.OK(params.slug)
	}
	return err
})

// A lookupFixture evaluates lookups in one directory, with one memo.
type lookupFixture struct {
	*testing.T
	root string
	memo proof.Memo
}

func newLookupFixture(t *testing.T) lookupFixture {
	return lookupFixture{t, t.TempDir(), &memo.Local{Dir: t.TempDir()}}
}

func (f lookupFixture) writeFile(name, text string) {
	require.NoError(f, os.WriteFile(filepath.Join(f.root, name), []byte(text), 0o666))
}

// evaluateLookup looks up the slug b.
func (f lookupFixture) evaluateLookup(kinds ...schema.Kind) (status proof.Status, startedIDs []string) {
	claim := proof.Claim{ID: "c", What: "w", Why: "y", Prevents: "p"}.By(lookupRule(lookupParams{schema.NewFolder(".", kinds...), "b"}))
	result, err := proof.Evaluate(f.Context(), claim, proof.Options{Root: f.root, Memo: f.memo, OnEvent: func(event proof.Event) {
		if event.Kind == proof.Started {
			startedIDs = append(startedIDs, event.ID)
		}
	}})
	require.NoError(f, err)
	return result.Root.Status, startedIDs
}

func TestLookupDependsOnOneSlug(t *testing.T) {
	f := newLookupFixture(t)
	f.writeFile("a.yaml", "{kind: persona, slug: a, name: A}")
	status, _ := f.evaluateLookup()
	assert.Equal(t, proof.Fails, status)

	f.writeFile("b.yaml", "{kind: persona, slug: b, name: B}")
	status, _ = f.evaluateLookup()
	assert.Equal(t, proof.Holds, status)

	f.writeFile("c.yaml", "{kind: persona, slug: c, name: C}")
	_, startedIDs := f.evaluateLookup()
	assert.Contains(t, startedIDs, "spec.index")
	assert.NotContains(t, startedIDs, "spec.artifact b")
	assert.NotContains(t, startedIDs, "lookup:b")

	require.NoError(t, os.Remove(filepath.Join(f.root, "b.yaml")))
	status, _ = f.evaluateLookup()
	assert.Equal(t, proof.Fails, status)
}

func TestChangedKindReparsesOnlyFilesWithCustomKinds(t *testing.T) {
	f := newLookupFixture(t)
	f.writeFile("a.yaml", "{kind: persona, slug: a, name: A}")
	f.writeFile("b.yaml", "{kind: risk, slug: b, level: 1}")
	status, _ := f.evaluateLookup(schema.Kind{Name: "risk", Source: "level!: int"})
	assert.Equal(t, proof.Holds, status)

	status, startedIDs := f.evaluateLookup(schema.Kind{Name: "risk", Source: "level!: string"})
	assert.Equal(t, proof.Fails, status)
	assert.Contains(t, startedIDs, "spec.parse b.yaml with custom kinds")
	assert.NotContains(t, startedIDs, "spec.parse a.yaml")
}
