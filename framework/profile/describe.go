package profile

import (
	"encoding"
	"fmt"
	"reflect"
	"strings"

	"github.com/caliban-hle/caliban/framework"
)

// OptionInfo documents one of a module's options.
type OptionInfo struct {
	Name    string
	Doc     string
	Default string // as TOML
}

// OptionsOf documents a library's options.
func OptionsOf(library *framework.Library) []OptionInfo {
	var options []OptionInfo
	for _, defaults := range library.Options {
		value := reflect.ValueOf(defaults())
		for _, f := range fieldsOf(value.Type()) {
			doc := f.doc
			if len(f.enum) > 0 {
				doc += " One of " + strings.Join(f.enum, ", ") + "."
			}
			options = append(options, OptionInfo{f.name, doc, FormatValue(plain(value.FieldByIndex(f.index)))})
		}
	}
	return options
}

// plain turns a Go value into what a profile would hold for it.
func plain(v reflect.Value) any {
	if v.Kind() == reflect.Pointer {
		if v.IsNil() {
			return plain(reflect.Zero(v.Type().Elem()))
		}
		v = v.Elem()
	}
	if marshaler, ok := v.Interface().(encoding.TextMarshaler); ok {
		if text, err := marshaler.MarshalText(); err == nil {
			return string(text)
		}
	}
	entries := table{}
	switch kind := v.Kind(); {
	case isText(v.Type()):
		return fmt.Sprint(v.Interface())
	case kind == reflect.Slice || kind == reflect.Array:
		items := []any{}
		for _, item := range v.Seq2() {
			items = append(items, plain(item))
		}
		return items
	case kind == reflect.Map:
		for key, item := range v.Seq2() {
			entries[fmt.Sprint(plain(key))] = plain(item)
		}
	case kind == reflect.Struct:
		for _, f := range fieldsOf(v.Type()) {
			entries[f.name] = plain(v.FieldByIndex(f.index))
		}
	default:
		return v.Interface()
	}
	return entries
}
