// Package size defines two sources of evidence, and a step that one of them shares.
package size

import (
	"bytes"
	"context"
	"io/fs"

	"github.com/warrantproof/warrant/proof"
)

// A Limit bounds each file that matches a pattern.
type Limit struct {
	Files string
	Max   int
}

// MaxBytes is evidence that no file is too large.
var MaxBytes = proof.Define("max-bytes", proof.Tooling, func(_ context.Context, p *proof.Pass, limit Limit) error {
	names, err := fs.Glob(p.FS(), limit.Files)
	for _, name := range names {
		info, err := p.Stat(name)
		if err != nil {
			return err
		}
		if info.Size() > int64(limit.Max) {
			p.Failf(name, "it has %d bytes, and the limit is %d", info.Size(), limit.Max)
		} else {
			p.OK(name)
		}
	}
	return err
})

var countLines = proof.DefineStep("lines", func(_ context.Context, p *proof.Pass, name string) (int, error) {
	data, err := p.ReadFile(name)
	return bytes.Count(data, []byte("\n")), err
})

// MaxLines is evidence that no file is too long.
var MaxLines = proof.Define("max-lines", proof.Tooling, func(_ context.Context, p *proof.Pass, limit Limit) error {
	names, err := fs.Glob(p.FS(), limit.Files)
	for _, name := range names {
		count, err := countLines(name).Get(p)
		if err != nil {
			return err
		}
		if count > limit.Max {
			p.Failf(name, "it has %d lines, and the limit is %d", count, limit.Max)
		} else {
			p.OK(name)
		}
	}
	return err
})
