package wire

import (
	"encoding"
	"reflect"
	"sync"
)

// A keyer stands for itself in a cache key. See [MarshalParams].
type keyer interface{ CacheKey() string }

// MarshalParams encodes every field of params, exported or not, for a cache key.
//
// A value with a CacheKey method is represented by that method's result, and a
// struct such as [time.Time], which has only unexported fields and a MarshalText
// method, by its text. [Unmarshal] accepts data only if decodable is true. Any
// other function, interface or channel is an error, unless it is nil.
func MarshalParams[T any](params *T) (data string, decodable bool, err error) {
	e := encoder{Writer: make(Writer, 0, 192), forKey: true}
	e.encode(reflect.ValueOf(params).Elem(), 0)
	return Text(e.Writer), !e.opaque, e.err
}

// encodeCustomKey encodes v if its type defines its own representation, and reports whether it does.
func (e *encoder) encodeCustomKey(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Interface, reflect.Func:
		if v.IsNil() {
			return false
		}
	case reflect.Struct:
		if !hasCustomKey(v.Type()) {
			return false
		}
		v = v.Addr()
	default:
		return false
	}
	switch value := v.Interface().(type) {
	case keyer:
		e.Strings(reflect.TypeOf(value).String(), value.CacheKey())
	case encoding.TextMarshaler:
		if v.Kind() == reflect.Interface {
			return false // the text says nothing about the code behind the interface
		}
		var text []byte
		text, e.err = value.MarshalText()
		e.Strings(Text(text))
	default:
		return false
	}
	e.opaque = true
	return true
}

var customKeyTypes sync.Map // reflect.Type to bool

// hasCustomKey ignores a method that an embedded field also has: if it is
// promoted, it does not cover the struct's other fields.
func hasCustomKey(t reflect.Type) bool {
	if known, ok := customKeyTypes.Load(t); ok {
		return known.(bool)
	}
	keyerType := reflect.TypeFor[keyer]()
	isKeyer, isText := reflect.PointerTo(t).Implements(keyerType), reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]())
	for f := range t.Fields() {
		if f.Anonymous && (f.Type.Implements(keyerType) || reflect.PointerTo(f.Type).Implements(keyerType)) {
			isKeyer = false
		}
		isText = isText && !f.IsExported() && !f.Anonymous
	}
	customKeyTypes.Store(t, isKeyer || isText)
	return isKeyer || isText
}
