package frontend

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sys/unix"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/host"
	"github.com/caliban-hle/caliban/host/virtualpad"
	"github.com/caliban-hle/caliban/internal/e2e"
)

// A player is a run of testdata/player.c that has committed a save, and still has it mounted for writing.
type player struct {
	*exec.Cmd
	stdin  io.Closer
	stdout io.Reader
	stderr strings.Builder
}

func startPlayer(t *testing.T, u *e2e.User, title, wantFirst string, args ...string) *player {
	t.Helper()
	p := &player{Cmd: u.Command(append([]string{"run", title}, args...)...)}
	p.Stderr = &p.stderr
	stdout, err := p.StdoutPipe()
	must(t, err)
	p.stdin, err = p.StdinPipe()
	must(t, err)
	must(t, p.Start())
	lines := bufio.NewReader(stdout)
	p.stdout = lines
	line, err := lines.ReadString('\n')
	if line != wantFirst+"\n" {
		t.Fatalf("the title says %q, want %q", line, wantFirst)
	}
	for !strings.HasPrefix(line, "saved") {
		must(t, err)
		line, err = lines.ReadString('\n')
	}
	return p
}

func (p *player) wantEnd(t *testing.T, status int, parts ...string) {
	t.Helper()
	rest, _ := io.ReadAll(p.stdout)
	_ = p.Wait()
	output := string(rest) + p.stderr.String()
	if p.ProcessState.ExitCode() != status || strings.Contains(output, "goroutine ") {
		t.Errorf("%v, want status %d:\n%s", p.ProcessState, status, output)
	}
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("no %q in:\n%s", part, output)
		}
	}
}

func TestSavesOutlastMishaps(t *testing.T) {
	title := guesttest.Build(t, "testdata/player.c")
	// The title checks every word of the save that it finds.
	intact := func(t *testing.T, u *e2e.User) {
		next := startPlayer(t, u, title, "found 1", "--headless")
		must(t, next.Process.Kill())
		_ = next.Wait()
	}
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		t.Run(signal.String(), func(t *testing.T) {
			u := e2e.NewUser(t)
			p := startPlayer(t, u, title, "found 0", "--headless")
			must(t, p.Process.Signal(signal))
			p.wantEnd(t, status, "ended by a signal")
			intact(t, u)
		})
	}
	t.Run("closed window", func(t *testing.T) {
		w, u := userWithScreen(t)
		p := startPlayer(t, u, title, "found 0")
		w.awaitWindow()
		w.close(t)
		p.wantEnd(t, 0)
		intact(t, u)
	})
	t.Run("full disk", func(t *testing.T) {
		u := e2e.NewUser(t)
		p := startPlayer(t, u, title, "found 0", "--headless", "--report", "report.json")
		// From here on, no file can grow.
		must(t, unix.Prlimit(p.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{}, nil))
		must(t, p.stdin.Close())
		p.wantEnd(t, 126, "unmount failed", "--report: write report.json")
		intact(t, u)
	})
}

func TestOutputsOnAFullDisk(t *testing.T) {
	for flag, status := range map[string]int{"--screenshot": 126, "--report": 125, "--audio-out": 125} {
		e2e.Run(t, "run", e2e.Title("frame"), "--headless", "--frames", "1", flag, "/dev/full").WantStatus(status).WantStderr("/dev/full: no space left")
	}
}

func TestTitlesRunWithACacheThatCannotBeWritten(t *testing.T) {
	u := e2e.NewUser(t)
	u.Write("cache", "") // unlike permissions, a file in the folder's place stops root too
	u.Run("demo", "--headless", "--frames", "1").WantStatus(0)
	u.Run("run", e2e.Title("hello")).WantStatus(7)
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestAnUnpluggedControllerLetsGoAndTheRunGoesOn(t *testing.T) {
	f, err := New(Options{Stop: func() { t.Error("the run was stopped") }})
	must(t, err)
	defer f.Close()
	in := f.Input()
	if f.input.controllers().State(0).Connected {
		t.Skip("a real controller is attached")
	}
	for range 2 {
		first, second := virtualpad.Plug(), virtualpad.Plug()
		first.Press(int(host.ButtonSouth))
		first.Move(0, 32767)
		in.SetFeedback(0, framework.PadFeedback{LargeMotor: 255})
		eventually(t, "both controllers arrive", func() bool {
			return in.Pad(0).Buttons == framework.ButtonCross && in.Pad(0).Axes[framework.LeftX] == 255 && in.Pad(1).Connected
		})
		first.Unplug()
		second.Unplug()
		eventually(t, "player 1 rests and player 2 leaves", func() bool { return in.Pad(0) == framework.RestingPad() && !in.Pad(1).Connected })
	}
}

func TestSoundGoesOnWhenItsDeviceIsLost(t *testing.T) {
	t.Setenv("SDL_AUDIODRIVER", "disk")
	t.Setenv("SDL_DISKAUDIOFILE", "/dev/full") // SDL takes a failed write for an unplugged device
	path := filepath.Join(t.TempDir(), "log")
	log, err := os.Create(path)
	must(t, err)
	defer log.Close()
	f, err := New(Options{Log: zerolog.New(log), Stop: func() {}})
	must(t, err)
	defer f.Close()
	stream := f.Sound().OpenStream()
	stream.Write(make([][2]float32, 3*deviceQueueFull))
	eventually(t, "the log says so and the sound drains", func() bool {
		text, _ := os.ReadFile(path)
		return strings.Contains(string(text), "the sound device has gone") && stream.Queued() == 0
	})
}
