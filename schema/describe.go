package schema

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/format"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/encoding/jsonschema"
)

// ConfigName selects the configuration in [Catalog.CUE] and [Catalog.JSONSchema].
const ConfigName = "config"

func (c *Catalog) selectNames(name string) ([]string, error) {
	if name == "" {
		return c.Kinds(), nil
	}
	if _, ok := c.findDefinition(name); !ok && name != ConfigName && name != CertificateName {
		return nil, newUnknownKindError(name, c.Kinds())
	}
	return []string{name}, nil
}

// CUE returns the documented definition of a kind, with the definitions that it uses.
// The name "" selects every kind, and [ConfigName] the configuration.
func (c *Catalog) CUE(name string) ([]byte, error) { return c.describeDefinitions(name, false) }

// describeDefinitions calls formatDefinitions, in the child process if name selects a custom kind.
func (c *Catalog) describeDefinitions(name string, asJSON bool) ([]byte, error) {
	if _, isCustom := c.custom[name]; !isCustom && (name != "" || len(c.custom) == 0) {
		return c.formatDefinitions(name, asJSON)
	}
	output, err := describeInChild(context.Background(), describeInput{c.source, name, asJSON})
	if err != nil {
		var files []string
		for _, kind := range c.source.kinds {
			if name == "" || name == kind.Name {
				files = append(files, kind.startPosition().File)
			}
		}
		return nil, fmt.Errorf("describe %s: %w", strings.Join(files, ", "), err)
	}
	if output.errorMessage != "" {
		return nil, errors.New(output.errorMessage)
	}
	return output.text, nil
}

func (c *Catalog) formatDefinitions(name string, asJSON bool) ([]byte, error) {
	names, err := c.selectNames(name)
	if err != nil {
		return nil, err
	}
	if asJSON {
		return c.formatJSONSchema(name, names)
	}
	return c.formatCUE(name, names)
}

func (c *Catalog) formatCUE(name string, names []string) ([]byte, error) {
	if name == CertificateName {
		return []byte(certificateCUE), nil
	}
	builtin, err := parser.ParseFile("", inlineArtifactFields(kindsCUE)+"\n"+configCUE+"\n"+commonCUE, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	unused := map[string]ast.Decl{}
	for _, decl := range builtin.Decls {
		label, _, _ := ast.LabelName(decl.(*ast.Field).Label)
		unused[label] = decl
	}
	var imports, decls []ast.Decl
	includeDefinition := func(label string) {
		if decl, ok := unused[label]; ok {
			decls = append(decls, decl)
			delete(unused, label)
		}
	}
	for _, name := range names {
		if custom, ok := c.custom[name]; ok {
			last := len(custom.syntax.Decls) - 1
			imports, decls = append(imports, custom.syntax.Decls[:last]...), append(decls, custom.syntax.Decls[last])
		} else {
			includeDefinition(formatDefinitionName(name))
		}
	}
	for i := 0; i < len(decls); i++ {
		ast.Walk(decls[i], func(n ast.Node) bool {
			if ident, ok := n.(*ast.Ident); ok {
				includeDefinition(ident.Name)
			}
			return true
		}, nil)
	}
	var parts []string
	for _, decl := range slices.Concat(imports, decls) {
		text, err := format.Node(decl)
		if err != nil {
			return nil, err
		}
		if part := strings.TrimSpace(string(text)) + "\n"; !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return []byte(strings.Join(parts, "\n")), nil
}

// JSONSchema returns a JSON Schema for editors. It describes a file of one artifact or
// a list of them, of the named kind or, for "", of any. It omits what JSON Schema
// cannot express, such as CUE's conditions.
func (c *Catalog) JSONSchema(name string) ([]byte, error) { return c.describeDefinitions(name, true) }

func (c *Catalog) formatJSONSchema(name string, names []string) ([]byte, error) {
	ctx, value := cuecontext.New(), loadConfigDefinition().value
	if name == CertificateName {
		value = compileCertificateDefinition()
	} else if name != ConfigName {
		scope := ctx.CompileString("{}")
		var choices []string
		for _, name := range names {
			d, _ := c.findDefinition(name)
			choices = append(choices, formatDefinitionName(name))
			scope = scope.FillPath(cue.ParsePath(formatDefinitionName(name)), d.value)
		}
		disjunction := strings.Join(choices, " | ")
		value = ctx.CompileString(fmt.Sprintf("%s | [...%s]", disjunction, disjunction), cue.Scope(scope))
	}
	syntax, err := jsonschema.Generate(value, nil)
	if err != nil {
		return nil, err
	}
	compact, err := ctx.BuildExpr(syntax).MarshalJSON()
	if err != nil {
		return nil, err
	}
	indented := jsontext.Value(compact)
	err = indented.Indent(jsontext.WithIndent("  "))
	return append(indented, '\n'), err
}

// Skeleton returns, as YAML, an artifact of this kind with its required fields and
// those in values. Placeholder text contains TODO. A required reference that is not in
// values names an artifact that does not exist yet.
func (c *Catalog) Skeleton(kind, slug string, values map[string]string) (string, error) {
	d, ok := c.findDefinition(kind)
	if !ok {
		return "", newUnknownKindError(kind, c.Kinds())
	}
	text := fmt.Sprintf("kind: %s\nslug: %s\n", kind, quoteYAML(slug))
	for _, f := range d.shape.fields {
		if given := values[f.name]; f.name != "kind" && f.name != "slug" && (f.required || given != "") {
			text += fmt.Sprintf("%s: %s\n", quoteYAML(f.name), f.formatPlaceholder(slug, given))
		}
	}
	return text, nil
}

// formatPlaceholder returns a value for f, in YAML's flow style.
func (f field) formatPlaceholder(slug, given string) string {
	switch {
	case f.types == cue.ListKind && f.rest != nil && (f.first != nil || given != ""):
		return "[" + field{refKinds: f.refKinds, shape: f.rest}.formatPlaceholder(slug, given) + "]"
	case f.types == cue.ListKind:
		return "[]"
	case f.types == cue.StructKind:
		var members []string
		for _, inner := range f.fields {
			if inner.required {
				members = append(members, quoteYAML(inner.name)+": "+inner.formatPlaceholder(slug, ""))
			}
		}
		return "{" + strings.Join(members, ", ") + "}"
	case f.types == cue.BoolKind:
		return "false"
	case f.types&^cue.NumberKind == 0:
		minimum := 1.0
		for _, b := range f.bounds {
			switch b.op {
			case cue.GreaterThanOp:
				minimum = b.limit + 1
			case cue.GreaterThanEqualOp:
				minimum = b.limit
			}
		}
		return cmp.Or(f.example, strconv.FormatFloat(minimum, 'f', -1, 64))
	case given == "" && len(f.refKinds) > 0:
		return quoteYAML(slug + "-" + f.refKinds[0])
	case given == "" && len(f.choices) > 0:
		return quoteYAML(f.choices[0])
	}
	return quoteYAML(cmp.Or(given, f.example, "TODO"))
}

// quoteYAML quotes text unless it is certain to parse as the same string unquoted.
func quoteYAML(text string) string {
	plain := text != "" && text[0] >= 'a' && strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-") == ""
	if plain && !slices.Contains([]string{"true", "false", "null"}, text) {
		return text
	}
	return strconv.Quote(text)
}
