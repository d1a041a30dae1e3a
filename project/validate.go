package project

import (
	"cmp"
	"context"
	"crypto"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/certificate"
	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/git"
	"github.com/warrantproof/warrant/proof"
)

// A Request says what to evaluate, and how. The zero value is the whole project.
type Request struct {
	// Only selects claims by id, and packages by import path or by directory,
	// relative to the one that was opened. The result is then partial.
	Only []string
	// Shard evaluates a share of the work, and leaves the rest open.
	Shard proof.Shard
	// Short runs tests with -short, as the go.short setting does.
	Short bool
	// Fresh replays nothing.
	Fresh bool
	// Jobs limits how many sources run at once. The default is the number of processors.
	Jobs int
	// Progress and OnEvent are as in [proof.Options].
	Progress func(proof.Progress)
	OnEvent  func(proof.Event)

	// Signer signs the certificate. The default is [State.Key].
	Signer crypto.Signer
	// Unsigned leaves the certificate for a later step to sign, so that no key need be where tests run.
	Unsigned bool
}

// A Validation is an evaluated project, and its stored certificate.
type Validation struct {
	Result *proof.Result
	// CertificateHash names the certificate in [State.Certificates].
	CertificateHash string

	store  certificate.Store
	signer crypto.Signer
}

// Certificate returns the encoded certificate.
func (v *Validation) Certificate() ([]byte, error) { return v.store.Get(v.CertificateHash) }

// Verified returns the certificate as [certificate.Gate] takes it, checked against the key that signed it.
func (v *Validation) Verified() (*certificate.Certificate, error) {
	if v.signer == nil {
		return nil, errors.New("the certificate is unsigned")
	}
	data, err := v.Certificate()
	if err != nil {
		return nil, err
	}
	return certificate.Verify(data, v.signer.Public())
}

// Validate evaluates the project and stores a certificate, whether the root
// holds or not. If the project has a configuration or an index, and all of it
// was evaluated as configured, it updates the index. It writes nothing else in the repository.
func (p *Project) Validate(ctx context.Context, req Request) (*Validation, error) {
	e := p.NewEvaluator(req)
	defer e.Close()
	return e.Validate(ctx)
}

// Evaluate is [Project.Validate] without the certificate and the index.
func (p *Project) Evaluate(ctx context.Context, req Request) (*proof.Result, error) {
	e := p.NewEvaluator(req)
	defer e.Close()
	return e.Evaluate(ctx)
}

// Validate is [Project.Validate] for the evaluator's request. It inspects every input.
func (e *Evaluator) Validate(ctx context.Context) (*Validation, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	p, req := e.project, e.request
	if req.Unsigned && req.Signer != nil {
		return nil, errors.New("a certificate cannot be both unsigned and signed with a key")
	}
	err := p.state.createDataDir()
	if err == nil && !req.Unsigned && req.Signer == nil {
		req.Signer, err = p.state.Key()
	}
	if err != nil {
		return nil, err
	}
	getCommit := sync.OnceValue(func() string { return git.ReadHead(ctx, p.root) })
	go getCommit()
	config, err := p.readConfigContext(ctx)
	if err != nil {
		return nil, err
	}
	v := &Validation{store: p.state.Certificates(), signer: req.Signer}
	var stored storedCertificate
	var certifyErr error
	v.Result, err = e.evaluate(ctx, config, (*proof.Evaluator).Evaluate, func(result *proof.Result) {
		stored, certifyErr = p.certifyResult(ctx, result, config, getCommit(), req.Signer)
	})
	if err = cmp.Or(err, certifyErr); err != nil {
		return nil, err
	}
	v.CertificateHash = stored.hash
	// A store that has just failed would cost a second timeout.
	if stored.created != nil && e.store != nil && e.store.Err() == nil {
		if err := e.store.PutCertificate(ctx, stored.created); err != nil {
			v.Result.Warnings = append(v.Result.Warnings, "the certificate was not shared: "+err.Error())
		}
	}
	if len(req.Only) > 0 || req.Shard.Count > 1 || req.Short && !config.Go.Short {
		return v, nil
	}
	return v, p.updateIndex(v, config, stored.commit)
}

func (p *Project) updateIndex(v *Validation, config configFile, commit string) error {
	index := filepath.Join(p.root, certificate.IndexFile)
	if _, err := os.Lstat(index); err != nil && config.name == "" {
		return nil
	}
	if wrote, err := certificate.UpdateIndex(index, v.Result, v.CertificateHash, commit); err != nil {
		v.Result.Warnings = append(v.Result.Warnings, "the index was not updated: "+err.Error())
	} else if wrote {
		return p.state.wrapWriteError(v.store.Keep(v.CertificateHash)) // a commit may now name it
	}
	return nil
}

// Recheck tests the memo. It evaluates the project, validates it without replay, and
// returns that validation with the differences that [proof.Compare] finds.
func (p *Project) Recheck(ctx context.Context, req Request) (*Validation, []string, error) {
	req.Fresh = false
	replayed, err := p.Evaluate(ctx, req)
	if err != nil {
		return nil, nil, err
	}
	req.Fresh = true
	v, err := p.Validate(ctx, req)
	if err != nil {
		return nil, nil, err
	}
	return v, proof.Compare(replayed, v.Result), nil
}

// A storedCertificate describes a certificate in [State.Certificates].
type storedCertificate struct {
	hash, commit string
	created      []byte // its encoding, unless an earlier run stored it
}

// certifyResult creates and stores the result's certificate, unless an earlier run did. A nil signer leaves it unsigned.
// The result's fingerprint covers its files and the time of its oldest evidence.
func (p *Project) certifyResult(ctx context.Context, result *proof.Result, config configFile, head string, signer crypto.Signer) (stored storedCertificate, err error) {
	var keyID string
	if signer != nil {
		if keyID, err = certificate.KeyID(signer.Public()); err != nil {
			return stored, err
		}
	}
	name, store := p.getName(config), p.state.Certificates()
	key := proof.Key(cachekey.New("certificate", proof.CodeID(certificate.New), result.Fingerprint, name, head, keyID))
	if record, err := p.state.Memo().Get(ctx, key); err == nil {
		if stored.hash, stored.commit, _ = strings.Cut(string(record), " "); store.Has(stored.hash) {
			return stored, nil
		}
	}
	if stored.commit = head; head != "" && !p.isCommitted(ctx, result, head) {
		stored.commit += certificate.DirtySuffix
	}
	if ctx.Err() != nil {
		return stored, context.Cause(ctx) // an interrupted git command makes a clean tree look dirty
	}
	c, err := certificate.New(result, name, stored.commit)
	if err != nil {
		return stored, err
	}
	if signer == nil {
		stored.created = c.Unsigned()
	} else if stored.created, err = c.Sign(signer); err != nil {
		return stored, err
	}
	if stored.hash, err = store.Put(stored.created); err != nil {
		return stored, p.state.wrapWriteError(err)
	}
	_ = p.state.Memo().Put(ctx, key, []byte(stored.hash+" "+stored.commit)) // it only saves signing again
	return stored, nil
}

// isCommitted reports whether result is for exactly the files of the commit head.
func (p *Project) isCommitted(ctx context.Context, result *proof.Result, head string) bool {
	if len(result.Ignored) > 0 || result.IsSparse() {
		return false
	}
	paths := make([]string, len(result.Manifest))
	for i, file := range result.Manifest {
		paths[i] = file.Path
	}
	hintKey := proof.Key(cachekey.New("changed path", p.root))
	hint, _ := p.state.Memo().Get(ctx, hintKey)
	if changedPath, isDirty := git.FindChange(ctx, p.root, paths, certificate.IndexFile, string(hint)); isDirty {
		if changedPath != string(hint) {
			_ = p.state.Memo().Put(ctx, hintKey, []byte(changedPath)) // it only saves time
		}
		return false
	}
	// A stash or a commit since the evaluation could have made the tree clean.
	current, err := p.Manifest(ctx)
	return err == nil && slices.Equal(current, result.Manifest) && git.ReadHead(ctx, p.root) == head
}
