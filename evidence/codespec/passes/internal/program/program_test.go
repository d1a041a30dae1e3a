package program_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/codespec/passes/internal/program"
)

func TestIsStandardCoversTheToolchain(t *testing.T) {
	output, err := exec.Command("go", "list", "std").Output()
	require.NoError(t, err)
	for path := range strings.FieldsSeq(string(output)) {
		assert.True(t, program.IsStandard(path), path)
	}
	assert.False(t, program.IsStandard("app/store"))
}
