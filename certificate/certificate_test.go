package certificate_test

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gowebpki/jcs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/warrantproof/warrant/certificate"
	testenv "github.com/warrantproof/warrant/internal/testutil"
	"github.com/warrantproof/warrant/proof"
)

func TestVerifyRoundTripsTree(t *testing.T) {
	untested := newTestsClaim("idle", "?TestLater")
	result := evaluateTree(t, proof.Tree{
		Root:   newRoot(newBuildClaim(), newTestsClaim("a", "TestA !TestB ?TestC"), untested, newTestsClaim("slow", "TestSlow")),
		Exempt: map[string]string{"slow": "takes an hour"},
	}, proof.Options{})
	c := signAndVerify(t, result)

	actual := c.Result()
	assert.Empty(t, proof.Compare(result, actual))
	assert.Equal(t, proof.Fails, actual.Root.Status)
	assert.Equal(t, proof.Static|proof.Runtime, actual.Root.Tags)
	assert.Equal(t, result.Manifest, actual.Manifest)
	assert.Equal(t, []proof.Omission{{ID: "slow", Reason: "takes an hour"}}, actual.Exempt)
	assert.Equal(t, []proof.Omission{{ID: "idle", Reason: "everything was skipped"}}, actual.Untested)
	assert.Equal(t, parseObservations("TestA !TestB ?TestC"), actual.Root.Find("a").Evidence[0].Observations)
	assert.Equal(t, "shop", c.Project())
	assert.Equal(t, certificate.Hash(c.Manifest()), c.TreeHash())
	id, err := certificate.KeyID(newKey(1).Public())
	require.NoError(t, err)
	assert.Equal(t, id, c.KeyID())
}

func TestEncodingIsIndependentOfDirectory(t *testing.T) {
	tree := proof.Tree{Root: newRoot(newBuildClaim(), newTestsClaim("a", "TestA"))}
	assert.Equal(t, signResult(t, evaluateTree(t, tree, proof.Options{})), signResult(t, evaluateTree(t, tree, proof.Options{})))
}

func generateKeysOfEachType(t *testing.T) map[string]crypto.Signer {
	keys := map[string]crypto.Signer{"ed25519": newKey(7)}
	for _, curve := range []elliptic.Curve{elliptic.P256(), elliptic.P384(), elliptic.P521()} {
		key, err := ecdsa.GenerateKey(curve, rand.Reader)
		require.NoError(t, err)
		keys[curve.Params().Name] = key
	}
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	keys["rsa"] = key
	return keys
}

// opaqueSigner hides the key's concrete type, as a hardware signer does.
type opaqueSigner struct{ crypto.Signer }

func TestSignWithAnySigner(t *testing.T) {
	c := certifyTree(t, proof.Tree{Root: newRoot(newBuildClaim())})
	for name, key := range generateKeysOfEachType(t) {
		data, err := c.Sign(opaqueSigner{key})
		require.NoError(t, err, name)
		_, err = certificate.Verify(data, newKey(2).Public(), key.Public())
		assert.NoError(t, err, name)
		_, err = certificate.Verify(data, newKey(2).Public())
		assert.ErrorIs(t, err, certificate.ErrInvalid, name)
	}
}

// A mismatchedSigner reports a public key that does not belong to its private key.
type mismatchedSigner struct{ crypto.Signer }

func (mismatchedSigner) Public() crypto.PublicKey { return newKey(2).Public() }

func TestSignRejectsSignatureThatDoesNotVerify(t *testing.T) {
	data, err := certifyTree(t, proof.Tree{Root: newRoot(newBuildClaim())}).Sign(mismatchedSigner{newKey(1)})
	assert.ErrorContains(t, err, "mismatchedSigner returned a signature that does not verify with its public key")
	assert.Nil(t, data)
}

func TestCosignVerifiesOffline(t *testing.T) {
	cosign := testenv.Tool(t, "cosign")
	c := certifyTree(t, proof.Tree{Root: newRoot(newBuildClaim(), newTestsClaim("a", "TestA"))})
	for name, key := range generateKeysOfEachType(t) {
		data, err := c.Sign(key)
		require.NoError(t, err)
		public, err := certificate.MarshalPublicKey(key.Public())
		require.NoError(t, err)
		dir := writeTempDir(t, map[string]string{
			"cert.json": string(data), "pub.pem": string(public), "manifest": string(c.Manifest()), "other": "another tree",
			"root.json": `{"mediaType":"application/vnd.dev.sigstore.trustedroot+json;version=0.1"}`,
		})
		run := func(manifest string) (string, error) {
			cmd := exec.CommandContext(t.Context(), cosign, "verify-blob-attestation", "--key", "pub.pem", "--bundle", "cert.json",
				"--trusted-root", "root.json", "--insecure-ignore-tlog", "--type", certificate.PredicateType, manifest)
			if hash := map[string]string{"P-384": "sha384", "P-521": "sha512"}[name]; hash != "" {
				cmd.Args = append(cmd.Args, "--signature-digest-algorithm", hash)
			}
			cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
			out, err := cmd.CombinedOutput()
			return string(out), err
		}
		out, err := run("manifest")
		assert.NoError(t, err, "%s: %s", name, out)
		if name == "ed25519" {
			out, err = run("other")
			assert.Error(t, err, out)
		}
	}
}

func TestUnsignedIsRejectedUntilSigned(t *testing.T) {
	result := evaluateTree(t, proof.Tree{Root: newRoot(newBuildClaim())}, proof.Options{})
	unsigned := signAndVerify(t, result).Unsigned()
	_, err := certificate.Verify(unsigned, newKey(1).Public())
	require.ErrorContains(t, err, "it is not signed")

	c, err := certificate.Inspect(unsigned)
	require.NoError(t, err)
	signed, err := c.Sign(newKey(1))
	require.NoError(t, err)
	assert.Equal(t, signResult(t, result), signed)
}

func TestVerifyWithoutKeysReturnsErrNoKeys(t *testing.T) {
	_, err := certificate.Verify(signResult(t, evaluateTree(t, proof.Tree{Root: newRoot(newBuildClaim())}, proof.Options{})))
	assert.ErrorIs(t, err, certificate.ErrNoKeys)
	assert.NotErrorIs(t, err, certificate.ErrInvalid)
}

func TestNewRejectsInconsistentResult(t *testing.T) {
	result := evaluateTree(t, proof.Tree{Root: newRoot(newTestsClaim("a", "!TestA"))}, proof.Options{})
	result.Root.Status = proof.Holds
	_, err := certificate.New(result, "", "")
	assert.ErrorContains(t, err, `claim "root" has the status holds, but its support gives fails`)
}

func TestHoldsNoContent(t *testing.T) {
	const secret = "postgres://app:hunter2@db/app"
	dir := writeTempDir(t, map[string]string{"a.go": "// private source", "hidden/key": "x"})
	outside := writeTempDir(t, map[string]string{"outside.txt": "x"})
	c := newClaim("a")
	c.Terms = map[string]string{"text": "private requirement"}
	source := proof.Rule{ID: "reads " + outside, Kind: proof.UnitTest, Clause: "private clause"}.Func(func(_ context.Context, p *proof.Pass) error {
		for _, path := range []string{"a.go", filepath.Join(outside, "outside.txt")} {
			if _, err := p.ReadFile(path); err != nil {
				return err
			}
		}
		url := p.Getenv("DB_URL")
		p.Report(proof.Observation{Outcome: proof.OK, Subject: "TestA/" + url, Detail: "private log", Facts: map[string]string{"db": url}})
		p.Report(proof.Observation{Outcome: proof.Skipped, Subject: "TestSkip", Detail: "private skip"})
		p.Report(proof.Observation{
			Outcome: proof.Failed, Subject: "TestB", File: filepath.Join(outside, "lib.go"), Remedy: "private remedy", Skeleton: "private skeleton",
			Detail: "dial " + url + " from " + filepath.Join(dir, "a.go") + strings.Repeat("é", 400) + "private tail",
		})
		p.Failf("TestCut", "%s hunter2", strings.Repeat("x", 295))
		return errors.New("open " + filepath.Join(outside, "gone") + ": password hunter2")
	})
	result := evaluateTree(t, proof.Tree{Root: c.By(source)}, proof.Options{Root: dir, Environ: []string{"DB_URL=" + secret}})

	payload := string(extractPayload(t, signResult(t, result)))
	for _, leak := range []string{"private", "hunt", "the wording", "only a run", "outside.txt", dir, filepath.Dir(outside), certificate.Hash([]byte(secret))} {
		assert.NotContains(t, payload, leak)
	}
	e := signAndVerify(t, result).Result().Root.Evidence[0]
	assert.Equal(t, []string{"a.go"}, e.Reads.Files)
	assert.Equal(t, result.Root.Evidence[0].Reads.Other, e.Reads.Other)
	assert.Equal(t, "open …/gone: password $DB_URL", e.Error)
	assert.Contains(t, payload, `"message":"dial $DB_URL from a.goéé`)
	assert.Contains(t, payload, `é…"`)
}

func TestOutOfRangePositionIsDropped(t *testing.T) {
	source := newSource(proof.Rule{ID: "r", Kind: proof.Tooling}, proof.Observation{Outcome: proof.Failed, Subject: "x", Line: -1, Column: 7})
	o := certifyTree(t, proof.Tree{Root: newClaim("a").By(source)}).Result().Root.Evidence[0].Observations[0]
	assert.Equal(t, proof.Observation{Outcome: proof.Failed, Subject: "x", Column: 7}, o)
}

func TestIgnoredInputsOutsideABuildAreOnlyCounted(t *testing.T) {
	result := evaluateTree(t, proof.Tree{Root: newBuildClaim()}, proof.Options{})
	result.Root.Evidence[0].Reads = proof.Reads{Files: []string{".env", "a.go"}, Other: 2}
	assert.Equal(t, proof.Reads{Files: []string{"a.go"}, Other: 3}, signAndVerify(t, result).Result().Root.Evidence[0].Reads)
}

func TestAbsolutePathsAreShortened(t *testing.T) {
	for text, expected := range map[string]string{
		"/srv/ci/job/x.go:12: boom":           "…/x.go:12: boom",
		"\t/usr/lib/go/src/testing/run.go:17": "…/run.go:17",
		`open "/data/in/x": denied`:           `open "…/x": denied`,
		"cc -I/opt/inc/z --root=/a/b":         "cc -I…/z --root=…/b",
		"PATH=/a/bin:/b/bin":                  "PATH=…/bin:…/bin",
		"see file:///home/ann/report.html":    "see file://…/report.html",
		`at C:\Users\ann\x.go and D:/w/y.go`:  "at …/x.go and …/y.go",
		"https://example.com/a/b ./a/b/c 1/2": "https://example.com/a/b ./a/b/c 1/2",
		"pkg/a/b.go ../x/y/z ~/go/pkg/x":      "pkg/a/b.go ../x/y/z ~/go/pkg/x",
	} {
		source := newSource(proof.Rule{ID: "r", Kind: proof.Tooling}, proof.Observation{Outcome: proof.Failed, Subject: "GET /rooms/{id}", Detail: text})
		o := certifyTree(t, proof.Tree{Root: newClaim("a").By(source)}).Result().Root.Evidence[0].Observations[0]
		assert.Equal(t, expected, o.Detail)
		assert.Equal(t, "GET /rooms/{id}", o.Subject)
	}
	actual := certifyTree(t, proof.Tree{Root: newTestsClaim("a", "TestOpen//home/ann/x")}).Result().Root.Evidence[0].Observations[0]
	assert.Equal(t, "TestOpen/…/x", actual.Subject)
}

func TestAnOpinionKeepsItsModelAndRationale(t *testing.T) {
	o := proof.Observation{Outcome: proof.OK, Subject: "demo", Detail: "the list is legible", Facts: map[string]string{"model": "m-1"}}
	c := certifyTree(t, proof.Tree{Root: newClaim("a").By(newSource(proof.Rule{ID: "r", Kind: proof.LLM}, o))})
	assert.Equal(t, []proof.Observation{o}, c.Result().Root.Evidence[0].Observations)
}

func TestMaskingKeepsSubjectsDistinct(t *testing.T) {
	source := proof.Rule{ID: "r", Kind: proof.UnitTest}.Func(func(_ context.Context, p *proof.Pass) error {
		p.OK("Test/$MODE")
		p.Expect("Test/" + p.Getenv("MODE"))
		return nil
	})
	result := evaluateTree(t, proof.Tree{Root: newClaim("a").By(source)}, proof.Options{Environ: []string{"MODE=strict"}})
	assert.Equal(t, proof.Open, signAndVerify(t, result).Result().Root.Status)
}

func TestMarksRoundTrip(t *testing.T) {
	result := evaluateTree(t, proof.Tree{Root: newRoot(newBuildClaim(), newTestsClaim("a", "TestA")), Only: []string{"a"}}, proof.Options{})
	e := result.Root.Find("a").Evidence[0]
	e.Attested, e.Flaky, e.Untraced, e.Assumed = true, true, true, true
	actual := signAndVerify(t, result).Result().Root
	assert.True(t, actual.Partial)
	assert.Equal(t, e, actual.Find("a").Evidence[0])
}

func TestSharedRecordsAreDeduplicated(t *testing.T) {
	read := proof.Step[string]{ID: "read a.go", Run: func(_ context.Context, p *proof.Pass) (string, error) { return p.Digest("a.go") }}
	run := func(_ context.Context, p *proof.Pass) error {
		p.OK("x")
		_, err := read.Get(p)
		return err
	}
	shared := newLeaf("shared rule", proof.Tooling, "x")
	var parts []proof.Conclusion
	for i := range 20 {
		parts = append(parts, newClaim(fmt.Sprint("c", i)).By(shared, proof.Rule{ID: fmt.Sprint("r", i), Kind: proof.Tooling}.Func(run)))
	}
	result := evaluateTree(t, proof.Tree{Root: newRoot(parts...)}, proof.Options{})
	payload := string(extractPayload(t, signResult(t, result)))
	assert.Equal(t, 1, strings.Count(payload, "read a.go"))
	assert.Equal(t, 1, strings.Count(payload, "shared rule"))
	assert.Equal(t, result.Steps, signAndVerify(t, result).Result().Steps)
}

func TestRootHashDependsOnlyOnInputs(t *testing.T) {
	rootHash := func(files map[string]string) string {
		source := proof.Rule{ID: "r", Kind: proof.Tooling}.Func(func(_ context.Context, p *proof.Pass) error {
			p.OK("x")
			_, err := p.ReadFile("m.go")
			return err
		})
		return signAndVerify(t, evaluateTree(t, proof.Tree{Root: newRoot(newClaim("a").By(source))}, proof.Options{Root: writeTempDir(t, files)})).RootHash()
	}
	first := rootHash(map[string]string{"m.go": "1"})
	assert.Equal(t, first, rootHash(map[string]string{"a.txt": "", "m.go": "1"}))
	assert.NotEqual(t, first, rootHash(map[string]string{"m.go": "2"}))
}

func TestArbitraryBytesRoundTripInCanonicalJSON(t *testing.T) {
	result := evaluateTree(t, proof.Tree{Root: newTestsClaim("a", "TestA")}, proof.Options{})
	piece := rapid.SampledFrom([]string{"a", "%", "%41", "\xff", "\xc3", "\n", "\x00", "\x7f", " ", "\"", "<&>", "é", "\u2028", "\ufffd", "\uff5e", "😀"})
	text := rapid.Map(rapid.SliceOfN(piece, 1, 6), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(rt *rapid.T) {
		result.Manifest = []proof.File{{Path: text.Draw(rt, "path"), Mode: "100644", SHA256: certificate.Hash(nil)}}
		o := &result.Root.Evidence[0].Observations[0]
		o.Subject, o.Facts = text.Draw(rt, "subject"), rapid.MapOfN(text, rapid.Just("v"), 1, 4).Draw(rt, "facts")

		data := signResult(t, result)
		c, err := certificate.Verify(data, newKey(1).Public())
		require.NoError(rt, err)
		assert.Equal(rt, result.Manifest, c.Result().Manifest)
		assert.Equal(rt, *o, c.Result().Root.Evidence[0].Observations[0])
		canonical, err := jcs.Transform(extractPayload(t, data))
		require.NoError(rt, err)
		assert.Equal(rt, string(canonical), string(extractPayload(t, data)))
	})
}

func TestLabelsAndLogsAreKept(t *testing.T) {
	log := certificate.Hash([]byte("output"))
	failure := newSource(proof.Rule{ID: "a", Kind: proof.UnitTest}, proof.Observation{Outcome: proof.Failed, Subject: "TestA", Log: log})
	c := certifyTree(t, proof.Tree{Root: newClaim("a").By(failure)})
	assert.Equal(t, "shop", c.Project())
	assert.Equal(t, "0123456789abcdef0123456789abcdef01234567", c.Commit())
	assert.Equal(t, log, c.Result().Root.Evidence[0].Observations[0].Log)
}

func TestReadFileRejectsOversizedFile(t *testing.T) {
	path := filepath.Join(writeTempDir(t, map[string]string{"c.json": ""}), "c.json")
	require.NoError(t, os.Truncate(path, certificate.MaxSize+1))
	_, err := certificate.ReadFile(path)
	assert.ErrorIs(t, err, certificate.ErrInvalid)
	assert.ErrorContains(t, err, "c.json: not a valid certificate: it exceeds the size limit of 128 MiB")
}
