// Package scaffold writes the start of a new module, in Caliban's tree or as a Go module of its own.
package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"go/format"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/caliban-hle/caliban/framework/nid"
)

const calibanModule = "github.com/caliban-hle/caliban"

//go:embed templates
var templates embed.FS

var libraryName = regexp.MustCompile(`^[A-Za-z]\w*$`)

// Wanted is an export that the new module should come to have.
type Wanted struct {
	Name string // empty if unknown
	NID  nid.NID
	Data bool
}

// Literal reports whether the name is only a label, from which the NID does not derive.
func (w Wanted) Literal() bool { return nid.Of(w.Name) != w.NID }

// Spec describes the module to write.
type Spec struct {
	Library string
	Wanted  []Wanted
}

// view is what the templates see.
type view struct {
	Spec
	Package, Example, Framework, GoModule string
}

func (s Spec) view() (view, error) {
	if !libraryName.MatchString(s.Library) {
		return view{}, fmt.Errorf("%q is not a library's name, such as libSceFoo", s.Library)
	}
	short := cmp.Or(strings.TrimPrefix(strings.TrimPrefix(s.Library, "lib"), "Sce"), s.Library)
	v := view{Spec: s, Package: strings.ToLower(short), Example: "sce" + short + "Example", Framework: calibanModule + "/framework"}
	if !token.IsIdentifier(v.Package) || v.Package[0] == '_' || slices.Contains([]string{"all", "init", "internal", "main", "plugin", "testdata", "vendor"}, v.Package) {
		v.Package = "lib" + v.Package
	}
	return v, nil
}

// files maps each file to write, by its path within a folder, to its content.
type files map[string][]byte

// render fills in templates, given by the paths that they are to have.
func (v view) render(names map[string]string) (files, error) {
	all, err := template.ParseFS(templates, "templates/*.tmpl")
	if err != nil {
		return nil, err
	}
	out := files{}
	for path, name := range names {
		var text bytes.Buffer
		if err := all.ExecuteTemplate(&text, name+".tmpl", v); err != nil {
			return nil, err
		}
		out[path] = text.Bytes()
	}
	return out, nil
}

func packageTemplates(dir string) map[string]string {
	names := map[string]string{}
	for _, name := range []string{"exports.go", "module.go", "module_test.go"} {
		names[filepath.Join(dir, name)] = name
	}
	return names
}

// write creates the files under dir, and none of them if any is there already. It returns their paths.
func (f files) write(dir string) ([]string, error) {
	var paths []string
	names := slices.Sorted(maps.Keys(f))
	for _, name := range names {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return nil, cmp.Or(err, fmt.Errorf("%s exists already; nothing was written", path))
		}
		paths = append(paths, path)
	}
	for i, path := range paths {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, f[names[i]], 0o666)); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// InTree writes a built-in module into a checkout, and adds its line to modules/all. It returns the files it touched.
func (s Spec) InTree(checkout string) ([]string, error) {
	v, err := s.view()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join("modules", v.Package)
	if _, err := os.Lstat(filepath.Join(checkout, dir)); err == nil {
		return nil, fmt.Errorf("%s exists already; nothing was written", filepath.Join(checkout, dir))
	}
	list := filepath.Join(checkout, "modules", "all", "all.go")
	source, err := os.ReadFile(list)
	if err != nil {
		return nil, err
	}
	const opening = "import (\n"
	if !bytes.Contains(source, []byte(opening)) {
		return nil, fmt.Errorf("%s has no import block", list)
	}
	// Formatting sorts the line into place.
	line := fmt.Appendf(nil, "%s_ %q\n", opening, calibanModule+"/modules/"+v.Package)
	if source, err = format.Source(bytes.Replace(source, []byte(opening), line, 1)); err != nil {
		return nil, fmt.Errorf("%s: %w", list, err)
	}
	out, err := v.render(packageTemplates(dir))
	if err != nil {
		return nil, err
	}
	paths, err := out.write(checkout)
	if err != nil {
		return nil, err
	}
	return append(paths, list), os.WriteFile(list, source, 0o666)
}

// Separate writes a Go module that builds a plugin against the Caliban source in checkout. It returns the files it wrote.
func (s Spec) Separate(dir, goModule, checkout string) ([]string, error) {
	v, err := s.view()
	if err != nil {
		return nil, err
	}
	v.GoModule = cmp.Or(goModule, "example.com/"+strings.ToLower(s.Library))
	names := packageTemplates(v.Package)
	names["main.go"], names["profile.toml"] = "main.go", "profile.toml"
	out, err := v.render(names)
	if err != nil {
		return nil, err
	}
	// With Caliban's own requirements and sums, the module builds as it stands, from the packages that built Caliban.
	ours, err := os.ReadFile(filepath.Join(checkout, "go.mod"))
	if err != nil {
		return nil, err
	}
	out["go.mod"] = fmt.Appendf(bytes.Replace(ours, []byte(calibanModule), []byte(v.GoModule), 1),
		"\nrequire %[1]s v0.0.0\n\nreplace %[1]s => %[2]q\n", calibanModule, checkout)
	if out["go.sum"], err = os.ReadFile(filepath.Join(checkout, "go.sum")); err != nil {
		return nil, err
	}
	return out.write(dir)
}

// Checkout returns the root of the Caliban source that holds a path.
func Checkout(path string) (string, bool) {
	dir, err := filepath.Abs(path)
	for ; err == nil; dir = filepath.Dir(dir) {
		if data, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			words := strings.Fields(string(data))
			return dir, len(words) > 1 && words[1] == calibanModule
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return "", false
}
