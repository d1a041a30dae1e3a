package wire

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// Marshal encodes a value that contains no function, channel or interface.
// Equal values give equal bytes. Fields are identified by position, so only the
// same version of the code can decode them.
func Marshal[T any](value *T) string {
	e := encoder{Writer: make(Writer, 0, 256)}
	if e.encode(reflect.ValueOf(value).Elem(), 0); e.err != nil {
		panic(e.err)
	}
	return Text(e.Writer)
}

// Unmarshal is the inverse of [Marshal]. Empty slices and maps are decoded as nil.
func Unmarshal[T any](data string, value *T) error {
	r := &Reader{rest: data}
	r.decode(reflect.ValueOf(value).Elem())
	return r.Close()
}

const maxDepth = 1000

type encoder struct {
	Writer
	forKey bool // see [MarshalParams]
	opaque bool // a part of the value cannot be decoded
	err    error
}

// field returns field i of the addressable struct v, as if it were exported.
func field(v reflect.Value, i int) reflect.Value {
	f := v.Field(i)
	if f.CanSet() {
		return f
	}
	return reflect.NewAt(f.Type(), unsafe.Pointer(f.UnsafeAddr())).Elem()
}

func (e *encoder) encode(v reflect.Value, depth int) {
	if depth > maxDepth {
		e.err = fmt.Errorf("a %s contains a cycle, or more than %d levels", v.Type(), maxDepth)
	}
	if e.err != nil || e.forKey && e.encodeCustomKey(v) {
		return
	}
	switch {
	case v.Kind() == reflect.String:
		e.Strings(v.String())
	case v.Kind() == reflect.Bool:
		e.Bool(v.Bool())
	case v.CanInt():
		e.Int(v.Int())
	case v.CanUint():
		e.Int(int64(v.Uint()))
	case v.CanFloat():
		e.Int(int64(math.Float64bits(v.Float())))
	default:
		e.encodeComposite(v, depth+1)
	}
}

func (e *encoder) encodeComposite(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Struct:
		for i := 0; i < v.NumField() && e.err == nil; i++ {
			if e.encode(field(v, i), depth); e.err != nil && depth < 8 {
				e.err = fmt.Errorf("field %s: %w", v.Type().Field(i).Name, e.err)
			}
		}
	case reflect.Pointer:
		if e.Bool(!v.IsNil()); !v.IsNil() {
			e.encode(v.Elem(), depth)
		}
	case reflect.Slice, reflect.Array:
		if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
			e.Strings(Text(v.Bytes()))
			return
		}
		e.Int(int64(v.Len()))
		for i := range v.Len() {
			e.encode(v.Index(i), depth)
		}
	case reflect.Map:
		e.encodeMap(v, depth)
	case reflect.Func, reflect.Interface, reflect.Chan:
		if v.IsNil() {
			e.Bool(false)
			return
		}
		fallthrough
	default:
		e.err = fmt.Errorf("a value of type %s cannot be encoded", v.Type())
	}
}

// encodeMap sorts the entries by their encoding.
func (e *encoder) encodeMap(v reflect.Value, depth int) {
	if e.Int(int64(v.Len())); v.Len() == 0 {
		return
	}
	output, entries := e.Writer, make([]string, 0, v.Len())
	key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	e.Writer = nil
	for iterator := v.MapRange(); iterator.Next(); {
		start := len(e.Writer)
		key.SetIterKey(iterator)
		element.SetIterValue(iterator)
		e.encode(key, depth)
		e.encode(element, depth)
		entries = append(entries, Text(e.Writer[start:]))
	}
	slices.SortFunc(entries, strings.Compare)
	e.Writer = slices.Grow(output, len(e.Writer))
	for _, entry := range entries {
		e.Writer = append(e.Writer, entry...)
	}
}

func (r *Reader) decode(v reflect.Value) {
	switch {
	case v.Kind() == reflect.String:
		v.SetString(r.Text())
	case v.Kind() == reflect.Bool:
		v.SetBool(r.Bool())
	case v.CanInt():
		v.SetInt(r.Int())
	case v.CanUint():
		v.SetUint(uint64(r.Int()))
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(uint64(r.Int())))
	default:
		r.decodeComposite(v)
	}
}

func (r *Reader) decodeComposite(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			r.decode(field(v, i))
		}
	case reflect.Pointer:
		if r.Bool() {
			v.Set(reflect.New(v.Type().Elem()))
			r.decode(v.Elem())
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			v.SetBytes(append([]byte(nil), r.Text()...))
			return
		}
		length := r.Len()
		v.Grow(length)
		v.SetLen(length)
		for i := range length {
			r.decode(v.Index(i))
		}
	case reflect.Array:
		r.Int()
		for i := range v.Len() {
			r.decode(v.Index(i))
		}
	case reflect.Map:
		length := r.Len()
		if length == 0 {
			return
		}
		v.Set(reflect.MakeMapWithSize(v.Type(), length))
		key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		for range length {
			key.SetZero()
			element.SetZero()
			r.decode(key)
			r.decode(element)
			v.SetMapIndex(key, element)
		}
	default:
		r.Bool() // a nil function, interface or channel
	}
}
