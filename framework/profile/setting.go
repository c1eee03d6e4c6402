package profile

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Key is the path to a value, such as {"modules", "libScePad", "mode"}.
type Key []string

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

// String spells the key as TOML and --set do.
func (k Key) String() string {
	parts := make([]string, len(k))
	for i, part := range k {
		parts[i] = part
		if !bareKey.MatchString(part) {
			parts[i] = quote(part)
		}
	}
	return strings.Join(parts, ".")
}

func (k Key) with(part string) Key { return append(slices.Clip(k), part) }

// Origin is the layer that set a value.
type Origin struct {
	Name string // a file, an environment variable or a flag
	Dir  string // what relative paths are relative to; empty for the working directory
}

// Setting is one value of the merged profile.
type Setting struct {
	Key    Key
	Value  any // a string, int64, float64 or bool, or a []any or map[string]any of those
	Origin Origin
}

// String returns the setting as KEY=VALUE, which --set accepts.
func (s Setting) String() string { return s.Key.String() + "=" + FormatValue(s.Value) }

// Settings returns every value that a layer set, sorted by key.
func (p *Profile) Settings() []Setting { return p.settings }

// FormatValue spells a Setting's value as TOML on one line.
func FormatValue(value any) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return quote(value)
	case text:
		return string(value)
	case []any:
		for _, item := range value {
			parts = append(parts, FormatValue(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, Key{key}.String()+" = "+FormatValue(value[key]))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	return fmt.Sprint(value)
}

// quote differs from strconv.Quote in using only the escapes that TOML has.
func quote(s string) string {
	var out strings.Builder
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case unicode.IsPrint(r):
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, `\U%08X`, r)
		}
	}
	return `"` + out.String() + `"`
}

// Error is a mistake in a profile.
type Error struct {
	Origin  string // the file, environment variable or flag
	Key     Key
	Problem string
}

func (e *Error) Error() string {
	if len(e.Key) == 0 {
		return e.Origin + ": " + e.Problem
	}
	return e.Origin + ": " + e.Key.String() + ": " + e.Problem
}

// suggest returns the end of a message about a misspelt word.
func suggest(word string, valid []string) string {
	if len(valid) == 0 {
		return ""
	}
	nearest, _ := Nearest(word, valid)
	return "; did you mean " + strconv.Quote(nearest) + "?"
}
