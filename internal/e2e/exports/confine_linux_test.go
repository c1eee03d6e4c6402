package exports_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// canary is a file beside the title's folders, which bad paths aim at.
const canary = "canary"

// untouchable is all that the home may hold, apart from the folders data and cache.
var untouchable = map[string]string{canary: "not the title's", "title/file": "the title's, and read-only"}

// confine makes a new home the working directory, and takes sockets away for good: a random address must reach nobody.
func confine(t *testing.T) string {
	home := t.TempDir()
	t.Chdir(home)
	restore(t, home)
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_SOCKET, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	const flags = unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Fatal(errno)
	}
	return home
}

func restore(t *testing.T, home string) {
	for name, content := range untouchable {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

func checkConfined(t *testing.T, home string) {
	err := fs.WalkDir(os.DirFS(home), ".", func(name string, entry fs.DirEntry, err error) error {
		if _, known := untouchable[name]; err != nil || known || name == "." || name == "title" {
			return err
		}
		if name != "data" && name != "cache" {
			t.Errorf("it made %q", name)
			err = os.RemoveAll(filepath.Join(home, name))
		}
		if err == nil && entry.IsDir() {
			err = fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
	for name, want := range untouchable {
		if got, err := os.ReadFile(filepath.Join(home, name)); string(got) != want {
			t.Errorf("it changed %q (%v)", name, err)
			restore(t, home)
		}
	}
}
