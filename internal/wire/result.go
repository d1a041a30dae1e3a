package wire

import (
	"encoding"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"
)

// MarshalResult encodes a value of a type that a source chose: with [Marshal],
// which is several times faster, if that is equivalent, and otherwise as JSON.
// A field that JSON would drop is an error.
func MarshalResult[T any](value *T) (string, error) {
	switch format := formatOf[T](); {
	case format.err != nil:
		return "", format.err
	case format.binary:
		return Marshal(value), nil
	}
	data, err := json.Marshal(value, jsonOptions())
	return Text(data), err
}

// UnmarshalResult is the inverse of [MarshalResult].
func UnmarshalResult[T any](data string, value *T) error {
	if formatOf[T]().binary {
		return Unmarshal(data, value)
	}
	return json.Unmarshal([]byte(data), value, jsonOptions())
}

var jsonOptions = sync.OnceValue(func() json.Options {
	return json.JoinOptions(
		json.Deterministic(true), json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true), jsontext.AllowInvalidUTF8(true),
		json.WithMarshalers(json.MarshalToFunc(func(e *jsontext.Encoder, d time.Duration) error { return json.MarshalEncode(e, int64(d)) })),
		json.WithUnmarshalers(json.UnmarshalFromFunc(func(e *jsontext.Decoder, d *time.Duration) error { return json.UnmarshalDecode(e, (*int64)(d)) })),
	)
})

type resultFormat struct {
	binary bool
	err    error
}

var resultFormats sync.Map // reflect.Type to resultFormat

func formatOf[T any]() resultFormat {
	t := reflect.TypeFor[T]()
	format, known := resultFormats.Load(t)
	if !known {
		format, _ = resultFormats.LoadOrStore(t, resultFormat{isBinary(t, nil), findDroppedField(t, map[reflect.Type]bool{})})
	}
	return format.(resultFormat)
}

// isBinary reports whether Marshal keeps exactly what JSON would of a t.
func isBinary(t reflect.Type, enclosing []reflect.Type) bool {
	if slices.Contains(enclosing, t) {
		return false // a value may contain a cycle, which JSON reports
	}
	enclosing = append(enclosing, t)
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return isBinary(t.Elem(), enclosing)
	case reflect.Map:
		return isBinary(t.Key(), enclosing) && isBinary(t.Elem(), enclosing)
	case reflect.Struct:
		for f := range t.Fields() {
			if !f.IsExported() || f.Tag.Get("json") == "-" || !isBinary(f.Type, enclosing) {
				return false
			}
		}
		return t.NumField() > 0 // a slice of empty structs would be longer than its encoding
	}
	return t.Kind() == reflect.String || t.Kind() <= reflect.Float64
}

func findDroppedField(t reflect.Type, visited map[reflect.Type]bool) error {
	if visited[t] || marshalsItself(t) {
		return nil
	}
	visited[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return findDroppedField(t.Elem(), visited)
	case reflect.Struct:
		for f := range t.Fields() {
			switch {
			case f.Tag.Get("json") == "-" || f.Name == "_":
			case !f.IsExported() && (!f.Anonymous || f.Type.Kind() != reflect.Struct):
				return fmt.Errorf("the field %s of %s is unexported and would be lost: export it", f.Name, t)
			default:
				if err := findDroppedField(f.Type, visited); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func marshalsItself(t reflect.Type) bool {
	marshalers := []reflect.Type{reflect.TypeFor[json.Marshaler](), reflect.TypeFor[json.MarshalerTo](), reflect.TypeFor[encoding.TextMarshaler]()}
	return slices.ContainsFunc(marshalers, reflect.PointerTo(t).Implements)
}
