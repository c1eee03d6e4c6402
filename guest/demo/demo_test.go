package demo

import (
	"bytes"
	"image"
	"image/color"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/guest"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/e2e"
)

const width, height = 320, 180

// share returns the part of a rectangle's pixels that match.
func share(picture *image.RGBA, r image.Rectangle, match func(color.RGBA) bool) float64 {
	n := 0
	for i := range r.Dx() * r.Dy() {
		if match(picture.RGBAAt(r.Min.X+i%r.Dx(), r.Min.Y+i/r.Dx())) {
			n++
		}
	}
	return float64(n) / float64(r.Dx()*r.Dy())
}

func TestTheDemoPlaysItselfUntilThePadTakesOver(t *testing.T) {
	vulkantest.Open(t)
	u := e2e.NewUser(t)
	run := func(args ...string) (e2e.Result, *image.RGBA) {
		r := u.Run(append([]string{"demo", "320x180", "--headless", "--frames", "20", "--screenshot", "last.png"}, args...)...)
		return r.WantStatus(0), e2e.ReadPNG(t, filepath.Join(u.Home, "last.png"))
	}
	const options = "--set=modules.libSceAgcDriver.options."
	first, alone := run("--audio-out", "alone.wav", "--log-level=warn", options+"validate_vulkan=true", options+"validate_shaders=true")
	if strings.Contains(first.Stdout, "You have the controls") || first.Stderr != "" || alone.Rect.Size() != image.Pt(width, height) {
		t.Fatalf("a picture of %v from %v", alone.Rect, first)
	}
	if _, again := run(options + "copy_memory=true"); !bytes.Equal(alone.Pix, again.Pix) {
		t.Error("a second run gave another picture")
	}
	second, played := run("--input", u.Write("input.txt", "5 left_x=0 +cross"))
	second.WantStdout("You have the controls")

	pale := func(c color.RGBA) bool { return min(c.R, c.G, c.B) > 170 }
	endOfName, sea := image.Rect(60, 9, 96, 23), image.Rect(0, 120, width, 165)
	for what, c := range map[string]struct{ got, least, most float64 }{
		"the game's name":         {share(alone, endOfName, pale), 0.15, 0.6},
		"the name during play":    {share(played, endOfName, pale), 0, 0},
		"the sunset":              {share(alone, image.Rect(120, 50, 240, 85), func(c color.RGBA) bool { return c.R > 200 && c.R > c.B }), 0.3, 1},
		"the blue sea":            {share(alone, sea, func(c color.RGBA) bool { return c.B > c.R && c.B < 160 }), 0.5, 1},
		"the particles' exhausts": {share(alone, sea, func(c color.RGBA) bool { return c.B > 220 && c.R < 140 }), 0.003, 0.2},
	} {
		if c.got < c.least || c.got > c.most {
			t.Errorf("%s covers %.3f of its place", what, c.got)
		}
	}

	var power float64
	frames := e2e.ReadWAV(t, filepath.Join(u.Home, "alone.wav"))
	for _, frame := range frames {
		power += math.Pow(float64(frame[0]), 2) / float64(len(frames))
	}
	if level := math.Sqrt(power); level < 500 || level > 15000 {
		t.Errorf("the music's level is %.0f", level)
	}
}

func TestASizeThatItCannotDraw(t *testing.T) {
	for _, size := range []string{"4k", "1280x", "1280x720p", "7680x4320", "16x9", "99999999999x720"} {
		e2e.Run(t, "demo", size, "--headless").WantStatus(2).WantStdout("to 3840x2160")
	}
}

func TestTheEmbeddedTitleIsFresh(t *testing.T) {
	source, err := os.ReadFile("demo.go")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	args := strings.Fields(string(regexp.MustCompile(`//go:generate go (.*)`).FindSubmatch(source)[1]))
	args[3] = dir // after "run ../cmd/mktitle -o"
	out, err := exec.Command("go", args...).CombinedOutput()
	if bytes.Contains(out, []byte(guest.ErrNoToolchain.Error())) && os.Getenv("CI") != "true" {
		t.Skip(guest.ErrNoToolchain)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range []string{"eboot.bin", "sce_sys/param.json"} {
		embedded, _ := fs.ReadFile(files, "title/"+name)
		if built, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !bytes.Equal(built, embedded) {
			t.Errorf("%s is stale: run go generate ./guest/demo (%v)", name, err)
		}
	}
}
