package profile

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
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

// Suggestions returns arguments for --set: "KEY=" for each key, or one "KEY=VALUE" for each value if it has few.
func Suggestions(libraries []*framework.Library) []string {
	all := suggestions(nil, profileType)
	for _, library := range libraries {
		key := Key{"modules", library.Name}
		all = slices.Concat(all, suggestions(key, modulesType.Elem()), suggestions(key.with("options"), optionsStruct(library)))
	}
	return all
}

func suggestions(key Key, table reflect.Type) (all []string) {
	for _, f := range fieldsOf(table) {
		values := f.enum
		switch kind := f.typ.Kind(); {
		case kind == reflect.Struct && !isText(f.typ):
			all = append(all, suggestions(key.with(f.name), f.typ)...)
		case kind == reflect.Bool:
			values = []string{"true", "false"}
		case kind != reflect.Map && len(values) == 0:
			values = []string{""}
		}
		for _, value := range values {
			all = append(all, key.with(f.name).String()+"="+value)
		}
	}
	return all
}
