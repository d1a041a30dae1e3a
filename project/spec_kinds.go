package project

import (
	"cmp"
	"os"
	"path"

	"github.com/warrantproof/warrant/schema"
)

func getSpecDir(config schema.Config) string { return path.Clean(cmp.Or(config.Spec, "spec")) }

// Kinds returns the definitions of the project's kinds of artifact: the built-in
// ones, those of its options and those that its artifact directory defines.
func (p *Project) Kinds() (*schema.Catalog, error) {
	config, err := p.Config()
	if err != nil {
		return nil, err
	}
	return schema.LoadCatalog(os.DirFS(p.root), getSpecDir(config), p.opts.Kinds...)
}
