package certificate

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/warrantproof/warrant/internal/signature"
)

const maxKeyFileSize = 1 << 20

// KeyID returns a key's fingerprint, as ssh-keygen -l prints it.
func KeyID(key crypto.PublicKey) (string, error) { return signature.ID(key) }

// EnsureKey returns the private key in the file at path, and generates it if the file
// does not exist. Concurrent processes all get the same key.
func EnsureKey(path string) (crypto.Signer, error) {
	key, err := ReadPrivateKey(path)
	if errors.Is(err, fs.ErrNotExist) {
		if key, err = GenerateKey(path); errors.Is(err, fs.ErrExist) {
			return ReadPrivateKey(path)
		}
	}
	return key, err
}

// GenerateKey writes a new Ed25519 key to path, in PEM, with mode 0600. It never
// replaces a file: the error then matches [fs.ErrExist].
func GenerateKey(path string) (crypto.Signer, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	if err := createExclusive(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})); err != nil {
		return nil, &fs.PathError{Op: "create key", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
	}
	return key, nil
}

// createExclusive atomically creates the file at path, and fails if it exists.
func createExclusive(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".key")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if err := writeAndClose(temp, data); err != nil {
		return err
	}
	if err := os.Link(temp.Name(), path); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// Some file systems do not support hard links.
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return writeAndClose(f, data)
}

func writeAndClose(f *os.File, data []byte) error {
	_, err := f.Write(data)
	return cmp.Or(err, f.Sync(), f.Close())
}

// ReadPrivateKey reads a private key from a PEM or OpenSSH file without a passphrase.
func ReadPrivateKey(path string) (crypto.Signer, error) {
	data, err := readAtMost(path, maxKeyFileSize)
	if err != nil {
		return nil, err
	}
	key, err := ParsePrivateKey(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// ParsePrivateKey is [ReadPrivateKey] for a file's content.
func ParsePrivateKey(data []byte) (crypto.Signer, error) {
	for block, rest := pem.Decode(normalizeKeyText(data)); block != nil; block, rest = pem.Decode(rest) {
		if !strings.HasSuffix(block.Type, "PRIVATE KEY") {
			continue
		}
		key, err := ssh.ParseRawPrivateKey(pem.EncodeToMemory(block))
		var passphraseErr *ssh.PassphraseMissingError
		if errors.As(err, &passphraseErr) || strings.HasPrefix(block.Type, "ENCRYPTED") {
			return nil, errors.New("the key is encrypted, and Warrant asks for no passphrase: use a key without one, such as `warrant key generate` makes")
		} else if err != nil {
			return nil, fmt.Errorf("the private key is corrupt or of an unknown type: %w", err)
		}
		if pointer, ok := key.(*ed25519.PrivateKey); ok {
			key = *pointer
		}
		signer, ok := key.(crypto.Signer)
		if !ok {
			return nil, fmt.Errorf("a key of type %T cannot sign: use Ed25519, ECDSA or RSA", key)
		}
		_, err = KeyID(signer.Public())
		return signer, err
	}
	if _, err := ParsePublicKeys(data); err == nil {
		return nil, errors.New("this is a public key, and signing needs the private one")
	}
	return nil, errors.New("it contains no complete private key in PEM or OpenSSH form")
}

// normalizeKeyText removes a byte-order mark and indentation from data, and converts its line endings to LF.
func normalizeKeyText(data []byte) []byte {
	var text []byte
	lineEndings := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	for line := range strings.Lines(lineEndings.Replace(string(stripBOM(data)))) {
		text = append(append(text, strings.TrimSpace(line)...), '\n')
	}
	return text
}

// ReadPublicKeys reads every key in the given files, as [ParsePublicKeys] does.
func ReadPublicKeys(paths ...string) ([]crypto.PublicKey, error) {
	var all []crypto.PublicKey
	for _, path := range paths {
		data, err := readAtMost(path, maxKeyFileSize)
		if err != nil {
			return nil, err
		}
		keys, err := ParsePublicKeys(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, keys...)
	}
	return all, nil
}

// ParsePublicKeys reads one or more public keys: PEM blocks and OpenSSH lines,
// in any mixture, with blank lines and # comments. Anything else is an error.
func ParsePublicKeys(data []byte) ([]crypto.PublicKey, error) {
	var keys []crypto.PublicKey
	text := normalizeKeyText(data)
	for rest := text; len(rest) > 0; {
		line, after, _ := bytes.Cut(rest, []byte("\n"))
		if len(line) > 0 && line[0] != '#' {
			var key crypto.PublicKey
			var err error
			if bytes.HasPrefix(line, []byte("-----BEGIN")) {
				key, after, err = parsePEMKey(rest)
			} else {
				key, err = parseSSHKey(line)
			}
			if err == nil {
				_, err = KeyID(key)
			}
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:len(text)-len(rest)], []byte("\n")), err)
			}
			keys = append(keys, key)
		}
		rest = after
	}
	if len(keys) == 0 {
		return nil, errors.New("it contains no public key")
	}
	return keys, nil
}

func parsePEMKey(text []byte) (key crypto.PublicKey, rest []byte, err error) {
	block, rest := pem.Decode(text)
	switch {
	case block == nil || bytes.Count(text[:len(text)-len(rest)], []byte("-----BEGIN")) > 1: // Decode skips a corrupt block.
		return nil, nil, errors.New("the PEM block is truncated or corrupt")
	case strings.HasSuffix(block.Type, "PRIVATE KEY"):
		return nil, nil, errors.New("this is a private key: keep it secret, and give the public one, which `warrant key public --key FILE` prints")
	case block.Type == "RSA PUBLIC KEY":
		key, err = x509.ParsePKCS1PublicKey(block.Bytes)
	case block.Type == "PUBLIC KEY":
		key, err = x509.ParsePKIXPublicKey(block.Bytes)
	default:
		return nil, nil, fmt.Errorf("this is a %.40q block, not a public key", block.Type)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("the public key is corrupt: %.80s", err.Error())
	}
	return key, rest, nil
}

func parseSSHKey(line []byte) (crypto.PublicKey, error) {
	key, _, options, _, err := ssh.ParseAuthorizedKey(line)
	if err != nil {
		return nil, errors.New("this is not a public key in PEM or OpenSSH form")
	}
	// Ignoring "@revoked" or an expiry time would accept a key that the file rejects.
	if len(options) > 0 {
		return nil, fmt.Errorf("%.40q precedes the key, and key options are not supported: remove it", options[0])
	}
	cryptoKey, ok := key.(ssh.CryptoPublicKey)
	if !ok || strings.HasPrefix(key.Type(), "sk-") {
		return nil, fmt.Errorf("%s keys are not supported", key.Type())
	}
	return cryptoKey.CryptoPublicKey(), nil
}

// MarshalPublicKey returns a public key in PEM.
func MarshalPublicKey(key crypto.PublicKey) ([]byte, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), nil
}
