// Package stub generates placeholder Go declarations that compile.
package stub

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/format"
	"go/token"
	"go/types"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/warrantproof/warrant/evidence/codespec/passes/canfail"
	"github.com/warrantproof/warrant/evidence/codespec/passes/symbols"
)

// A Kind is a category of declaration.
type Kind int

// The declaration kinds.
const (
	Type Kind = iota
	Command
	Test
	Property
)

// A Request is a declaration that should exist.
type Request struct {
	Kind Kind
	// Dir is the package's directory, relative to the root, with forward slashes.
	Dir string
	// Name is that of the declaration, and Receiver the type of a command.
	Name, Receiver string
	// Slug and Text come from the artifact that requires the declaration.
	Slug, Text string
}

func (w Request) symbol() string {
	if w.Kind == Command {
		return w.Receiver + "." + w.Name
	}
	return w.Name
}

// A File is a new file.
type File struct {
	Path     string
	Declares []string
	Content  string
}

// A Refusal is the reason that a declaration cannot be generated.
type Refusal struct{ Dir, Name, Reason string }

// Promoted reports whether symbol is a method or field promoted from an embedded type.
type Promoted func(ctx context.Context, dir, symbol string) (bool, error)

type fileBuilder struct {
	File
	pkg     string
	imports []string
	body    bytes.Buffer
}

// Plan returns the files that declare what is missing. It writes nothing.
func Plan(ctx context.Context, root *os.Root, requests []Request, promoted Promoted) (files []File, refused []Refusal, err error) {
	packages := map[string]*packageInfo{}
	builders := map[string]*fileBuilder{}
	var order []*fileBuilder
	for _, request := range requests {
		if packages[request.Dir] == nil {
			packages[request.Dir] = readPackage(root, request.Dir)
		}
		pkg := packages[request.Dir]
		missing, err := pkg.isMissing(ctx, request, promoted)
		if ctx.Err() != nil {
			return nil, nil, ctx.Err()
		}
		if err != nil {
			if refusal := (Refusal{request.Dir, request.symbol(), err.Error()}); !slices.Contains(refused, refusal) {
				refused = append(refused, refusal)
			}
		}
		if !missing {
			continue
		}
		suffix := ".go"
		if request.Kind >= Test {
			suffix = "_test.go"
		}
		key := path.Join(request.Dir, request.Slug+suffix)
		if builders[key] == nil {
			builders[key] = &fileBuilder{Path: pkg.allocateFileName(request.Slug, suffix), pkg: pkg.name}
			order = append(order, builders[key])
		}
		builders[key].addDeclaration(pkg, request)
	}
	for _, b := range order {
		var text bytes.Buffer
		fmt.Fprintf(&text, "package %s\n", b.pkg)
		slices.Sort(b.imports)
		if imports := slices.Compact(b.imports); len(imports) == 1 {
			fmt.Fprintf(&text, "\nimport %q\n", imports[0])
		} else if len(imports) > 1 {
			fmt.Fprintf(&text, "\nimport (\n\"%s\"\n)\n", strings.Join(imports, "\"\n\""))
		}
		source, err := format.Source(append(text.Bytes(), b.body.Bytes()...))
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", b.Path, err)
		}
		b.Content = string(source)
		files = append(files, b.File)
	}
	return files, refused, nil
}

// isMissing reports whether request is undeclared. It returns an error if the declaration cannot be added.
func (pkg *packageInfo) isMissing(ctx context.Context, request Request, promoted Promoted) (bool, error) {
	found, declared := pkg.declared[request.symbol()]
	switch {
	case pkg.err != nil:
		return false, pkg.err
	case declared && found.kind != declarationKinds[request.Kind], declared && found.inTest && request.Kind < Test:
		return false, fmt.Errorf("%s already uses the name for a %s", found.file, found.kind)
	case declared:
		return false, nil
	case !token.IsIdentifier(request.Name) || request.Name == "_" || request.Kind == Type && isReserved(request.Name):
		return false, errors.New("the name is reserved in Go")
	case request.Kind == Type && pkg.imported[request.Name]:
		return false, errors.New("the package has an import with that name")
	case request.Kind >= Test && !isTestName(request.Name):
		return false, errors.New("only tests and fuzz targets are generated, named as in TestCancel or FuzzCancel")
	case request.Kind != Command:
		return true, nil
	}
	owner := pkg.declared[request.Receiver]
	if owner.kind != "type" || owner.inTest || !owner.allowsMethods {
		return false, fmt.Errorf("methods cannot be declared on %s", request.Receiver)
	}
	if !owner.mayPromote {
		return true, nil
	}
	// A stub would shadow a promoted method.
	isPromoted, err := promoted(ctx, request.Dir, request.symbol())
	return err == nil && !isPromoted, err
}

var declarationKinds = [...]string{Type: "type", Command: "method", Test: "function", Property: "function"}

func isReserved(name string) bool {
	return name == "init" || name == "main" || name == "testing" || types.Universe.Lookup(name) != nil
}

func isTestName(name string) bool {
	rest, ok := strings.CutPrefix(name, "Test")
	if !ok {
		rest, ok = strings.CutPrefix(name, "Fuzz")
	}
	first, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(first) && name != "TestMain"
}

func (b *fileBuilder) addDeclaration(pkg *packageInfo, request Request) {
	write := func(format string, args ...any) { fmt.Fprintf(&b.body, format, args...) }
	// Quote the artifact's text on one line, so that it cannot inject code or a directive.
	description := strconv.Quote(request.Slug)
	if text := strings.Join(strings.Fields(request.Text), " "); text != "" {
		description += ": " + strconv.Quote(text)
	}
	b.Declares = append(b.Declares, request.symbol())
	pkg.declared[request.symbol()] = declaration{kind: declarationKinds[request.Kind], file: b.Path, allowsMethods: true}
	const todo = symbols.StubMark + ": "
	switch {
	case request.Kind == Type:
		write("\n// %s is the aggregate %s\n//\n// %sgive it its fields.\ntype %[1]s struct{}\n", request.Name, description, todo)
	case request.Kind == Command:
		write("\n// %s is a command of the aggregate %q. It must reject before it writes.\n", request.Name, request.Slug)
		write("func (%s) %s() error {\npanic(%q)\n}\n", pkg.formatReceiver(request.Receiver), request.Name, todo+"write "+request.symbol())
	case strings.HasPrefix(request.Name, "Fuzz"):
		b.imports = append(b.imports, "testing")
		write("\n// %s shows %s\nfunc %[1]s(f *testing.F) {\nf.Skip(%[3]q)\n", request.Name, description, todo+"add seeds and state the property")
		write("f.Fuzz(func(t *testing.T, n int) {\nt.Fatal(\"not written yet\", n)\n})\n}\n")
	default:
		b.imports = append(b.imports, "testing")
		write("\n// %s shows %s\nfunc %[1]s(t *testing.T) {\n", request.Name, description)
		if request.Kind == Test {
			write("t.Skip(%q)\n}\n", todo+"write this test")
			return
		}
		write("t.Skip(%q)\n", todo+"state the property")
		if pkg.requiresRapid {
			b.imports = append(b.imports, canfail.Rapid)
			write("rapid.Check(t, func(t *rapid.T) {\nn := rapid.Int().Draw(t, \"n\")\nt.Fatal(\"not written yet\", n)\n})\n}\n")
		} else {
			b.imports = append(b.imports, canfail.Quick)
			write("holds := func(n int) bool { return false }\nif err := quick.Check(holds, nil); err != nil {\nt.Fatal(err)\n}\n}\n")
		}
	}
}

// Write creates file, and fails if its path exists.
func Write(root *os.Root, file File) error {
	if err := root.MkdirAll(path.Dir(file.Path), 0o777); err != nil {
		return err
	}
	out, err := root.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = out.WriteString(file.Content)
	if err = errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, root.Remove(file.Path))
	}
	return nil
}
