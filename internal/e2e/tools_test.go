package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/guest/guesttest"
)

// These types spell out the JSON that users rely on, apart from the code that writes it.
type (
	export struct{ Library, Name, NID, Support, Note string }
	call   struct {
		export
		Count int
	}
	report struct {
		Version string
		Host    struct{ CPU, Kernel string }
		Title   struct{ ID string }
		Profile []struct{ Key, Origin string }
		End     struct {
			Status               int
			Kind, Reason, Remedy string
		}
		Calls, Stubs []call
		Missing      []export
	}
)

func TestEveryExportIsDeclaredOnce(t *testing.T) {
	exports := decode[[]export](t, Run(t, "modules", "--json").WantStatus(0).Stdout)
	seen := map[export]bool{}
	for _, e := range exports {
		if key := (export{Library: e.Library, NID: e.NID}); seen[key] {
			t.Errorf("%v has the NID of another export", e)
		} else {
			seen[key] = true
		}
		if e.Support != "full" && (e.Support != "partial" && e.Support != "stub" || e.Note == "") {
			t.Errorf("%v needs a level and a note on what is missing", e)
		}
	}
	if !seen[export{Library: "libc", NID: "bzQExy189ZI"}] {
		t.Error("_init_env is not listed")
	}
	Run(t, "modules").WantStatus(0).WantStdout("libSceLibcInternal")
	Run(t, "modules", "LIBSCEPAD").WantStatus(0).WantStdout("scePadReadState", "[modules.libScePad.options]")
}

func TestInspect(t *testing.T) {
	r := Run(t, "inspect", Title("missing")).WantStatus(0).WantStdout("PPSA90005", nid.Of("sceUnheardOfAdd").String())
	if !regexp.MustCompile(`libSceUnheardOf +nobody +2 +0 +0 +0 +2\n`).MatchString(r.Stdout) || strings.Contains(r.Stdout, "before") {
		t.Errorf("want two missing imports, and no run, from %s", r)
	}
	Run(t, "inspect", Title("modules")).WantStatus(0).WantStdout("sce_module/libgreeter.prx", "fs access")

	type imported struct{ Name, Provider string }
	title := ownLibc(t)
	for set, want := range map[string][]imported{
		"modules.libc.mode=auto":  {{"strlen", "title"}, {"atoi", "hle"}},
		"modules.libc.mode=title": {{"atoi", "title"}, {"abs", "missing"}},
		"modules.libc.mode=stub":  {{"strlen", "stub"}},
	} {
		got := decode[struct{ Imports []imported }](t, Run(t, "inspect", title, "--json", "--set", set).WantStatus(0).Stdout).Imports
		for _, imp := range want {
			if !slices.Contains(got, imp) {
				t.Errorf("%s: no %v in %v", set, imp, got)
			}
		}
	}
}

func TestInspectListsDoubtfulSites(t *testing.T) {
	// These are the bytes of mov %fs:0, %rax, where nothing jumps.
	table := guesttest.Source(t, "table.s", ".text\n.byte 0x64, 0x48, 0x8b, 0x04, 0x25, 0, 0, 0, 0, 0xc3\n")
	Run(t, "inspect", program(t, "int main(void) { return 0; }", guesttest.Sources(table))).WantStatus(0).WantStdout("DOUBTFUL SITE", "eboot.bin+0x")
}

func TestTrace(t *testing.T) {
	r := Run(t, "run", Title("hello"), "--trace", "libSceLibcInternal.print*", "--log-level", "off").WantStatus(7).WantStdout("0.500 1.000000e+10")
	r.WantStderr(`libc.printf("hello from %s\n"`, ") = 27 from=eboot.bin+0x", `"main"]`)
	if strings.Contains(r.Stderr, "_init_env") {
		t.Errorf("want only printf from %s", r)
	}
	Run(t, "run", Title("hello"), "--trace", "libScePad.*").WantStatus(7).WantStderr("matches none")
}

func TestReport(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.json")
	Run(t, "run", Title("missing"), "--report", path, "--set", "modules.libc.exports.printf.return=0").WantStatus(126).WantStderr("stubs called")
	stopped := decode[report](t, read(t, path))
	if r := stopped; r.Version == "" || r.Host.Kernel == "" || r.Title.ID != "PPSA90005" || len(r.Profile) == 0 || len(r.Missing) != 2 ||
		r.End.Status != 126 || r.End.Kind != "stopped" || !slices.ContainsFunc(r.Stubs, func(c call) bool { return c.Name == "printf" }) {
		t.Errorf("got %+v", r)
	}

	Run(t, "run", Title("missing"), "--report", path, "--set", stopped.End.Remedy).WantStatus(0)
	if r := decode[report](t, read(t, path)); r.End.Kind != "exit" || r.Calls[0].Name != "printf" || r.Calls[0].Count != 2 {
		t.Errorf("got %+v", r)
	}

	Run(t, "run", "nowhere", "--report", path).WantStatus(125)
	if r := decode[report](t, read(t, path)); r.End.Kind != "cannot start" {
		t.Errorf("got %+v", r)
	}
}

func TestBisect(t *testing.T) {
	u := NewUser(t)
	const harmless = "modules.libScePad.mode='stub'\nmodules.libkernel.log_level='off'\nmodules.libSceAudioOut.mode='off'\n"
	good := u.Write("good.toml", "modules.libc.mode='auto'")

	// The title's strlen differs from ours, which only the output shows.
	r := u.Run("bisect", ownLibc(t), "--good", good, "--bad", u.Write("hle.toml", harmless+"modules.libc.mode='hle'")).WantStatus(0)
	r.WantStdout("standard output", `bad:  modules.libc.mode="hle"`, `bad:  modules.libc.exports.strlen={ mode = "hle" }`)
	if strings.Count(r.Stdout, "bad:") != 2 {
		t.Errorf("want nothing else blamed by %s", r)
	}
	r = u.Run("bisect", Title("hello"), "--good", good, "--bad", u.Write("off.toml", harmless+"modules.libc.exports.printf.mode='off'"))
	r.WantStatus(0).WantStdout("exit status", "exports.printf")
	u.Run("bisect", Title("hello"), "--good", good, "--bad", u.Write("same.toml", harmless)).WantStatus(125).WantStderr("the same exit status")
}

func TestCompat(t *testing.T) {
	u := NewUser(t)
	u.Write("titles/<b>broken/EBOOT.BIN", "not a title")
	for link, title := range map[string]string{"a": "missing", "b": "missing", "c": "frame", "d": "hello"} {
		if err := os.Symlink(Title(title), filepath.Join(u.Home, "titles", link)); err != nil {
			t.Fatal(err)
		}
	}
	r := u.Run("compat", "titles", "--frames", "2").WantStatus(0)
	r.WantStdout("broken: does not load", "a: starts (status 126)", "c: shows every frame", "d: runs to its end (status 7)")
	page := read(t, filepath.Join(u.Home, "compat.html"))
	for _, want := range []string{"&lt;b&gt;broken", `<img src="data:image/png`, "<tr><td>2<td>libSceUnheardOf", "missing import"} {
		if !strings.Contains(page, want) {
			t.Errorf("no %q in the page", want)
		}
	}
}

func TestDoctor(t *testing.T) {
	u := NewUser(t)
	u.Env = []string{"SDL_AUDIODRIVER=dummy", "SDL_VIDEODRIVER=dummy", "VK_ICD_FILENAMES=/absent", "VK_DRIVER_FILES=/absent"}
	u.Run("doctor").WantStatus(0).WantStdout("mesa-vulkan-drivers", "the default device opens", "a window opens", "saves in "+u.Home)
	u.Env = append(u.Env, "SDL_AUDIODRIVER=absent", "SDL_VIDEODRIVER=absent", "XDG_DATA_HOME="+u.Write("a file", ""))
	u.Run("doctor").WantStatus(0).WantStdout("Start PipeWire", "Titles will run headless", "not a directory", "set XDG_DATA_HOME")
	u.Write("config/caliban/config.toml", "mising = 'stub'")
	u.Run("doctor").WantStatus(125).WantStdout("FAILED", "mising")
}

func TestVersionAndCompletion(t *testing.T) {
	Run(t, "version").WantStatus(0).WantStdout("caliban ", "linux/amd64")
	Run(t, "completion", "bash").WantStatus(0).WantStdout("__start_caliban")
	Run(t, "__complete", "modules", "libSceP").WantStatus(0).WantStdout("libScePad\n")
	Run(t, "__complete", "run", "--set", "modules.libScePad.").WantStdout("modules.libScePad.mode=stub\n", "modules.libScePad.options.keyboard=false\n")
	Run(t, "__complete", "demo", "--log-level", "w").WantStdout("warn\n:")
	Run(t, "__complete", "demo", "--trace", "scePadReadS").WantStdout("scePadReadState\n")
	Run(t, "__complete", "inspect", "--profile", "").WantStdout("toml\n")
}
