package certificate

import (
	"bytes"
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest encoded certificate, in bytes.
const MaxSize = 128 << 20

const (
	maxPayloadSize = MaxSize/4*3 - 16<<10 // allows for base64 and the envelope
	maxJSONDepth   = 10_000               // jsontext's nesting limit, for which it exports no error value
	bundleType     = "application/vnd.dev.sigstore.bundle.v0.3+json"
	payloadType    = "application/vnd.in-toto+json"
)

var errTooLarge = fmt.Errorf("it exceeds the size limit of %d MiB", MaxSize>>20)

type bundle struct {
	MediaType string `json:"mediaType"`
	Material  struct {
		PublicKey struct {
			Hint string `json:"hint"`
		} `json:"publicKey"`
	} `json:"verificationMaterial,omitzero"`
	Envelope struct {
		PayloadType string              `json:"payloadType"`
		Signatures  []envelopeSignature `json:"signatures"`
		Payload     []byte              `json:"payload"`
	} `json:"dsseEnvelope"`
}

type envelopeSignature struct {
	KeyID string `json:"keyid"`
	Sig   []byte `json:"sig"`
}

func encodeBundle(payload []byte, keyID string, sig []byte) []byte {
	b := bundle{MediaType: bundleType}
	b.Material.PublicKey.Hint = keyID
	b.Envelope.PayloadType = payloadType
	if sig != nil {
		b.Envelope.Signatures = []envelopeSignature{{keyID, sig}}
	}
	// The payload is the last field, and is appended directly because the encoder would copy it twice.
	const end = `"}}`
	start, _ := json.Marshal(&b) // its strings are ASCII
	data := append(make([]byte, 0, len(start)+base64.StdEncoding.EncodedLen(len(payload))+1), start[:len(start)-len(end)]...)
	return append(base64.StdEncoding.AppendEncode(data, payload), end+"\n"...)
}

func decodeBundle(data []byte) (*bundle, error) {
	if len(data) > MaxSize {
		return nil, errTooLarge
	}
	data = stripBOM(data)
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("the file is empty")
	}
	var b bundle
	if err := json.Unmarshal(data, &b); err != nil {
		return nil, describeJSONError("the file", err)
	}
	switch {
	case b.MediaType != bundleType:
		return nil, fmt.Errorf("the file is not a Sigstore bundle of the type %s", bundleType)
	case b.Envelope.PayloadType != payloadType:
		return nil, fmt.Errorf("its payload has the type %.80q, not %s", b.Envelope.PayloadType, payloadType)
	case len(b.Envelope.Signatures) > 1:
		return nil, fmt.Errorf("it has %d signatures, expected at most 1", len(b.Envelope.Signatures))
	}
	return &b, nil
}

// stripBOM converts data with a UTF-8 or UTF-16 byte-order mark, as Windows tools write it, to plain UTF-8.
func stripBOM(data []byte) []byte {
	if len(data) == 0 || data[0] < 0xef {
		return data
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // Invalid text fails in the parser.
	return text
}

// describeJSONError rewrites a JSON error about the named source without mentioning Go types.
func describeJSONError(source string, err error) error {
	var syntaxErr *jsontext.SyntacticError
	var semanticErr *json.SemanticError
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s is truncated", source)
	case errors.As(err, &syntaxErr) && strings.Count(string(syntaxErr.JSONPointer), "/") >= maxJSONDepth:
		return fmt.Errorf("%s is nested too deeply", source)
	case errors.As(err, &syntaxErr):
		return fmt.Errorf("%s is not valid JSON at byte %d: %w", source, syntaxErr.ByteOffset, syntaxErr.Err)
	case errors.As(err, &semanticErr) && semanticErr.JSONPointer == "":
		return fmt.Errorf("%s is not a JSON object", source)
	case errors.As(err, &semanticErr) && semanticErr.Err != nil:
		return fmt.Errorf("%s has an invalid value at %.80q: %.120s", source, semanticErr.JSONPointer, semanticErr.Err.Error())
	case errors.As(err, &semanticErr):
		return fmt.Errorf("%s has a value of the wrong type at %.80q", source, semanticErr.JSONPointer)
	}
	return err
}

// ReadFile reads a file for [Verify] or [Inspect]. A file larger than [MaxSize] is not
// read completely, and gives an error that matches [ErrInvalid].
func ReadFile(path string) ([]byte, error) {
	data, err := readAtMost(path, MaxSize)
	if errors.Is(err, errOverLimit) {
		return nil, fmt.Errorf("%s: %w", path, wrapInvalid(errTooLarge))
	}
	return data, err
}

var errOverLimit = errors.New("the file is too large")

func readAtMost(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() <= limit {
		// A pipe reports no size, so limit the read too.
		buffer := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		if n, err := buffer.ReadFrom(io.LimitReader(f, limit+1)); err != nil || n <= limit {
			return buffer.Bytes(), err
		}
	}
	return nil, fmt.Errorf("%s: %w", path, errOverLimit)
}
