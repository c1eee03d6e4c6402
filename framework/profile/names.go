package profile

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
)

// names knows the proper spelling of libraries and exports.
type names struct {
	proper   map[string]string // by any name of the library, in lower case
	builtins map[string]*framework.Library
	title    map[string][]nid.NID // by proper name
	exports  map[nid.NID]string   // the first spelling of each export that the layers name
}

func newNames(libraries []*framework.Library, title *Title) *names {
	n := &names{map[string]string{}, map[string]*framework.Library{}, map[string][]nid.NID{}, map[nid.NID]string{}}
	for _, library := range libraries {
		n.builtins[library.Name] = library
		for _, name := range namesOf(library) {
			n.proper[strings.ToLower(name)] = library.Name
		}
	}
	if title != nil {
		for _, library := range slices.Sorted(maps.Keys(title.Symbols)) {
			name := n.intern(library)
			n.title[name] = append(n.title[name], title.Symbols[library]...)
		}
	}
	return n
}

func (n *names) canonical(library string) string {
	if name, ok := n.proper[strings.ToLower(library)]; ok {
		return name
	}
	return library
}

// intern is canonical, but makes a new spelling the proper one.
func (n *names) intern(library string) string {
	name := n.canonical(library)
	n.proper[strings.ToLower(library)] = name
	return name
}

func (n *names) builtin(library string) *framework.Library { return n.builtins[n.canonical(library)] }

func namesOf(library *framework.Library) []string {
	return append([]string{library.Name}, library.Aliases...)
}

// symbols returns the names by NID of everything that a library is known to hold; a name is "" where unknown.
func (n *names) symbols(library string) map[nid.NID]string {
	symbols := map[nid.NID]string{}
	for _, id := range n.title[library] {
		symbols[id] = cmp.Or(nid.Name(id), n.exports[id])
	}
	for _, s := range nid.Known() {
		if n.canonical(s.Library) == library {
			symbols[s.NID] = s.Name
		}
	}
	if b := n.builtin(library); b != nil {
		for _, entry := range b.Entries() {
			symbols[entry.NID] = entry.Name
		}
	}
	return symbols
}

func (l *loader) knows(library string) bool {
	_, inTitle := l.names.title[library]
	return inTitle || l.plugins[library] || l.names.builtin(library) != nil
}

// library returns the proper name of the library at the end of key, and warns if it is unknown.
func (l *loader) library(origin Origin, key Key) string {
	name := l.names.intern(key[1])
	if !l.knows(name) {
		valid := slices.Collect(maps.Keys(l.names.title))
		for _, library := range l.Libraries {
			valid = append(valid, namesOf(library)...)
		}
		slices.Sort(valid)
		who := "no module, plugin or file of the title"
		if l.Title == nil {
			who = "no module or plugin"
		}
		l.warn(&Error{origin.Name, key, who + " knows this library" + suggest(key[1], valid)})
	}
	return name
}

// export returns the one spelling under which the export or pattern at the end of key is kept.
func (l *loader) export(origin Origin, key Key) (string, error) {
	library, spelt := key[1], key[3]
	symbols := l.names.symbols(library)
	valid := slices.DeleteFunc(slices.Sorted(maps.Values(symbols)), func(name string) bool { return name == "" })
	if isPattern(spelt) {
		if spelt != "*" && !l.plugins[library] && !slices.ContainsFunc(valid, func(name string) bool { return matches(spelt, name) }) {
			l.warn(&Error{origin.Name, key, "the pattern matches no known name in " + library})
		}
		return spelt, nil
	}

	id := nid.Of(spelt)
	_, found := symbols[id]
	if !found {
		if literal, err := nid.Parse(spelt); err == nil {
			if _, found = symbols[literal]; found {
				id = literal
			}
		}
	}
	if found {
		if l.names.exports[id] == "" {
			l.names.exports[id] = cmp.Or(symbols[id], spelt)
		}
		return l.names.exports[id], nil
	}
	if name, ok := fold(spelt, valid); ok {
		return name, nil
	}

	problem := &Error{origin.Name, key, "unknown export of " + library + suggest(spelt, valid)}
	if len(valid) < len(symbols) {
		problem.Problem += " (`caliban inspect` lists NIDs; a name that Caliban does not know needs its exact letter case)"
	}
	// The user's config.toml serves all titles, so it may name what only another title imports.
	forAllTitles := l.Title == nil || origin.Dir == filepath.Clean(l.UserDir)
	_, slip := Nearest(spelt, valid)
	switch {
	case !l.knows(library): // the library has its warning
	case l.plugins[library]: // only the plugin knows its exports
		if slip {
			l.warn(problem)
		}
	case forAllTitles && !slip:
		l.warn(problem)
	default:
		return "", problem
	}
	return spelt, nil
}
