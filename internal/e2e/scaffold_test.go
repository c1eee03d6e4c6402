package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework/nid"
)

// shell runs a script in a user's home, with caliban on the path.
func shell(t *testing.T, u *User, script string) string {
	t.Helper()
	// The user's XDG folders are new, and a new build cache with them would cost minutes.
	cache, err := exec.Command("go", "env", "GOCACHE", "GOENV").Output()
	if err != nil {
		t.Fatal(err)
	}
	values := strings.Split(string(cache), "\n")
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = u.Home
	cmd.Env = append(u.Command().Env, "GOCACHE="+values[0], "GOENV="+values[1], "PATH="+filepath.Dir(Binary(t))+":"+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

func TestWriteAModulePage(t *testing.T) {
	page := read(t, Root("docs", "write-a-module.md"))
	var script, want string
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(page, -1) {
		switch language, text := block[1], block[2]; language {
		case "sh":
			script += text
		case "go": // the first line names the file
			name, source, _ := strings.Cut(strings.TrimPrefix(text, "// "), "\n")
			script += "cat >" + name + " <<'END'\n" + source + "END\n"
		case "text":
			want = text
		}
	}
	u := NewUser(t)
	u.Env = []string{"TITLE=" + Title("missing"), "GOPROXY=off"}
	if got := shell(t, u, script); !strings.HasSuffix(got, want) || !strings.HasSuffix(got, "status 0, sum 42\n") {
		t.Errorf("the page ends with:\n%s", got)
	}
}

func TestModuleNewListsWhatATitleLacks(t *testing.T) {
	u := NewUser(t)
	args := []string{"module", "new", "LIBSCEUNHEARDOF", "--from", Title("missing"), "--dir", "my plugin"}
	u.Run(args...).WantStatus(0)
	table := read(t, filepath.Join(u.Home, "my plugin", "unheardof", "exports.go"))
	for _, want := range []string{`Register("libSceUnheardOf"`, nid.Of("sceUnheardOfAdd").String(), nid.Of("sceUnheardOfNeverCalled").String()} {
		if !strings.Contains(table, want) {
			t.Errorf("no %s in:\n%s", want, table)
		}
	}
	mine := u.Write("my plugin/unheardof/exports.go", "my work")
	wantRefusal(t, u.Run(args...), "exists already")
	if read(t, mine) != "my work" {
		t.Error("a file was overwritten")
	}
}

func TestModuleNewInTheTree(t *testing.T) {
	u := NewUser(t)
	u.Write("go.mod", read(t, Root("go.mod")))
	list := u.Write("modules/all/all.go", "package all\n\nimport (\n\t_ \""+module+"modules/zoo\"\n)\n")
	u.Run("module", "new", "libSceMap").WantStatus(0)
	if want := "import (\n\t_ \"" + module + "modules/libmap\"\n\t_"; !strings.Contains(read(t, list), want) {
		t.Errorf("no %s in:\n%s", want, read(t, list))
	}
	if got := read(t, filepath.Join(u.Home, "modules", "libmap", "module.go")); !strings.Contains(got, "\npackage libmap\n") {
		t.Errorf("map is a keyword, yet got:\n%s", got)
	}
	wantRefusal(t, u.Run("module", "new", "libScePad"), "built in already")
}
