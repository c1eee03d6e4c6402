package e2e

import (
	"bufio"
	"encoding/binary"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A Screen is a private X server of 1280x720 with no window manager, so Caliban's window fills it.
type Screen struct {
	t testing.TB
	// Env leads a program to this screen.
	Env         []string
	framebuffer string
}

// NewScreen starts Xvfb for the length of a test.
func NewScreen(t testing.TB) *Screen {
	t.Helper()
	for _, tool := range []string{"Xvfb", "xdotool"} {
		if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
	dir := t.TempDir()
	server := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1280x720x24", "-fbdir", dir, "-nolisten", "tcp", "-nocursor", "-noreset")
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		_ = server.Wait()
	})
	number, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatalf("Xvfb did not start: %v", err)
	}
	return &Screen{t, []string{"DISPLAY=:" + strings.TrimSpace(number), "SDL_VIDEODRIVER=x11"}, filepath.Join(dir, "Xvfb_screen0")}
}

// Do runs xdotool and returns what it prints, which is nothing if it fails.
func (s *Screen) Do(args ...string) string {
	cmd := exec.Command("xdotool", args...)
	cmd.Env = append(os.Environ(), s.Env...)
	out, _ := cmd.Output()
	return strings.TrimSpace(string(out))
}

// Pixel returns what the screen shows at a point.
func (s *Screen) Pixel(x, y int) color.RGBA {
	s.t.Helper()
	dump, err := os.ReadFile(s.framebuffer)
	if err != nil {
		s.t.Fatal(err)
	}
	// The file is in xwd's format: a header of big-endian words, a palette, and rows of blue, green, red.
	field := func(i int) int { return int(binary.BigEndian.Uint32(dump[4*i:])) }
	headerBytes, rowBytes, paletteBytes := field(0), field(12), 12*field(19)
	p := dump[headerBytes+paletteBytes+y*rowBytes+4*x:]
	return color.RGBA{p[2], p[1], p[0], 255}
}

// Await fails the test unless done comes true within a minute.
func (s *Screen) Await(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting until %s", what)
		}
	}
}
