package size

import (
	"testing"

	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/proof/prooftest"
)

func TestMaxBytes(t *testing.T) {
	err := prooftest.TestSource(t.Context(), prooftest.Source{
		New:  func() proof.Primitive { return MaxBytes(Limit{Files: "static/*.js", Max: 8}) },
		Good: prooftest.Input{Files: map[string]string{"static/a.js": "run()"}},
		Bad: []prooftest.Input{
			{Files: map[string]string{"static/a.js": "run(); run()"}},
			{Files: map[string]string{"static/b.js": "run(); run()"}},
		},
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestMaxLines(t *testing.T) {
	err := prooftest.TestSource(t.Context(), prooftest.Source{
		New:  func() proof.Primitive { return MaxLines(Limit{Files: "*.txt", Max: 1}) },
		Good: prooftest.Input{Files: map[string]string{"a.txt": "1\n"}},
		Bad:  []prooftest.Input{{Files: map[string]string{"a.txt": "1\n2\n"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
}
