package report

import (
	"github.com/warrantproof/warrant/internal/outline"
	"github.com/warrantproof/warrant/proof"
)

// Version is the format version of JSON reports. It changes when a field is removed or changes its meaning.
const Version = 1

// A Document is the [JSON] report. That of [WriteTodo] has only the first four fields.
type Document struct {
	Version int          `json:"version"`
	Status  proof.Status `json:"status"`
	// Partial means that Status covers only the selected claims, or a sparse checkout.
	Partial     bool               `json:"partial,omitzero"`
	Obligations []proof.Obligation `json:"obligations"`
	Opinions    []Opinion          `json:"opinions,omitempty"`
	Flaky       []FlakyTest        `json:"flaky,omitempty"`
	// Absent is [proof.Result.ListAbsent].
	Absent []proof.Omission `json:"absent,omitempty"`
	*proof.Result
	Cache *proof.Stats `json:"cache,omitempty"`
}

// An Opinion is a qualitative verdict.
type Opinion struct {
	Claim     string       `json:"claim"`
	Subject   string       `json:"subject,omitempty"`
	Verdict   proof.Status `json:"verdict"`
	Model     string       `json:"model"`
	Rationale string       `json:"rationale"`
}

// A FlakyTest is a subject of a claim that passed after failing on the same inputs.
type FlakyTest struct {
	Claim   string `json:"claim"`
	Subject string `json:"subject"`
}

func newTodo(r *proof.Result) Document {
	list := append([]proof.Obligation{}, r.Obligations()...) // never null
	return Document{Version: Version, Status: r.Root.Status, Partial: r.Root.Partial || r.IsSparse(), Obligations: list}
}

func newDocument(r *proof.Result, opts Options) Document {
	d := newTodo(r)
	d.Result, d.Absent = r, r.ListAbsent()
	d.Flaky = mapSlice(outline.ListFlakyTests(r.Root), func(test outline.FlakyTest) FlakyTest { return FlakyTest(test) })
	for n := range r.Root.All() {
		if len(n.Parts) > 0 || n.Tags&proof.Qualitative == 0 {
			continue
		}
		for _, f := range outline.New(&proof.Result{Root: n}).Findings {
			if f.Opinion() != "" {
				d.Opinions = append(d.Opinions, Opinion{n.ID, f.Subject, f.Status(), f.Facts["model"], f.Detail})
			}
		}
	}
	if opts.CacheStats {
		stats := r.Stats
		stats.Misses = append([]proof.Miss{}, stats.Misses...)
		d.Cache = &stats
	}
	return d
}
