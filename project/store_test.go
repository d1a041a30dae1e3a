package project_test

import (
	"crypto"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/s3test"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
)

// A cluster is machines that share a store and trust one key.
type cluster struct {
	testing.TB
	key    crypto.Signer
	source string // what each machine checks out
}

func newCluster(t testing.TB, url, settings string) *cluster {
	key, err := certificate.GenerateKey(filepath.Join(t.TempDir(), "key.pem"))
	require.NoError(t, err)
	public, err := certificate.MarshalPublicKey(key.Public())
	require.NoError(t, err)
	f := &cluster{t, key, t.TempDir()}
	f.write("store.pub", string(public))
	f.write("warrant.cue", fmt.Sprintf("store: {url: %q, trustedKeys: [\"store.pub\"], %s}", url, settings))
	return f
}

func (f *cluster) write(name, content string) {
	require.NoError(f, os.MkdirAll(filepath.Dir(filepath.Join(f.source, name)), 0o700))
	require.NoError(f, os.WriteFile(filepath.Join(f.source, name), []byte(content), 0o600))
}

func (f *cluster) withPackages(names ...string) *cluster {
	f.write("go.mod", "module example.com/m\n\ngo 1.27\n")
	for _, name := range names {
		f.write(name+"/x_test.go", "package x\n\nimport \"testing\"\n\nfunc TestName(t *testing.T) {\n\tif t.Name() != \"TestName\" {\n\t\tt.Fail()\n\t}\n}\n")
	}
	return f
}

// newMachine returns a new checkout, with empty state of its own.
func (f *cluster) newMachine() *project.Project {
	dir := filepath.Join(f.TempDir(), "checkout")
	require.NoError(f, os.CopyFS(dir, os.DirFS(f.source)))
	p, err := project.Open(dir, project.Options{Home: f.TempDir()})
	require.NoError(f, err)
	return p
}

func (f *cluster) validate(p *project.Project, req project.Request) *project.Validation {
	v, err := p.Validate(f.Context(), req)
	require.NoError(f, err)
	return v
}

func (f *cluster) requireTracing(v *project.Validation) {
	if why := v.Result.Stats.Untraced; len(why) > 0 {
		f.Skip("untraced runs are never shared: ", why)
	}
}

func newDirectoryStore(t testing.TB) (dir, url string) {
	dir = t.TempDir()
	return dir, "file:///" + strings.TrimPrefix(filepath.ToSlash(dir), "/")
}

func TestShardsAssembleThroughS3(t *testing.T) {
	f := newCluster(t, "s3://"+s3test.Bucket+"/m"+s3test.Start(t), "").withPackages("a", "b", "c")
	for i := 1; i <= 2; i++ {
		v := f.validate(f.newMachine(), project.Request{Shard: proof.Shard{Index: i, Count: 2}, Signer: f.key})
		assert.Equal(t, proof.Open, v.Result.Root.Status)
		assert.Empty(t, v.Result.Warnings)
		f.requireTracing(v)
	}
	last := f.validate(f.newMachine(), project.Request{Signer: f.key})
	assert.Equal(t, proof.Holds, last.Result.Root.Status)
	assert.Empty(t, last.Result.Stats.Misses)

	developer := f.newMachine()
	data, err := developer.Certificate(t.Context(), last.CertificateHash)
	require.NoError(t, err)
	c, err := certificate.Verify(data, f.key.Public())
	require.NoError(t, err)
	tree, err := developer.Manifest(t.Context())
	require.NoError(t, err)
	verdict, err := certificate.Gate(c, tree, certificate.Policy{})
	require.NoError(t, err)
	assert.Empty(t, verdict.Refusals)
}

func TestAShardThatGetsAllTheWorkIsStillOpen(t *testing.T) {
	_, url := newDirectoryStore(t)
	f := newCluster(t, url, "").withPackages("a")
	p := f.newMachine()
	for i := 1; i <= 2; i++ {
		assert.Equal(t, proof.Open, f.validate(p, project.Request{Shard: proof.Shard{Index: i, Count: 2}}).Result.Root.Status)
	}
}

func TestOnlyATrustedKeyWritesToTheStore(t *testing.T) {
	dir, url := newDirectoryStore(t)
	entries := func() []fs.DirEntry {
		list, err := os.ReadDir(dir)
		require.NoError(t, err)
		return list
	}
	f := newCluster(t, url, "readOnly: true").withPackages("a")
	f.validate(f.newMachine(), project.Request{Signer: f.key})
	assert.Empty(t, entries())

	f = newCluster(t, url, "").withPackages("a")
	untrusted := f.validate(f.newMachine(), project.Request{})
	assert.Empty(t, entries())
	f.requireTracing(f.validate(f.newMachine(), project.Request{Signer: f.key}))
	assert.Len(t, entries(), 2)
	assert.Empty(t, f.validate(f.newMachine(), project.Request{Unsigned: true}).Result.Stats.Misses)

	// A project that trusts another key replays none of it.
	other := newCluster(t, url, "").withPackages("a")
	v := other.validate(other.newMachine(), project.Request{})
	assert.Zero(t, v.Result.Stats.Hits)

	// And the change of key shows.
	before, err := certificate.New(untrusted.Result, "", "")
	require.NoError(t, err)
	after, err := certificate.New(v.Result, "", "")
	require.NoError(t, err)
	weakened := certificate.Diff(before, after).Weakened
	require.Len(t, weakened, 1)
	assert.Equal(t, "store.trustedKeys", weakened[0].Subject)
}

func TestAnUnreachableStoreGivesOneWarning(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	f := newCluster(t, "s3://down"+s3test.Client(t, server.URL), "").withPackages("a")
	v := f.validate(f.newMachine(), project.Request{Signer: f.key})
	assert.Equal(t, proof.Holds, v.Result.Root.Status)
	assert.Equal(t, []string{"the shared store s3://down: no response within 3s"}, v.Result.Warnings)
}

func TestBadStoreSettings(t *testing.T) {
	for config, expected := range map[string]string{
		`store: "ftp://host/x"`:                                              "warrant.cue: the store ftp://host/x has an unknown scheme",
		`store: "file://./.bucket"`:                                          "lies in the repository",
		`store: {url: "file://./../b", trustedKeys: ["absent.pub"]}`:         "warrant.cue: store.trustedKeys[0], absent.pub: ",
		`store: {url: "file://./../b", trustedKeys: ["go.mod"]}`:             "go.mod: line 1: this is not a public key",
		`store: {url: "file://./../b", trustedKeys: ["ssh-ed25519 AAAAC3"]}`: "store.trustedKeys[0]: line 1: this is not a public key",
	} {
		f := newCluster(t, "", "").withPackages("a")
		f.write("warrant.cue", config)
		_, err := f.newMachine().Validate(t.Context(), project.Request{})
		assert.ErrorContains(t, err, expected)
	}
}

// BenchmarkSecondMachine validates golang.org/x/text from an S3 bucket, in a
// new checkout with an empty memo. It reports how many times faster that is
// than go test in that checkout, with the build cache as the first machine left it.
func BenchmarkSecondMachine(b *testing.B) {
	goCommand := func(dir string, args ...string) string {
		cmd := exec.CommandContext(b.Context(), "go", args...)
		cmd.Dir = dir
		out, err := cmd.Output()
		require.NoError(b, err, "%s", out)
		return strings.TrimSpace(string(out))
	}
	f := newCluster(b, "s3://"+s3test.Bucket+s3test.Start(b), "")
	require.NoError(b, os.CopyFS(f.source, os.DirFS(goCommand(".", "list", "-m", "-f={{.Dir}}", "golang.org/x/text"))))
	goCommand(f.source, "mod", "download")
	first := f.validate(f.newMachine(), project.Request{Signer: f.key})
	f.requireTracing(first)
	require.Empty(b, first.Result.Warnings)

	var second *project.Project
	for b.Loop() {
		b.StopTimer()
		second = f.newMachine()
		b.StartTimer()
		v := f.validate(second, project.Request{})
		require.Empty(b, proof.Compare(first.Result, v.Result))
		require.Empty(b, slices.DeleteFunc(v.Result.Stats.Misses, func(m proof.Miss) bool { return !strings.HasPrefix(m.ID, "go.test") }), "tests ran")
	}
	each := b.Elapsed() / time.Duration(b.N)
	start := time.Now()
	goCommand(second.Root(), "test", "./...")
	b.ReportMetric(float64(time.Since(start))/float64(each), "x-faster-than-go-test")
}
