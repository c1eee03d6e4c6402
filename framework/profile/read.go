package profile

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a profile. A table for each of a thousand exports takes a fifth of the size, and five of the levels.
const (
	maxFileSize = 256 << 10
	maxDepth    = 32
)

// ReadText returns a file that a person wrote as UTF-8, given that or UTF-16 with a byte-order mark.
// It may be a pipe. The error leaves the path to the caller.
func ReadText(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d KiB", limit>>10)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// deeperThan reports whether tables and arrays are nested more than so many levels in a value.
func deeperThan(levels int, value any) bool {
	var inner []any
	switch value := value.(type) {
	case table:
		inner = slices.Collect(maps.Values(value))
	case []any:
		inner = value
	default:
		return false
	}
	return levels == 0 || slices.ContainsFunc(inner, func(v any) bool { return deeperThan(levels-1, v) })
}
