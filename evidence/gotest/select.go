package gotest

import (
	"slices"
	"strings"
)

// Select returns the tests that name refers to. That is the one with this name, in which a space may stand for an
// underscore. Failing that, it is a framework's cases: after the suite's name comes a case's own text, or the start
// of its [Case.Path], joined by spaces or slashes. So "TestHotel/Cancelling" selects all the specs of that container.
func (r Run) Select(name string) (tests []Test) {
	for _, spelling := range []string{name, SubtestName(name)} {
		if t, ok := r.Find(spelling); ok {
			return []Test{t}
		}
	}
	for _, t := range r.Tests {
		if t.Case == nil {
			continue
		}
		rest, ok := strings.CutPrefix(SubtestName(name), t.Parent+"/")
		if ok && t.Case.matchName(normalizeSeparators(rest)) || SubtestName(name) == SubtestName(t.Name) {
			tests = append(tests, t)
		}
	}
	return tests
}

func (c Case) matchName(name string) bool {
	for i := range c.Path {
		if name == normalizeSeparators(strings.Join(c.Path[:i+1], " ")) || i == len(c.Path)-1 && name == normalizeSeparators(c.Path[i]) {
			return true
		}
	}
	return false
}

func normalizeSeparators(name string) string { return strings.ReplaceAll(SubtestName(name), "/", "_") }

// Descendants returns the subtests and cases at any depth below the test called name.
func (r Run) Descendants(name string) []Test {
	start, _ := slices.BinarySearchFunc(r.Tests, name+"/", compareName)
	end, _ := slices.BinarySearchFunc(r.Tests, name+"0", compareName) // '0' follows '/'
	return slices.Clip(r.Tests[start:end])
}

func compareName(t Test, name string) int { return strings.Compare(t.Name, name) }
