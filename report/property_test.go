package report_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/report"
)

// drawTree draws a judged tree whose few distinct causes are often shared.
func drawTree(t *rapid.T, id string, depth int) *proof.Node {
	n := &proof.Node{ID: id + ".x", What: "It is so."}
	composite := depth > 0 && rapid.Bool().Draw(t, "composite")
	for i := range rapid.IntRange(0, 3).Draw(t, "children") {
		if composite {
			n.Parts = append(n.Parts, drawTree(t, fmt.Sprint(id, i), depth-1))
			continue
		}
		e := &proof.Evidence{
			Rule:     fmt.Sprint(id, i),
			Kind:     rapid.SampledFrom([]proof.Kind{proof.Tooling, proof.UnitTest, proof.LLM}).Draw(t, "kind"),
			Error:    rapid.SampledFrom([]string{"", "", "", "it crashed"}).Draw(t, "error"),
			Expected: rapid.SampledFrom([][]string{nil, nil, {"a"}}).Draw(t, "expected"),
		}
		for range rapid.IntRange(0, 3).Draw(t, "observations") {
			e.Observations = append(e.Observations, proof.Observation{
				Outcome: rapid.SampledFrom([]proof.Outcome{proof.OK, proof.OK, proof.Skipped, proof.Failed}).Draw(t, "outcome"),
				Subject: rapid.SampledFrom([]string{"a", "b", ""}).Draw(t, "subject"),
				Detail:  rapid.SampledFrom([]string{"", "why", "why\nand how"}).Draw(t, "detail"),
			})
		}
		e.Status = e.Judge()
		n.Evidence = append(n.Evidence, e)
	}
	n.Status, n.Tags = n.Judge()
	return n
}

func TestEveryFormatPreservesStatus(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		require.NoError(t, seed.Set("1"))
	}
	rapid.Check(t, func(rt *rapid.T) {
		r := &proof.Result{Root: drawTree(rt, "c", 3)}
		renderAs := func(opts report.Options) string {
			var b strings.Builder
			require.NoError(rt, report.Write(&b, r, opts))
			return b.String()
		}
		all := renderAs(report.Options{All: true})
		var atomic [3]int
		for n := range r.Root.All() {
			require.Equal(rt, 1, strings.Count(all, fmt.Sprintf("%s %s [%s]", n.ID, n.Status.Mark(), n.Tags)))
			if len(n.Parts) == 0 {
				atomic[n.Status]++
			}
		}
		junit := renderAs(report.Options{Format: report.JUnit})
		require.Equal(rt, atomic[proof.Fails], strings.Count(junit, "<failure "))
		require.Equal(rt, atomic[proof.Open], strings.Count(junit, "<error "))

		for format, markers := range map[report.Format][2]string{
			report.Text: {" ✗", " ?"}, report.GitHub: {"::error ", "::warning "}, report.Markdown: {"\n❌", "\n❔"},
			report.SARIF: {`"level": "error"`, `"level": "warning"`}, report.HTML: {"status fails", "status open"},
		} {
			out := renderAs(report.Options{Format: format})
			failure, hasOpen := strings.Contains(out, markers[0]), strings.Contains(out, markers[1])
			require.Equal(rt, r.Root.Status == proof.Fails, failure, format)
			require.Equal(rt, r.Root.Status != proof.Holds, failure || hasOpen, format)
		}
	})
}
