package gobuild

import (
	"strings"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/proof"
)

// A sourceDigest hashes labelled files and strings.
type sourceDigest struct {
	pass *proof.Pass
	key  *cachekey.Builder
}

func newDigest(p *proof.Pass) *sourceDigest {
	return &sourceDigest{p, cachekey.NewBuilder("go sources")}
}

func (d *sourceDigest) add(values ...string) { d.key.Add(values...) }

// addFile adds the content of the file with this name, or its absence.
func (d *sourceDigest) addFile(label, name string) {
	hash := ""
	if name != "" {
		hash, _ = d.pass.Digest(toPassPath(d.pass, name))
	}
	d.add(label, hash)
}

func (d *sourceDigest) finish(values ...string) string { return d.key.Add(values...).Finish().String() }

// toPassPath turns a result of [proof.Pass.Name] into a path to read. A relative
// name stays relative, which tells the Pass that the file moves with the checkout.
func toPassPath(p *proof.Pass, name string) string {
	if strings.HasPrefix(name, "~/") || strings.HasPrefix(name, "$GOMODCACHE/") {
		return p.Path(name)
	}
	return name
}
