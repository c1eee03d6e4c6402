package gputitles

import (
	"bytes"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/caliban-hle/caliban/internal/e2e"
)

var black, orange = color.RGBA{A: 255}, color.RGBA{255, 153, 51, 255}

func near(a, b color.Color) bool {
	r1, g1, b1, _ := a.RGBA()
	r2, g2, b2, _ := b.RGBA()
	apart := func(x, y uint32) uint32 { return max(x, y) - min(x, y) }
	return max(apart(r1, r2), apart(g1, g2), apart(b1, b2)) <= 0x202
}

func TestAScreenshotShowsWhatTheGPUDrew(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shot.png")
	build(t, "present").run(t, "--frames=2", "--screenshot", path, "--", "8000000022000000", "0030201000302010", "draw").WantStatus(0)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	shot, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	if upper, lower := shot.At(9, 179), shot.At(9, 180); !near(upper, color.RGBA{0x10, 0x20, 0x30, 255}) || !near(lower, orange) {
		t.Errorf("the halves are %v and %v", upper, lower)
	}
}

// window is the title on a screen of its own, under the validation layer.
type window struct{ *e2e.Screen }

func (dir title) openWindow(t *testing.T, screen *e2e.Screen, args ...string) window {
	t.Helper()
	u, output := e2e.NewUser(t), new(bytes.Buffer)
	u.Env = screen.Env
	run := u.Command(append([]string{"run", string(dir), option("validate_vulkan=true"), "--"}, args...)...)
	run.Stdout, run.Stderr = output, output
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = run.Process.Signal(syscall.SIGINT)
		if _ = run.Wait(); t.Failed() || complaint.Match(output.Bytes()) || !bytes.Contains(output.Bytes(), []byte("compiled=")) {
			t.Errorf("want a clean end from:\n%s", output)
		}
	})
	return window{screen}
}

func (w window) awaitPixel(what string, x, y int, want color.RGBA) {
	w.Await(what, func() bool { return near(w.Pixel(x, y), want) })
}

func TestTheSwapchainShowsFlips(t *testing.T) {
	// conda-forge's lavapipe cannot present, so this test always has the system's drivers.
	for _, name := range []string{"VK_DRIVER_FILES", "VK_ICD_FILENAMES"} {
		t.Setenv(name, "") // which restores it afterwards
		if err := os.Unsetenv(name); err != nil {
			t.Fatal(err)
		}
	}
	present, screen := build(t, "present"), e2e.NewScreen(t)
	t.Run("drawn, resized and hidden", func(t *testing.T) {
		w := present.openWindow(t, screen, "8000000022000000", "0030201000302010", "draw")
		w.awaitPixel("the GPU's half shows", 640, 365, orange)
		w.awaitPixel("the CPU's half shows", 640, 355, color.RGBA{0x10, 0x20, 0x30, 255})
		id := w.Do("search", "--onlyvisible", "--name", "Caliban")
		w.Do("windowsize", id, "480", "720")
		w.awaitPixel("a bar appears below the picture", 100, 500, black)
		w.awaitPixel("the picture keeps its shape", 100, 490, orange)
		w.Do("windowunmap", "--sync", id)
		w.awaitPixel("the window has gone", 100, 490, black)
		w.Do("windowmap", "--sync", id)
		w.awaitPixel("the picture is back", 100, 490, orange)
	})
	// Buffers that were never a render target. Linear 0.2159 and 0.0513 are sRGB 128 and 64, and PQ 520 is 100 nits, of paper white's 203.
	for _, c := range []struct {
		name, format, pattern string
		want                  color.RGBA
	}{
		{"blue first", "8000000000000000", "0030201000302010", color.RGBA{0x30, 0x20, 0x10, 255}},
		{"linear 10 bits", "8100000622000000", "034377ff034377ff", color.RGBA{255, 128, 64, 255}},
		{"PQ", "8100070422000000", "2088220820882208", color.RGBA{187, 187, 187, 255}},
		{"halves", "c001000622000000", "3c003c002a9132e9", color.RGBA{128, 64, 255, 255}},
	} {
		t.Run(c.name, func(t *testing.T) {
			present.openWindow(t, screen, c.format, c.pattern).awaitPixel("the picture shows", 640, 100, c.want)
		})
	}
}
