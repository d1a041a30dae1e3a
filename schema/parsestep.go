package schema

import (
	"context"
	"hash/crc32"

	"github.com/warrantproof/warrant/proof"
)

type parseParams struct {
	dir, name string
	// folder supplies the custom kinds. If it is nil, they are unknown.
	folder *Folder
}

var parseStep = proof.DefineStep("spec.parse", func(ctx context.Context, p *proof.Pass, params parseParams) (_ classifiedFile, err error) {
	source, catalog := readSource(ctx, p.FS(), params.name), new(Catalog)
	// Most files use only built-in kinds, and need not depend on the custom ones.
	if params.folder != nil && source.needsCustomKinds() {
		if catalog, _, err = params.folder.Catalog(p); err != nil {
			return classifiedFile{}, err
		}
	}
	file := catalog.classifyAndCheck(ctx, params.dir, source)
	if source.isIncomplete {
		p.MarkIncomplete()
	}
	return file, ctx.Err()
})

// getFiles parses the named files in parallel.
//
// The source of each of f.kinds would be hashed and stored with every step. So if there
// are any, files are parsed without f, and again with it only if they need its kinds.
func (f *Folder) getFiles(p *proof.Pass, names []string) ([]classifiedFile, error) {
	initialFolder := f
	if len(f.kinds) > 0 {
		initialFolder = nil
	}
	steps := make([]proof.Step[classifiedFile], len(names))
	for i, name := range names {
		steps[i] = withID("spec.parse "+name, parseStep(parseParams{f.dir, name, initialFolder}))
	}
	files, err := proof.GetAll(p, steps)
	if err != nil || initialFolder != nil {
		return files, err
	}
	var reparseIndexes []int
	steps = nil
	for i, file := range files {
		if file.NeedsCustomKinds {
			reparseIndexes = append(reparseIndexes, i)
			steps = append(steps, withID("spec.parse "+names[i]+" with custom kinds", parseStep(parseParams{f.dir, names[i], f})))
		}
	}
	reparsed, err := proof.GetAll(p, steps)
	for n, i := range reparseIndexes {
		files[i] = reparsed[n]
	}
	return files, err
}

// groupSize is the average number of files in a group.
const groupSize = 64

// getGroups splits names into consecutive groups and gets one step for each, so that
// an edit recomputes one group. The hash of a name decides whether it starts a group,
// so adding a file leaves the other groups unchanged.
func getGroups[T any](p *proof.Pass, id string, names []string, newStep func(names []string) proof.Step[T]) ([]T, error) {
	var steps []proof.Step[T]
	for start, end := 0, 1; end <= len(names); end++ {
		if end == len(names) || crc32.ChecksumIEEE([]byte(names[end]))%groupSize == 0 {
			steps = append(steps, withID(id+" from "+names[start], newStep(names[start:end])))
			start = end
		}
	}
	return proof.GetAll(p, steps)
}
