package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Each input would take gigabytes or hours if it were read in earnest.
func TestInputsPastTheLimitsAreRefusedInLittleMemory(t *testing.T) {
	const memoryCap = 128 << 20
	u := NewUser(t)
	hello := read(t, Title("hello/eboot.bin"))
	withParam := func(name, param string) string {
		u.Write(name+"/sce_sys/param.json", param)
		return filepath.Dir(u.Write(name+"/eboot.bin", hello))
	}
	vast := withParam("vast", "{}")
	if err := os.Truncate(filepath.Join(vast, "sce_sys/param.json"), 1<<36); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		want string
		args []string
	}{
		{"limit of 256 KiB", []string{Title("hello"), "--profile", "/dev/zero"}},
		{"limit of 32 levels", []string{Title("hello"), "--profile", u.Write("keys.toml", strings.Repeat("a.", 100_000)+"a = 1")}},
		{"limit of 32 levels", []string{Title("hello"), "--profile", u.Write("arrays.toml", "a = "+strings.Repeat("[", 5000)+strings.Repeat("]", 5000))}},
		{"nested", []string{Title("hello"), "--profile", u.Write("open.toml", "a = "+strings.Repeat("[", 200_000))}},
		{"limit of 32 levels", []string{Title("hello"), "--set", strings.Repeat("a.", 50_000) + "a=1"}},
		{"limit of 16384 KiB", []string{Title("hello"), "--input", "/dev/zero"}},
		{"the limit is 1048576", []string{vast}},
		{"max depth", []string{withParam("deep", strings.Repeat("[", 1<<20))}},
	} {
		cmd := u.Command(append([]string{"run"}, c.args...)...)
		out, _ := cmd.CombinedOutput()
		peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
		if cmd.ProcessState.ExitCode() != 125 || !strings.Contains(string(out), c.want) || len(out) > 500 || peak > memoryCap {
			t.Errorf("%.80q: %v in %d MiB, want %q in: %.600s", c.args, cmd.ProcessState, peak>>20, c.want, out)
		}
	}
}
