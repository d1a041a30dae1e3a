package casefold_test

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/casefold"
)

func TestPatternIgnoresCaseAndEscapesMetacharacters(t *testing.T) {
	for name, expected := range map[string]bool{"É[1]*.yml": true, "é[1]*.YML": true, "é1*.yml": false, "é[1]x.yml": false} {
		isMatch, err := path.Match(casefold.Pattern("é[1]*.yml"), name)
		require.NoError(t, err)
		assert.Equal(t, expected, isMatch, name)
	}
}
