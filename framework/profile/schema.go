package profile

import (
	"encoding/json"
	"reflect"

	"github.com/caliban-hle/caliban/framework"
)

// Schema returns the JSON Schema of profiles, with the options of the given libraries. It knows only proper spellings.
func Schema(libraries []*framework.Library) ([]byte, error) {
	module := table{"$ref": "#/$defs/module"}
	byName := table{}
	defs := table{"module": schemaOf(field{typ: modulesType.Elem()})}
	for _, library := range libraries {
		schema := module
		if t := optionsStruct(library); t.NumField() > 0 {
			// A plugin may have options of its own.
			defs[library.Name] = table{
				"allOf": []any{module},
				"if":    table{"required": []string{"plugin"}},
				"else":  table{"properties": table{"options": schemaOf(field{typ: t})}},
			}
			schema = table{"$ref": "#/$defs/" + library.Name}
		}
		for _, name := range namesOf(library) {
			byName[name] = schema
		}
	}
	root := schemaOf(field{typ: profileType})
	modules := root["properties"].(table)["modules"].(table)
	modules["properties"], modules["additionalProperties"] = byName, module
	root["$schema"], root["title"], root["$defs"] = "https://json-schema.org/draft/2020-12/schema", "Caliban profile", defs
	out, err := json.MarshalIndent(root, "", "  ")
	return append(out, '\n'), err
}

func schemaOf(f field) table {
	schema := table{}
	if f.doc != "" {
		schema["description"] = f.doc
	}
	switch zero, kind := reflect.Zero(f.typ), f.typ.Kind(); {
	case isText(f.typ):
		schema["type"] = "string"
		if len(f.enum) > 0 {
			schema["enum"] = f.enum
		}
	case kind == reflect.Bool:
		schema["type"] = "boolean"
	case zero.CanInt():
		schema["type"] = "integer"
	case zero.CanUint():
		schema["type"], schema["minimum"] = "integer", 0
	case zero.CanFloat():
		schema["type"] = "number"
	case kind == reflect.Slice || kind == reflect.Array:
		schema["type"], schema["items"] = "array", schemaOf(f.elem())
	case kind == reflect.Map:
		schema["type"], schema["additionalProperties"] = "object", schemaOf(f.elem())
	case kind == reflect.Struct:
		properties := table{}
		for _, inner := range fieldsOf(f.typ) {
			properties[inner.name] = schemaOf(inner)
		}
		schema["type"], schema["properties"], schema["additionalProperties"] = "object", properties, false
	}
	return schema
}
