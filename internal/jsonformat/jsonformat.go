// Package jsonformat defines the JSON encoding that reports, command output and ledger events share.
package jsonformat

import (
	jsonv1 "encoding/json" // for two options that encoding/json/v2 accepts and does not export
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
)

// Options is the encoding, for both marshaling and unmarshaling. It is part of the stored and printed formats.
var Options = json.JoinOptions(
	json.Deterministic(true),
	json.FormatNilSliceAsNull(true),
	json.FormatNilMapAsNull(true),
	jsontext.AllowInvalidUTF8(true), // Process output can be any bytes. Invalid ones become U+FFFD.
	jsontext.EscapeForJS(true),
	jsonv1.FormatDurationAsNano(true),
	jsonv1.OmitEmptyWithLegacySemantics(true),
)

// Write streams value to w, indented and followed by a newline.
func Write(w io.Writer, value any, extra ...json.Options) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, Options, jsontext.WithIndent("  "), json.JoinOptions(extra...)), value)
}
