package input

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/warrantproof/warrant/internal/fsutil"
)

// ContainsRoot reports whether text contains the root's absolute path, or its path from a sibling.
// A process that is given such text reaches this checkout, even if it runs in another.
func (e *Environment) ContainsRoot(text []byte) bool {
	return containsPath(text, e.Root) || containsPath(text, "../"+filepath.Base(e.Root))
}

func containsPath(text []byte, path string) bool {
	for {
		_, rest, found := bytes.Cut(text, []byte(path))
		if !found || len(rest) == 0 || !isNameByte(rest[0]) {
			return found
		}
		text = rest
	}
}

func isNameByte(b byte) bool {
	return b == '-' || b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// FileContainsRoot is [Environment.ContainsRoot] for the content of a regular file.
func (e *Environment) FileContainsRoot(path string) bool {
	path = e.Absolute(path)
	signature, _, err := fsutil.Stat(path)
	if err != nil || !signature.Mode.IsRegular() {
		return false
	}
	found, _ := e.Stats().Get(path+"\x01"+e.Root, signature, func() (string, error) {
		file, err := fsutil.OpenRegular(path, os.O_RDONLY, 0)
		if err != nil {
			return "", err
		}
		defer file.Close()
		maxLength := len(e.Root) + len("..")
		buffer, overlap := make([]byte, min(signature.Size, 256<<10)+int64(maxLength)), 0
		for {
			n, err := io.ReadFull(file, buffer[overlap:])
			if found := e.ContainsRoot(buffer[:overlap+n]); found || err != nil {
				return strconv.FormatBool(found), nil
			}
			overlap = copy(buffer, buffer[len(buffer)-maxLength:])
		}
	})
	return found == "true"
}
