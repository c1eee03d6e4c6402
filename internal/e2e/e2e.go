// Package e2e runs the caliban binary as a user would, for tests in any package.
package e2e

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// Root returns the path of a file in the checkout.
func Root(elem ...string) string { return filepath.Join(root, filepath.Join(elem...)) }

// A test starts in its package's folder.
var root = func() string {
	dir, _ := os.Getwd()
	for dir != "/" {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}()

// Title returns the folder of a prebuilt title, such as "hello".
func Title(name string) string { return Root("guest", "titles", name) }

// The binary has one place for all packages' tests, so the go command links it only when the source has changed.
var build = sync.OnceValues(func() (string, error) {
	binary := Root("bin", "e2e", "caliban")
	if err := errors.Join(os.MkdirAll(filepath.Dir(binary), 0o755), readSourceFolders()); err != nil {
		return "", err
	}
	lock, err := os.Open(filepath.Dir(binary))
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return "", err
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", binary, "./cmd/caliban")
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return binary, nil
})

// readSourceFolders tells go test's cache that the result depends on source that the test does not import.
func readSourceFolders() error {
	return filepath.WalkDir(Root(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != Root() && (entry.Name() == "bin" || entry.Name()[0] == '.') {
			return filepath.SkipDir
		}
		return err
	})
}

// Binary returns the path of the caliban binary, building it if need be.
func Binary(t testing.TB) string {
	t.Helper()
	binary, err := build()
	if err != nil {
		t.Fatal("building caliban:", err)
	}
	return binary
}

// A User has private XDG folders, no display and no CALIBAN_* variables. What one run saves, the next finds.
type User struct {
	// Timeout kills a run that takes longer; two minutes if it is 0.
	Timeout time.Duration
	t       testing.TB
	// Home is the working directory, and holds the XDG folders config, data and cache.
	Home string
	// Env is added to the environment.
	Env []string
	// Binary is the caliban to run. The default is built from the checkout.
	Binary string
}

// NewUser returns a user with empty folders.
func NewUser(t testing.TB) *User { return &User{t: t, Home: t.TempDir()} }

// Run runs caliban for a new user.
func Run(t testing.TB, args ...string) Result {
	t.Helper()
	return NewUser(t).Run(args...)
}

// Write makes a file under Home, and returns its full path.
func (u *User) Write(name, content string) string {
	u.t.Helper()
	path := filepath.Join(u.Home, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		u.t.Fatal(err)
	}
	return path
}

// Command returns caliban ready to start, for a test that must signal it or feed it. It is killed if it hangs.
func (u *User) Command(args ...string) *exec.Cmd {
	u.t.Helper()
	binary := u.Binary
	if binary == "" {
		binary = Binary(u.t)
	}
	u.recordImports(args)
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(u.Timeout, 2*time.Minute))
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir, cmd.WaitDelay = u.Home, 10*time.Second
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "CALIBAN_") || strings.HasPrefix(v, "DISPLAY=") || strings.HasPrefix(v, "WAYLAND_DISPLAY=")
	})
	for _, kind := range []string{"config", "data", "cache"} {
		cmd.Env = append(cmd.Env, "XDG_"+strings.ToUpper(kind)+"_HOME="+filepath.Join(u.Home, kind))
	}
	cmd.Env = append(cmd.Env, u.Env...)
	return cmd
}

// Run runs caliban to its end. A Go traceback fails the test, whatever else it expects.
func (u *User) Run(args ...string) Result {
	u.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := u.Command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.t.Fatal(err)
	}
	r := Result{u.t, args, cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	if strings.Contains(r.Stderr, "\ngoroutine ") {
		u.t.Fatalf("a Go traceback from %s", r)
	}
	return r
}

// Result is how a run ended. Its Want methods fail the test, and return the result so that they chain.
type Result struct {
	t              testing.TB
	args           []string
	Status         int
	Stdout, Stderr string
}

func (r Result) String() string {
	return fmt.Sprintf("caliban %q: status %d\n--- stdout\n%s--- stderr\n%s", r.args, r.Status, r.Stdout, r.Stderr)
}

// WantStatus requires an exit status.
func (r Result) WantStatus(status int) Result {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("want status %d from %s", status, r)
	}
	return r
}

// WantStdout requires that standard output holds each of the parts.
func (r Result) WantStdout(parts ...string) Result {
	r.t.Helper()
	return r.want(r.Stdout, parts)
}

// WantStderr requires that standard error holds each of the parts.
func (r Result) WantStderr(parts ...string) Result {
	r.t.Helper()
	return r.want(r.Stderr, parts)
}

func (r Result) want(text string, parts []string) Result {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Fatalf("want %q from %s", part, r)
		}
	}
	return r
}
