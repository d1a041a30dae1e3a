package rules_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/evidence/conformance"
	"github.com/warrantproof/warrant/evidence/rules"
	"github.com/warrantproof/warrant/memo"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// writeSpec writes a valid specification of n artifacts, one per file.
func writeSpec(tb testing.TB, n int) (root string, files []string) {
	root = tb.TempDir()
	return root, fillSpec(tb, root, n)
}

func fillSpec(tb testing.TB, root string, n int) (files []string) {
	require.NoError(tb, os.Mkdir(filepath.Join(root, "spec"), 0o777))
	group := []string{
		`"kind": "persona", "slug": "p%[1]d", "name": "A guest"`,
		`"kind": "pain-point", "slug": "pp%[1]d", "text": "Deposits are lost.", "personas": ["p%[1]d"]`,
		`"kind": "user-goal", "slug": "ug%[1]d", "text": "Cancel freely.", "persona": "p%[1]d", "painPoints": ["pp%[1]d"]`,
		`"kind": "product-goal", "slug": "pg%[1]d", "text": "Guests book early.", "userGoals": ["ug%[1]d"]`,
		`"kind": "capability", "slug": "c%[1]d", "text": "Cancel a booking."`,
		`"kind": "feature", "slug": "f%[1]d", "name": "Cancellation", "productGoals": ["pg%[1]d"], "capabilities": ["c%[1]d"]`,
		`"kind": "flow", "slug": "fl%[1]d", "feature": "f%[1]d", "steps": [{"number": 1, "text": "Open it."}, {"number": 2, "text": "Confirm."}]`,
		`"kind": "requirement", "slug": "ra%[1]d", "capability": "c%[1]d", "text": "When a guest cancels, the system shall refund.", "tests": [".TestA"]`,
		`"kind": "requirement", "slug": "rb%[1]d", "capability": "c%[1]d", "text": "The system shall keep a record.", "tests": [".TestB"]`,
		`"kind": "page", "slug": "pa%[1]d", "route": "GET /rooms/%[1]d"`,
	}
	for i := range n {
		files = append(files, fmt.Sprintf("spec/%d.json", i))
		text := fmt.Sprintf("{"+group[i%len(group)]+"}\n", i/len(group))
		require.NoError(tb, os.WriteFile(filepath.Join(root, files[i]), []byte(text), 0o666))
	}
	return files
}

// newBuiltinEvidence returns conformance, EARS and every built-in rule.
func newBuiltinEvidence(spec *schema.Folder) []proof.Primitive {
	evidence := []proof.Primitive{conformance.Artifacts(spec), conformance.EARS(spec)}
	for _, program := range []rules.Program{
		rules.References(), rules.UniqueSlugs(), rules.Orphans(), rules.Flows(), rules.Steps(), rules.DemoFiles(), rules.ClaimParts(), rules.Capabilities(),
	} {
		evidence = append(evidence, program.Over(spec))
	}
	return evidence
}

func evaluateSpec(tb testing.TB, root string, m proof.Memo, evidence []proof.Primitive) *proof.Result {
	claim := proof.Claim{ID: "c", What: "w", Why: "y", Prevents: "p"}
	result, err := proof.Evaluate(tb.Context(), claim.By(evidence...), proof.Options{Root: root, Memo: m})
	require.NoError(tb, err)
	return result
}

// requireSpecHolds requires the built-in evidence to hold.
func requireSpecHolds(tb testing.TB, root string, m proof.Memo) *proof.Result {
	result := evaluateSpec(tb, root, m, newBuiltinEvidence(schema.NewFolder("spec")))
	require.Equal(tb, proof.Holds, result.Root.Status)
	return result
}

// BenchmarkColdSpec checks a specification with an empty memo. With cue on PATH, it
// also reports the ratio of the time of `cue vet`, which checks only conformance, to
// its own.
func BenchmarkColdSpec(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			root, files := writeSpec(b, n)
			for b.Loop() {
				requireSpecHolds(b, root, &memo.Local{Dir: b.TempDir()})
			}
			elapsed := b.Elapsed() / time.Duration(b.N)
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys>>20), "MiB-from-OS")
			b.ReportMetric(float64(elapsed.Microseconds())/float64(n), "µs/artifact")
			if _, err := exec.LookPath("cue"); err != nil {
				return
			}
			definitions, err := new(schema.Catalog).CUE("")
			require.NoError(b, err)
			definitions = append(definitions, "#Any: #Persona | #PainPoint | #UserGoal | #ProductGoal | #Capability | #Feature | #Flow | #Requirement | #Page\n"...)
			require.NoError(b, os.WriteFile(filepath.Join(root, "kinds.cue"), definitions, 0o666))
			vet := exec.Command("cue", append([]string{"vet", "-c", "-d", "#Any", "kinds.cue"}, files...)...)
			vet.Dir = root
			start := time.Now()
			output, err := vet.CombinedOutput()
			require.NoError(b, err, "%s", output)
			b.ReportMetric(float64(time.Since(start))/float64(elapsed), "x-cue-vet")
		})
	}
}
