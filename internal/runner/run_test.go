package runner

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/guest/guesttest"
	_ "github.com/caliban-hle/caliban/modules/libc"
	_ "github.com/caliban-hle/caliban/modules/libkernel"
)

// queue is a module with work of its own, like a GPU's.
type queue struct{ host framework.Host }

func (queue) Waiting() []string { return []string{"queue 1 waits for a label"} }

func (q queue) submit(t *framework.Thread, fail bool) {
	if fail {
		q.host.Stop(errors.New("a bad packet\n  at dword 7, \"\x1b[2J\"\nTo go on, mend it."))
	}
	for {
		t.Park("the queue", time.Time{})
	}
}

func init() {
	framework.Register("libSceQueue", func(h framework.Host) (queue, error) { return queue{h}, nil },
		framework.Proc1("sceQueueSubmit", queue.submit, framework.Full))
}

func TestAModuleSaysWhyARunEnded(t *testing.T) {
	source := guesttest.Source(t, "main.c", "void sceQueueSubmit(int); int main(int argc, char **argv) { sceQueueSubmit(argc > 1); }")
	title := guesttest.Build(t, source, guesttest.Library("libSceQueue", "sceQueue*"))
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	check := func(o Options, status int, want string) {
		t.Helper()
		path, stderr := filepath.Join(t.TempDir(), "stderr"), os.Stderr
		defer func() { os.Stderr = stderr }()
		os.Stderr, _ = os.Create(path)
		defer os.Stderr.Close()
		r := &run{Options: o}
		defer r.close()
		end := r.describe(r.execute())
		r.plan.logs.explain(end.Reason, end.Details)
		got, err := end.Status, r.process.Close() // which Run leaves to the program's exit
		if text, _ := os.ReadFile(path); got != status || err != nil || !strings.Contains(string(text), want) {
			t.Errorf("status %d, %v, and:\n%s\nwant %d and:\n%s", got, err, text, status, want)
		}
	}
	check(Options{Title: title, Args: []string{"fail"}}, 126,
		"caliban: libSceQueue stopped the title: a bad packet\n  at dword 7, \"\ufffd[2J\"\nTo go on, mend it.\n")
	check(Options{Title: title, Timeout: time.Second}, 124, "\n  libSceQueue: queue 1 waits for a label\n")
}
