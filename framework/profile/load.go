package profile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	tomlparser "github.com/knadh/koanf/parsers/toml/v2"
	"github.com/knadh/koanf/providers/confmap"
	"github.com/knadh/koanf/v2"
	"github.com/pelletier/go-toml/v2"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
)

// Sources are the layers of a profile, each overriding those before it, and what their names are checked against.
type Sources struct {
	Embedded fs.FS    // holds default.toml and titles/<title id>.toml
	UserDir  string   // holds config.toml and titles/<title id>.toml
	Files    []string // --profile
	Environ  []string // as from os.Environ; only CALIBAN_* counts
	Sets     []string // --set KEY=VALUE

	Libraries []*framework.Library // the built-in modules
	Title     *Title               // nil if the profile is for no title in particular
}

// Title is what a profile needs to know of a title.
type Title struct {
	ID string
	// Symbols holds what the title's files import or export, by library.
	Symbols map[string][]nid.NID
}

const (
	envPrefix = "CALIBAN_"
	delimiter = "\x00" // koanf's; a dot could be part of a name
)

var profileType = reflect.TypeFor[Profile]()

type layer struct {
	origin Origin
	values table
}

type loader struct {
	Sources
	names    *names
	layers   []layer
	plugins  map[string]bool // the libraries for which some layer names a plugin
	warnings []string
}

// Load reads, checks and merges the layers. A mistake in one is an [*Error].
func Load(sources Sources) (*Profile, error) {
	l := &loader{Sources: sources, names: newNames(sources.Libraries, sources.Title)}
	if err := l.read(); err != nil {
		return nil, err
	}
	for _, layer := range l.layers {
		if deeperThan(maxDepth, layer.values) {
			return nil, &Error{Origin: layer.origin.Name, Problem: fmt.Sprintf("it is nested deeper than the limit of %d levels", maxDepth)}
		}
	}
	l.findPlugins()

	merged, origins := koanf.New(delimiter), map[string]Origin{}
	for _, layer := range l.layers {
		c := checker{layer.origin, l}
		checked, err := c.checkTable(nil, field{typ: profileType}, layer.values)
		if err != nil {
			return nil, err
		}
		walk(nil, checked.(table), func(key Key, _ any) {
			origins[key.String()] = layer.origin
			// An override replaces an earlier layer's whole: { mode = "hle" } must undo { return = -1 }.
			if len(key) == 5 && key[0] == "modules" && key[2] == "exports" {
				merged.Delete(strings.Join(key[:4], delimiter))
			}
		})
		if err := merged.Load(confmap.Provider(checked.(table), ""), nil); err != nil {
			return nil, fmt.Errorf("%s: %w", layer.origin.Name, err)
		}
	}

	p := &Profile{warnings: l.warnings, names: l.names}
	if err := merged.UnmarshalWithConf("", p, koanf.UnmarshalConf{Tag: "toml"}); err != nil {
		return nil, fmt.Errorf("decoding the profile: %w", err)
	}
	walk(nil, merged.Raw(), func(key Key, value any) {
		p.settings = append(p.settings, Setting{key, value, origins[key.String()]})
	})
	if err := p.checkModes(); err != nil {
		return nil, err
	}
	return p, nil
}

// walk visits the values in nested tables, in the order of their keys.
func walk(key Key, values table, visit func(Key, any)) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if inner, ok := values[name].(table); ok {
			walk(key.with(name), inner, visit)
		} else {
			visit(key.with(name), values[name])
		}
	}
}

// checkModes finds the mistakes that show only once the layers are merged.
func (p *Profile) checkModes() error {
	for _, s := range p.settings {
		if s.Key[0] != "modules" || s.Key[len(s.Key)-1] != "mode" || s.Key[2] == "options" {
			continue
		}
		module := p.Modules[s.Key[1]]
		if s.Value == string(ModePlugin) && module.Plugin == "" {
			return &Error{s.Origin.Name, s.Key, fmt.Sprintf("no plugin is named; add %s = \"FILE\"", s.Key[:2].with("plugin"))}
		}
		if s.Key[2] == "exports" && module.Exports[s.Key[3]].Return != nil && s.Value != string(ModeStub) {
			return &Error{s.Origin.Name, s.Key[:4], "return makes the export a stub, so give either return or mode"}
		}
	}
	return nil
}

func (l *loader) read() error {
	for _, name := range [][2]string{{"default.toml", "config.toml"}, {l.titleFile(), l.titleFile()}} {
		if name[0] == "" {
			continue
		}
		if err := errors.Join(l.readEmbedded(name[0]), l.readUser(name[1])); err != nil {
			return err
		}
	}
	for _, file := range l.Files {
		if err := l.readFile(file); err != nil {
			return err
		}
	}
	for _, variable := range slices.Sorted(slices.Values(l.Environ)) {
		l.readVariable(variable)
	}
	for _, set := range l.Sets {
		values, ok := parseSet(set)
		if !ok {
			return &Error{Origin: "--set", Problem: fmt.Sprintf("%q is not KEY=VALUE, such as modules.libScePad.mode=stub", set)}
		}
		l.layers = append(l.layers, layer{Origin{Name: "--set"}, values})
	}
	return nil
}

// titleFile is the name of the title's own profile, or "". The title chooses its id, so it must not be a path.
func (l *loader) titleFile() string {
	if l.Title == nil || !bareKey.MatchString(l.Title.ID) {
		return ""
	}
	return path.Join("titles", strings.ToUpper(l.Title.ID)+".toml")
}

func (l *loader) readEmbedded(name string) error {
	if l.Embedded == nil {
		return nil
	}
	data, err := fs.ReadFile(l.Embedded, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return l.parse(Origin{Name: "embedded " + name}, data)
}

// readUser reads a file of the user's folder, whose name may be in any letter case, if it is there.
func (l *loader) readUser(name string) error {
	if l.UserDir == "" {
		return nil
	}
	dir := filepath.Join(l.UserDir, path.Dir(name))
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.warn(&Error{Origin: dir, Problem: "profiles here are skipped: " + errors.Unwrap(err).Error()})
	}
	var files []string
	for _, entry := range entries {
		files = append(files, entry.Name())
	}
	if file, ok := fold(path.Base(name), files); ok {
		return l.readFile(filepath.Join(dir, file))
	}
	return nil
}

func (l *loader) readFile(name string) error {
	data, err := ReadText(name, maxFileSize)
	if err != nil {
		return &Error{Origin: name, Problem: err.Error()}
	}
	return l.parse(Origin{name, filepath.Dir(name)}, data)
}

func (l *loader) parse(origin Origin, data []byte) error {
	values, err := tomlparser.Parser().Unmarshal(data)
	if err == nil {
		l.layers = append(l.layers, layer{origin, values})
		return nil
	}
	where, problem := origin.Name, "not valid TOML (which is UTF-8 text): "+strings.TrimPrefix(err.Error(), "toml: ")
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntax.Position()
		where += fmt.Sprintf(":%d:%d", line, column)
		// The parser names only the first byte of a character, such as a no-break space pasted from a page.
		if lines := strings.Split(string(data), "\n"); line <= len(lines) && column <= len(lines[line-1]) {
			if r, size := utf8.DecodeRuneInString(lines[line-1][column-1:]); size > 1 {
				problem = fmt.Sprintf("not valid TOML: %#U cannot stand here; type the line again", r)
			}
		}
	}
	return &Error{Origin: where, Problem: problem}
}

func (l *loader) readVariable(variable string) {
	name, value, _ := strings.Cut(variable, "=")
	rest, ours := strings.CutPrefix(name, envPrefix)
	if !ours || value == "" {
		return
	}
	key, ok := envKey(rest, profileType)
	// Scripts keep variables of their own under our prefix, such as CALIBAN_BIN. Only a slip is an error.
	if _, slip := Nearest(strings.Split(key[0], "_")[0], fieldNames(fieldsOf(profileType))); !ok && !slip {
		l.warn(&Error{Origin: name, Problem: "not a profile key; ignored"})
		return
	}
	l.layers = append(l.layers, layer{Origin{Name: name}, nest(key, text(value))})
}

// findPlugins looks ahead through all layers, since options in one may be meant for a plugin that a later one names.
func (l *loader) findPlugins() {
	l.plugins = map[string]bool{}
	for _, layer := range l.layers {
		walk(nil, layer.values, func(key Key, _ any) {
			if len(key) == 3 && strings.EqualFold(key[0], "modules") && strings.EqualFold(key[2], "plugin") {
				l.plugins[l.names.intern(key[1])] = true
			}
		})
	}
}

func (l *loader) warn(problem *Error) {
	if !slices.Contains(l.warnings, problem.Error()) {
		l.warnings = append(l.warnings, problem.Error())
	}
}
