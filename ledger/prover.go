package ledger

import (
	"context"
	"crypto"
	"errors"

	"github.com/warrantproof/warrant/proof"
)

// A Prover is the ledger's interface to a project. Each method must reflect the project's state at the time of the call.
type Prover interface {
	// Settings returns the project's current configuration.
	Settings(ctx context.Context) (Settings, error)
	// Manifest lists the project's files, as a certificate would.
	Manifest(ctx context.Context) ([]proof.File, error)
	// Prove evaluates every claim, replaying nothing if fresh is set, and
	// returns the result with its signed certificate. A failing claim is not an error.
	Prove(ctx context.Context, fresh bool) (result *proof.Result, certificate []byte, err error)
	// Keys returns the keys that its certificates are checked against.
	Keys(ctx context.Context) ([]crypto.PublicKey, error)
}

// Settings are the parts of a project's configuration that the ledger uses.
type Settings struct {
	// Require lists the claims that every task must prove.
	Require []string
	// Env is the whole environment of a command, as NAME=value. Build it with
	// [command.Environ] and [command.DisableGoTestShortcuts].
	Env []string
	// Variables names those that are set for the caller. A failed command's
	// record names the ones that Env lacks and that it may have needed.
	Variables []string
	// Secrets are values to mask in whatever is stored.
	Secrets []string
}

// noProver is the Prover of a read-only ledger.
type noProver struct{}

var errNoProver = errors.New("the ledger was opened without a prover")

func (noProver) Settings(context.Context) (Settings, error)       { return Settings{}, errNoProver }
func (noProver) Manifest(context.Context) ([]proof.File, error)   { return nil, errNoProver }
func (noProver) Keys(context.Context) ([]crypto.PublicKey, error) { return nil, errNoProver }
func (noProver) Prove(context.Context, bool) (*proof.Result, []byte, error) {
	return nil, nil, errNoProver
}
