package git

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseEntries(f *testing.F) {
	f.Add("a.go")
	f.Add("H 100644 1 0\ta b\n")
	f.Add("? \x00S\x00")
	f.Fuzz(func(t *testing.T, path string) {
		for _, entry := range parseEntries(path) {
			require.NotEmpty(t, entry.Path)
		}
		if path == "" || strings.Contains(path, "\x00") {
			return
		}
		require.Equal(t, []Entry{
			{Path: path, Mode: "100644", Object: "ab"},
			{Path: path, Mode: "160000", Object: "cd", SkipWorktree: true},
			{Path: path, Mode: "100755", Object: "ef", AssumeUnchanged: true},
		}, parseEntries("H 100644 ab 0\t"+path+"\x00S 160000 cd 0\t"+path+"\x00h 100755 ef 0\t"+path+"\x00"))
	})
}
