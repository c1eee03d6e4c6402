package gputitles

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/e2e"
)

var (
	saveTitles = flag.String("save-titles", "", "build the titles into this `folder`, and run none")
	prebuilt   = flag.String("titles", "", "run the titles in this `folder`, instead of building them")
	caliban    = flag.String("caliban", "", "the `binary` to run, instead of building one")
)

// A title is the folder of a built one.
type title string

// build makes a title of testdata/NAME.c and every testdata/NAME.*.* (the shaders, as in NAME.rdna.s).
// Call it once for each name, before any subtest.
func build(t *testing.T, name string, options ...guesttest.Option) title {
	t.Helper()
	if *prebuilt != "" {
		return title(absolute(t, filepath.Join(*prebuilt, name)))
	}
	shaders, err := filepath.Glob(filepath.Join("testdata", name+".*.*"))
	if err != nil {
		t.Fatal(err)
	}
	dir := guesttest.Build(t, filepath.Join("testdata", name+".c"), append(options, guesttest.Sources(shaders...))...)
	if *saveTitles != "" {
		saved := filepath.Join(*saveTitles, name)
		if err := errors.Join(os.RemoveAll(saved), os.CopyFS(saved, os.DirFS(dir))); err != nil {
			t.Fatal(err)
		}
		t.Skip("saved in", saved)
	}
	return title(dir)
}

func absolute(t testing.TB, path string) string {
	t.Helper()
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// option returns the flag that sets one of the driver's options.
func option(setting string) string { return "--set=modules.libSceAgcDriver.options." + setting }

var (
	haveDevice atomic.Bool
	complaint  = regexp.MustCompile(`(?i)VUID-|SYNC-HAZARD|validation|spirv-val`)
)

func user(t testing.TB) *e2e.User {
	u := e2e.NewUser(t)
	if *caliban != "" {
		u.Binary = absolute(t, *caliban)
	}
	return u
}

// run runs the title headless, and fails the test if a validator complains. The arguments follow
// the title's folder: caliban's flags, then "--" and the title's own.
func (dir title) run(t *testing.T, args ...string) e2e.Result {
	t.Helper()
	if !haveDevice.Load() {
		vulkantest.Open(t) // which skips or fails if there is none
		haveDevice.Store(true)
	}
	u := user(t)
	flags := []string{"run", string(dir), "--headless", "--log-level=warn"}
	if os.Getenv("VULKANTEST_VALIDATE") != "0" {
		flags = append(flags, option("validate_shaders=true"), option("validate_vulkan=true"))
	}
	r := u.Run(slices.Concat(flags, args)...)
	if complaint.MatchString(strings.ReplaceAll(r.Stderr, u.Home, "")) {
		t.Fatalf("a validator complains in %s", r)
	}
	return r
}

var allPassed = regexp.MustCompile(`(?m)^[1-9]\d* passed, 0 failed$`)

// pass is run for a title that must make some checks and pass them all, with no warning.
func (dir title) pass(t *testing.T, args ...string) e2e.Result {
	t.Helper()
	r := dir.run(t, args...).WantStatus(0)
	if !allPassed.MatchString(r.Stdout) || r.Stderr != "" {
		t.Fatalf("want only passed checks from %s", r)
	}
	return r
}
