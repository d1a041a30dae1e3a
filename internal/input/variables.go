package input

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/warrantproof/warrant/internal/cachekey"
)

// MaskOnly is the Args of a [Variable] whose state is constant. Its value is masked, and is in no key.
const MaskOnly = "mask"

// ListVariables returns the sorted names of the variables that match none of except, which are patterns of [path.Match].
func (e *Environment) ListVariables(except []string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.variables)), func(name string) bool { return MatchVariable(except, name) })
}

// MatchVariable reports whether name matches one of patterns, which are those of [path.Match].
func MatchVariable(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(canonicalName(pattern), canonicalName(name))
		return ok
	})
}

func (e *Environment) inspectVariable(in Input) (state string) {
	value, ok := e.LookupEnv(in.Name)
	switch {
	case in.Args == MaskOnly:
		return MaskOnly
	case !ok:
		return Absent
	}
	return cachekey.Digest("variable", in.Name, value)
}

// inspectEnviron has one entry for each variable, so that a miss can name the one that differs.
func (e *Environment) inspectEnviron(except []string) string {
	const digestLength = 20
	var state strings.Builder
	for _, name := range e.ListVariables(except) {
		state.WriteString(name + "=" + e.inspectVariable(Input{Name: name})[:digestLength] + "\x00")
	}
	return state.String()
}

// describeEnvironChange compares two results of inspectEnviron.
func describeEnvironChange(before, after string) string {
	parseState := func(state string) map[string]string {
		digests := map[string]string{}
		for entry := range strings.SplitSeq(state, "\x00") {
			name, digest, _ := strings.Cut(entry, "=")
			digests[name] = digest
		}
		return digests
	}
	old, current := parseState(before), parseState(after)
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(current)), slices.Sorted(maps.Keys(old))) {
		switch {
		case old[name] == current[name]:
		case old[name] == "":
			return "$" + name + " appeared"
		case current[name] == "":
			return "$" + name + " is gone"
		default:
			return "$" + name + " changed"
		}
	}
	return "the environment changed"
}
