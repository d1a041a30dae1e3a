package passes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/codespec/passes"
	"github.com/warrantproof/warrant/evidence/codespec/passes/routes"
)

func TestPluginAcceptsLowerCasedKeys(t *testing.T) {
	suite, err := passes.Plugin(map[string]any{"routers": []any{map[string]any{"call": "m.Router.Add", "patharg": 1, "methodarg": 0}}})
	require.NoError(t, err)
	assert.Equal(t, []routes.Call{{Name: "m.Router.Add", PathArg: 1, MethodArg: new(0)}}, suite.Routers)
}

func TestPluginAcceptsNilSettings(t *testing.T) {
	suite, err := passes.Plugin(nil)
	require.NoError(t, err)
	assert.Zero(t, suite)
}

func TestPluginNamesUnknownNestedField(t *testing.T) {
	_, err := passes.Plugin(map[string]any{"routers": []any{map[string]any{"path": 1}}})
	assert.ErrorContains(t, err, `unknown field "path"`)
}
