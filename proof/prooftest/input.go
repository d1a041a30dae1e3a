package prooftest

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/warrantproof/warrant/proof"
)

// An Input is the files and environment variables that a source runs on.
type Input struct {
	// Files maps paths, with forward slashes, to content. A file that starts with "#!" is executable.
	Files map[string]string
	// Env holds variables to add to the test's environment. They are visible only through the Pass.
	Env map[string]string
}

// withOverlay returns a copy of in with the entries of overlay added or replaced.
func (in Input) withOverlay(overlay Input) Input {
	merged := Input{map[string]string{}, map[string]string{}}
	for _, layer := range [...]Input{in, overlay} {
		maps.Copy(merged.Files, layer.Files)
		maps.Copy(merged.Env, layer.Env)
	}
	return merged
}

// A testCase is one input to evaluate.
type testCase struct {
	Input
	name string
	rule string // the rule that specifies the expected status, or ""
}

// listCases returns the inputs to evaluate, starting with s.Good.
func (s Source) listCases() []testCase {
	cases := []testCase{{s.Good, "on the good input", ruleGood}, {s.Good, "on the good input again", ruleGood}}
	for i, bad := range s.Bad {
		cases = append(cases, testCase{s.Good.withOverlay(bad), fmt.Sprintf("on Bad[%d]", i), ruleBad})
	}
	cases = append(cases, testCase{s.Empty, "on the empty input", ruleEmpty})

	for _, part := range [...]struct {
		prefix  string
		entries func(Input) map[string]string
	}{
		{"", func(in Input) map[string]string { return in.Files }},
		{"$", func(in Input) map[string]string { return in.Env }},
	} {
		addCase := func(name, action string, mutate func(map[string]string)) {
			in := s.Good.withOverlay(Input{})
			mutate(part.entries(in))
			if !slices.ContainsFunc(cases, func(c testCase) bool { return maps.Equal(c.Files, in.Files) && maps.Equal(c.Env, in.Env) }) {
				cases = append(cases, testCase{Input: in, name: "after " + part.prefix + name + " was " + action})
			}
		}
		for i, bad := range s.Bad {
			for _, name := range slices.Sorted(maps.Keys(part.entries(bad))) {
				addCase(name, fmt.Sprintf("taken from Bad[%d]", i), func(m map[string]string) { m[name] = part.entries(bad)[name] })
			}
		}
		for _, name := range slices.Sorted(maps.Keys(part.entries(s.Good))) {
			addCase(name, "emptied", func(m map[string]string) { m[name] = "" })
			addCase(name, "removed", func(m map[string]string) { delete(m, name) })
		}
	}
	return cases
}

// buildEnviron returns the test's environment with in.Env added and the variables of the other inputs removed.
func (s Source) buildEnviron(in Input) []string {
	inputs := append([]Input{s.Good, s.Empty}, s.Bad...)
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(inputs, func(other Input) bool { _, ok := other.Env[name]; return ok })
	})
	for name, value := range in.Env {
		env = append(env, name+"="+value)
	}
	return env
}

// writeFiles replaces the contents of root with in.Files.
func (in Input) writeFiles(root string) error {
	if err := os.RemoveAll(root); err != nil {
		return err
	}
	if err := os.Mkdir(root, 0o755); err != nil {
		return err
	}
	for name, content := range in.Files {
		if !fs.ValidPath(name) {
			return fmt.Errorf("%q is not a clean path from the root", name)
		}
		path, mode := filepath.Join(root, name), fs.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), mode); err != nil {
			return err
		}
	}
	return nil
}

// findChangedFile returns the first file under root that differs from in.Files, or "".
func (in Input) findChangedFile(root string) (string, error) {
	fsys, found := os.DirFS(root), ""
	for _, name := range slices.Sorted(maps.Keys(in.Files)) {
		if data, err := fs.ReadFile(fsys, name); err != nil || string(data) != in.Files[name] {
			return name, nil
		}
	}
	err := fs.WalkDir(fsys, ".", func(name string, e fs.DirEntry, err error) error {
		if _, isInput := in.Files[name]; err == nil && !isInput && !e.IsDir() {
			found, err = name, fs.SkipAll
		}
		return err
	})
	return found, err
}

// A memoryMemo is an in-memory memo that can be cloned.
type memoryMemo struct{ records sync.Map }

func (m *memoryMemo) Get(_ context.Context, key proof.Key) ([]byte, error) {
	if data, ok := m.records.Load(key); ok {
		return slices.Clone(data.([]byte)), nil
	}
	return nil, fs.ErrNotExist
}

func (m *memoryMemo) Put(_ context.Context, key proof.Key, data []byte) error {
	m.records.Store(key, slices.Clone(data))
	return nil
}

func (m *memoryMemo) clone() *memoryMemo {
	other := new(memoryMemo)
	for key, data := range m.records.Range {
		other.records.Store(key, data)
	}
	return other
}
