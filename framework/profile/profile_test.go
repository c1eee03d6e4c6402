package profile_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/framework/profile"
)

type padOptions struct {
	DeadZone uint8             `toml:"dead_zone"`
	Layout   string            `toml:"layout" enum:"us,jp"`
	Rumble   bool              `toml:"rumble"`
	Gain     float64           `toml:"gain"`
	Delay    time.Duration     `toml:"delay"`
	Database framework.Path    `toml:"database"`
	Keys     map[string]string `toml:"keys"`
	Order    []int             `toml:"order"`
}

type speedOptions struct {
	Speed int `toml:"speed"`
}

func register(library string, names ...string) {
	for _, name := range names {
		framework.Register(library, func(framework.Host) (int, error) { return 0, nil }, framework.Stub[int](name, 0, "a test"))
	}
}

func init() {
	register("libScePad", "scePadOpen", "scePadRead", "scePadReadState")
	register("libc", "puts", "_exit", "_Exit", "_init_env")
	framework.Alias("libc", "libSceLibcInternal")
	framework.RegisterOptions("libScePad", func() padOptions { return padOptions{} })
	framework.RegisterOptions("plugin", func() speedOptions { return speedOptions{} })
}

func sources() profile.Sources {
	return profile.Sources{
		Libraries: []*framework.Library{framework.FindLibrary("libScePad"), framework.FindLibrary("libc")},
		Title:     &profile.Title{ID: "PPSA00001", Symbols: map[string][]nid.NID{"libSceOdd_x": {nid.Of("sceOddOne")}}},
	}
}

func write(t *testing.T, name, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return name
}

// load makes each text a --profile file.
func load(t *testing.T, s profile.Sources, texts ...string) *profile.Profile {
	t.Helper()
	for _, text := range texts {
		s.Files = append(s.Files, write(t, filepath.Join(t.TempDir(), "my files", "p.toml"), text))
	}
	p, err := profile.Load(s)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func show(p *profile.Profile) string {
	var lines []string
	for _, s := range p.Settings() {
		lines = append(lines, s.String())
	}
	return strings.Join(lines, " ")
}

func TestEachLayerOverridesThoseBefore(t *testing.T) {
	text := func(n string) string { return "[modules.libScePad.options]\ndead_zone = " + n }
	s, embedded, dir := sources(), fstest.MapFS{}, t.TempDir()
	s.Embedded, s.UserDir = embedded, dir
	for i, layer := range []struct {
		origin string
		add    func()
	}{
		{"embedded default.toml", func() { embedded["default.toml"] = &fstest.MapFile{Data: []byte(text("0"))} }},
		{dir + "/config.toml", func() { write(t, dir+"/config.toml", text("1")) }},
		{"embedded titles/PPSA00001.toml", func() { embedded["titles/PPSA00001.toml"] = &fstest.MapFile{Data: []byte(text("2"))} }},
		{dir + "/titles/ppsa00001.TOML", func() { write(t, dir+"/titles/ppsa00001.TOML", text("3")) }},
		{dir + "/mine.toml", func() { s.Files = []string{write(t, dir+"/mine.toml", text("4"))} }},
		{"CALIBAN_MODULES_LIBSCEPAD_OPTIONS_DEAD_ZONE", func() { s.Environ = []string{"CALIBAN_MODULES_LIBSCEPAD_OPTIONS_DEAD_ZONE=5"} }},
		{"--set", func() { s.Sets = []string{"modules.libscepad.options.dead_zone=6"} }},
	} {
		layer.add()
		got := load(t, s).Settings()
		if len(got) != 1 || got[0].Value != int64(i) || got[0].Origin.Name != layer.origin {
			t.Errorf("got %#v, want %d from %s", got, i, layer.origin)
		}
	}
}

func TestSpellingsMerge(t *testing.T) {
	puts := nid.Of("puts").String()
	for _, c := range []struct {
		texts []string
		want  string
	}{
		{[]string{"\ufeffMISSING = 'Stub'\r\n[Modules.LIBSCEPAD]\r\nMode = 'OFF'\r\n"}, `missing="stub" modules.libScePad.mode="off"`},
		{[]string{"modules.libc.mode='off'", "modules.libSceLibcInternal.mode='hle'"}, `modules.libc.mode="hle"`},
		{[]string{"modules.libc.mode='off'\nmodules.libSceLibcInternal.log_level='warn'"}, `modules.libc.log_level="warn" modules.libc.mode="off"`},
		{[]string{"modules.libc.exports.PUTS.return=1", "modules.libc.exports.'" + puts + "'.return=2"}, `modules.libc.exports.puts.return=2`},
		{[]string{"modules.libc.exports.puts.return=1", "modules.libc.exports.puts.mode='hle'"}, `modules.libc.exports.puts.mode="hle"`},
		{[]string{"modules.libc.exports={_exit={return=1},_Exit={return=2}}"}, `modules.libc.exports._Exit.return=2 modules.libc.exports._exit.return=1`},
		{[]string{"modules.libsceodd_x.exports.sceOddOne.return=1", "modules.libSceOdd_x.exports.'" + nid.Of("sceOddOne").String() + "'.return=2"},
			`modules.libSceOdd_x.exports.sceOddOne.return=2`},
	} {
		p := load(t, sources(), c.texts...)
		if got := show(p); got != c.want || len(p.Warnings()) > 0 {
			t.Errorf("%q:\ngot  %s %q\nwant %s", c.texts, got, p.Warnings(), c.want)
		}
	}
}

func TestEnvironmentAndSet(t *testing.T) {
	for given, want := range map[string]string{
		"CALIBAN_MISSING=stub":                               `missing="stub"`,
		"CALIBAN_LOG_LEVEL=debug":                            `log.level="debug"`,
		"CALIBAN_MODULES_LIBC_LOG_LEVEL=debug":               `modules.libc.log_level="debug"`,
		"CALIBAN_MODULES_LIBSCEODD_X_MODE=stub":              `modules.libSceOdd_x.mode="stub"`,
		"CALIBAN_MODULES_LIBC_EXPORTS__INIT_ENV_RETURN=-1":   `modules.libc.exports._init_env.return=-1`,
		"CALIBAN_MODULES_LIBSCEPAD_OPTIONS_KEYS__CROSS=1":    `modules.libScePad.options.keys.cross="1"`,
		`missing = "stub"`:                                   `missing="stub"`,
		"modules.libScePad.options.rumble=TRUE":              `modules.libScePad.options.rumble=true`,
		"modules.libScePad.options.order=[2, 1]":             `modules.libScePad.options.order=[2, 1]`,
		`modules.libScePad.options.keys."a.b=c"=Left Shift`:  `modules.libScePad.options.keys."a.b=c"="Left Shift"`,
		"modules.libScePad.exports.scePad*={return=0x10}":    `modules.libScePad.exports."scePad*".return=16`,
		"modules.libScePad.exports.scePadOpen.return=0x8092": `modules.libScePad.exports.scePadOpen.return=32914`,
	} {
		s := sources()
		if strings.HasPrefix(given, "CALIBAN_") {
			s.Environ = []string{given}
		} else {
			s.Sets = []string{given}
		}
		if got := show(load(t, s)); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
		s = sources()
		s.Sets = []string{want}
		if got := show(load(t, s)); got != want {
			t.Errorf("--set does not read back %s: got %s", want, got)
		}
	}
}

func TestMistakesNameFileKeyAndSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"mising = 'stub'":                                    `: mising: unknown key; did you mean "missing"?`,
		"missing = 'stbu'":                                   `: missing: unknown value "stbu" (one of stop, stub); did you mean "stub"?`,
		"missing = true":                                     `: missing: want a string in quotes, not true`,
		"[module.libc]":                                      `: module: unknown key; did you mean "modules"?`,
		"modules.libc.mod = 'off'":                           `: modules.libc.mod: unknown key; did you mean "mode"?`,
		"modules.libc = 'off'":                               `: modules.libc: want a table with the keys mode,`,
		"modules.libc.mode = 'plugin'":                       `: modules.libc.mode: no plugin is named`,
		"modules.libc.sha256 = 'abcd'":                       `: modules.libc.sha256: want the 64 hexadecimal digits`,
		"modules.libc.options.x = 1":                         `: modules.libc.options.x: libc has no options`,
		"modules.libc.exports.puts = {return=1, mode='hle'}": `: modules.libc.exports.puts: return makes the export a stub`,
		"modules.libc.exports.puts.return = 1.5":             `: modules.libc.exports.puts.return: want a whole number`,
		"modules.libScePad.exports.scePadOpne.return = 1":    `: modules.libScePad.exports.scePadOpne: unknown export of libScePad; did you mean "scePadOpen"?`,
		"modules.libScePad.options.deadzone = 1":             `: modules.libScePad.options.deadzone: unknown key; did you mean "dead_zone"?`,
		"modules.libScePad.options.dead_zone = 256":          `: modules.libScePad.options.dead_zone: 256 is out of range`,
		"modules.libScePad.options.delay = '5'":              `: modules.libScePad.options.delay: time: missing unit`,
		"modules.libc.mode='off'\nmodules.LIBC.mode='hle'":   `: modules.libc.mode: set to both "hle" and "off"`,
		"\nmissing = stub":                                   `:2:11: not valid TOML`,
		"missing =\u00a0'stub'":                              `:1:10: not valid TOML: U+00A0`,
	} {
		s := sources()
		s.Files = []string{write(t, filepath.Join(t.TempDir(), "p.toml"), text)}
		if _, err := profile.Load(s); err == nil || !strings.HasPrefix(err.Error(), s.Files[0]+want) {
			t.Errorf("%s:\ngot  %v\nwant %s", text, err, want)
		}
	}
	for variable, want := range map[string]string{
		"CALIBAN_MISING=stub":          `CALIBAN_MISING: mising: unknown key; did you mean "missing"?`,
		"CALIBAN_MODULES_LIBC_MOD=off": `CALIBAN_MODULES_LIBC_MOD: modules.libc.mod: unknown key; did you mean "mode"?`,
	} {
		s := sources()
		s.Environ = []string{variable}
		if _, err := profile.Load(s); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	s := sources()
	s.Environ = []string{"CALIBAN_BIN=/usr/bin/caliban"}
	s.UserDir = t.TempDir()
	write(t, s.UserDir+"/config.toml", "modules.libc.exports.anotherTitlesFunction.return = 0")
	got := strings.Join(load(t, s, "modules.libScePda.mode='off'\nmodules.libNew.plugin='x'\nmodules.libc.exports.'zz*'.mode='off'").Warnings(), "\n")
	for _, want := range []string{`did you mean "libScePad"?`, "CALIBAN_BIN", "anotherTitlesFunction", "matches no known name"} {
		if !strings.Contains(got, want) {
			t.Errorf("no warning with %q in:\n%s", want, got)
		}
	}
	if strings.Contains(got, "libNew") {
		t.Errorf("a plugin's library is not unknown:\n%s", got)
	}
}

func TestRulePrecedence(t *testing.T) {
	p := load(t, sources(), `[modules.libScePad.exports]
"*" = { return = 1 }
"scePadRead*" = { return = 2 }
scePadRead = { return = 3 }`)
	for name, want := range map[string]int64{"scePadOpen": 1, "scePadReadState": 2, "scePadRead": 3} {
		if got := p.Rule("LIBSCEPAD", nid.Of(name), name); got.Mode != profile.ModeStub || got.Return != want {
			t.Errorf("%s: got %+v, want a stub that returns %d", name, got, want)
		}
	}
}

// A plugin gets its options over a wire, so they go through JSON here.
func decode(t *testing.T, options profile.Options, into any) error {
	t.Helper()
	wire, err := json.Marshal(options)
	if err != nil {
		t.Fatal(err)
	}
	var received profile.Options
	if err := json.Unmarshal(wire, &received); err != nil {
		t.Fatal(err)
	}
	return received.Decode(into)
}

func TestOptions(t *testing.T) {
	const text = "options = {LAYOUT='JP', gain=2, delay='1.5s', database='db/pads.txt', keys={Cross='x'}, order=[7]}\n"
	for library, head := range map[string]string{"libScePad": "", "libNew": "plugin = 'bin/new'\n"} {
		s := sources()
		dir := filepath.Join(t.TempDir(), "a b")
		s.Files = []string{write(t, dir+"/p.toml", "[modules."+library+"]\n"+head+text)}
		s.Sets = []string{"modules." + library + ".options.rumble=true"}
		p := load(t, s)
		got := padOptions{DeadZone: 9, Keys: map[string]string{"circle": "c"}, Order: []int{1, 2}}
		if err := decode(t, p.Options(library), &got); err != nil {
			t.Fatal(err)
		}
		want := padOptions{9, "jp", true, 2, 1500 * time.Millisecond, framework.Path(dir + "/db/pads.txt"), map[string]string{"circle": "c", "Cross": "x"}, []int{7}}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", library, got, want)
		}
		if got := p.Module(library).Plugin; head != "" && string(got) != dir+"/bin/new" {
			t.Errorf("the plugin is at %s", got)
		}
	}
}

func TestPluginBesideBuiltinSharesTheOptionsTable(t *testing.T) {
	const named = "modules.libScePad.plugin = 'x'"
	plugin := framework.FindLibrary("plugin")
	options := load(t, sources(), "modules.libScePad.options = {rumble=true, speed=3}", named).Options("libScePad")
	var ours padOptions
	var theirs speedOptions
	if err := errors.Join(options.Decode(&ours), options.Check(plugin), decode(t, options, &theirs)); err != nil || !ours.Rumble || theirs.Speed != 3 {
		t.Errorf("got %+v, %+v, %v", ours, theirs, err)
	}
	const want = `p.toml: modules.libScePad.options.sped: unknown key; did you mean "speed"?`
	err := load(t, sources(), "modules.libScePad.options.sped = 3", named).Options("libScePad").Check(plugin)
	if err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestTitleIDIsNotAPath(t *testing.T) {
	s := sources()
	s.UserDir, s.Title.ID = t.TempDir(), "../X"
	write(t, s.UserDir+"/X.toml", "missing = 'stub'")
	if got := show(load(t, s)); got != "" {
		t.Errorf("read %s", got)
	}
}
