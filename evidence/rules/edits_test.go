package rules_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// After any edit, a run with the memo gives the same statuses, messages and positions as one without.
func TestRandomEditsNeverLeaveAStaleFinding(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			root, files := writeSpec(t, 200) // several groups of files
			e := editor{t, rand.New(rand.NewPCG(seed, 7)), root, files}
			m, hits := &memo.Local{Dir: t.TempDir()}, 0
			for i := range 25 {
				edit := e.applyRandomEdit()
				actual, expected := evaluateEditedSpec(t, root, m), evaluateEditedSpec(t, root, nil)
				for j, fresh := range expected.Root.Evidence {
					replayed := actual.Root.Evidence[j]
					require.Empty(t, fresh.Error, fresh.Rule)
					require.Equal(t, fresh.Observations, replayed.Observations, "%s after edit %d: %s", fresh.Rule, i, edit)
					require.Equal(t, fresh.Status, replayed.Status)
				}
				hits += actual.Stats.Hits
			}
			require.Positive(t, hits)
		})
	}
}

// evaluateEditedSpec evaluates the built-in evidence, a custom rule, and a source that reports
// each requirement's position.
func evaluateEditedSpec(t *testing.T, root string, m proof.Memo) *proof.Result {
	spec := schema.NewFolder("spec")
	positions := proof.Rule{ID: "positions", Kind: proof.Schema}.Func(func(_ context.Context, p *proof.Pass) error {
		all, err := schema.All[schema.Requirement](p, spec)
		for _, r := range all {
			p.Report(r.At("text").Observe(proof.Observation{Outcome: proof.OK, Subject: r.Slug, Detail: r.Text}))
		}
		return err
	})
	wording := newCustomProgram(`violation(R, "is vague") :- requirement.text(R, Text), :string:contains(Text, "should").`).Over(spec)
	return evaluateSpec(t, root, m, append(newBuiltinEvidence(spec), positions, wording))
}

type editor struct {
	*testing.T
	*rand.Rand
	root  string
	files []string
}

func (e editor) pickRandom(list ...string) string { return list[e.IntN(len(list))] }

func (e editor) writeFile(name, text string) {
	require.NoError(e, os.WriteFile(filepath.Join(e.root, name), []byte(text), 0o666))
}

// applyRandomEdit chooses among a few files, so that it often moves or fixes an error from an earlier edit.
func (e editor) applyRandomEdit() string {
	name := e.files[50*e.IntN(3)+[]int{0, 2, 6, 7, 8}[e.IntN(5)]]
	data, _ := os.ReadFile(filepath.Join(e.root, name)) // It may have been deleted.
	text := string(data)
	kind := e.pickRandom("move", "move", "change", "change", "change", "copy", "rename", "delete", "custom", "define", "restore")
	switch kind {
	case "move":
		e.writeFile(name, strings.ReplaceAll(text, ", ", e.pickRandom(",\n ", ",  ")))
	case "change":
		e.writeFile(name, strings.NewReplacer([][]string{
			{"shall", "should"}, {`"c`, `"cc`, `"p`, `"q`}, {`"text"`, `"words"`, `"name"`, `"title"`}, {": 2,", ": 3,", "}\n", ""},
		}[e.IntN(4)]...).Replace(text))
	case "copy":
		e.writeFile(fmt.Sprintf("spec/%d-copy.yaml", e.IntN(200)), text)
	case "rename":
		_ = os.Rename(filepath.Join(e.root, name), filepath.Join(e.root, e.pickRandom(e.files...)))
	case "delete":
		_ = os.Remove(filepath.Join(e.root, name))
	case "custom":
		e.writeFile(name, `{"kind": "risk", "slug": "risk", "owner": "`+e.pickRandom("p0", "c0", "nobody")+`"}`)
	case "define":
		e.writeFile("spec/risk.kind.cue", e.pickRandom("owner?: #Slug @ref(persona)", "owner?: #Slug @ref(capability)", "owner?: int", "owner?: ("))
	case "restore":
		require.NoError(e, os.RemoveAll(filepath.Join(e.root, "spec")))
		fillSpec(e, e.root, len(e.files))
	}
	return kind + " " + name
}
