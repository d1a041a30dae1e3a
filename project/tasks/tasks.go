// Package tasks opens the [ledger] of a [project].
//
// It stands apart so that a program that only validates does not link SQLite,
// and one that only keeps a ledger does not link the built-in claims.
package tasks

import (
	"context"
	"crypto"
	"path/filepath"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/evidence/command"
	"github.com/warrantproof/warrant/internal/redact"
	"github.com/warrantproof/warrant/ledger"
	"github.com/warrantproof/warrant/project"
	"github.com/warrantproof/warrant/proof"
)

// Open opens the project's ledger, the one that the warrant command uses.
func Open(ctx context.Context, p *project.Project) (*ledger.Ledger, error) {
	return Prover{Project: p}.Open(ctx)
}

// Prover makes a project a [ledger.Prover]. It signs with the user's own key,
// and trusts no other.
type Prover struct {
	Project *project.Project
	// Progress is as in [proof.Options].
	Progress func(proof.Progress)
	// SessionIDs is as in [ledger.Config].
	SessionIDs []string
}

// Open opens the project's ledger with this prover.
func (p Prover) Open(ctx context.Context) (*ledger.Ledger, error) {
	dir := filepath.Join(p.Project.State().Data, "ledger")
	return ledger.Open(ctx, ledger.Config{Dir: dir, CheckpointDir: dir + "-checkpoints", Root: p.Project.Root(), Prover: p, SessionIDs: p.SessionIDs})
}

// Manifest implements [ledger.Prover].
func (p Prover) Manifest(ctx context.Context) ([]proof.File, error) { return p.Project.Manifest(ctx) }

// Prove implements [ledger.Prover].
func (p Prover) Prove(ctx context.Context, fresh bool) (*proof.Result, []byte, error) {
	v, err := p.Project.Validate(ctx, project.Request{Fresh: fresh, Progress: p.Progress})
	if err != nil {
		return nil, nil, err
	}
	signed, err := v.Certificate()
	return v.Result, signed, err
}

// Keys implements [ledger.Prover].
func (p Prover) Keys(context.Context) ([]crypto.PublicKey, error) {
	key, err := p.Project.State().Key()
	if err != nil {
		return nil, err
	}
	return []crypto.PublicKey{key.Public()}, nil
}

// minSecretLength keeps a value such as "1" or "true" from being masked
// everywhere, unless the configuration calls it a secret.
const minSecretLength = 6

// Settings implements [ledger.Prover]. The secrets are the values of the
// variables that the configuration lists as secrets, gives to commands or reads
// a model's key from, and the passwords in URLs that commands are given.
func (p Prover) Settings(context.Context) (ledger.Settings, error) {
	config, err := p.Project.Config()
	if err != nil {
		return ledger.Settings{}, err
	}
	environ := p.Project.Environ()
	s := ledger.Settings{Require: config.Done.Require, Env: command.DisableGoTestShortcuts(command.Environ(environ, config.Env...), config.Env...)}
	for _, entry := range environ {
		if name, _, _ := strings.Cut(entry, "="); name != "" {
			s.Variables = append(s.Variables, name)
		}
	}
	slices.Sort(s.Variables)
	s.Variables = slices.Compact(s.Variables)

	declared, given := config.Secrets, s.Env
	if config.ReviewAgent != nil {
		declared = append(slices.Clip(declared), config.ReviewAgent.APIKeyEnv)
	}
	for _, check := range config.Checks {
		given = slices.Concat(given, command.Environ(environ, check.Env...))
	}
	for _, entry := range slices.Concat(environ, given) {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(declared, name) {
			s.Secrets = append(s.Secrets, redact.Forms(value)...)
		}
	}
	for _, entry := range given {
		_, value, _ := strings.Cut(entry, "=")
		if standard := len(command.Environ([]string{entry})) > 0; !standard && len(value) >= minSecretLength {
			s.Secrets = append(s.Secrets, redact.Forms(value)...)
		}
		for _, password := range redact.Passwords(value) {
			if len(password) >= minSecretLength {
				s.Secrets = append(s.Secrets, password)
			}
		}
	}
	slices.Sort(s.Secrets)
	s.Secrets = slices.Compact(s.Secrets)
	return s, nil
}
