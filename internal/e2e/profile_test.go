package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/guest/guesttest"
)

// ownLibc is a title whose libc.prx has a real strlen that is wrong, and an atoi that only returns a constant.
func ownLibc(t *testing.T) string {
	t.Helper()
	return program(t, `
size_t strlen(const char *);
int atoi(const char *), abs(int);
int main(void) { return printf("%d %d %d\n", (int)strlen("abc"), atoi("12"), abs(-5)) < 0; }`,
		guesttest.Flags("-fno-builtin"),
		guesttest.PRX("libc", guesttest.Source(t, "libc.c", `#include "guest.h"
EXPORT size_t strlen(const char *s) { return *s; }
EXPORT int atoi(const char *s) { return 0; }`)))
}

func TestModes(t *testing.T) {
	title := ownLibc(t)
	const keepRunning = "[modules.libc.exports]\n_init_env.mode='hle'\nprintf.mode='hle'\nexit.mode='hle'\n"
	for _, c := range []struct {
		profile string
		status  int
		want    string
	}{
		{"", 0, "97 12 5\n"},
		{"modules.libc.mode='hle'", 0, "3 12 5\n"},
		{"modules.libSceLibcInternal.mode='hle'\nmodules.LIBC.exports.strlen.mode='title'", 0, "97 12 5\n"},
		{"[modules.libc]\nmode='title'\n" + keepRunning + "abs.mode='hle'", 0, "97 0 5\n"},
		{"[modules.libc]\nmode='title'\n" + keepRunning, 126, `name abs; the profile sets its mode to "title"`},
		{"[modules.libc]\nmode='stub'\n" + keepRunning, 0, "0 0 0\n"},
		{"[modules.libc]\nmode='off'\n" + keepRunning, 126, `name strlen; the profile sets its mode to "off"`},
		{"missing='stub'\n[modules.libc]\nmode='off'\n" + keepRunning, 0, "0 0 0\n"},
		{"[modules.libc.exports]\n'a[bt]*'={return=-1}\n'" + nid.Of("strlen").String() + "'={return=0x10}", 0, "16 -1 -1\n"},
		{"[modules.libc]\nmode='plugin'\nplugin='absent'", 125, "my profiles/absent"},
	} {
		u := NewUser(t)
		r := u.Run("run", title, "--profile", u.Write("my profiles/p.toml", c.profile))
		if r.Status != c.status || c.status == 0 && r.Stdout != c.want || !strings.Contains(r.Stdout+r.Stderr, c.want) {
			t.Errorf("with\n%s\nwant status %d and %q from %s", c.profile, c.status, c.want, r)
		}
	}
}

func TestLayersAndConfigShow(t *testing.T) {
	u := NewUser(t)
	text := func(n string) string {
		return "\ufeff[Modules.libsceunheardof.EXPORTS]\r\nsceUnheardOfAdd = { Return = " + n + " }\r\n"
	}
	var flags []string
	check := func(status, origin string) {
		t.Helper()
		u.Run(append([]string{"run", Title("missing")}, flags...)...).WantStatus(0).WantStdout("status " + status + ",")
		shown := u.Run(append([]string{"config", "show", Title("missing")}, flags...)...).WantStatus(0)
		shown.WantStdout("sceUnheardOfAdd.return = "+status+"  # "+origin+"\n", "# embedded default.toml\n")
		NewUser(t).Run("run", Title("missing"), "--profile", u.Write("shown.toml", shown.Stdout)).WantStdout("status " + status + ",")
	}
	check("1", u.Write("config/caliban/config.toml", text("1")))
	check("2", u.Write("config/caliban/titles/PPSA90005.toml", text("2")))
	flags = []string{"--profile", u.Write("a b.toml", text("3"))}
	check("3", flags[1])
	variable := "CALIBAN_MODULES_LIBSCEUNHEARDOF_EXPORTS_SCEUNHEARDOFADD_RETURN"
	u.Env = []string{variable + "=4"}
	check("4", variable)
	flags = append(flags, "--set", "modules.libSceUnheardOf.exports.sceUnheardOfAdd.return=5")
	check("5", "--set")
}

func TestEmbeddedProfilesAreClean(t *testing.T) {
	for _, title := range []string{"callcost", "dispatch", "frame", "hello", "missing", "modules"} {
		if r := Run(t, "config", "show", Title(title)).WantStatus(0); r.Stderr != "" {
			t.Errorf("warnings from %s", r)
		}
	}
	Run(t, "config", "show", Title("modules")).WantStdout("# embedded titles/PPSA90006.toml")
}

func TestNoProfileIsReadFromTheTitle(t *testing.T) {
	u := NewUser(t)
	if err := os.CopyFS(u.Home, os.DirFS(Title("missing"))); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"config.toml", "caliban.toml", "PPSA90005.toml", "titles/PPSA90005.toml", "configs/default.toml"} {
		u.Write(name, "missing = 'stub'")
	}
	u.Run("run", ".").WantStatus(126)
}

func TestTypos(t *testing.T) {
	u := NewUser(t)
	file := u.Write("p.toml", "[modules.libScePad]\nmdoe = 'stub'")
	wantRefusal(t, u.Run("run", Title("hello"), "--profile", file), file, "modules.libScePad.mdoe", `"mode"`)
	u.Run("run", Title("hello"), "--set", "modules.libScePda.mode=stub").WantStatus(7).WantStderr("libScePda", `"libScePad"`)
}

func TestLogLevelsAndFormat(t *testing.T) {
	run := func(flags ...string) string {
		return Run(t, append([]string{"run", Title("missing"), "--set", "missing=stub"}, flags...)...).WantStatus(0).Stderr
	}
	if got := run("--log-level", "error"); got != "" {
		t.Errorf("at error: %s", got)
	}
	Run(t, "run", Title("missing"), "--log-level", "wran", "--set", "missing=stub").WantStatus(125) // a later --set keeps it
	got := run("--log-level", "off", "--set", "modules.libSceUnheardOf.log_level=warn", "--log-format", "json")
	if event := decode[map[string]string](t, got); event["level"] != "warn" || event["module"] != "libSceUnheardOf" {
		t.Errorf("got %s", got)
	}
	stop := Run(t, "run", Title("missing"), "--log-format", "json", "--report", filepath.Join(t.TempDir(), "r")).WantStatus(126)
	if event := decode[struct{ Message string }](t, stop.Stderr); !strings.Contains(event.Message, "missing import") {
		t.Errorf("got %s", stop)
	}
}
