package document

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func (p *parser) parseYAML(data []byte) ([]*Node, *Error) {
	if err := checkTokenCount(data, []string{"[", "{", "- ", "? "}); err != nil {
		return nil, err
	}
	var documents []*Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return documents, cmp.Or(findNoBreakSpace(data), convertYAMLError(err))
		}
		n, err := p.convertYAMLValue(root.Content[0], 0)
		if err != nil {
			return documents, err
		}
		if n.Type != Null {
			documents = append(documents, n)
		}
	}
}

// findNoBreakSpace returns an error for a U+00A0 where YAML needs a space. The YAML library reports it as another error, on a later line.
func findNoBreakSpace(data []byte) *Error {
	match := regexp.MustCompile(`(?m)^[ -]*(?:[\w$-]+:)?(\x{00A0})`).FindSubmatchIndex(data)
	if match == nil {
		return nil
	}
	return newError((&cursor{data: data}).advanceTo(match[2]), "invalid YAML: this is a no-break space (U+00A0)").WithRemedy("replace it with a space")
}

// convertYAMLError extracts the line from err's message, since the YAML library has no field for it.
func convertYAMLError(err error) *Error {
	at, message := Position{1, 1}, strings.TrimPrefix(err.Error(), "yaml: ")
	if prefix, rest, ok := strings.Cut(message, ": "); ok {
		if line, err := strconv.Atoi(strings.TrimPrefix(prefix, "line ")); err == nil {
			at.Line, message = line, rest
		}
	}
	if strings.Contains(message, "max depth") {
		return newDepthError(at)
	}
	remedy := ""
	if strings.Contains(message, "cannot start any token") {
		remedy = "indent with spaces, not tabs, and quote text that starts with @, ` or %"
	}
	return newError(at, "invalid YAML: %s", message).WithRemedy(remedy)
}

func (p *parser) convertYAMLValue(y *yaml.Node, depth int) (*Node, *Error) {
	n := &Node{Position: Position{y.Line, y.Column}}
	if err := p.checkLimits(n.Position, depth, len(y.Value)); err != nil {
		return nil, err
	}
	switch y.Kind {
	case yaml.AliasNode:
		return p.convertYAMLValue(y.Alias, depth+1)
	case yaml.MappingNode:
		n.Type = Object
		return n, p.convertYAMLMembers(n, y.Content, depth+1)
	case yaml.SequenceNode:
		n.Type = List
		for _, child := range y.Content {
			item, err := p.convertYAMLValue(child, depth+1)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, item)
		}
		return n, nil
	default:
		return n, convertYAMLScalar(n, y)
	}
}

func convertYAMLScalar(n *Node, y *yaml.Node) *Error {
	switch y.ShortTag() {
	case "!!null":
		return nil
	case "!!bool", "!!int", "!!float":
	default:
		n.Type, n.Text = String, y.Value
		return nil
	}
	var value any
	if err := y.Decode(&value); err != nil {
		return newError(n.Position, "invalid YAML: %v", err)
	}
	text, err := json.Marshal(value)
	if err != nil {
		return newError(n.Position, "%s is not a finite number", y.Value)
	}
	n.Type, n.Text = Number, string(text)
	if _, ok := value.(bool); ok {
		n.Type = Bool
	}
	return nil
}

func (p *parser) convertYAMLMembers(n *Node, pairs []*yaml.Node, depth int) *Error {
	var merged []*Node
	for i := 0; i+1 < len(pairs); i += 2 {
		key, at := pairs[i], Position{pairs[i].Line, pairs[i].Column}
		if key.Kind != yaml.ScalarNode {
			return newError(at, "a key must be a string").WithRemedy("put it in quotes")
		}
		if err := p.consumeBytes(at, len(key.Value)); err != nil {
			return err
		}
		value, err := p.convertYAMLValue(pairs[i+1], depth)
		switch {
		case err != nil:
			return err
		case key.ShortTag() != "!!merge":
			n.Members = append(n.Members, Member{at, key.Value, value})
		case value.Type == List:
			merged = append(merged, value.Items...)
		default:
			merged = append(merged, value)
		}
	}
	n.Members = p.removeDuplicates(n.Members)
	return mergeMembers(n, merged)
}

// mergeMembers implements the << key: it adds each member of sources that n does not have yet.
func mergeMembers(n *Node, sources []*Node) *Error {
	if len(sources) == 0 {
		return nil
	}
	has := map[string]bool{}
	for _, m := range n.Members {
		has[m.Key] = true
	}
	for _, source := range sources {
		if source.Type != Object {
			return newError(source.Position, "<< can only merge objects")
		}
		for _, m := range source.Members {
			if !has[m.Key] {
				has[m.Key] = true
				n.Members = append(n.Members, m)
			}
		}
	}
	return nil
}
