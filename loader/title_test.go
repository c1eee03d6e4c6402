package loader_test

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode"
	"unicode/utf16"

	"github.com/caliban-hle/caliban/loader"
)

func folder(t testing.TB, files map[string][]byte) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my game")
	for name, data := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// needing makes a PRX of the given module name, or else an executable. What it needs is a file if
// it has an extension, and otherwise a module.
func needing(name string, needs ...string) []byte {
	s := small()
	if name != "" {
		s.header.Type = 0xfe18
		s.tag(0x61000043, s.intern(name))
	}
	for i, need := range needs {
		if filepath.Ext(need) != "" {
			s.tag(elf.DT_NEEDED, s.intern(need))
		} else {
			s.tag(0x61000045, uint64(i+2)<<48|s.intern(need))
		}
	}
	return s.bytes()
}

func TestStartOrder(t *testing.T) {
	title := openTitle(t, folder(t, map[string][]byte{
		"EBOOT.BIN":                     needing("", "libkernel.prx", "libgame.prx", "Sound", "libc.prx"),
		"Sce_Module/libc - Copy.prx":    needing("copy", "libkernel.prx"),
		"Sce_Module/LIBC.PRX":           needing("libc", "libkernel.prx"),
		"Sce_Module/libc.prx.esbak":     []byte("encrypted"),
		"Sce_Module/._libc.prx":         []byte("metadata"),
		"Sce_Module/unused.prx":         []byte("damaged"),
		"sce_modules/libgame.prx":       needing("libgame", "libphysics.prx", "libc.prx"),
		"prx/libgame.prx":               needing("shadowed"),
		"prx/libphysics.sprx":           needing("libphysics", "libgame.prx"),
		"prx/named otherwise.prx":       needing("Sound"),
		"prx/plugin.prx":                needing("plugin", "libphysics.prx", "helper.prx"),
		"prx/helper.prx":                needing("helper"),
		"prx/needs the damaged one.prx": needing("fragile", "unused.prx"),
	}))
	byName := map[string]*loader.File{"eboot": title.Eboot}
	for _, m := range title.Modules {
		if m.File != nil {
			byName[m.File.Name] = m.File
		}
	}
	if len(title.Modules) != 9 {
		t.Errorf("modules: %v", title.Modules)
	}
	for _, c := range []struct{ root, skip, want string }{
		{"eboot", "", "[libc libphysics libgame Sound]"},
		{"eboot", "libgame", "[libc Sound]"},
		{"plugin", "", "[libc libgame libphysics helper]"},
		{"fragile", "unused", "[]"},
	} {
		order, err := title.StartOrder(byName[c.root], func(name string) bool { return name == c.skip })
		var names []string
		for _, f := range order {
			names = append(names, f.Name)
		}
		if got := fmt.Sprint(names); err != nil || got != c.want {
			t.Errorf("%s without %q: got %s, %v; want %s", c.root, c.skip, got, err, c.want)
		}
	}
	_, err := title.StartOrder(byName["fragile"], nil)
	refusal(t, err, "unused.prx", "not an ELF")
}

func withParam(t testing.TB, text []byte) (*loader.Title, error) {
	title, err := loader.OpenTitle(folder(t, map[string][]byte{"eboot.bin": needing(""), "SCE_SYS/Param.JSON": text}))
	if err == nil {
		t.Cleanup(func() { title.Close() })
	}
	return title, err
}

const paramText = `{
	"titleId": "PPSA01234", "contentVersion": "01.002.000", "userDefinedParam2": 7,
	"localizedParameters": {
		"defaultLanguage": "fr-FR", "en-US": {"titleName": "Tempest"}, "fr-FR": {"titleName": "La\u001bTempête"}
	}
}`

func TestParamAsEditorsSaveIt(t *testing.T) {
	for name, text := range map[string][]byte{
		"clean":  []byte(paramText),
		"BOM":    []byte("\ufeff" + strings.ReplaceAll(paramText, "\n", "\r\n")),
		"UTF-16": encode(utf16.Encode([]rune("\ufeff" + paramText))),
	} {
		title, err := withParam(t, text)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if p := title.Param; p.TitleID != "PPSA01234" || p.Name != "La Tempête" || p.ContentVersion != "01.002.000" || p.UserDefined != [4]int32{0, 7} {
			t.Errorf("%s: %+v", name, p)
		}
	}
	if p := openTitle(t, folder(t, map[string][]byte{"eboot.bin": needing("")})).Param; p.TitleID != "" {
		t.Errorf("with no file: %+v", p)
	}
}

func TestBadParam(t *testing.T) {
	for text, cause := range map[string]string{
		`{"titleId": "../../x"}`:     "not an id",
		`{"titleId": "PPSA01234\n"}`: "not an id",
		`{"titleId": 5}`:             "cannot be a JSON number",
		`[]`:                         "the whole file cannot be a JSON array",
		"{\n\"a\": 1,\n}":            "line 3",
		"":                           "not valid JSON",
		strings.Repeat("[", 100000):  "depth",
		strings.Repeat(" ", 1<<20+1): "limit",
	} {
		_, err := withParam(t, []byte(text))
		refusal(t, err, "Param.JSON", cause)
	}
}

func FuzzParam(f *testing.F) {
	f.Add([]byte(paramText))
	f.Add([]byte("\xff\xfe{\x00}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		title, err := withParam(t, text)
		if err != nil {
			refusal(t, err, `Param.JSON":`, "")
		} else if p := title.Param; strings.ContainsAny(p.TitleID, `./\`) || strings.ContainsFunc(p.TitleID+p.Name, unicode.IsControl) {
			t.Errorf("%+v", p)
		}
	})
}

func TestBadTitlePaths(t *testing.T) {
	dir := folder(t, map[string][]byte{"library.prx": needing("library")})
	if err := syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o666); err != nil {
		t.Fatal(err)
	}
	for name, cause := range map[string]string{
		"": "has no eboot.bin", "absent": "no such file", "pipe": "not a regular file", "library.prx": "PRX library",
	} {
		_, err := loader.OpenTitle(filepath.Join(dir, name))
		refusal(t, err, "my game", cause)
	}
}

func TestSamplesOpen(t *testing.T) {
	var ids []string
	for _, name := range []string{"callcost", "dispatch", "frame", "hello", "missing", "modules"} {
		title := openTitle(t, filepath.Join(samples, name, "eboot.bin"))
		if title.Param.Name != name || !filepath.IsAbs(title.Dir) || slices.Contains(ids, title.Param.TitleID) {
			t.Errorf("%s: %+v in %s", name, title.Param, title.Dir)
		}
		ids = append(ids, title.Param.TitleID)
	}
}
