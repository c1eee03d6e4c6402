package profile

import (
	"encoding"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/caliban-hle/caliban/framework"
)

type table = map[string]any

var (
	pathType        = reflect.TypeFor[framework.Path]()
	durationType    = reflect.TypeFor[time.Duration]()
	unmarshalerType = reflect.TypeFor[encoding.TextUnmarshaler]()
	modulesType     = reflect.TypeFor[Modules]()
	exportsType     = reflect.TypeFor[Exports]()
	optionsType     = reflect.TypeFor[OptionValues]()
)

// A field is what a key may hold.
type field struct {
	name  string
	typ   reflect.Type
	doc   string
	enum  []string
	index []int // in its struct
}

// fieldsOf returns the keys of a struct: its fields that have a toml tag.
func fieldsOf(t reflect.Type) []field {
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("toml"), ",")
		if name == "" || name == "-" {
			continue
		}
		enum := strings.FieldsFunc(f.Tag.Get("enum"), func(r rune) bool { return r == ',' })
		fields = append(fields, field{name, deref(f.Type), f.Tag.Get("doc"), enum, f.Index})
	}
	return fields
}

func fieldNames(fields []field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return names
}

// elem describes the items of a list or map, to which the field's enum applies.
func (f field) elem() field { return field{typ: deref(f.typ.Elem()), enum: f.enum} }

func deref(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// isText reports whether a type is written as a TOML string.
func isText(t reflect.Type) bool {
	return t.Kind() == reflect.String || t == durationType || reflect.PointerTo(t).Implements(unmarshalerType)
}

// A checker holds one layer's values against their Go types, and respells them so that layers merge key by key.
type checker struct {
	origin Origin
	loader *loader // nil while decoding options, which hold no modules
}

func (c *checker) fail(key Key, format string, args ...any) error {
	return &Error{c.origin.Name, key, fmt.Sprintf(format, args...)}
}

func (c *checker) check(key Key, f field, value any) (any, error) {
	if t, ok := value.(text); ok {
		value = t.as(f.typ)
	}
	if isText(f.typ) {
		s, ok := value.(string)
		if !ok {
			return nil, c.fail(key, "want a string in quotes, not %s", FormatValue(value))
		}
		return c.checkString(key, f, s)
	}
	switch f.typ.Kind() {
	case reflect.Interface:
		return value, nil
	case reflect.Bool:
		if _, ok := value.(bool); !ok {
			return nil, c.fail(key, "want true or false, not %s", FormatValue(value))
		}
		return value, nil
	case reflect.Slice, reflect.Array:
		return c.checkList(key, f, value)
	case reflect.Struct, reflect.Map:
		return c.checkTable(key, f, value)
	}
	return c.checkNumber(key, f.typ, value)
}

func (c *checker) checkString(key Key, f field, s string) (any, error) {
	var err error
	if len(f.enum) > 0 {
		match, ok := fold(s, f.enum)
		if !ok {
			return nil, c.fail(key, "unknown value %q (one of %s)%s", s, strings.Join(f.enum, ", "), suggest(s, f.enum))
		}
		s = match
	}
	switch target, custom := reflect.New(f.typ).Interface().(encoding.TextUnmarshaler); {
	case f.typ == pathType:
		s, err = absolute(c.origin.Dir, s)
	case f.typ == durationType:
		_, err = time.ParseDuration(s)
	case custom:
		err = target.UnmarshalText([]byte(s))
	}
	if err != nil {
		return nil, c.fail(key, "%v", err)
	}
	return s, nil
}

func absolute(dir, name string) (string, error) {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if name == "" || filepath.IsAbs(name) {
		return name, nil
	}
	return filepath.Abs(filepath.Join(dir, name))
}

func (c *checker) checkNumber(key Key, t reflect.Type, value any) (any, error) {
	zero := reflect.Zero(t)
	n, whole := value.(int64)
	_, fraction := value.(float64)
	switch {
	case zero.CanFloat() && !whole && !fraction:
		return nil, c.fail(key, "want a number, not %s", FormatValue(value))
	case !zero.CanFloat() && !whole:
		return nil, c.fail(key, "want a whole number, not %s", FormatValue(value))
	case zero.CanInt() && zero.OverflowInt(n), zero.CanUint() && (n < 0 || zero.OverflowUint(uint64(n))):
		return nil, c.fail(key, "%d is out of range for %s", n, t.Kind())
	}
	return value, nil
}

func (c *checker) checkList(key Key, f field, value any) (any, error) {
	items, ok := value.([]any)
	if !ok {
		return nil, c.fail(key, "want a list in [brackets], not %s", FormatValue(value))
	}
	if f.typ.Kind() == reflect.Array && len(items) != f.typ.Len() {
		return nil, c.fail(key, "want %d items, not %d", f.typ.Len(), len(items))
	}
	out := make([]any, len(items))
	for i, item := range items {
		var err error
		if out[i], err = c.check(key, f.elem(), item); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (c *checker) checkTable(key Key, f field, value any) (any, error) {
	entries, ok := value.(table)
	if !ok {
		example := ""
		if f.typ.Kind() == reflect.Struct {
			example = " with the keys " + strings.Join(fieldNames(fieldsOf(f.typ)), ", ")
		}
		return nil, c.fail(key, "want a table%s, not %s", example, FormatValue(value))
	}
	out := table{}
	for _, spelt := range slices.Sorted(maps.Keys(entries)) {
		entry, err := c.entry(key, f, spelt)
		if err != nil {
			return nil, err
		}
		checked, err := c.check(key.with(entry.name), entry, entries[spelt])
		if err != nil {
			return nil, err
		}
		if err := c.add(out, key.with(entry.name), checked); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// entry returns the proper name and the type of a key in a table.
func (c *checker) entry(key Key, f field, spelt string) (entry field, err error) {
	if f.typ.Kind() == reflect.Struct {
		fields := fieldsOf(f.typ)
		names := fieldNames(fields)
		name, ok := fold(spelt, names)
		if !ok {
			return entry, c.fail(key.with(spelt), "unknown key%s", suggest(spelt, names))
		}
		return fields[slices.Index(names, name)], nil
	}
	entry = f.elem()
	entry.name = spelt
	switch f.typ {
	case modulesType:
		entry.name = c.loader.library(c.origin, key.with(spelt))
	case exportsType:
		entry.name, err = c.loader.export(c.origin, key.with(spelt))
	case optionsType:
		return c.option(key, spelt)
	default:
		_, err = c.checkString(key.with(spelt), field{typ: f.typ.Key()}, spelt)
	}
	return entry, err
}

// option looks a key up in a built-in module's options. A plugin checks its own, once it has started.
func (c *checker) option(key Key, spelt string) (field, error) {
	library := key[1]
	entry, err := field{}, c.fail(key.with(spelt), "%s has no options", library)
	if t := optionsStruct(c.loader.names.builtin(library)); t.NumField() > 0 {
		entry, err = c.entry(key, field{typ: t}, spelt)
	}
	if err != nil && (c.loader.plugins[library] || c.loader.names.builtin(library) == nil) {
		return field{name: strings.ToLower(spelt), typ: optionsType.Elem()}, nil
	}
	return entry, err
}

// add puts a value in a table that may hold the key already, under another spelling in the same layer.
func (c *checker) add(into table, key Key, value any) error {
	name := key[len(key)-1]
	old, taken := into[name]
	oldTable, _ := old.(table)
	newTable, _ := value.(table)
	switch {
	case oldTable != nil && newTable != nil:
		for _, inner := range slices.Sorted(maps.Keys(newTable)) {
			if err := c.add(oldTable, key.with(inner), newTable[inner]); err != nil {
				return err
			}
		}
	case taken && !reflect.DeepEqual(old, value):
		return c.fail(key, "set to both %s and %s, under two spellings or names", FormatValue(old), FormatValue(value))
	default:
		into[name] = value
	}
	return nil
}
