// Package plugins tests the repository's own plugins under the caliban binary.
package plugins

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/internal/e2e"
)

// install builds a plugin into "my plugins/" in the user's home, and returns its path.
func install(t *testing.T, u *e2e.User, pkg string) string {
	t.Helper()
	path := filepath.Join(u.Home, "my plugins", filepath.Base(pkg))
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "./"+pkg)
	build.Dir = e2e.Root()
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return path
}

func TestPluginAddsALibrary(t *testing.T) {
	u := e2e.NewUser(t)
	binary, err := os.ReadFile(install(t, u, "examples/unheardof"))
	if err != nil {
		t.Fatal(err)
	}
	profile := u.Write("profiles/a.toml", fmt.Sprintf(
		"[modules.libsceunheardof]\nmode = \"plugin\"\nplugin = \"../my plugins/unheardof\"\nsha256 = \"%x\"\n", sha256.Sum256(binary)))
	run := func(args ...string) e2e.Result {
		return u.Run(append([]string{"run", e2e.Title("missing"), "--profile", profile}, args...)...)
	}
	run("--trace", "libSceUnheardOf.*").WantStatus(0).WantStdout("status 0, sum 42").WantStderr("sceUnheardOfAdd(40, 2, 0x")
	u.Run("inspect", e2e.Title("missing"), "--profile", profile).WantStdout("plugin")
	run("--set", "modules.libSceUnheardOf.sha256="+strings.Repeat("ab", 32)).WantStatus(125).WantStderr("unheardof", "SHA-256")
	run("--set", "modules.libSceUnheardOf.plugin=absent").WantStatus(125).WantStderr("plugin ", "absent", "no such file")
}

func TestPadAsAPlugin(t *testing.T) {
	u := e2e.NewUser(t)
	pad := install(t, u, "examples/pad")
	for script, blue := range map[string]uint32{"1 +cross\n": 0xffff, "1 +cross\n3 -cross\n": 0} {
		u.Run("run", e2e.Title("frame"), "--headless", "--frames", "8", "--screenshot", "shot.png", "--input", u.Write("script", script),
			"--set", "modules.libScePad.mode=plugin", "--set", "modules.libScePad.plugin="+pad,
			"--set", "modules.libScePad.exports.*.mode=plugin", // so that the built-in module cannot stand in
		).WantStatus(0).WantStdout("scePadReadState returned 0\n")
		file, err := os.Open(filepath.Join(u.Home, "shot.png"))
		if err != nil {
			t.Fatal(err)
		}
		shot, err := png.Decode(file)
		if file.Close(); err != nil {
			t.Fatal(err)
		}
		if _, _, got, _ := shot.At(5, 5).RGBA(); got != blue {
			t.Errorf("after %q, blue is %#x", script, got)
		}
	}
}

func TestSemaphoreFamily(t *testing.T) {
	u := e2e.NewUser(t)
	plugin, title := install(t, u, "modules/libkernel/semaphores"), guesttest.Build(t, "testdata/semaphores.c")
	profile := u.Write("a.toml", fmt.Sprintf("[modules.libkernel]\nplugin = %q\nexports = { \"sceKernel*Sema\" = { mode = \"plugin\" } }\n", plugin))
	u.Run("run", title, "--profile", profile).WantStatus(0).WantStdout("8 passed, 0 failed")

	// waiting starts a run whose main thread blocks in the plugin, and returns the plugin's process id.
	waiting := func(t *testing.T) (*exec.Cmd, *strings.Builder, int) {
		cmd, stderr := u.Command("run", title, "--profile", profile, "--", "wait"), &strings.Builder{}
		cmd.Stderr = stderr
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err == nil {
			_, err = bufio.NewReader(stdout).ReadString('\n')
		}
		if err != nil {
			t.Fatal(err, stderr)
		}
		return cmd, stderr, childOf(t, cmd.Process.Pid)
	}
	t.Run("the plugin is killed", func(t *testing.T) {
		cmd, stderr, pid := waiting(t)
		_ = syscall.Kill(pid, syscall.SIGKILL)
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 126 || !strings.Contains(stderr.String(), "plugin "+plugin) {
			t.Errorf("%v: %s", cmd.ProcessState, stderr)
		}
	})
	t.Run("Caliban is killed", func(t *testing.T) {
		cmd, _, pid := waiting(t)
		_ = syscall.Kill(pid, syscall.SIGSTOP) // so that it cannot end itself
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		for start := time.Now(); isAlive(pid); time.Sleep(time.Millisecond) {
			if time.Since(start) > time.Minute {
				t.Fatal("the plugin outlives Caliban")
			}
		}
	})
}

// status returns a process's state and parent, or nothing if it has gone.
func status(pid int) (state string, parent int) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, _ = fmt.Sscan(string(text[strings.LastIndexByte(string(text), ')')+1:]), &state, &parent)
	return state, parent
}

func isAlive(pid int) bool {
	state, _ := status(pid)
	return state != "" && state != "Z"
}

func childOf(t *testing.T, pid int) int {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		child, _ := strconv.Atoi(entry.Name())
		if _, parent := status(child); parent == pid {
			return child
		}
	}
	t.Fatal("Caliban has started no plugin")
	return 0
}
