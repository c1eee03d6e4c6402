// Package guesttest builds titles for tests, in the test's temporary folder.
package guesttest

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/guest"
)

// Option changes the title that [Build] makes.
type Option func(*guest.Title)

// Build builds a title from one source file, and returns its folder. Without clang and lld it skips
// the test, or fails it if CI is "true".
func Build(t testing.TB, source string, options ...Option) string {
	t.Helper()
	title := guest.Title{
		Name:  strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)),
		Eboot: guest.Binary{Sources: []string{source}},
	}
	for _, option := range options {
		option(&title)
	}
	dir := t.TempDir()
	err := guest.Build(dir, title)
	if errors.Is(err, guest.ErrNoToolchain) && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// Source writes text to a temporary file whose name gives its language, and returns the path.
func Source(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// Sources adds files to the executable.
func Sources(paths ...string) Option {
	return func(t *guest.Title) { t.Eboot.Sources = append(t.Eboot.Sources, paths...) }
}

// Flags adds compiler flags for the executable.
func Flags(flags ...string) Option {
	return func(t *guest.Title) { t.Eboot.Flags = append(t.Eboot.Flags, flags...) }
}

// Library makes the executable import symbols from a library. A symbol that ends in "*" is a prefix.
func Library(library string, symbols ...string) Option {
	return func(t *guest.Title) {
		if t.Eboot.Libraries == nil {
			t.Eboot.Libraries = map[string]string{}
		}
		for _, symbol := range symbols {
			t.Eboot.Libraries[symbol] = library
		}
	}
}

// PRX adds sce_module/NAME.prx to the title.
func PRX(name string, sources ...string) Option {
	return Module(guest.Binary{Name: name, Sources: sources})
}

// Module is [PRX] with every setting at hand.
func Module(module guest.Binary) Option {
	return func(t *guest.Title) { t.Modules = append(t.Modules, module) }
}

// ID sets the title id.
func ID(id string) Option { return func(t *guest.Title) { t.ID = id } }

// Format sets the format of the executable, and of each PRX added so far.
func Format(format guest.Format) Option {
	return func(t *guest.Title) {
		t.Eboot.Format = format
		for i := range t.Modules {
			t.Modules[i].Format = format
		}
	}
}
