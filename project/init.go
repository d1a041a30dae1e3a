package project

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/warrantproof/warrant/proof"
)

//go:embed starter.yaml
var starterSpec string

// A Start says what [Project.Init] did. Paths are relative to the root.
type Start struct {
	Created []string `json:"created"`
	// Kept lists the configuration and the artifact directory, if they were there already.
	Kept []string `json:"kept"`
	// Proposed lists the claims that would have to be exempt for the root to hold now.
	Proposed []string `json:"proposed"`
}

// Init starts a configuration and a small specification, where the project has
// none. It first evaluates the project as req says, and proposes an exemption,
// as a comment in a new configuration, for whatever does not hold. It changes no
// file that exists.
func (p *Project) Init(ctx context.Context, req Request) (*Start, error) {
	config, err := p.readConfigContext(ctx)
	if err != nil {
		return nil, err
	}
	result, err := p.Evaluate(ctx, req)
	if err != nil && !errors.Is(err, ErrNothingToProve) {
		return nil, err
	}
	start := &Start{Created: []string{}, Kept: []string{}, Proposed: []string{}}
	hasSpec := false
	if result != nil {
		hasSpec = result.Root.Find("spec.is_cohesive") != nil || config.Exempt["spec.is_cohesive"] != ""
		for _, part := range result.Root.Parts {
			start.Proposed = append(start.Proposed, findMinimalExemptions(part)...)
		}
	}
	dir := getSpecDir(config.Config)
	// Artifacts beside another tool's files would have those checked too.
	if config.name == "" && !hasSpec && !p.isEmptyOrAbsent(dir) {
		dir = "warrant-spec"
	}
	if !p.isEmptyOrAbsent(dir) {
		start.Kept = append(start.Kept, dir)
	} else if err := p.createFile(start, path.Join(dir, "intent.yaml"), starterSpec); err != nil {
		return nil, err
	} else {
		start.Proposed = slices.DeleteFunc(start.Proposed, func(id string) bool { return id == "spec.conforms_to_schema" })
	}
	if config.name != "" {
		start.Kept = append(start.Kept, config.name)
		return start, nil
	}
	return start, p.createFile(start, "warrant.cue", formatStarterConfig(cmp.Or(p.getName(config), filepath.Base(p.root)), dir, p.opts.Extensions, start.Proposed))
}

// findMinimalExemptions returns the fewest claims at or below n that exclude all that does not hold, and nothing that does.
func findMinimalExemptions(n *proof.Node) (ids []string) {
	if n.Status == proof.Holds {
		return nil
	}
	allExempt := true
	for _, part := range n.Parts {
		below := findMinimalExemptions(part)
		allExempt = allExempt && slices.Equal(below, []string{part.ID})
		ids = append(ids, below...)
	}
	if allExempt {
		// A claim with no parts left would be open.
		return []string{n.ID}
	}
	return ids
}

func (p *Project) isEmptyOrAbsent(dir string) bool {
	entries, err := os.ReadDir(filepath.Join(p.root, dir))
	return errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0
}

func (p *Project) createFile(start *Start, name, text string) error {
	file := filepath.Join(p.root, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(file))
	}
	start.Created = append(start.Created, name)
	return nil
}

func formatStarterConfig(name, dir string, extensions, proposed []string) string {
	text := fmt.Sprintf("// `warrant schema config` lists every setting.\nproject: %q\n", name)
	if dir != "spec" {
		text += fmt.Sprintf("spec:    %q\n", dir)
	}
	if len(extensions) > 0 {
		list, _ := json.Marshal(extensions) // a JSON list is a CUE list
		text += fmt.Sprintf("extensions: %s\n", list)
	}
	text += fmt.Sprintf("\n// A task in the ledger is done only when these claims hold.\ndone: require: [%q]\n", RootClaim)
	if len(proposed) > 0 {
		text += "\n// These claims did not hold when this file was written. Make each hold, or give\n// your own reason and remove the comment mark. Every report lists exemptions.\n"
	}
	for _, id := range proposed {
		text += fmt.Sprintf("// exempt: %q: \"It did not hold when Warrant was set up.\"\n", id)
	}
	return text
}
