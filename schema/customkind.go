package schema

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/encoding/jsonschema"

	"github.com/warrantproof/warrant/schema/internal/document"
)

// A Kind defines a custom kind of artifact. Every kind also has the fields kind, slug
// and description.
//
// In CUE, Source lists the kind's fields, and no others are allowed. It can use
// the built-in definitions, such as #Text and #Slug, and marks references with
// @ref(kind). In JSON Schema, a reference has the keyword "@ref": "kind".
type Kind struct {
	Name string `json:"name"`
	// File names Source in messages. If it ends in .json, .jsonc, .yaml or .yml,
	// Source is a JSON Schema; otherwise it is CUE.
	File   string `json:"file,omitempty"`
	Source string `json:"source"`
}

// parseKindFileName returns "risk" for a file named risk.kind.cue.
func parseKindFileName(file string) (string, bool) {
	stem := strings.TrimSuffix(path.Base(file), path.Ext(file))
	return strings.TrimSuffix(stem, path.Ext(stem)), strings.EqualFold(path.Ext(stem), ".kind")
}

func (k Kind) startPosition() Position {
	if k.File == "" {
		return Position{k.Name + ".kind.cue", 1, 1}
	}
	return Position{k.File, 1, 1}
}

var kindNamePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`) })

func (k Kind) compileDefinition() (definition, Problems) {
	file := k.startPosition().File
	if !kindNamePattern().MatchString(k.Name) {
		return definition{}, Problems{newProblem(k.startPosition(), fmt.Sprintf("a kind's name is made of lower-case letters, digits and hyphens, and %q is not", k.Name), "")}
	}
	syntax, jsonSchema, errs := k.parseSource(file)
	if len(errs) > 0 {
		return definition{}, convertErrors(file, errs...)
	}
	syntax = wrapInDefinition(k.Name, syntax)
	base := loadBuiltins()
	root := base.ctx.BuildFile(syntax, cue.Scope(base.root))
	value := root.LookupPath(cue.ParsePath(formatDefinitionName(k.Name)))
	for _, err := range []error{root.Validate(), value.Validate()} {
		if err != nil {
			return definition{}, convertErrors(file, document.ConvertCUEError(file, err, document.Position{Line: 1, Column: 1}))
		}
	}
	d := definition{value: value, shape: base.patterns.buildShape(value), syntax: syntax}
	if jsonSchema != nil {
		(&refMarker{jsonSchema, map[refMarkerKey]*document.Node{}}).markReferences(d.shape, jsonSchema)
	}
	followed := map[document.Position]bool{}
	for _, f := range d.shape.collectRefFields(map[*shape]bool{}) {
		followed[f.refPosition] = true
	}
	if len(followed) < countReferences(syntax, jsonSchema) {
		return definition{}, Problems{newProblem(k.startPosition(), "@ref is used where it cannot be followed", "put it on a field that is not inside a condition or a choice of objects")}
	}
	return d, nil
}

func (k Kind) parseSource(file string) (syntax *ast.File, jsonSchema *document.Node, errs []*document.Error) {
	if !document.Supported(file) || strings.EqualFold(path.Ext(file), ".cue") {
		text, err := document.DecodeText([]byte(k.Source))
		if err == nil {
			syntax, err = document.ParseCUE(file, text)
		}
		if err != nil {
			return nil, nil, []*document.Error{err}
		}
		return syntax, nil, nil
	}
	documents, errs := document.Parse(file, []byte(k.Source))
	start := document.Position{Line: 1, Column: 1}
	if len(errs) > 0 {
		return nil, nil, errs
	} else if len(documents) != 1 {
		return nil, nil, []*document.Error{{Position: start, Message: "the file must contain one JSON Schema"}}
	}
	if documents[0].Type == document.Object && documents[0].Get("type") == nil {
		// An artifact is an object, and the schema would otherwise allow every other type too.
		documents[0].Members = append(documents[0].Members, document.Member{Key: "type", Value: &document.Node{Type: document.String, Text: "object"}})
	}
	data := cuecontext.New().CompileBytes(documents[0].AppendJSON(nil))
	syntax, err := jsonschema.Extract(data, &jsonschema.Config{StrictFeatures: true})
	if err != nil {
		return nil, nil, []*document.Error{{Position: start, Message: "invalid JSON Schema: " + err.Error()}}
	}
	return syntax, documents[0], nil
}

// wrapInDefinition moves file's fields into a definition that also has the fields of #Artifact.
func wrapInDefinition(kind string, file *ast.File) *ast.File {
	wrapper, _ := parser.ParseFile("", inlineArtifactFields(fmt.Sprintf("%s: {\nkind!: %q\n\t#Artifact\n}", formatDefinitionName(kind), kind)))
	body := wrapper.Decls[0].(*ast.Field).Value.(*ast.StructLit)
	var imports []ast.Decl
	for _, decl := range file.Decls {
		switch decl.(type) {
		case *ast.ImportDecl:
			imports = append(imports, decl)
		case *ast.Package, *ast.Attribute:
		default:
			body.Elts = append(body.Elts, decl)
		}
	}
	file.Decls = append(imports, wrapper.Decls...)
	// Rebind identifiers from the file's scope to the definition that now holds their fields.
	ast.Walk(file, func(n ast.Node) bool {
		if name, ok := n.(*ast.Ident); ok && name.Scope == file {
			if _, imported := name.Node.(*ast.ImportSpec); !imported {
				name.Scope = body
			}
		}
		return true
	}, nil)
	return file
}

// A refMarker copies a JSON Schema's "@ref" keywords, which CUE drops, to the fields of a shape.
type refMarker struct {
	root *document.Node
	seen map[refMarkerKey]*document.Node
}

type refMarkerKey struct {
	shape  *shape
	schema *document.Node
}

// markReferences returns the value of the keyword that applies to s itself, if any.
func (m *refMarker) markReferences(s *shape, schema *document.Node) (ref *document.Node) {
	ref, seen := m.seen[refMarkerKey{s, schema}]
	if s == nil || schema == nil || seen {
		return ref
	}
	m.seen[refMarkerKey{s, schema}] = nil
	ref = cmp.Or(schema.Get("@ref"), m.markReferences(s, m.resolvePointer(schema.Get("$ref"))),
		m.markReferences(s.rest, schema.Get("items")), m.markReferences(s.rest, schema.Get("additionalProperties")))
	for _, alternative := range s.alternatives {
		ref = cmp.Or(ref, m.markReferences(alternative, schema))
	}
	for i := 0; i < len(s.fields) && schema.Get("properties") != nil; i++ {
		f := &s.fields[i]
		if found := m.markReferences(f.shape, schema.Get("properties").Get(f.name)); found != nil {
			f.refKinds, f.refPosition = nil, found.Position
			for _, kind := range append(found.Items, found) {
				if kind.Type == document.String {
					f.refKinds = append(f.refKinds, kind.Text)
				}
			}
		}
	}
	m.seen[refMarkerKey{s, schema}] = ref
	return ref
}

// resolvePointer returns the subschema that a $ref points to, or nil.
func (m *refMarker) resolvePointer(pointer *document.Node) *document.Node {
	if pointer == nil || !strings.HasPrefix(pointer.Text, "#") {
		return nil
	}
	target := m.root
	for _, key := range strings.Split(pointer.Text, "/")[1:] {
		if target != nil {
			target = target.Get(key)
		}
	}
	return target
}

// countReferences counts the @ref attributes or keywords in a definition's source.
func countReferences(syntax *ast.File, jsonSchema *document.Node) (count int) {
	if jsonSchema != nil {
		return strings.Count(string(jsonSchema.AppendJSON(nil)), `"@ref":`)
	}
	ast.Walk(syntax, func(n ast.Node) bool {
		if attribute, ok := n.(*ast.Attribute); ok && attribute.Name() == "ref" {
			count++
		}
		return true
	}, nil)
	return count
}
