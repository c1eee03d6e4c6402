package gputitles

import (
	"fmt"
	"image/color"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/internal/e2e"
)

func TestDriver(t *testing.T) {
	driver := build(t, "driver")
	t.Run("queues", func(t *testing.T) { driver.pass(t, "--", "queues") })
	t.Run("ahead of the screen", func(t *testing.T) { driver.pass(t, "--", "ahead") })
	t.Run("debugger", func(t *testing.T) { driver.pass(t, "--", "debugger") })
	t.Run("unknown packet", func(t *testing.T) {
		driver.run(t, "--", "unknown").WantStatus(126).WantStderr("the graphics queue, word 2", "unknown opcode 0xee", "NUM_INSTANCES count=0x7")
	})
	t.Run("failing work", func(t *testing.T) {
		driver.run(t, "--", "failing").WantStatus(126).WantStderr("DRAW_INDEX_AUTO", "skip_failed = true")
		driver.run(t, option("skip_failed=true"), "--", "failing").WantStatus(0).WantStderr("were skipped", "count=2")
	})
	t.Run("capture", func(t *testing.T) { testCapture(t, driver) })
}

// wantFrame checks a frame of the part "frames", which shows the sum of the numbers up to its own.
func wantFrame(t *testing.T, path string, frame uint8) {
	t.Helper()
	pixels, want := e2e.ReadPNG(t, path), color.RGBA{frame * (frame + 1) / 2, 0, 0, 255}
	corner := want
	if frame%2 == 0 {
		corner = color.RGBA{0, 255, 0, 255}
	}
	if got, gotCorner := pixels.RGBAAt(63, 31), pixels.RGBAAt(0, 0); got != want || gotCorner != corner {
		t.Errorf("frame %d is %v with a corner of %v, want %v and %v", frame, got, gotCorner, want, corner)
	}
}

func testCapture(t *testing.T, driver title) {
	dir, u := t.TempDir(), user(t)
	file, shot := filepath.Join(dir, "my frames.capture"), filepath.Join(dir, "shot.png")
	replay := func(file string, frames int) e2e.Result {
		return u.Run("replay", file, "--headless", "--screenshot", shot, "--frames", fmt.Sprint(frames))
	}
	for _, skipped := range []int{0, 2} {
		driver.pass(t, "--capture", file, "--capture-from", fmt.Sprint(skipped), "--screenshot", shot, "--", "frames")
		wantFrame(t, shot, 6)
		for _, frames := range []int{1, 4} {
			replay(file, frames).WantStatus(0)
			wantFrame(t, shot, uint8(skipped+frames))
		}
	}
	list := u.Run("replay", "--list", file).WantStatus(0).Stdout
	if strings.Count(list, "DISPATCH_DIRECT x=0x20 y=0x1 z=0x1") != 4 || strings.Count(list, "\tflip\t") != 4 {
		t.Errorf("want four dispatches and flips in:\n%s", list)
	}

	whole, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, whole[:len(whole)-4], 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	replay(file, 0).WantStatus(0).WantStderr("cut short")
	wantFrame(t, shot, 6)

	// This file stays as it is: every later release must open it.
	if *prebuilt == "" {
		replay(absolute(t, "testdata/version1.capture"), 0).WantStatus(0)
		wantFrame(t, shot, 6)
	}
}
