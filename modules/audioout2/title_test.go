package audioout2_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/internal/e2e"
)

func TestATitleIsPacedAndRecorded(t *testing.T) {
	player := e2e.NewUser(t)
	player.Run("run", guesttest.Build(t, "testdata/ramp.c"), "--headless", "--audio-out", "mix.wav").WantStatus(0).WantStdout(" 0 failed")
	// A busy machine may leave gaps, but must not lose or repeat a frame.
	frames := slices.DeleteFunc(e2e.ReadWAV(t, filepath.Join(player.Home, "mix.wav")), func(f [2]int16) bool { return f == [2]int16{} })
	if len(frames) != 20*512 {
		t.Errorf("%d frames were recorded", len(frames))
	}
	for i, frame := range frames {
		if frame != [2]int16{int16(i + 1), -int16(i + 1)} {
			t.Fatalf("frame %d is %v", i, frame)
		}
	}
}
