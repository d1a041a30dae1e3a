package schema_test

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/encoding/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/schema"
)

func TestCertificateSchemas(t *testing.T) {
	var catalog schema.Catalog
	source, err := catalog.CUE(schema.CertificateName)
	require.NoError(t, err)
	generated, err := catalog.JSONSchema(schema.CertificateName)
	require.NoError(t, err)
	published, err := os.ReadFile("certificate.schema.json")
	require.NoError(t, err)
	require.JSONEq(t, string(generated), string(published), "run: warrant schema certificate --format json > schema/certificate.schema.json")

	ctx := cuecontext.New()
	extracted, err := jsonschema.Extract(ctx.CompileBytes(published), &jsonschema.Config{StrictFeatures: true})
	require.NoError(t, err)
	definitions := map[string]cue.Value{
		"CUE":         ctx.CompileBytes(source).LookupPath(cue.ParsePath("#Certificate")),
		"JSON Schema": ctx.BuildFile(extracted),
	}
	const vectors = "../certificate/testdata/vectors/"
	files, err := filepath.Glob(vectors + "valid-*.json")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for name := range strings.FieldsSeq("json-field-missing json-field-unknown json-control-character manifest-mode status-unknown tags-unknown-kind tree-no-claims tree-negative-count") {
		files = append(files, vectors+name+".json")
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		require.NoError(t, err)
		var bundle struct{ DSSEEnvelope struct{ Payload []byte } }
		require.NoError(t, json.Unmarshal(data, &bundle, json.MatchCaseInsensitiveNames(true)))
		for name, definition := range definitions {
			err := definition.Unify(ctx.CompileBytes(bundle.DSSEEnvelope.Payload)).Validate(cue.Concrete(true))
			assert.Equal(t, strings.HasPrefix(filepath.Base(file), "valid-"), err == nil, "%s, %s: %v", name, file, err)
		}
	}
}
