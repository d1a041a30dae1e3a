package warrant_test

import (
	"io/fs"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/internal/codeid"
)

const module = "github.com/warrantproof/warrant/"

// layers lists the public directories from the bottom up. Each may import those below it, and its own layer.
var layers = [][]string{{"proof"}, {"certificate", "schema"}, {"evidence", "memo"}, {"project", "ledger", "report"}, {"ui"}, {"cli"}, {"cmd", "examples"}}

func findLayer(pkg string) int {
	topDir, _, _ := strings.Cut(strings.TrimPrefix(pkg, module), "/")
	return slices.IndexFunc(layers, func(names []string) bool { return strings.HasPrefix(pkg, module) && slices.Contains(names, topDir) })
}

func TestImportsPointOneWay(t *testing.T) {
	output, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	require.NoError(t, err)
	deps := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		fields := strings.Fields(line)
		deps[strings.TrimPrefix(fields[0], module)] = fields[1:]
		for _, dep := range fields[1:] {
			if ownLayer := findLayer(fields[0]); ownLayer >= 0 {
				assert.LessOrEqual(t, findLayer(dep), ownLayer, "%s imports %s", fields[0], dep)
			}
		}
	}
	testSupport := []string{"internal/bench", "internal/gotree", "internal/s3test", "internal/testutil"}
	for pkg, list := range deps {
		if strings.HasPrefix(pkg, "internal/") && !slices.Contains(testSupport, pkg) {
			for _, dep := range list {
				assert.LessOrEqual(t, findLayer(dep), 0, "%s imports %s, which is above proof", pkg, dep)
			}
		}
	}
	assert.NotContains(t, deps["internal/engine"], module+"proof")
	for _, dep := range deps["project"] {
		// Otherwise a change to it would not change the id of the built-in sources.
		if dir, ok := strings.CutPrefix(dep, module); ok {
			_, err := fs.Stat(codeid.Source, dir)
			assert.NoError(t, err, "source.go does not embed %s", dir)
		}
	}
	for _, pkg := range []string{"proof", "proof/prooftest"} {
		require.NotEmpty(t, deps[pkg])
		for _, dep := range deps[pkg] {
			host, _, _ := strings.Cut(dep, "/")
			assert.True(t, strings.HasPrefix(dep, module) || !strings.Contains(host, "."), "%s imports %s, beyond the standard library", pkg, dep)
		}
	}
	require.NotEmpty(t, deps["certificate"])
	for _, dep := range deps["certificate"] {
		assert.NotRegexp(t, `^(cuelang\.org|modernc\.org|golang\.org/x/tools|net/http$)`, dep, "a verifier stays light")
	}
	assert.NotContains(t, deps["ledger"], module+"project")
}
