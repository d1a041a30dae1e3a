package command

import (
	"slices"
	"strings"
)

// testFilters are the flags with which go test runs or checks less.
const testFilters = ` run skip short list count vet exec n c `

// DisableGoTestShortcuts returns env with a GOFLAGS under which go test uses no
// cached result and runs every test, unless its command line says otherwise.
// It drops the filters that the environment or go's settings file hold. extra is
// as for [Environ]: filters in a GOFLAGS that it sets are the project's own, and stay.
func DisableGoTestShortcuts(env []string, extra ...string) []string {
	flags := strings.Fields(newGoSettings(env).get("GOFLAGS"))
	if lookupEnv(extra, "GOFLAGS") == "" {
		flags = slices.DeleteFunc(flags, func(flag string) bool {
			name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
			return flag[0] == '-' && containsName(testFilters, strings.TrimPrefix(name, "test."))
		})
	}
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, "GOFLAGS=") })
	return append(env, "GOFLAGS="+strings.Join(append([]string{"-count=1"}, flags...), " "))
}
