package mcpserver

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// simplifyToolSchemas lists each tool with a schema that function-calling APIs accept. Gemini's
// refuses a type that is a list, and OpenAI's an object without properties. The server
// still validates against the SDK's schema, so null remains valid for an array.
func simplifyToolSchemas(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		list, ok := result.(*mcp.ListToolsResult)
		if !ok || err != nil {
			return result, err
		}
		list.Tools = slices.Clone(list.Tools)
		for i, tool := range list.Tools {
			var schema map[string]any
			data, err := json.Marshal(tool.InputSchema)
			if err == nil {
				err = json.Unmarshal(data, &schema)
			}
			if err != nil {
				return nil, fmt.Errorf("encode the schema of %s: %w", tool.Name, err)
			}
			simplifySchema(schema)
			list.Tools[i] = new(*tool)
			list.Tools[i].InputSchema = schema
		}
		return list, nil
	}
}

func simplifySchema(value any) {
	schema, ok := value.(map[string]any)
	if !ok {
		return
	}
	if types, ok := schema["type"].([]any); ok { // the SDK's only lists are ["null", T]
		schema["type"] = types[len(types)-1]
	}
	properties, hasProperties := schema["properties"].(map[string]any)
	if schema["type"] == "object" && !hasProperties {
		schema["properties"] = map[string]any{}
	}
	for _, property := range properties {
		simplifySchema(property)
	}
	simplifySchema(schema["items"])
}
