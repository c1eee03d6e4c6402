package diskcache

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnEntryBelongsToItsKeyAndVersion(t *testing.T) {
	dir := t.TempDir()
	c := New(dir, Build(), 1<<20)
	must(t, c.Put("a", []byte("old")))
	must(t, c.Put("a", []byte("new")))
	if got := New(dir, Build(), 1<<20).Get("a"); string(got) != "new" {
		t.Errorf("got %q", got)
	}
	if got := New(dir, "another build", 1<<20).Get("a"); got != nil {
		t.Errorf("another build got %q", got)
	}
	must(t, os.Rename(c.path("a"), c.path("b")))
	if got := c.Get("b"); got != nil {
		t.Errorf("a misplaced entry gave %q", got)
	}
}

func TestADamagedEntryIsAMiss(t *testing.T) {
	c, source := New(t.TempDir(), "", 1<<20), rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	for round := range 400 {
		data := make([]byte, 1+random.IntN(300))
		_, _ = source.Read(data)
		must(t, c.Put("key", data))
		if !bytes.Equal(c.Get("key"), data) {
			t.Fatalf("round %d: a new entry does not replace a damaged one", round)
		}
		whole, err := os.ReadFile(c.path("key"))
		must(t, err)
		file := bytes.Clone(whole)
		switch at := random.IntN(len(file)); round % 4 {
		case 0:
			file = file[:at]
		case 1:
			file[at] ^= 1 << random.IntN(8)
		case 2:
			file = append(file, file[at:]...)
		case 3: // as after a loss of power
			clear(file[at:])
		}
		must(t, os.WriteFile(c.path("key"), file, 0o644))
		if got := c.Get("key"); got != nil && !bytes.Equal(file, whole) {
			t.Fatalf("round %d: %x gave %x", round, file, got)
		}
	}
}

func TestTheLongestUnusedGoFirst(t *testing.T) {
	const limit = 10_000
	dir, past := t.TempDir(), time.Now().Add(-time.Hour)
	killed, foreign := filepath.Join(dir, "partial-1"+suffix), filepath.Join(dir, "notes.txt")
	for _, path := range []string{killed, foreign} {
		must(t, os.WriteFile(path, make([]byte, 500), 0o644))
		must(t, os.Chtimes(path, past, past))
	}
	c := New(dir, "", limit)
	for i := range 50 {
		must(t, c.Put(fmt.Sprint(i), make([]byte, 1000-checksumBytes)))
		must(t, os.Chtimes(c.path(fmt.Sprint(i)), past, past.Add(time.Duration(i+1)*time.Second)))
		if c.Get("0") == nil {
			t.Fatalf("an entry in use went at %d", i)
		}
		if files, _ := filepath.Glob(filepath.Join(dir, "*"+suffix)); len(files) > limit/1000 {
			t.Fatalf("%d files of 1,000 bytes", len(files))
		}
	}
	_, killedErr := os.Stat(killed)
	_, foreignErr := os.Stat(foreign)
	if c.Get("1") != nil || c.Get("49") == nil || killedErr == nil || foreignErr != nil {
		t.Errorf("the wrong files are left: %v, %v", killedErr, foreignErr)
	}
	if c.Put("large", make([]byte, limit)) == nil {
		t.Error("an entry as large as the cache was taken")
	}
}

func TestAReadOnlyFolderStillServes(t *testing.T) {
	dir := t.TempDir()
	c := New(dir, "", 1<<20)
	must(t, c.Put("a", []byte("kept")))
	must(t, os.Chmod(dir, 0o555))
	t.Cleanup(func() { must(t, os.Chmod(dir, 0o755)) })
	if err := c.Put("b", nil); err == nil && os.Geteuid() != 0 {
		t.Error("no error from a read-only folder")
	}
	if got := c.Get("a"); string(got) != "kept" {
		t.Errorf("got %q", got)
	}
}

// TestAKillLeavesWholeEntries runs itself as a process that writes one key for ever.
func TestAKillLeavesWholeEntries(t *testing.T) {
	const variable, size = "DISKCACHE_WRITER", 256 << 10
	if dir := os.Getenv(variable); dir != "" {
		for c, i := New(dir, "", 8<<20), byte(0); ; i++ {
			must(t, c.Put("key", bytes.Repeat([]byte{i}, size)))
			fmt.Println()
		}
	}
	dir := t.TempDir()
	for round := range 3 {
		writer := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
		writer.Env = append(os.Environ(), variable+"="+dir)
		out, err := writer.StdoutPipe()
		must(t, err)
		must(t, writer.Start())
		_, err = io.ReadFull(out, make([]byte, 1+round))
		must(t, errors.Join(err, writer.Process.Kill()))
		_ = writer.Wait()
		if got := New(dir, "", 8<<20).Get("key"); len(got) != size || bytes.Count(got, got[:1]) != size {
			t.Fatalf("round %d left %d bytes", round, len(got))
		}
	}
}
