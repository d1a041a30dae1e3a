package schema

import (
	"context"
	_ "embed"
	"encoding/json/v2"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"

	"github.com/warrantproof/warrant/schema/internal/document"
)

//go:embed common.cue
var commonCUE string

//go:embed config.cue
var configCUE string

var loadConfigDefinition = sync.OnceValue(func() definition {
	root := cuecontext.New().CompileString(configCUE + commonCUE)
	value := root.LookupPath(cue.MakePath(cue.Def("Config")))
	return definition{value: value, shape: collectPatternDescriptions(root).buildShape(value)}
})

// ConfigFiles returns the names that a configuration file can have, in any letter case.
func ConfigFiles() []string {
	return []string{"warrant.cue", "warrant.json", "warrant.jsonc", "warrant.yaml", "warrant.yml"}
}

// ParseConfig parses data in the format given by name's extension. An empty file is
// the zero Config. The error, if any, is [Problems], and lists every error with its
// position.
func ParseConfig(name string, data []byte) (Config, error) {
	return ParseConfigContext(context.Background(), name, data)
}

// ParseConfigContext is [ParseConfig], but stops evaluating CUE and returns ctx's error if ctx is canceled.
func ParseConfigContext(ctx context.Context, name string, data []byte) (Config, error) {
	source := parseSource(ctx, name, data)
	documents := source.documents
	c := checker{file: name, keyTerm: "setting", problems: convertErrors(name, source.errs...)}
	var config Config
	if len(documents) > 1 {
		c.reportWithRemedy(documents[1].Position, "a configuration is one document", "remove the --- line")
	}
	if len(documents) > 0 {
		output := decodeConfigWithinLimits(ctx, configInput{name, documents[0]})
		config, c.problems = output.config, append(c.problems, output.problems...)
	}
	if len(c.problems) > 0 && ctx.Err() != nil {
		return Config{}, ctx.Err()
	}
	if len(c.problems) > 0 {
		c.problems.sortByPosition()
		return Config{}, c.problems
	}
	return config, nil
}

// maxInProcessConfigBytes bounds the data that this process unifies with #Config, which takes superlinear time.
const maxInProcessConfigBytes = 100_000

type configInput struct {
	name     string
	document *document.Node
}

type configOutput struct {
	config   Config
	problems Problems
}

func decodeConfigWithinLimits(ctx context.Context, input configInput) configOutput {
	if len(input.document.AppendJSON(nil)) <= maxInProcessConfigBytes {
		return checkConfig(input)
	}
	output, err := checkConfigInChild(ctx, input)
	if err != nil {
		output.problems = convertErrors(input.name, newChildError("checking this file", err))
	}
	return output
}

func checkConfig(input configInput) configOutput {
	c := checker{file: input.name, keyTerm: "setting"}
	config := c.decodeConfig(input.document)
	return configOutput{config, c.problems}
}

func (c *checker) decodeConfig(n *document.Node) (config Config) {
	if n.Type != document.Object {
		c.reportProblem(n.Position, "a configuration must be an object, but this is %s", describeTypes(cueKindOf(n)))
		return config
	}
	if v := n.Get("version"); v != nil && cueKindOf(v) == cue.IntKind && v.Text != "1" {
		c.reportProblem(v.Position, "this is version %s of the configuration format, and this Warrant reads version 1", v.Text)
		return config
	}
	if c.checkDefinition(n, loadConfigDefinition()); len(c.problems) > 0 {
		return config
	}
	if err := json.Unmarshal(n.AppendJSON(nil), &config); err != nil {
		if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.Err != nil {
			err = semantic.Err // The wrapper names Go types, which mean nothing in a configuration file.
		}
		c.reportProblem(n.Position, "%v", err)
	}
	c.checkConsistency(n, config)
	return config
}

var checkNamePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{N}_.:/-]*$`) })

// checkConsistency checks the constraints for which CUE's conflict message would be unclear.
func (c *checker) checkConsistency(n *document.Node, config Config) {
	if config.Spec != "" && (!filepath.IsLocal(config.Spec) || filepath.Clean(config.Spec) == "." || strings.Contains(config.Spec, `\`)) {
		c.reportProblem(n.Get("spec").Position, "spec must be a directory inside the project, written with forward slashes")
	}
	if checks := n.Get("checks"); checks != nil {
		for _, m := range checks.Members {
			if !checkNamePattern().MatchString(m.Key) {
				c.reportWithRemedy(m.Position, fmt.Sprintf("the check name %s is part of a claim id", quoteExcerpt(m.Key)), "use letters, digits, hyphens and underscores")
			}
		}
	}
	if agent := config.ReviewAgent; agent != nil && (agent.Provider == "command") != (agent.Command.Args() != nil) {
		c.reportWithRemedy(n.Get("reviewAgent").Position, `reviewAgent.command and the provider "command" require each other`, "set both or neither")
	}
	for i, router := range config.Routers {
		at := n.Get("routers").Items[i].Position
		if router.Method != "" && router.MethodArg != nil {
			c.reportWithRemedy(at, fmt.Sprintf("routers.%d has both method and methodArg", i), "keep one")
		}
		if router.Role == "mount" && router.RouterArg == nil {
			c.reportProblem(at, "routers.%d is a mount, so it needs routerArg", i)
		}
	}
}
