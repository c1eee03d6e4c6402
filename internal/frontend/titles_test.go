package frontend

import (
	"bytes"
	"image"
	"image/color"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/internal/e2e"
)

// wantFrame checks every pixel of a screenshot against the frame title's source.
func wantFrame(t *testing.T, path string, blue uint8) {
	t.Helper()
	shot := e2e.ReadPNG(t, path)
	if shot.Rect.Size() != image.Pt(1920, 1080) {
		t.Fatalf("the screenshot is %v", shot.Rect.Size())
	}
	for y := range 1080 {
		for x := range 1920 {
			if got := shot.RGBAAt(x, y); got != (color.RGBA{uint8(x), uint8(y), blue, 255}) {
				t.Fatalf("pixel (%d, %d) is %v; want blue %d", x, y, got, blue)
			}
		}
	}
}

func TestFrameTitleFollowsItsScriptToTheFlip(t *testing.T) {
	u := e2e.NewUser(t)
	script := u.Write("input.txt", "2 +cross\n4 -cross\n5 +key.space\n")
	for frames, blue := range map[string]uint8{"2": 0, "3": 255, "5": 0, "6": 255} {
		u.Run("run", e2e.Title("frame"), "--headless", "--frames", frames, "--input", script, "--screenshot", "shot.png").
			WantStatus(0).WantStdout("scePadReadState returned 0")
		wantFrame(t, filepath.Join(u.Home, "shot.png"), blue)
	}
}

func TestFrameTitlePlaysItsWaveWithNoDisplay(t *testing.T) {
	u := e2e.NewUser(t)
	u.Run("run", e2e.Title("frame"), "--frames", "30", "--audio-out", "mix.wav").WantStatus(0).WantStderr("no display", "headless")
	frames := e2e.ReadWAV(t, filepath.Join(u.Home, "mix.wav"))
	// The title may be stopped in the middle of a wait, and the mixer then fills in silence.
	for len(frames) > 0 && frames[len(frames)-1] == [2]int16{} {
		frames = frames[:len(frames)-1]
	}
	if len(frames) < 4800 {
		t.Fatalf("only %d frames of sound", len(frames))
	}
	for i, frame := range frames {
		if level := int16(8000 - i%100/50*16000); frame != [2]int16{level, level} {
			t.Fatalf("frame %d is %v, want %d", i, frame, level)
		}
	}
}

func TestRecordingsSurviveEveryEnd(t *testing.T) {
	title := guesttest.Build(t, "testdata/end.c")
	for end, status := range map[string]int{"return": 3, "unmap": 3, "crash": 126} {
		u := e2e.NewUser(t)
		u.Run("run", title, "--headless", "--screenshot", "shot.png", "--audio-out", "mix.wav", "--", end).WantStatus(status)
		shot, sound := e2e.ReadPNG(t, filepath.Join(u.Home, "shot.png")), e2e.ReadWAV(t, filepath.Join(u.Home, "mix.wav"))
		if shot.Rect.Size() != image.Pt(100, 50) || shot.At(99, 49) != (color.RGBA{0x11, 0x22, 0x33, 255}) {
			t.Errorf("%s: a %v screenshot of %v", end, shot.Rect.Size(), shot.At(99, 49))
		}
		if len(sound) < 256 || sound[255] != [2]int16{1234, 1234} {
			t.Errorf("%s: the block is not among the %d frames of sound", end, len(sound))
		}
	}
}

// windowed is a title that runs on a screen of its own.
type windowed struct {
	*e2e.Screen
	home   string
	id     string
	run    *exec.Cmd
	output bytes.Buffer
}

func userWithScreen(t *testing.T) (*windowed, *e2e.User) {
	u := e2e.NewUser(t)
	w := &windowed{Screen: e2e.NewScreen(t), home: u.Home}
	// OpenGL in software would take most of the test's time.
	u.Env = append(w.Env, "SDL_AUDIODRIVER=dummy", "SDL_RENDER_DRIVER=software", "SDL_FRAMEBUFFER_ACCELERATION=0")
	return w, u
}

func openWindow(t *testing.T, args ...string) *windowed {
	w, u := userWithScreen(t)
	w.run = u.Command(append([]string{"run"}, args...)...)
	w.run.Stdout, w.run.Stderr = &w.output, &w.output
	must(t, w.run.Start())
	t.Cleanup(func() {
		_ = w.run.Process.Kill()
		if _ = w.run.Wait(); t.Failed() {
			t.Log(w.output.String())
		}
	})
	w.awaitWindow()
	return w
}

func (w *windowed) awaitWindow() {
	w.Await("the window opens", func() bool {
		w.id = w.Do("search", "--onlyvisible", "--name", "Caliban$")
		return w.id != ""
	})
	w.Do("windowfocus", "--sync", w.id)
}

func (w *windowed) awaitTitle(part string) {
	w.Await("the title bar says "+part, func() bool { return strings.Contains(w.Do("getwindowname", w.id), part) })
}

// awaitPixel allows for the scaling.
func (w *windowed) awaitPixel(what string, x, y int, red, green, blue int) {
	near := func(got uint8, want int) bool { return int(got) >= want-3 && int(got) <= want+3 }
	w.Await(what, func() bool {
		p := w.Pixel(x, y)
		return near(p.R, red) && near(p.G, green) && near(p.B, blue)
	})
}

// close asks as a window manager does.
func (w *windowed) close(t *testing.T) {
	closer := filepath.Join(t.TempDir(), "close")
	if out, err := exec.Command("cc", "-o", closer, "testdata/close.c", "-lX11").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	closing := exec.Command(closer, w.id)
	closing.Env = append(os.Environ(), w.Env...)
	must(t, closing.Run())
}

func TestWindow(t *testing.T) {
	w := openWindow(t, e2e.Title("frame"), "--screenshot", "last.png", "--audio-out", "mix.wav", "--set", `modules.libScePad.options.keys.cross=["G"]`)
	w.awaitPixel("the picture shows at two thirds of its size", 400, 100, 600%256, 150, 0)
	w.Do("keydown", "g")
	w.awaitPixel("the key turns it blue", 400, 100, 600%256, 150, 255)
	w.awaitTitle(" fps")

	w.Do("key", "F9")
	w.awaitTitle("paused")
	w.Do("keyup", "g")
	w.Do("windowsize", w.id, "480", "720")
	w.awaitPixel("a bar appears above the picture", 100, 100, 0, 0, 0)
	w.awaitPixel("the paused picture keeps its shape", 100, 225+50, 400%256, 200, 255)
	w.Do("key", "F12", "F9")
	w.awaitPixel("the title goes on, with the key released", 100, 225+50, 400%256, 200, 0)

	w.close(t)
	must(t, w.run.Wait())

	wantFrame(t, filepath.Join(w.home, "last.png"), 0)
	if len(e2e.ReadWAV(t, filepath.Join(w.home, "mix.wav"))) == 0 {
		t.Error("nothing was recorded")
	}
	if shots, _ := filepath.Glob(filepath.Join(w.home, "caliban-*.png")); len(shots) != 1 {
		t.Errorf("the screenshot key saved %v", shots)
	}
}

func TestTypingIntoADialog(t *testing.T) {
	w := openWindow(t, guesttest.Build(t, "testdata/ask.c"))
	w.awaitTitle("Name: Ar_")
	w.Do("key", "i", "x", "BackSpace", "e", "l")
	w.awaitTitle("Name: Ariel_")
	w.Do("key", "Return")
	if must(t, w.run.Wait()); !strings.Contains(w.output.String(), "Ariel.") {
		t.Error("the title did not get the text")
	}
}

func TestADriverClaimsTheWindow(t *testing.T) {
	for _, variable := range e2e.NewScreen(t).Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	t.Setenv("SDL_RENDER_DRIVER", "software")
	t.Setenv("SDL_FRAMEBUFFER_ACCELERATION", "0")
	f, err := New(Options{Stop: func() { t.Error("the run was stopped") }})
	must(t, err)
	defer f.Close()
	window, err := f.Display().ClaimWindow()
	must(t, err)
	if !slices.Contains(window.InstanceExtensions(), "VK_KHR_surface") || window.DrawableSize() != image.Pt(1280, 720) {
		t.Errorf("extensions %v, size %v", window.InstanceExtensions(), window.DrawableSize())
	}
	if window, err := headless(t, Options{}).Display().ClaimWindow(); window != nil || err != nil {
		t.Errorf("a headless run gave %v, %v", window, err)
	}
}

func TestTheMouseReachesATitle(t *testing.T) {
	w := openWindow(t, guesttest.Build(t, "testdata/mouse.c"))
	w.Do("mousemove", "100", "100", "mousemove", "110", "110", "mousedown", "3", "mousemove", "140", "90", "mouseup", "3", "click", "4")
	if must(t, w.run.Wait()); !strings.Contains(w.output.String(), "dragged 30,-20 and turned 1") {
		t.Errorf("the title says %q", w.output.String())
	}
}
