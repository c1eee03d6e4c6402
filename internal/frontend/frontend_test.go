package frontend

import (
	"image"
	"image/color"
	"image/draw"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/host"
	"github.com/caliban-hle/caliban/internal/e2e"
)

func headless(t *testing.T, options Options) *Frontend {
	t.Helper()
	options.Headless = true
	if options.Stop == nil {
		options.Stop = func() { t.Error("the run was stopped") }
	}
	f, err := New(options)
	must(t, err)
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// flat is a picture of one shade of red.
type flat struct {
	red   uint8
	reads int
}

func (*flat) Size() image.Point { return image.Pt(5, 3) }

func (p *flat) Read(to *image.RGBA) error {
	p.reads++
	draw.Draw(to, to.Rect, image.NewUniform(color.RGBA{R: p.red, A: 255}), image.Point{}, draw.Src)
	return nil
}

func TestScreenshotIsTheLastFlip(t *testing.T) {
	for name, c := range map[string]struct {
		frames uint64
		after  func(framework.Display, *flat)
	}{
		"at the end":          {0, func(framework.Display, *flat) {}},
		"before a release":    {0, func(d framework.Display, p *flat) { d.Release(); p.red = 9 }},
		"before a blank flip": {0, func(d framework.Display, p *flat) { d.Flip(nil); p.red = 9 }},
		"at the frame limit":  {2, func(d framework.Display, p *flat) { p.red = 9; d.Flip(p) }},
	} {
		t.Run(name, func(t *testing.T) {
			path, stopped := filepath.Join(t.TempDir(), "a shot.png"), false
			f := headless(t, Options{Screenshot: path, Frames: c.frames, Stop: func() { stopped = true }})
			first, second := &flat{red: 1}, &flat{red: 2}
			f.Display().Flip(first)
			f.Display().Flip(second)
			c.after(f.Display(), second)
			must(t, f.Close())

			shot := e2e.ReadPNG(t, path)
			if shot.Bounds().Size() != first.Size() || shot.At(4, 2) != (color.RGBA{R: 2, A: 255}) {
				t.Errorf("got %v of %v", shot.Bounds(), shot.At(4, 2))
			}
			if first.reads != 0 || second.reads != 1 || stopped != (c.frames != 0) {
				t.Errorf("%d and %d reads; stopped: %v", first.reads, second.reads, stopped)
			}
		})
	}
}

func TestUnwatchedPicturesAreNotRead(t *testing.T) {
	f, picture := headless(t, Options{}), new(flat)
	f.Display().Open()
	f.Display().Flip(picture)
	f.Display().Release()
	must(t, f.Close())
	if picture.reads != 0 || f.Flips() != 1 || f.system != nil {
		t.Errorf("%d reads, %d flips, devices %v", picture.reads, f.Flips(), f.system)
	}
}

func TestOutputsAreCheckedBeforeTheRun(t *testing.T) {
	dir := t.TempDir()
	bad := filepath.Join(dir, "no such folder", "out")
	for _, options := range []Options{{Screenshot: bad}, {AudioOut: bad}, {Script: bad}} {
		if _, err := New(options); err == nil || !strings.Contains(err.Error(), bad) {
			t.Errorf("%+v: got %v", options, err)
		}
	}

	old := filepath.Join(dir, "old.png")
	must(t, os.WriteFile(old, []byte("old"), 0o666))
	must(t, headless(t, Options{Screenshot: old}).Close())
	must(t, headless(t, Options{Screenshot: filepath.Join(dir, "new.png")}).Close())
	kept, _ := os.ReadFile(old)
	if files, _ := os.ReadDir(dir); string(kept) != "old" || len(files) != 1 {
		t.Errorf("a run without a flip left %v, with %q in the old file", files, kept)
	}
}

func writeScript(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "my script.txt")
	must(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func TestScript(t *testing.T) {
	const clean = "0 +key.space\n3 -cross left_x=255 # out of order\n\n2 +cross +l1\n3 +p3.circle"
	utf16 := "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00"
	for _, text := range []string{clean, "\ufeff" + strings.ToUpper(strings.ReplaceAll(clean, "\n", "\r\n")), utf16} {
		f := headless(t, Options{Script: writeScript(t, text)})
		in := f.Input()
		if keys := in.Keyboard(); !keys.Held(0x2c) {
			t.Error("space is not held from the start")
		}
		for flips, want := range []struct {
			buttons, third framework.Buttons
			leftX          uint8
		}{{0, 0, 128}, {0, 0, 128}, {0x4400, 0, 128}, {0x400, 0x2000, 255}} {
			first, third := in.Pad(0), in.Pad(2)
			if !first.Connected || first.Buttons != want.buttons || first.Axes[framework.LeftX] != want.leftX ||
				third.Buttons != want.third || third.Connected != (want.third != 0) || in.Pad(1).Connected {
				t.Errorf("%q after %d flips: %+v and %+v", text, flips, first, third)
			}
			f.Display().Flip(nil)
		}
	}
}

func TestScriptErrors(t *testing.T) {
	for line, want := range map[string]string{
		"1 +cros":       `unknown control "cros"; did you mean "cross"?`,
		"1 leftx=3":     `did you mean "left_x"?`,
		"1 +\x1b[2J":    `"\x1b[2J"`,
		"1 +":           `unknown control ""`,
		"1 cross":       "write +cross to press it",
		"1 +left_x":     "write left_x=N",
		"1 left_x=256":  "from 0 to 255",
		"-1 +cross":     "want a flip count",
		"7":             "want a flip count",
		"1 +p5.options": "did you mean",
	} {
		path := writeScript(t, "# first\r\n"+line)
		_, err := New(Options{Script: path})
		if err == nil || !strings.HasPrefix(err.Error(), path+":2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", line, err, want)
		}
	}
}

func TestATapLastsAWholeFrame(t *testing.T) {
	f := headless(t, Options{})
	f.input.setKey(4, host.KeyEvent{Down: true})
	f.input.taps[0].until = time.Now().Add(time.Hour)
	f.input.setKey(4, host.KeyEvent{})
	for flips, want := range []bool{true, true, false} {
		if keys := f.Input().Keyboard(); keys.Held(4) != want {
			t.Errorf("after %d flips, held is %v", flips, !want)
		}
		f.Display().Flip(nil)
	}
}

func TestControllerUnits(t *testing.T) {
	c := host.ControllerState{
		Connected: true, Sticks: [4]int16{-32768, 0, 32767, -1}, Triggers: [2]int16{0, 32767},
		HasMotion: true, Accel: [3]float32{0, 9.80665, 0},
	}
	c.Pressed[host.ButtonSouth], c.Pressed[host.ButtonStart] = true, true
	c.Fingers[1] = host.Finger{Down: true, X: 0.25, Y: 0.5}
	want := framework.PadState{
		Connected: true, Buttons: 0x4008, Axes: [...]uint8{0, 128, 255, 127, 0, 255},
		HasMotion: true, Acceleration: [3]float32{0, 1, 0}, Touches: [2]framework.Touch{1: {X: 0.25, Y: 0.5, Down: true}},
	}
	if got := padState(c); got != want {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestMixIsSummedAndClipped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mix.wav")
	f := headless(t, Options{AudioOut: path})
	if got := e2e.ReadWAV(t, path); len(got) != 0 {
		t.Errorf("%d frames before any sound", len(got))
	}
	f.paused.Store(true) // so that both streams start together
	f.Sound().OpenStream().Write([][2]float32{{0.25, -0.5}, {0.75, -0.75}, {float32(math.NaN()), 0}})
	closed := f.Sound().OpenStream()
	closed.Write([][2]float32{{0.25, 0.25}, {0.75, -0.75}})
	closed.Close()
	must(t, f.Close())
	if got, want := e2e.ReadWAV(t, path)[:3], [][2]int16{{16384, -8192}, {32767, -32768}, {0, 0}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMixerPacesWithoutADeviceAndWaitsForALateStream(t *testing.T) {
	const blocks = 40
	path := filepath.Join(t.TempDir(), "mix.wav")
	f := headless(t, Options{AudioOut: path})
	stream, begun := f.Sound().OpenStream(), time.Now()
	for block := range blocks {
		if block == 10 {
			time.Sleep(20 * time.Millisecond)
		}
		stream.Write(slices.Repeat([][2]float32{{0.5, 0.5}}, blockFrames))
		for stream.Queued() > 0 {
			time.Sleep(time.Millisecond)
		}
	}
	if took, least := time.Since(begun), playTime((blocks-1)*blockFrames); took < least {
		t.Errorf("took %v, less than the %v that the sound lasts", took, least)
	}
	must(t, f.Close())
	if gap := slices.Index(e2e.ReadWAV(t, path)[:blocks*blockFrames], [2]int16{}); gap >= 0 {
		t.Errorf("silence at frame %d", gap)
	}
}

func TestHeadlessPromptAcceptsTheText(t *testing.T) {
	answer, cancel := headless(t, Options{}).Prompter().Prompt("Name", "Ariel", 8)
	defer cancel()
	if got := <-answer; got != (framework.PromptAnswer{Text: "Ariel", Accepted: true}) {
		t.Errorf("got %+v", got)
	}
}
