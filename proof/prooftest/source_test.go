package prooftest_test

import (
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/proof"
	"github.com/warrantproof/warrant/proof/prooftest"
)

type files = map[string]string

// A wordCheck fails each text file that contains the word in $WORD or in banned.cfg. Its
// fields are the points at which tests inject faults.
type wordCheck struct {
	rule          func() proof.Rule
	listFiles     func(*proof.Pass) ([]string, error)
	readFile      func(*proof.Pass, string) ([]byte, error)
	getenv        func(*proof.Pass, string) string
	reportFailure func(*proof.Pass, string)
	afterRun      func(*proof.Pass)
}

func newCorrectCheck() *wordCheck {
	return &wordCheck{
		rule:          func() proof.Rule { return proof.Rule{ID: "words", Kind: proof.Tooling} },
		listFiles:     func(p *proof.Pass) ([]string, error) { return fs.Glob(p.FS(), "*.txt") },
		readFile:      (*proof.Pass).ReadFile,
		getenv:        (*proof.Pass).Getenv,
		reportFailure: func(p *proof.Pass, name string) { p.Failf(name, "has a banned word") },
		afterRun:      func(*proof.Pass) {},
	}
}

func (c *wordCheck) Rule() proof.Rule { return c.rule() }

func (c *wordCheck) Run(_ context.Context, p *proof.Pass) error {
	defer c.afterRun(p)
	banned, _ := c.readFile(p, "banned.cfg")
	names, err := c.listFiles(p)
	for _, name := range names {
		data, err := c.readFile(p, name)
		if err != nil {
			return err
		}
		if word := string(data); word == string(banned) || word == c.getenv(p, "WORD") {
			c.reportFailure(p, name)
		} else {
			p.OK(name)
		}
	}
	return err
}

func (c *wordCheck) newSource() prooftest.Source {
	return prooftest.Source{
		New:  func() proof.Primitive { return c },
		Good: prooftest.Input{Files: files{"a.txt": "fine", "banned.cfg": "rude"}, Env: files{"WORD": "crude"}},
		Bad: []prooftest.Input{
			{Files: files{"a.txt": "rude"}},
			{Files: files{"new.txt": "rude"}},
			{Env: files{"WORD": "fine"}},
		},
	}
}

func TestCorrectSourcePasses(t *testing.T) {
	require.NoError(t, prooftest.TestSource(t.Context(), newCorrectCheck().newSource()))
}

func TestEachFaultViolatesItsRule(t *testing.T) {
	readBypassingPass := func(bypassedName string) func(*proof.Pass, string) ([]byte, error) {
		return func(p *proof.Pass, name string) ([]byte, error) {
			if name == bypassedName {
				return os.ReadFile(filepath.Join(p.Root(), name))
			}
			return p.ReadFile(name)
		}
	}
	for name, test := range map[string]struct {
		injectFault func(*wordCheck)
		expected    []string
	}{
		"reads a file itself": {
			func(c *wordCheck) { c.readFile = readBypassingPass("a.txt") },
			[]string{"a replay equals a fresh run", "on Bad[0]", "words: holds, then fails"},
		},
		"lists a directory itself": {
			func(c *wordCheck) {
				c.listFiles = func(p *proof.Pass) ([]string, error) { return fs.Glob(os.DirFS(p.Root()), "*.txt") }
			},
			[]string{"a replay equals a fresh run", "on Bad[1]"},
		},
		"reads itself a file that no bad input touches": {
			func(c *wordCheck) {
				c.afterRun = func(p *proof.Pass) {
					if data, _ := readBypassingPass("banned.cfg")(p, "banned.cfg"); len(data) == 0 {
						p.Failf("banned.cfg", "bans nothing")
					}
				}
				c.readFile = readBypassingPass("banned.cfg")
			},
			[]string{"a replay equals a fresh run", "after banned.cfg was emptied"},
		},
		"reads a variable without recording it": {
			func(c *wordCheck) {
				c.getenv = func(p *proof.Pass, name string) string { value, _ := p.LookupEnvUntracked(name); return value }
			},
			[]string{"a replay equals a fresh run", "on Bad[2]"},
		},
		"reads the process's variables": {
			func(c *wordCheck) { c.getenv = func(_ *proof.Pass, name string) string { return os.Getenv(name) } },
			[]string{"bad input fails", "on Bad[2], it holds"},
		},
		"skips what it should fail": {
			func(c *wordCheck) {
				c.reportFailure = func(p *proof.Pass, name string) {
					p.Report(proof.Observation{Outcome: proof.Skipped, Subject: name, Detail: "odd"})
				}
			},
			[]string{"bad input fails", "it is open: a.txt: odd"},
		},
		"never holds": {
			func(c *wordCheck) { c.afterRun = func(p *proof.Pass) { p.Failf("all", "always fails") } },
			[]string{"good input holds", "always fails"},
		},
		"holds on empty input": {
			func(c *wordCheck) { c.afterRun = func(p *proof.Pass) { p.OK("all") } },
			[]string{"empty input does not hold"},
		},
		"fails without a message": {
			func(c *wordCheck) { c.reportFailure = func(p *proof.Pass, _ string) { p.Failf("", "") } },
			[]string{"a failure has a subject or a detail"},
		},
		"reports an absolute path": {
			func(c *wordCheck) {
				c.reportFailure = func(p *proof.Pass, name string) { p.Failf(name, "see %s", filepath.Join(p.Root(), name)) }
			},
			[]string{"the checkout's path", "Pass.Name"},
		},
		"reports an absolute path beside invalid UTF-8": {
			func(c *wordCheck) {
				c.reportFailure = func(p *proof.Pass, name string) { p.Failf(name, "\xff %s", filepath.Join(p.Root(), name)) }
			},
			[]string{"the checkout's path", "Pass.Name"},
		},
		"leaves a file": {
			func(c *wordCheck) {
				c.afterRun = func(p *proof.Pass) { _ = os.WriteFile(filepath.Join(p.Root(), "out.log"), nil, 0o644) }
			},
			[]string{"writes nothing in the repository", "out.log"},
		},
		"panics on an empty file": {
			func(c *wordCheck) {
				c.afterRun = func(p *proof.Pass) {
					if data, err := p.ReadFile("a.txt"); err == nil {
						p.Note(string(data[0]))
					}
				}
			},
			[]string{"does not panic", "after a.txt was emptied"},
		},
		"has a new clause each time": {
			func(c *wordCheck) {
				c.rule = func() proof.Rule { return proof.Rule{ID: "words", Kind: proof.Tooling, Clause: rand.Text()} }
			},
			[]string{"the same each time"},
		},
		"has a kind without a tag": {
			func(c *wordCheck) { c.rule = func() proof.Rule { return proof.Rule{ID: "words", Kind: "mine"} } },
			[]string{"a valid rule", `"mine"`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCorrectCheck()
			test.injectFault(c)
			err := prooftest.TestSource(t.Context(), c.newSource())
			require.Error(t, err)
			assert.Equal(t, 1, strings.Count(err.Error(), "broken rule: "), err)
			for _, expected := range test.expected {
				assert.ErrorContains(t, err, expected)
			}
		})
	}
}

func TestSourceRequiresBadInput(t *testing.T) {
	s := newCorrectCheck().newSource()
	s.Bad = nil
	assert.ErrorContains(t, prooftest.TestSource(t.Context(), s), "at least one Bad input")
}

func TestInputRejectsPathOutsideRoot(t *testing.T) {
	s := newCorrectCheck().newSource()
	s.Good.Files["../beside.txt"] = ""
	assert.ErrorContains(t, prooftest.TestSource(t.Context(), s), "not a clean path")
}
