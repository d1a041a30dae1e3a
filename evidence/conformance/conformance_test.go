package conformance_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/conformance"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

func TestArtifactsSeparatesCauseAndRemedy(t *testing.T) {
	const defaultRemedy = "correct the file: `warrant schema KIND` prints what each kind allows"
	for _, c := range []struct{ text, detail, remedy string }{
		{"{kind: persona, slug: a}", `the field "name" is missing`, "add it"},
		{"{kind: persona, slug: a, nme: A}", `unknown field "nme"`, `did you mean "name"?`},
		{"{kind: persona, slug: a, name: A, name: B}", `duplicate key "name"; it is also on line 1`, defaultRemedy},
		{"{kind: persona, slug: a, name: A, 'x; y': 1}", `unknown field "x; y"; it can be kind, slug, description, name`, defaultRemedy},
		{"kind: caf\xe9", "the file is not UTF-8", "save it as UTF-8"},
	} {
		root := t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(root, "spec"), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(root, "spec", "a.yaml"), []byte(c.text), 0o666))
		claim := proof.Claim{ID: "c", What: "w", Why: "y", Prevents: "p"}.By(conformance.Artifacts(schema.NewFolder("spec")))
		result, err := proof.Evaluate(t.Context(), claim, proof.Options{Root: root})
		require.NoError(t, err)
		observations := result.Root.Evidence[0].Observations
		require.Len(t, observations, 1, c.text)
		assert.Equal(t, c.detail, observations[0].Detail)
		assert.Equal(t, c.remedy, observations[0].Remedy)
	}
}
