package codeid

import (
	"io"
	"os"
	"regexp"
	"sync"

	"github.com/warrantproof/warrant/internal/fsutil"
)

var buildIDPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:Go\x00\x00|Go build ID: ")(?:[\w-]{20}/){3}([\w-]{20})`)
})

// ContentID identifies a Go program's content. The go command puts such a hash
// at the start of the file, as the last part of the build id. Unlike a hash of
// the file, it leaves out the other parts, which change with any source.
func ContentID(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	start, err := io.ReadAll(io.LimitReader(f, 8<<10))
	if err != nil {
		return "", err
	}
	if id := buildIDPattern().FindSubmatch(start); id != nil {
		return string(id[1]), nil
	}
	return fsutil.HashFile(path)
}
