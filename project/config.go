package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/warrantproof/warrant/internal/cachekey"
	"github.com/warrantproof/warrant/internal/wire"
	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/schema"
)

// Config returns the project's configuration as it is now: the zero value if there is none.
func (p *Project) Config() (schema.Config, error) {
	c, err := p.readConfig()
	return c.Config, err
}

// A configFile is a configuration, and the file that it came from.
type configFile struct {
	schema.Config
	name string // "" if there is none
	text string
}

func (p *Project) readConfig() (configFile, error) { return p.readConfigContext(context.Background()) }

func (p *Project) readConfigContext(ctx context.Context) (c configFile, err error) {
	if c.name, err = findConfigName(p.root); err != nil || c.name == "" {
		return c, err
	}
	data, err := readBounded(filepath.Join(p.root, c.name))
	if err != nil {
		return c, fmt.Errorf("read the configuration: %w", err)
	}
	c.text = string(data)
	// CUE takes longer to start than an unchanged run takes in all, and the
	// configuration chooses the memo's stores, so it cannot be a step.
	memo := p.state.Memo()
	key := proof.Key(cachekey.New("configuration", proof.CodeID(schema.ParseConfig), c.name, c.text))
	if data, err := memo.Get(ctx, key); err == nil && wire.Unmarshal(wire.Text(data), &c.Config) == nil {
		return c, nil
	}
	if c.Config, err = schema.ParseConfigContext(ctx, c.name, data); err != nil {
		return c, err
	}
	_ = memo.Put(ctx, key, wire.Bytes(wire.Marshal(&c.Config))) // the evaluation will warn of a memo that cannot be written
	return c, nil
}

// readBounded reads a regular file, or enough of a huge one for a parser to reject it.
func readBounded(path string) ([]byte, error) {
	const maxBytes = 64 << 20
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxBytes))
}

var errConfigChanged = errors.New("the configuration changed during validation: run it again")

// recordAndCheck records the configuration in a plan, and checks that it is still the one that was read.
func (c configFile) recordAndCheck(pass *proof.Pass) error {
	entries, err := pass.ReadDir(".", listConfigPatterns()...)
	if err != nil || c.name == "" && len(entries) == 0 {
		return err
	}
	if len(entries) != 1 || entries[0].Name() != c.name {
		return errConfigChanged
	}
	if data, err := pass.ReadFile(c.name); err != nil || string(data) != c.text {
		return errConfigChanged
	}
	return nil
}

// getName returns what the project is called in every checkout, or "".
func (p *Project) getName(c configFile) string {
	if c.Project != "" {
		return c.Project
	}
	data, _ := readBounded(filepath.Join(p.root, "go.mod"))
	return modfile.ModulePath(data)
}

// collectLiterals returns the values that the configuration gives to variables.
func (c configFile) collectLiterals() map[string]string {
	values := map[string]string{}
	add := func(prefix string, env []string) {
		for _, v := range env {
			if name, value, ok := strings.Cut(v, "="); ok {
				values[prefix+name] = value
			}
		}
	}
	add("", c.Env)
	for name, check := range c.Checks {
		add(name+".", check.Env)
	}
	return values
}
