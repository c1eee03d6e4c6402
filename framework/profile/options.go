package profile

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"

	"github.com/caliban-hle/caliban/framework"
)

// OptionValues is a module's options table. [Profile.Options] gives it the module's types.
type OptionValues map[string]any

// Options are the values that a profile sets for one module. They are plain strings, so they can be sent to a plugin.
type Options []Option

// Option is one of a module's options.
type Option struct {
	Key    Key    // from the top of the profile: modules, the library, options, and the option's own name
	Value  string // as --set takes it
	Origin Origin
	// Builtin is true if the built-in module for the library has this option.
	Builtin bool
}

const optionsDepth = 3 // modules.LIBRARY.options

// optionsStruct joins the option structs of a library, which may be nil, into one.
func optionsStruct(library *framework.Library) reflect.Type {
	var fields []reflect.StructField
	if library != nil {
		for _, defaults := range library.Options {
			for _, f := range reflect.VisibleFields(reflect.TypeOf(defaults())) {
				fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", len(fields)), Type: f.Type, Tag: f.Tag})
			}
		}
	}
	return reflect.StructOf(fields)
}

// Options returns what the profile sets for a library's module.
func (p *Profile) Options(library string) Options {
	prefix := Key{"modules", p.LibraryName(library), "options"}
	var options Options
	for _, s := range p.settings {
		if len(s.Key) > optionsDepth && slices.Equal(s.Key[:optionsDepth], prefix) {
			option := Option{Key: s.Key, Value: FormatValue(s.Value), Origin: s.Origin}
			option.Builtin = option.in(optionsStruct(p.names.builtin(library)))
			options = append(options, option)
		}
	}
	return options
}

func (o Option) in(t reflect.Type) bool {
	return slices.Contains(fieldNames(fieldsOf(t)), o.Key[optionsDepth])
}

func (o Option) check(t reflect.Type) (any, error) {
	c := checker{origin: o.Origin}
	return c.checkTable(o.Key[:optionsDepth], field{typ: t}, nest(o.Key[optionsDepth:], text(o.Value)))
}

// Check does for a plugin's library what [Load] does for a built-in one. It passes over the options of the
// built-in module that the plugin works beside.
func (o Options) Check(library *framework.Library) error {
	t := optionsStruct(library)
	for _, option := range o {
		if option.in(t) || !option.Builtin {
			if _, err := option.check(t); err != nil {
				return err
			}
		}
	}
	return nil
}

// Decode stores the options that belong to the struct at into over the defaults there.
func (o Options) Decode(into any) error {
	if len(o) == 0 {
		return nil
	}
	t, merged := reflect.TypeOf(into).Elem(), koanf.New(delimiter)
	for _, option := range o {
		if !option.in(t) {
			continue
		}
		checked, err := option.check(t)
		if err != nil {
			return err
		}
		if err := merged.Load(confmap.Provider(checked.(table), ""), nil); err != nil {
			return fmt.Errorf("%s: %w", option.Origin.Name, err)
		}
	}
	return merged.UnmarshalWithConf("", into, koanf.UnmarshalConf{Tag: "toml"})
}
