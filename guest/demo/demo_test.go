package demo

import (
	"bytes"
	"image/color"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/internal/e2e"
)

func TestTheDemoPlaysItselfUntilThePadTakesOver(t *testing.T) {
	u := e2e.NewUser(t)
	run := func(args ...string) e2e.Result {
		return u.Run(append([]string{"demo", "--headless", "--frames", "40"}, args...)...).WantStatus(0)
	}
	if alone := run("--screenshot", "alone.png", "--audio-out", "alone.wav"); strings.Contains(alone.Stdout, "You have the controls") {
		t.Errorf("the game started with no input: %v", alone)
	}
	run("--screenshot", "played.png", "--input", u.Write("input.txt", "5 left_x=0 +cross")).WantStdout("You have the controls")

	alone, played := e2e.ReadPNG(t, filepath.Join(u.Home, "alone.png")), e2e.ReadPNG(t, filepath.Join(u.Home, "played.png"))
	colours := map[color.RGBA]bool{}
	for i := 0; i < 1920*1080; i += 7 {
		colours[alone.RGBAAt(i%1920, i/1920)] = true
	}
	// The game's name is in the top left corner, in warm white, until someone plays.
	white := color.RGBA{255, 245, 230, 255}
	if len(colours) < 10000 || alone.RGBAAt(100, 132) != white || played.RGBAAt(100, 132) == white {
		t.Errorf("%d colours; the name's pixels are %v alone and %v when played", len(colours), alone.At(100, 132), played.At(100, 132))
	}
	if sea := alone.PixOffset(0, 600); bytes.Equal(alone.Pix[sea:sea+alone.Stride], played.Pix[sea:sea+alone.Stride]) {
		t.Error("steering did not move the view")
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
