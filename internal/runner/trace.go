package runner

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/framework"
)

// tracer returns the test for which calls --trace selects, or nil if there are no patterns.
func (p *Plan) tracer(patterns []string) (func(framework.Symbol) bool, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	imports := p.Imports()
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, fmt.Errorf("--trace %q: %w", pattern, err)
		}
		if !slices.ContainsFunc(imports, func(i ImportInfo) bool { return selects(pattern, i.Symbol()) }) {
			p.logs.own.Warn().Msgf("--trace %q matches none of the title's imports; a pattern looks like 'libScePad.*'", pattern)
		}
	}
	return func(s framework.Symbol) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return selects(pattern, s) })
	}, nil
}

// selects matches LIBRARY.NAME, or either part alone, in any letter case. A library goes by all its names, and an export by its NID too.
func selects(pattern string, s framework.Symbol) bool {
	libraries := []string{s.Library}
	if library := framework.FindLibrary(s.Library); library != nil {
		libraries = append([]string{library.Name}, library.Aliases...)
	}
	names := []string{s.Name, s.NID.String()}
	if library, name, ok := strings.Cut(pattern, "."); ok {
		return matchesAny(library, libraries) && matchesAny(name, names)
	}
	return matchesAny(pattern, libraries) || matchesAny(pattern, names)
}

func matchesAny(pattern string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		ok, _ := path.Match(strings.ToLower(pattern), strings.ToLower(word))
		return ok
	})
}
