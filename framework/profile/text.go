package profile

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// text is a value from the command line or the environment, where a string needs no quotes.
type text string

// as reads the text as a value for type t. What does not parse stays a string, which the checker then judges.
func (s text) as(t reflect.Type) any {
	if t.Kind() == reflect.Interface {
		return s
	}
	if b, err := strconv.ParseBool(strings.ToLower(string(s))); err == nil && t.Kind() == reflect.Bool {
		return b
	}
	var parsed table
	if toml.Unmarshal([]byte("v = "+s), &parsed) != nil || len(parsed) != 1 {
		return string(s)
	}
	if _, quoted := parsed["v"].(string); isText(t) && !quoted {
		return string(s)
	}
	return parsed["v"]
}

// nest returns the table that holds only value, at key.
func nest(key Key, value any) table {
	if len(key) > 1 {
		value = nest(key[1:], value)
	}
	return table{key[0]: value}
}

// parseSet reads KEY=VALUE. A part of the key may be in double quotes, to hold a dot or an equals sign.
func parseSet(set string) (table, bool) {
	var key Key
	for rest := set; ; {
		rest = strings.TrimSpace(rest)
		quoted, _ := strconv.QuotedPrefix(rest)
		end := strings.IndexAny(rest[len(quoted):], ".=")
		if end < 0 {
			return nil, false
		}
		end += len(quoted)
		part := strings.TrimSpace(rest[:end])
		if unquoted, err := strconv.Unquote(part); err == nil {
			part = unquoted
		}
		if part == "" {
			return nil, false
		}
		key = append(key, part)
		if rest[end] == '=' {
			return nest(key, text(strings.TrimSpace(rest[end+1:]))), true
		}
		rest = rest[end+1:]
	}
}

// envKey splits a variable's name, less its prefix, into a key. Underscores occur inside names as well as between
// them, so the types decide where to split. If no split fits, ok is false and the key is a guess for the checker to blame.
func envKey(name string, t reflect.Type) (key Key, ok bool) {
	switch {
	case t.Kind() == reflect.Struct && !isText(t):
		for _, f := range fieldsOf(t) {
			if strings.EqualFold(name, f.name) {
				return Key{f.name}, true
			}
			if n := len(f.name) + 1; len(name) > n && strings.EqualFold(name[:n], f.name+"_") {
				rest, ok := envKey(name[n:], f.typ)
				if key = append(Key{f.name}, rest...); ok {
					return key, true
				}
			}
		}
		if key != nil {
			return key, false
		}
	case t.Kind() == reflect.Map && t.Elem().Kind() == reflect.Struct:
		for i, r := range name {
			if r != '_' || i == 0 {
				continue
			}
			rest, ok := envKey(name[i+1:], t.Elem())
			if ok {
				return append(Key{name[:i]}, rest...), true
			}
			if key == nil {
				key = append(Key{name[:i]}, rest...)
			}
		}
		if key != nil {
			return key, false
		}
	case t.Kind() == reflect.Map:
		return strings.Split(strings.ToLower(name), "__"), true
	}
	return Key{strings.ToLower(name)}, false
}
