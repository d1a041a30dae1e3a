package certificate_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"encoding/pem"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/text/encoding/unicode"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/proof"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encodePEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func formatSSHKey(key crypto.Signer) string {
	return string(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(key.Public()))))
}

// listEncodingVariants returns text with the line endings, indentation and encodings that editors and shells produce.
func listEncodingVariants(text string) []string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	return []string{
		text, crlf, strings.ReplaceAll(text, "\n", "\r"), "\ufeff" + text, strings.TrimSpace(text), "\n  " + strings.ReplaceAll(text, "\n", " \n  "),
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
	}
}

func TestConcurrentEnsureKeyReturnsOneKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "key.pem")
	keys := make([]crypto.Signer, 16)
	var wg sync.WaitGroup
	for i := range keys {
		wg.Go(func() { keys[i] = must(certificate.EnsureKey(path)) })
	}
	wg.Wait()
	for _, key := range keys {
		assert.Equal(t, must(certificate.ReadPrivateKey(path)), key)
	}
	assert.Len(t, must(os.ReadDir(filepath.Dir(path))), 1)
	if runtime.GOOS != "windows" {
		assert.Equal(t, fs.FileMode(0o600), must(os.Stat(path)).Mode())
	}
}

func TestAKeyIsNeverReplaced(t *testing.T) {
	path := filepath.Join(writeTempDir(t, map[string]string{"key.pem": "corrupt"}), "key.pem")
	_, err := certificate.GenerateKey(path)
	assert.ErrorIs(t, err, fs.ErrExist)
	_, err = certificate.EnsureKey(path)
	assert.ErrorContains(t, err, "key.pem: it contains no complete private key")
	assert.Equal(t, "corrupt", string(must(os.ReadFile(path))))
}

func TestKeyFormats(t *testing.T) {
	var all string
	var public []crypto.PublicKey
	for name, key := range generateKeysOfEachType(t) {
		forms := []string{encodePEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))), string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(key, ""))))}
		switch key := key.(type) {
		case *ecdsa.PrivateKey:
			forms = append(forms, encodePEM("EC PARAMETERS", []byte{6})+encodePEM("EC PRIVATE KEY", must(x509.MarshalECPrivateKey(key))))
		case *rsa.PrivateKey:
			forms = append(forms, encodePEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)))
		}
		for _, form := range forms {
			for _, text := range listEncodingVariants(form) {
				actual, err := certificate.ParsePrivateKey([]byte(text))
				require.NoError(t, err, name)
				assert.Equal(t, must(certificate.KeyID(key.Public())), must(certificate.KeyID(actual.Public())), name)
			}
		}
		all += "# " + name + "\n" + string(must(certificate.MarshalPublicKey(key.Public()))) + "\n" + strings.TrimSpace(formatSSHKey(key)) + " ci@example.com\n"
		public = append(public, key.Public(), key.Public())
	}
	for _, text := range listEncodingVariants(all) {
		keys, err := certificate.ParsePublicKeys([]byte(text))
		require.NoError(t, err)
		require.Len(t, keys, len(public))
		for i, key := range keys {
			assert.Equal(t, must(certificate.KeyID(public[i])), must(certificate.KeyID(key)))
		}
	}
}

func TestInvalidKeyErrors(t *testing.T) {
	key := newKey(1)
	private, public := encodePEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))), string(must(certificate.MarshalPublicKey(key.Public())))
	for text, expected := range map[string]string{
		public:                                "this is a public key",
		formatSSHKey(key):                     "this is a public key",
		private[:50]:                          "no complete private key",
		"":                                    "no complete private key",
		encodePEM("PRIVATE KEY", []byte("x")): "corrupt",
		encodePEM("ENCRYPTED PRIVATE KEY", []byte("x")):                                             "is encrypted",
		encodePEM("ENCRYPTED SIGSTORE PRIVATE KEY", []byte("x")):                                    "is encrypted",
		string(pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("x"))))): "is encrypted",
	} {
		_, err := certificate.ParsePrivateKey([]byte(text))
		assert.ErrorContains(t, err, expected)
	}
	for text, expected := range map[string]string{
		private:                               "line 1: this is a private key",
		"# nobody\n":                          "no public key",
		public + "invalid\n":                  "line 4: this is not a public key",
		public[:40] + "\n" + public:           "line 1: the PEM block is truncated",
		"@revoked " + formatSSHKey(key):       `"@revoked" precedes the key`,
		encodePEM("CERTIFICATE", []byte("x")): "not a public key",
		encodePEM("PUBLIC KEY", []byte("x")):  "corrupt",
	} {
		_, err := certificate.ParsePublicKeys([]byte(text))
		assert.ErrorContains(t, err, expected)
	}
}

func FuzzParsePublicKeys(f *testing.F) {
	f.Add(formatSSHKey(newKey(1)) + string(must(certificate.MarshalPublicKey(newKey(2).Public()))))
	f.Fuzz(func(t *testing.T, text string) {
		keys, err := certificate.ParsePublicKeys([]byte(text))
		require.Equal(t, err == nil, len(keys) > 0)
	})
}

func TestVerifyAcceptsEncodingVariants(t *testing.T) {
	for _, text := range listEncodingVariants(string(signPayload(hashAndEncode(newSampleStatement())))) {
		_, err := certificate.Verify([]byte(text), newKey(1).Public())
		assert.NoError(t, err)
	}
}

func TestStore(t *testing.T) {
	store := certificate.Store{Dir: filepath.Join(t.TempDir(), "certificates")}
	data := signPayload(hashAndEncode(newSampleStatement()))
	hash := certificate.Hash(data)
	assert.False(t, store.Has(hash))
	_, err := store.Get(hash)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	_, err = store.Get("../key")
	assert.ErrorContains(t, err, "not a certificate hash")

	assert.Equal(t, hash, must(store.Put(data)))
	assert.True(t, store.Has(hash))
	assert.Equal(t, data, must(store.Get(hash)))
	path := filepath.Join(store.Dir, hash+".json.zst")
	assert.Less(t, len(must(os.ReadFile(path))), len(data))

	require.NoError(t, os.Rename(filepath.Join(store.Dir, must(store.Put([]byte("other")))+".json.zst"), path))
	_, err = store.Get(hash)
	assert.ErrorContains(t, err, "corrupt")
	assert.False(t, store.Has(hash))
}

func TestStoreEvictsOnlyUnusedCertificates(t *testing.T) {
	store := certificate.Store{Dir: t.TempDir()}
	path := func(name string) string { return filepath.Join(store.Dir, certificate.Hash([]byte(name))+".json.zst") }
	ages := map[string]int{"oldest": 40, "older": 30, "old": 20, "kept": 50, "read": 50, "reused": 50, "recent": 6}
	for name, days := range ages {
		must(store.Put([]byte(name)))
		lastUsed := time.Now().AddDate(0, 0, -days)
		require.NoError(t, os.Chtimes(path(name), lastUsed, lastUsed))
	}
	require.NoError(t, store.Keep(certificate.Hash([]byte("kept"))))
	must(store.Get(certificate.Hash([]byte("read"))))
	require.True(t, store.Has(certificate.Hash([]byte("reused"))))
	putAndListRemaining := func(limit int64) (left []string) {
		store.Limit = limit
		must(store.Put([]byte("the latest certificate")))
		for name := range ages {
			if _, err := os.Stat(path(name)); err == nil {
				left = append(left, name)
			}
		}
		return left
	}

	assert.Len(t, putAndListRemaining(0), len(ages))
	var limit int64
	for _, name := range []string{"old", "read", "reused", "recent", "the latest certificate"} {
		limit += must(os.Stat(path(name))).Size()
	}
	assert.ElementsMatch(t, []string{"old", "kept", "read", "reused", "recent"}, putAndListRemaining(limit))
	assert.ElementsMatch(t, []string{"kept", "read", "reused", "recent"}, putAndListRemaining(1))
}

func TestIndex(t *testing.T) {
	path := filepath.Join(t.TempDir(), certificate.IndexFile)
	run := 0
	updateIndex := func(words string, only ...string) bool {
		run++
		result := evaluateTree(t, proof.Tree{Root: newRoot(newBuildClaim(), newTestsClaim("a", words)), Only: only}, proof.Options{})
		return must(certificate.UpdateIndex(path, result, certificate.Hash([]byte{byte(run)}), "abc"))
	}
	require.True(t, updateIndex("T"))
	first := must(os.ReadFile(path))
	var index map[string]jsontext.Value
	require.NoError(t, json.Unmarshal(first, &index))
	assert.Len(t, index, 4)
	assert.JSONEq(t, `{"version": 1, "status": "holds", "tags": "S,R", "claims": {"root": "holds [S,R]", "builds": "holds [S]", "a": "holds [R]"}}`, string(index["summary"]))

	assert.False(t, updateIndex("T U"), "the same statuses")
	assert.False(t, updateIndex("!T", "a"), "a partial result")
	assert.Equal(t, first, must(os.ReadFile(path)))
	for _, text := range listEncodingVariants(string(first)) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		assert.False(t, updateIndex("T"))
	}
	for _, text := range []string{"", "{}", "<<<<<<< ours\n" + string(first), string(first[:len(first)/2]), strings.Replace(string(first), "[R]", "[S]", 1)} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		assert.True(t, updateIndex("T"), text)
	}
	assert.True(t, updateIndex("!T"))
}
