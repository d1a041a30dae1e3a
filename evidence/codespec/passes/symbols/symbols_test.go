package symbols_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/warrantproof/warrant/evidence/codespec/passes/symbols"
)

func TestAnalyzer(t *testing.T) {
	analyzer := symbols.New("example.com/m/a.Room.Book", "example.com/m/a.Room.Gone", "example.com/m/b.Other")
	actual := map[string]string{}
	for name, symbol := range analysistest.Run(t, analysistest.TestData(), analyzer, "./a")[0].Result.(symbols.Result) {
		actual[name] = fmt.Sprint(symbol.Kind, " ", symbol.At, " ", symbol.Stub)
	}
	assert.Equal(t, map[string]string{
		"Room":        "type a.go:5 false",
		"Room.Closer": "field a.go:6 false",
		"Room.Close":  "method a.go:5 false",
		"Room.Beds":   "field a.go:7 false",
		"Room.Book":   "method a.go:10 false",
		"Room.Clean":  "method a.go:12 true",
		"Hotel":       "type a.go:15 true",
		"Desk":        "type a.go:17 false",
		"Store":       "interface a.go:19 false",
		"Store.Save":  "method a.go:19 false",
		"Max":         "const a.go:21 false",
	}, actual)
}
