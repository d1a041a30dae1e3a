package project_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/gotree"
	"github.com/warrantproof/warrant/internal/shell"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
)

const healthyModule = "-- go.mod --\nmodule m\ngo 1.27\n-- m_test.go --\npackage m\nimport \"testing\"\nfunc TestA(*testing.T) {}\n"

func TestRoot(t *testing.T) {
	tree := gotree.At(t, t.TempDir())
	tree.Write(`
-- module/go.mod --
-- module/a/b/x --
-- git/.git/x --
-- git/module/go.mod --
-- git/configured/warrant.yaml --
-- git/configured/module/go.mod --
-- git/configured/clone/.git --
-- git/configured/clone/a/x --
-- bare/x --
`)
	top, err := filepath.EvalSymlinks(tree.Root)
	require.NoError(t, err)
	for dir, expected := range map[string]string{
		"module/a/b": "module", "git/module": "git", "git/configured/module": "git/configured", "git/configured/clone/a": "git/configured/clone", "bare": "bare",
	} {
		p, err := project.Open(filepath.Join(top, dir), project.Options{Home: t.TempDir()})
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(top, expected), p.Root())
	}
}

func TestAnUnchangedRunStartsNoGoAndSignsNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	tree := gotree.At(t, t.TempDir())
	tree.Write(healthyModule + "-- warrant.yaml --\nproject: m\n")
	bin := t.TempDir()
	calls := t.TempDir() // one file for each call: a run does not replay once its output has changed
	countCalls := func() int {
		entries, err := os.ReadDir(calls)
		require.NoError(t, err)
		return len(entries)
	}
	program, err := exec.LookPath("go")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(bin, "go"), []byte("#!/bin/sh\necho $1 >"+shell.Join(calls)+"/$$\nexec "+shell.Join(program)+` "$@"`), 0o755))
	p, err := project.Open(tree.Root, project.Options{
		Home: filepath.Join(tree.Root, "state"), Environ: append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH")),
	})
	require.NoError(t, err)
	first, err := p.Validate(t.Context(), project.Request{})
	require.NoError(t, err)
	require.Equal(t, proof.Holds, first.Result.Root.Status)
	callCount := countCalls()
	require.Positive(t, callCount)

	second, err := p.Validate(t.Context(), project.Request{})
	require.NoError(t, err)
	assert.Equal(t, callCount, countCalls())
	assert.Empty(t, second.Result.Stats.Misses)
	assert.Len(t, second.Result.Manifest, 3, "neither the index nor the state is in the manifest")
	// A replay without tracing is marked, so it has a certificate of its own.
	assert.Equal(t, len(first.Result.Stats.Untraced) == 0, first.CertificateHash == second.CertificateHash)
}

func TestManyValidationsShareAnEmptyState(t *testing.T) {
	tree := gotree.At(t, t.TempDir())
	tree.Write(healthyModule + "-- warrant.yaml --\n")
	home := t.TempDir()
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			p, err := project.Open(tree.Root, project.Options{Home: home})
			if !assert.NoError(t, err) {
				return
			}
			v, err := p.Validate(t.Context(), project.Request{})
			if assert.NoError(t, err) {
				assert.Equal(t, proof.Holds, v.Result.Root.Status, v.Result.Obligations())
				assert.Empty(t, v.Result.Warnings)
			}
		})
	}
	wg.Wait()
}

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	_ = os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module shop\n"), 0o666)
	_ = os.WriteFile(filepath.Join(dir, "shop_test.go"), []byte("package shop\nimport \"testing\"\nfunc TestPay(*testing.T) {}\n"), 0o666)

	p, err := project.Open(dir, project.Options{Home: filepath.Join(dir, ".state")})
	if err != nil {
		log.Fatal(err)
	}
	v, err := p.Validate(context.Background(), project.Request{})
	if err != nil {
		log.Fatal(err)
	}
	for claim := range v.Result.Root.All() {
		fmt.Println(claim.ID, claim.Status, claim.Tags)
	}

	// Anybody with the certificate and the public key can check it.
	data, _ := v.Certificate()
	key, _ := p.State().Key()
	_, err = certificate.Verify(data, key.Public())
	fmt.Println("verified:", err == nil)
	// Output:
	// project.is_validated holds S,R
	// code.is_healthy holds S,R
	// code.builds holds S
	// code.passes_vet holds S
	// tests.pass holds R
	// shop.tests_pass holds R
	// verified: true
}
