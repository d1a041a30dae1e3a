package project

import (
	"cmp"
	"context"
	"crypto"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/internal/git"
	"github.com/warrantproof/warrant/internal/gitignore"
	"github.com/warrantproof/warrant/memo"
)

// State is what Warrant keeps outside repositories. A user's projects share it.
type State struct {
	// Data is the directory for persistent data: certificates, the key and the ledger.
	Data string
	memo *memo.Local
}

// OpenState locates the state. It creates nothing.
func OpenState(opts Options) (*State, error) {
	if home := cmp.Or(opts.Home, opts.getenv("WARRANT_HOME")); home != "" {
		home, err := filepath.Abs(home)
		return &State{home, &memo.Local{Dir: filepath.Join(home, "cache")}}, err
	}
	var cache, data string
	switch home := opts.getenv("HOME"); runtime.GOOS {
	case "windows":
		cache, data = opts.getenv("LOCALAPPDATA"), opts.getenv("APPDATA")
	case "darwin":
		cache, data = filepath.Join(home, "Library", "Caches"), filepath.Join(home, "Library", "Application Support")
	default:
		cache = cmp.Or(opts.getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
		data = cmp.Or(opts.getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share"))
	}
	if !filepath.IsAbs(cache) || !filepath.IsAbs(data) {
		return nil, errors.New("there is no home directory to keep state in: set WARRANT_HOME")
	}
	return &State{filepath.Join(data, "warrant"), &memo.Local{Dir: filepath.Join(cache, "warrant")}}, nil
}

func (o Options) getenv(name string) string {
	if o.Environ == nil {
		return os.Getenv(name)
	}
	for _, v := range slices.Backward(o.Environ) {
		if value, ok := strings.CutPrefix(v, name+"="); ok {
			return value
		}
	}
	return ""
}

// Memo returns the local memo, which is always safe to delete.
func (s *State) Memo() *memo.Local { return s.memo }

// Certificates returns the store of certificates, which trims itself.
func (s *State) Certificates() certificate.Store {
	return certificate.Store{Dir: filepath.Join(s.Data, "certificates"), Limit: 256 << 20}
}

const keyFileName = "key.pem"

// Key returns the user's signing key, and creates it on first use. It creates none that git would add.
func (s *State) Key() (crypto.Signer, error) {
	if err := s.createDataDir(); err != nil {
		return nil, err
	}
	path := filepath.Join(s.Data, keyFileName)
	key, err := certificate.ReadPrivateKey(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	// A negated pattern can override info/exclude, and that file may be read-only.
	if _, inCheckout := fsutil.FindUpwards(fsutil.RealPath(s.Data), ".git"); inCheckout {
		_, err := git.Run(context.Background(), s.Data, "check-ignore", "--quiet", keyFileName)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
			return nil, fmt.Errorf("git would add the private key %s: have git ignore that path, or set WARRANT_HOME to another directory", path)
		}
	}
	return certificate.EnsureKey(path)
}

// createDataDir also makes git ignore the key and the certificates. The memo and the ledger do that for their own files.
func (s *State) createDataDir() error {
	if err := os.MkdirAll(s.Data, 0o700); err != nil {
		return s.wrapWriteError(err)
	}
	// A read-only directory is still usable, and Key checks the result.
	_ = gitignore.Ensure(s.Data, keyFileName, ".key[0-9]*", "certificates/"+strings.Repeat("?", 64)+".json.zst*", "certificates/"+gitignore.TempFile)
	return nil
}

func (s *State) wrapWriteError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the state directory %s cannot be written (%w): set WARRANT_HOME to one that can", s.Data, err)
}
