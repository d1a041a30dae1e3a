package sarif

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"regexp"
)

// objectStart matches the start of a JSON object, even one that is truncated after its brace.
var objectStart = regexp.MustCompile(`\{\s*(?:"|$)`)

// splitDocuments returns the JSON objects in data, without the text that a tool prints around
// them, such as golangci-lint's summary. An invalid object extends to the end of data, so that
// decoding it fails.
func splitDocuments(data []byte) (documents [][]byte, _ error) {
	for len(documents) <= MaxResults {
		match := objectStart.FindIndex(data)
		if match == nil && documents == nil {
			return [][]byte{data}, nil
		}
		text := data
		if match != nil {
			text = data[:match[0]]
		}
		if bytes.Count(text, []byte("}")) != bytes.Count(text, []byte("{")) {
			return documents, errors.New("it has a part of a JSON object, which may be a truncated report")
		}
		if match == nil {
			return documents, nil
		}
		data = data[match[0]:]
		decoder := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		end := len(data)
		if decoder.SkipValue() == nil {
			end = int(decoder.InputOffset())
		}
		documents, data = append(documents, data[:end]), data[end:]
	}
	return nil, fmt.Errorf("it has more than %d JSON objects", MaxResults)
}
