package codeid

import (
	"runtime/debug"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
)

func TestIDsFollowWhatTheCodeCanCall(t *testing.T) {
	const builtIn, thirdParty = warrantModule + "/evidence/gotest.runSuite", "example.com/lint.Run"
	type build struct {
		info   debug.BuildInfo
		source fstest.MapFS
	}
	getIDs := func(edit func(*build)) [2]string {
		b := build{
			debug.BuildInfo{Main: debug.Module{Path: "example.com/tool"}, Deps: []*debug.Module{
				{Path: warrantModule, Replace: &debug.Module{Path: "../warrant"}}, {Path: "golang.org/x/mod", Sum: "1"}, {Path: "example.com/lint", Sum: "2"},
			}},
			fstest.MapFS{"go.mod": {Data: []byte("require (\n\tgolang.org/x/mod v1.0.0\n)\n")}, "proof/a.go": {}, "proof/a_test.go": {}},
		}
		edit(&b)
		p := describeProgram(&b.info, b.source)
		assert.Equal(t, executableID(), p.findID("main.run"))
		return [2]string{p.findID(builtIn), p.findID(thirdParty)}
	}
	original := getIDs(func(*build) {})
	describe := func(i int, id string) string {
		switch id {
		case executableID():
			return "executable"
		case original[i]:
			return "same"
		}
		return "new"
	}
	local := &debug.Module{Path: "../fork"}
	for name, c := range map[string]struct {
		edit     func(*build)
		expected [2]string
	}{
		"the tool is rebuilt":         {func(b *build) { b.info.Settings = []debug.BuildSetting{{Key: "vcs.revision", Value: "2"}} }, [2]string{"same", "same"}},
		"a test of Warrant is edited": {func(b *build) { b.source["proof/a_test.go"].Data = []byte("x") }, [2]string{"same", "same"}},
		"Warrant is edited":           {func(b *build) { b.source["proof/a.go"].Data = []byte("x") }, [2]string{"new", "new"}},
		"its dependency is upgraded":  {func(b *build) { b.info.Deps[1].Sum = "3" }, [2]string{"new", "new"}},
		"its dependency is replaced":  {func(b *build) { b.info.Deps[1].Replace = local }, [2]string{"executable", "executable"}},
		"another module is upgraded":  {func(b *build) { b.info.Deps[2].Sum = "3" }, [2]string{"same", "new"}},
		"another module is replaced":  {func(b *build) { b.info.Deps[2].Replace = local }, [2]string{"same", "executable"}},
		"a build tag is added":        {func(b *build) { b.info.Settings = []debug.BuildSetting{{Key: "-tags", Value: "x"}} }, [2]string{"new", "new"}},
	} {
		ids := getIDs(c.edit)
		assert.Equal(t, c.expected, [2]string{describe(0, ids[0]), describe(1, ids[1])}, name)
	}
}
