package project

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/fsutil"
	"github.com/warrantproof/warrant/memo/bucket"
)

// Certificate returns the encoded certificate with this hash, from
// [State.Certificates] or else from the shared store. It does not verify it. If
// neither has it, the error matches [fs.ErrNotExist].
func (p *Project) Certificate(ctx context.Context, hash string) ([]byte, error) {
	data, localErr := p.state.Certificates().Get(hash)
	if !errors.Is(localErr, fs.ErrNotExist) {
		return data, localErr
	}
	config, err := p.readConfigContext(ctx)
	if err != nil {
		return nil, err
	}
	if config.Store == nil {
		return nil, localErr
	}
	shared, err := p.openStore(config, nil)
	if err != nil {
		return nil, err
	}
	defer shared.Close()
	return shared.Certificate(ctx, hash)
}

// openStore trusts the configured keys or, if there are none, the signer's own.
func (p *Project) openStore(config configFile, signer crypto.Signer) (*bucket.Bucket, error) {
	trusted, err := p.readTrustedKeys(config, os.ReadFile)
	if err != nil {
		return nil, err
	}
	if len(trusted) == 0 && signer != nil {
		trusted = append(trusted, signer.Public())
	}
	if config.Store.ReadOnly {
		signer = nil
	}
	location, err := p.resolveStoreURL(config.Store.URL)
	var shared *bucket.Bucket
	if err == nil {
		shared, err = bucket.Open(location, bucket.Options{Trusted: trusted, Signer: signer})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", config.name, err)
	}
	return shared, nil
}

// resolveStoreURL makes file://./path relative to the root, and keeps a store out of the repository.
func (p *Project) resolveStoreURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "file" {
		return text, nil // bucket.Open reports the error
	}
	dir := filepath.FromSlash(u.Path)
	if u.Host == "." {
		dir = filepath.Join(p.root, dir)
		u.Host, u.Path = "", "/"+strings.TrimPrefix(filepath.ToSlash(dir), "/")
	} else if filepath.Separator != '/' {
		dir = strings.TrimPrefix(dir, string(filepath.Separator))
	}
	if relative, err := filepath.Rel(p.root, fsutil.RealPath(dir)); err == nil && filepath.IsLocal(relative) {
		return "", fmt.Errorf("the store %s lies in the repository, where Warrant writes nothing: move it outside", text)
	}
	return u.String(), nil
}

func (p *Project) readTrustedKeys(config configFile, readFile func(string) ([]byte, error)) (all []crypto.PublicKey, _ error) {
	for i, entry := range config.Store.TrustedKeys {
		text, name := []byte(entry), fmt.Sprintf("store.trustedKeys[%d]", i)
		var err error
		// A key in PEM has a header, and one from OpenSSH starts its data with a length.
		if !strings.Contains(entry, "-----BEGIN") && !strings.Contains(entry, " AAAA") {
			if name += ", " + entry; !filepath.IsAbs(entry) {
				entry = filepath.Join(p.root, entry)
			}
			text, err = readFile(entry)
		}
		var keys []crypto.PublicKey
		if err == nil {
			keys, err = certificate.ParsePublicKeys(text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", config.name, name, err)
		}
		all = append(all, keys...)
	}
	return all, nil
}

// listTrustedKeyIDs returns nil if there is no store.
func (p *Project) listTrustedKeyIDs(config configFile, readFile func(string) ([]byte, error)) ([]string, error) {
	if config.Store == nil {
		return nil, nil
	}
	keys, err := p.readTrustedKeys(config, readFile)
	ids := make([]string, len(keys))
	for i, key := range keys {
		ids[i], _ = certificate.KeyID(key) // parsing has checked it
	}
	return ids, err
}
