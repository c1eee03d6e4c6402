// Package install_test checks the ways of installing Caliban.
package install_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/internal/e2e"
)

const module = "github.com/caliban-hle/caliban"

func output(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

func TestPackagesRunTheDemo(t *testing.T) {
	if _, err := exec.LookPath("dpkg-shlibdeps"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	u := e2e.NewUser(t)
	made := output(t, u.Home, []string{"PACKAGE_LEVEL=1"}, e2e.Root("scripts/package"), e2e.Binary(t), "my packages")
	tarball, deb, _ := strings.Cut(strings.TrimSpace(made), "\n")
	output(t, u.Home, nil, "tar", "-xf", tarball, "--strip-components=1", "--one-top-level=local")
	output(t, u.Home, nil, "dpkg-deb", "--extract", deb, ".")
	depends := output(t, u.Home, nil, "dpkg-deb", "--field", deb, "Depends")
	for _, want := range []string{"libc6 (>=", "libsdl2", "libvulkan1", "vulkan-icd"} {
		if !strings.Contains(depends, want) {
			t.Errorf("no %s in Depends: %s", want, depends)
		}
	}
	output(t, u.Home, nil, "diff", "-r", "local", "usr")
	output(t, u.Home, nil, "bash", "-n", "usr/share/bash-completion/completions/caliban")
	output(t, u.Home, nil, "test", "-s", "usr/share/doc/caliban/docs/running.md")
	notices := output(t, u.Home, nil, "cat", "usr/share/doc/caliban/copyright")
	for _, want := range []string{"==== github.com/hashicorp/go-plugin@", "Mozilla Public License", "The Go Authors", "levenshtein"} {
		if !strings.Contains(notices, want) {
			t.Errorf("no %q among the licence notices", want)
		}
	}

	demo := u.Command("demo", "--headless", "--frames", "1", "--screenshot", "demo.png")
	demo.Path = filepath.Join(u.Home, "usr/bin/caliban")
	if out, err := demo.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	e2e.ReadPNG(t, filepath.Join(u.Home, "demo.png"))
}

// go install would compile everything again, so this stops at what it would compile.
func TestTheModuleIsWholeWhenFetchedFromGit(t *testing.T) {
	repository := t.TempDir()
	git := []string{"GIT_DIR=" + repository, "GIT_WORK_TREE=" + e2e.Root(), "GIT_CONFIG_GLOBAL=/dev/null"}
	output(t, e2e.Root(), git, "sh", "-ec", "git init -q; git add -A; git -c user.name=test -c user.email=test commit -qm all; git tag v0.0.1")

	fetch := []string{
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://" + repository + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module, "GIT_ALLOW_PROTOCOL=file",
		"GOPRIVATE=" + module, "GOMODCACHE=" + t.TempDir(), "GOFLAGS=-modcacherw",
	}
	var fetched struct{ Dir string }
	if err := json.Unmarshal([]byte(output(t, repository, fetch, "go", "mod", "download", "-json", module+"@v0.0.1")), &fetched); err != nil {
		t.Fatal(err)
	}
	if mod := output(t, fetched.Dir, nil, "go", "mod", "edit", "-print"); strings.Contains(mod, "\nreplace") || strings.Contains(mod, "\nexclude") {
		t.Error("go install refuses a go.mod that replaces or excludes anything")
	}
	const files = "{{.ImportPath}} {{.GoFiles}} {{.CgoFiles}} {{.CFiles}} {{.HFiles}} {{.SFiles}} {{.EmbedFiles}}"
	list := func(dir string) string {
		return output(t, dir, nil, "go", "list", "-buildvcs=false", "-deps", "-f", files, "./cmd/caliban")
	}
	if list(fetched.Dir) != list(e2e.Root()) {
		t.Error("the build uses a file that git or the go command leaves out")
	}
}
