package ledger

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/gitignore"
)

// A blobStore is a directory beside the database whose files are named by the SHA-256 of their content.
type blobStore struct {
	dirName    string
	compressed bool
}

var (
	logStore         = blobStore{"logs", true}
	certificateStore = blobStore{"certificates", true}
	// Artifacts are not compressed, so that any program can open them.
	artifactStore = blobStore{"artifacts", false}
)

// formatPattern returns the gitignore pattern of the store's files.
func (store blobStore) formatPattern() string { return store.dirName + "/" + gitignore.HexByte + "/" }

func (l *Ledger) resolveBlobPath(store blobStore, digest string) (string, error) {
	if raw, err := hex.DecodeString(digest); err != nil || len(raw) != sha256.Size {
		return "", fmt.Errorf("%q is not a SHA-256 digest", digest)
	}
	if store.compressed {
		digest += ".zst"
	}
	return filepath.Join(l.dir, store.dirName, digest[:2], digest), nil
}

// putBlob stores content durably, so that an event can then reference its digest.
func (l *Ledger) putBlob(store blobStore, content io.Reader) (digest string, size int64, err error) {
	fsutil.RemoveAbandoned(l.dir) // A writer that was killed may have left most of a large file.
	tempDir, err := fsutil.NewTempDir(l.dir)
	if err != nil {
		return "", 0, err
	}
	defer tempDir.Remove()
	temp, err := os.CreateTemp(tempDir.Path, "partial-")
	if err != nil {
		return "", 0, err
	}

	hash := sha256.New()
	size, err = store.writeContent(temp, io.TeeReader(io.LimitReader(content, MaxArtifact+1), hash))
	if size > MaxArtifact {
		err = fmt.Errorf("it is larger than %d MiB", MaxArtifact>>20)
	}
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return "", 0, err
	}
	digest = hex.EncodeToString(hash.Sum(nil))
	path, _ := l.resolveBlobPath(store, digest)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", 0, err
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return "", 0, err
	}
	syncDirectory(filepath.Dir(path))
	syncDirectory(filepath.Join(l.dir, store.dirName))
	return digest, size, nil
}

func (store blobStore) writeContent(file io.Writer, content io.Reader) (int64, error) {
	if !store.compressed {
		return io.Copy(file, content)
	}
	w, err := zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(1<<18), zstd.WithLowerEncoderMem(true))
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(w, content)
	return size, errors.Join(err, w.Close())
}

// syncDirectory ignores errors, because not every system can sync a directory.
func syncDirectory(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

// copyBlob copies a stored file to w, and then returns an error if its content does not match digest.
func (l *Ledger) copyBlob(store blobStore, digest string, w io.Writer) error {
	path, err := l.resolveBlobPath(store, digest)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var content io.Reader = file
	if store.compressed {
		r, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer r.Close()
		content = r
	}
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(hash, w), io.LimitReader(content, MaxArtifact+1)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if hex.EncodeToString(hash.Sum(nil)) != digest {
		return fmt.Errorf("%s has changed since it was stored", path)
	}
	return nil
}

func (l *Ledger) readBlob(store blobStore, digest string) ([]byte, error) {
	var content bytes.Buffer
	err := l.copyBlob(store, digest, &content)
	return zeroOnError(content.Bytes(), err)
}

// ReadLog returns the stored bytes of an output stream. They may be invalid UTF-8.
func (l *Ledger) ReadLog(log Log) ([]byte, error) {
	if log.Stored == "" {
		return nil, nil
	}
	return l.readBlob(logStore, log.Stored)
}

// Tail returns about the last limit bytes of a step's output: standard output, then
// standard error. An unreadable log is replaced by a line with the error.
func (l *Ledger) Tail(e Execution, limit int) string {
	var parts []string
	for _, stream := range [][2]Log{{e.Stdout, e.Stderr}, {e.Stderr, e.Stdout}} {
		text, err := l.ReadLog(stream[0])
		if err != nil {
			text = fmt.Appendf(nil, "[output unavailable: %v]", err)
		}
		// Each stream gets half of limit, plus the other's unused share.
		if budget := limit - int(min(stream[1].Size, int64(limit/2))); len(text) > budget {
			text = text[len(text)-max(budget, 0):]
			if _, lines, ok := bytes.Cut(text, []byte("\n")); ok && len(lines) > budget/2 {
				text = lines
			}
			text = append([]byte("[…]\n"), text...)
		}
		if text = bytes.TrimRight(text, "\r\n"); len(text) > 0 {
			parts = append(parts, strings.ToValidUTF8(string(text), "\uFFFD"))
		}
	}
	return strings.Join(parts, "\n")
}

// ReadCertificate returns the signed certificate that a record names by digest.
func (l *Ledger) ReadCertificate(digest string) ([]byte, error) {
	return l.readBlob(certificateStore, digest)
}
