package link_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/guest"
	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/internal/e2e"
	"github.com/caliban-hle/caliban/loader"
)

func run(t *testing.T, title string, args ...string) e2e.Result {
	t.Helper()
	return e2e.Run(t, append([]string{"run", title, "--headless"}, args...)...)
}

// prints runs a title that checks itself, and requires the whole of its output.
func prints(t *testing.T, title, want string, args ...string) {
	t.Helper()
	if r := run(t, title, args...).WantStatus(0); r.Stdout != want {
		t.Errorf("want the output\n%s\n%v", want, r)
	}
}

func exports(t *testing.T, dir string) func(name string) loader.Range {
	t.Helper()
	title, err := loader.OpenTitle(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer title.Close()
	byNID := map[nid.NID]loader.Range{}
	for _, e := range title.Eboot.Exports {
		byNID[e.NID] = e.Range
	}
	return func(name string) loader.Range { return byNID[nid.Of(name)] }
}

func TestEveryFormatRuns(t *testing.T) {
	source := guesttest.Source(t, "formats.c", `
		#include "check.h"
		int greet(int);
		extern __thread int greetings;
		static __thread volatile int mine __attribute__((aligned(64))) = 5;
		static int seven(void) { return 7; }
		static void *choose(void) { return seven; }
		static int chosen(void) __attribute__((ifunc("choose")));
		int main(int argc, char **argv) {
			CHECK(greet(mine), 8);
			CHECK(greetings, 8);
			CHECK(chosen(), 7);
			CHECK(argv[argc], 0);
			return verdict();
		}`)
	for _, format := range []guest.Format{{Deflate: true}, {PlainELF: true, PS4Dialect: true}} {
		title := guesttest.Build(t, source, guesttest.PRX("libgreeter", "../../guest/testdata/greeter.cpp"), guesttest.Format(format))
		prints(t, title, "constructed\n4 passed, 0 failed\n")
	}
}

func TestLoadingAtRunTime(t *testing.T) {
	distant := guest.Binary{Name: "distant", Dir: "Media/Modules", Sources: []string{
		guesttest.Source(t, "distant.c", "#include \"guest.h\"\nEXPORT int distant_answer(void) { return 42; }"),
	}}
	title := guesttest.Build(t, "testdata/late.c", guesttest.Module(distant), guesttest.PRX("plugin", "testdata/plugin.c"),
		guesttest.PRX("helper", "testdata/helper.c"), guesttest.PRX("fixed", "testdata/fixed.c"))
	run(t, title).WantStatus(0).WantStdout(" 0 failed",
		"helper starts\nplugin starts: one\nplugin stops: two\nhelper stops\nhelper starts\nplugin starts: three\n")
}

func TestWhatRetailTitlesCountOn(t *testing.T) {
	source := func(name, text string) string { return guesttest.Source(t, name+".c", "#include \"guest.h\"\n"+text) }
	title := guesttest.Build(t, "testdata/retail.c",
		guesttest.PRX("libone", source("one", "EXPORT int twin(void) { return 1; }\nEXPORT int other_twin(void) { return twin(); }")),
		guesttest.PRX("libtwo", source("two", "EXPORT int twin(void) { return 2; }")), guesttest.Library("libtwo", "twin"),
		guesttest.Module(guest.Binary{Name: "late", Dir: "Media", Sources: []string{
			source("late", "static __thread int mine = 5;\nEXPORT int *late_local(void) { return &mine; }"),
		}}))
	late, err := os.ReadFile(filepath.Join(title, "Media", "late.prx"))
	for i := 0; i < 32 && err == nil; i++ {
		err = os.WriteFile(filepath.Join(title, "Media", fmt.Sprintf("late%d.prx", i)), late, 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	run(t, title).WantStatus(0).WantStdout(" 0 failed")
}

func TestLibcOfEmptyStubs(t *testing.T) {
	stubs := guesttest.Source(t, "stubs.c", "#include \"guest.h\"\nEXPORT void *malloc(size_t n) { return 0; }\nEXPORT int puts(const char *s) { return 0; }\nEXPORT void exit(int status) {}")
	title := guesttest.Build(t, guesttest.Source(t, "homebrew.c", `
		#include "check.h"
		int puts(const char *);
		int main(void) { return puts(memcpy(malloc(3), "hi", 3)) < 0; }`), guesttest.PRX("libc", stubs))
	prints(t, title, "hi\n")
}

func TestModuleInformation(t *testing.T) {
	title := guesttest.Build(t, "testdata/info.c", guesttest.PRX("helper", "testdata/helper.c"))
	run(t, title).WantStatus(0).WantStdout(" 0 failed")
}

func TestTeardownStopsModules(t *testing.T) {
	title := guesttest.Build(t, guesttest.Source(t, "teardown.c", `
		#include "check.h"
		int helper_step(void);
		int _start(void *arguments, void (*teardown)(void)) {
			int status = helper_step() + 2;
			teardown();
			return status;
		}`), guesttest.PRX("helper", "testdata/helper.c"), func(t *guest.Title) { t.Eboot.NoStartup = true })
	run(t, title).WantStatus(3).WantStdout("helper starts\nhelper stops\n")
}

// archive finds one of GCC's static libraries, which Debian installs along with clang.
func archive(t *testing.T, name string) string {
	t.Helper()
	out, _ := exec.Command("gcc", "-print-file-name="+name).Output()
	path := strings.TrimSpace(string(out))
	if filepath.IsAbs(path) {
		return path
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", name)
	}
	t.Skipf("%s is not installed", name)
	return ""
}

func TestOwnLibcAndExceptions(t *testing.T) {
	unwinder := []string{"testdata/find_fde.c", archive(t, "libgcc_eh.a")}
	libc := guest.Binary{Name: "libc", Sources: append([]string{"testdata/own_libc.c", archive(t, "libsupc++.a")}, unwinder...)}
	for _, symbol := range []string{"__cxa_throw", "__gxx_personality_v0", "_ZTIi", "_ZdlPvm", "_ZTVN10__cxxabiv120__si_class_type_infoE"} {
		libc.LinkFlags = append(libc.LinkFlags, "-u", symbol)
	}
	title := guesttest.Build(t, "testdata/catcher.cpp", guesttest.Sources(unwinder...),
		guesttest.PRX("libthrower", append([]string{"testdata/thrower.cpp"}, unwinder...)...), guesttest.Module(libc))
	run(t, title).WantStatus(0).WantStdout("libc starts\n", "thrower starts\nunwound the thrower\nunwound the library\n4 passed, 0 failed\n")
}

func TestDamagedModuleStopsOnlyATitleThatNeedsIt(t *testing.T) {
	title := t.TempDir()
	if err := os.CopyFS(title, os.DirFS(e2e.Title("modules"))); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(filepath.Join(title, "sce_module", "libgreeter.prx"), 1000); err != nil {
		t.Fatal(err)
	}
	run(t, title).WantStatus(125).WantStderr("libgreeter.prx", "truncated")
	run(t, title, "--set", "modules.libgreeter.mode=off").WantStatus(126).WantStderr("missing import")
}

func TestBacktraceFollowsUnwindData(t *testing.T) {
	for _, flag := range []string{"-fomit-frame-pointer", "-fno-omit-frame-pointer"} {
		title := guesttest.Build(t, "testdata/crash.c", guesttest.Flags(flag))
		r, function := run(t, title).WantStatus(126), exports(t, title)
		_, report, _ := strings.Cut(r.Stderr, "backtrace:")
		report, _, _ = strings.Cut(report, "last library calls")
		frames := regexp.MustCompile(`eboot\.bin\+0x(\w+)`).FindAllStringSubmatch(report, -1)
		if len(frames) != 4 { // and _start
			t.Fatalf("%s: want 4 frames\n%v", flag, r)
		}
		for i, name := range []string{"inner", "outer", "main"} {
			if at, _ := strconv.ParseUint(frames[i][1], 16, 64); at < function(name).Addr || at >= function(name).End() {
				t.Errorf("%s: frame %d is not in %s\n%v", flag, i, name, r)
			}
		}
	}
}

func TestPatches(t *testing.T) {
	title := guesttest.Build(t, guesttest.Source(t, "patched.s", ".globl main\nmain: mov $3, %eax\nret\n"))
	at := exports(t, title)("main").Addr
	for _, c := range []struct {
		patch  string
		status int
		says   string
	}{
		{`old = "B8 03", new = "b809"`, 9, "applied"},
		{`old = "b8 04", new = "b8 09"`, 125, `the patch "skip" expects b8 04`},
		{`old = "b8 03", new = "b8"`, 125, "as many of each"},
		{`old = "b8 0", new = "b8 09"`, 125, "pairs of hexadecimal digits"},
		{`old = "b8", new = "90", file = "eboot.bim"`, 3, "not applied"},
	} {
		user := e2e.NewUser(t)
		profile := user.Write("patch.toml", fmt.Sprintf("patches.skip = { offset = %#x, %s }", at, c.patch))
		user.Run("run", title, "--headless", "--profile", profile).WantStatus(c.status).WantStderr(c.says)
	}
	run(t, title, "--set", "patches.far.offset=0x7fffffffffffffff", "--set", "patches.far.old=aa", "--set", "patches.far.new=bb").
		WantStatus(125).WantStderr("outside the image")
}

func TestRawSystemCalls(t *testing.T) {
	title := guesttest.Build(t, "testdata/syscalls.c")
	run(t, title).WantStatus(0).WantStdout("raw\n", "13 passed, 0 failed")
	run(t, title, "--", "execve").WantStatus(126).WantStderr("raw system call 59", "eboot.bin+0x")
}

func TestAMDInstructions(t *testing.T) {
	title := guesttest.Build(t, "testdata/amd.c", guesttest.Flags("-ffreestanding", "-march=znver2"))
	run(t, title).WantStatus(0).WantStdout(" 0 failed")
	run(t, title, "--set", "cpu.lower_amd=true").WantStatus(0).WantStdout("first byte e9\n", " 0 failed")
}
