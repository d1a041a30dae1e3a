package schema_test

import (
	"encoding/json/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/warrantproof/warrant/schema"
)

const everySetting = `
version: 1
project: "shop"
spec:    "intent"
extensions: ["acme"]
go: {packages: ["./..."], exclude: ["./old/..."], tags: ["db"], vet: ["-printf=false"]}
go: race:    true
go: short:   true
go: timeout: "90s"
env: ["DB_URL", "MODE=test"]
checks: lint: {command: "ruff check .", sarif: "out.sarif", dir: "py", env: ["A"]}
checks: unit: {
	command: ["pytest", ""], kind: "unit_test", junit: "out.xml", timeout: "1h30m"
	what: "a", why: "b", prevents: "c"
	justification: {gap: "decidability", explanation: "d"}
}
exempt: "code.passes_vet": "Old code."
reviewAgent: {
	provider: "command", command: ["judge"], model: "m", baseURL: "http://localhost", apiKeyEnv: "KEY"
	timeout: "1m", concurrency: 2, maxCalls: 9, maxUploadBytes: 1Mi
}
store: {url: "s3://memo", trustedKeys: ["ci.pub"], readOnly: true}
done: require: ["project.is_validated"]
secrets: ["TOKEN"]
routers: [{call: "a/b.R.Add", methodArg: 0, pathArg: 1}, {call: "a/b.R.Use", role: "mount", pathArg: 0, routerArg: 1}]
properties: {minCases: 50, seed: 9007199254740993}
commands: "./cmd/x": list: "go run ./cmd/x list"
`

func TestEverySettingRoundTripsThroughJSON(t *testing.T) {
	config, err := schema.ParseConfig("warrant.cue", []byte(everySetting))
	require.NoError(t, err)
	assert.Equal(t, 90*time.Second, time.Duration(config.Go.Timeout))
	assert.Equal(t, []string{"pytest", ""}, config.Checks["unit"].Command.Args())
	assert.Equal(t, "ruff check .", config.Checks["lint"].Command.Args()[2])
	assert.Equal(t, uint64(9007199254740993), config.Properties.Seed)
	assert.Equal(t, []string{"acme"}, config.Extensions)
	assert.Equal(t, new(0), config.Routers[0].MethodArg)

	data, err := json.Marshal(config)
	require.NoError(t, err)
	for _, name := range schema.ConfigFiles() {
		reparsed, err := schema.ParseConfig(name, data)
		require.NoError(t, err, name)
		assert.Equal(t, config, reparsed, name)
	}
}

func TestConcurrentParsing(t *testing.T) {
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			_, err := schema.ParseConfig("warrant.cue", []byte(everySetting))
			assert.NoError(t, err)
			c, problems := schema.NewCatalog(schema.Kind{Name: "risk", Source: "text!: #Text"})
			assert.Empty(t, problems)
			assert.Empty(t, c.Parse("a.yaml", []byte("{kind: risk, slug: a, text: b}")).Problems)
		})
	}
	wg.Wait()
}

func TestConfigAcceptsBOMAndCRLF(t *testing.T) {
	expected := schema.Config{Project: "m", Store: &schema.Store{URL: "s3://b"}}
	for name, text := range map[string]string{
		"warrant.cue":  "package warrant\n\nproject: \"m\"\nstore: \"s3://b\"\n",
		"warrant.json": "{\n\"$schema\": \"x\",\n\"project\": \"m\", \"store\": \"s3://b\"}\n",
		"warrant.yml":  "---\nproject: m\nstore: s3://b\nexempt:\n",
	} {
		config, err := schema.ParseConfig(name, []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))
		require.NoError(t, err, name)
		assert.Equal(t, expected, config, name)

		config, err = schema.ParseConfig(name, []byte("\n"))
		require.NoError(t, err, name)
		assert.Zero(t, config)
	}
}

func TestConfigProblems(t *testing.T) {
	for _, c := range []struct{ ext, text, expected string }{
		{"cue", "go: {\n\ttimeot: \"1m\"\n}", `warrant.cue:2:2: unknown setting "go.timeot"; did you mean "timeout"?`},
		{"json", `{"exmpt": {}}`, `warrant.json:1:2: unknown setting "exmpt"; did you mean "exempt"?`},
		{"yaml", "checks:\n  a:\n    comand: x", `warrant.yaml:3:5: unknown setting "checks.a.comand"; did you mean "command"?`},
		{"yaml", "checks:\n  a: {dir: x}", `warrant.yaml:2:6: the setting "checks.a.command" is missing; add it`},
		{"yaml", "checks:\n  a: {command: []}", `warrant.yaml:2:16: checks.a.command must not be empty`},
		{"yaml", "checks:\n  a b: {command: x}", `warrant.yaml:2:3: the check name "a b"`},
		{"yaml", "go: {race: 1, timeout: 10}", "go.race must be true or false, but is an integer\nwarrant.yaml:1:24: go.timeout"},
		{"yaml", "go: {timeout: soon}", `go.timeout must be a duration with its unit`},
		{"yaml", "extensions: [acme, '']", `warrant.yaml:1:20: extensions.1 must be a non-blank string`},
		{"yaml", "go: {timeout: 999999h999999h999999h}", `warrant.yaml:1:1: time: invalid duration`},
		{"yaml", "env: A", `env must be a list, but is a string; put it in [ ]`},
		{"yaml", "exempt: {a: ' '}", `exempt.a must be a non-blank string`},
		{"yaml", "reviewAgent: {provider: gemeni}", `did you mean "gemini"?`},
		{"yaml", "reviewAgent: {provider: command}", `set both or neither`},
		{"yaml", "store: {url: 's3://b', readonly: true}", `did you mean "readOnly"?`},
		{"yaml", "properties: {minCases: 0}", `properties.minCases must be >= 1`},
		{"yaml", "version: 2\nfuture: x", `version 2 of the configuration format`},
		{"json", `{"version": 1.0}`, `version must be an integer, but is a decimal number`},
		{"json", `{"properties": {"minCases": "50"}}`, `but is a string; remove the quotes`},
		{"yaml", "spec: ../x", `inside the project`},
		{"yaml", "project: a\n---\nproject: b", `warrant.yaml:3:1: a configuration is one document`},
		{"yaml", "- a", `must be an object, but this is a list`},
		{"yaml", "project: a\nproject: a", `warrant.yaml:2:1: duplicate key "project"; it is also on line 1`},
		{"json", `{"go": {}, "go": {}}`, `warrant.json:1:12: duplicate key "go"`},
		{"cue", "go: race: true\ngo: race: true", `warrant.cue:2:5: duplicate key "race"`},
		{"cue", "project: nowhere", `warrant.cue:1:10: invalid CUE: project: reference "nowhere" not found`},
		{"cue", "project: string", `warrant.cue:1:10: invalid CUE: project: incomplete value`},
		{"cue", "go: {", `warrant.cue:1:6: invalid CUE`},
		{"json", "{\n\"project\": \"a\",\n}", `warrant.json:3:1: invalid JSON`},
		{"toml", "a = 1", `cannot read ".toml" files`},
	} {
		_, err := schema.ParseConfig("warrant."+c.ext, []byte(c.text))
		assert.ErrorContains(t, err, c.expected)
	}
}
