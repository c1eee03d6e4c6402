package host

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/veandco/go-sdl2/sdl"

	"github.com/caliban-hle/caliban/host/virtualpad"
)

func start(t *testing.T) *System {
	s := Start()
	t.Cleanup(s.Close)
	return s
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func onThread(t *testing.T, s *System, f func()) {
	t.Helper()
	if err := s.do(func() error { f(); return nil }); err != nil {
		t.Fatal(err)
	}
}

func TestControllersAreHotPlugged(t *testing.T) {
	s := start(t)
	c, err := s.OpenControllers()
	if err != nil {
		t.Fatal(err)
	}
	if c.State(0).Connected {
		t.Skip("a real controller is attached")
	}
	var pads [MaxControllers + 1]*virtualpad.Pad
	onThread(t, s, func() {
		if sdl.WasInit(sdl.INIT_VIDEO|sdl.INIT_AUDIO) != 0 {
			t.Error("controllers started the display or the sound device")
		}
		for i := range pads {
			pads[i] = virtualpad.Plug()
			pads[i].Move(sdl.CONTROLLER_AXIS_RIGHTY, int16(1000*(i+1)))
		}
	})
	slotsHold := func(want [MaxControllers]int16) func() bool {
		return func() bool {
			var got [MaxControllers]int16
			for slot := range got {
				got[slot] = c.State(slot).Sticks[3]
			}
			return got == want
		}
	}
	eventually(t, "four slots fill in order", slotsHold([...]int16{1000, 2000, 3000, 4000}))
	onThread(t, s, func() {
		pads[2].Press(sdl.CONTROLLER_BUTTON_Y)
		pads[2].Move(sdl.CONTROLLER_AXIS_TRIGGERRIGHT, 32767)
	})
	eventually(t, "the third controller's button and trigger arrive", func() bool {
		got := c.State(2)
		return got.Pressed[ButtonNorth] && !got.Pressed[ButtonSouth] && got.Triggers[1] == 32767
	})

	want := Feedback{LowMotor: 0x1111, HighMotor: 0x2222, Light: [3]uint8{1, 2, 3}}
	c.SetFeedback(1, want)
	receives := func(pad *virtualpad.Pad) func() bool {
		return func() bool {
			var got Feedback
			onThread(t, s, func() { got.LowMotor, got.HighMotor, got.Light = pad.Received() })
			return got == want
		}
	}
	eventually(t, "feedback arrives", receives(pads[1]))

	onThread(t, s, pads[1].Unplug)
	eventually(t, "the fifth takes the free slot", slotsHold([...]int16{1000, 5000, 3000, 4000}))
	eventually(t, "it inherits the slot's feedback", receives(pads[4]))
	onThread(t, s, pads[0].Unplug)
	eventually(t, "the others keep their slots", slotsHold([...]int16{0, 5000, 3000, 4000}))
}

func TestTriggerEffectsAreSentAndEnded(t *testing.T) {
	s := start(t)
	c, err := s.OpenControllers()
	if err != nil {
		t.Fatal(err)
	}
	if c.State(0).Connected {
		t.Skip("a real controller is attached")
	}
	var pad *virtualpad.Pad
	onThread(t, s, func() { pad = virtualpad.Plug() })
	for want, triggers := range map[[47]byte][2]TriggerEffect{
		{0x0c, 10: 0x25, 0x14, 0, 2, 21: 0x21, 0x01, 0x02, 7, 0, 0, 0x08}: {{Strengths: [10]uint8{8, 9: 2}}, {Strengths: [10]uint8{2: 3, 3, 3}, Weapon: true}},
		{0x0c, 10: 0x05, 21: 0x26, 0x02, 0, 0x20, 30: 40}:                 {{Strengths: [10]uint8{1: 5}, Frequency: 40}},
	} {
		c.SetFeedback(0, Feedback{Triggers: triggers})
		eventually(t, "the effects arrive", func() (same bool) {
			onThread(t, s, func() { same = pad.Effect() == want })
			return same
		})
	}
	if s.Close(); pad.Effect() != [47]byte{0x0c, 10: 0x05, 21: 0x05} {
		t.Errorf("the last report was %x", pad.Effect())
	}
}

func TestSpeakerPlaysItsQueue(t *testing.T) {
	played := filepath.Join(t.TempDir(), "played.raw")
	t.Setenv("SDL_AUDIODRIVER", "disk")
	t.Setenv("SDL_DISKAUDIOFILE", played)
	s := start(t)
	speaker, err := s.OpenSpeaker(48000)
	if err != nil {
		t.Fatal(err)
	}
	frames := make([][2]int16, 8*speakerPeriod)
	frames[0], frames[1] = [2]int16{0x0201, 0x0403}, [2]int16{0x0605, 0x0807}
	if err := speaker.Play(frames); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the queue drains", func() bool { return speaker.Queued() == 0 })
	s.Close()
	if raw, err := os.ReadFile(played); err != nil || !bytes.Contains(raw, []byte{1, 2, 3, 4, 5, 6, 7, 8}) {
		t.Errorf("the device did not get the frames (%v)", err)
	}
}

func TestNoDisplay(t *testing.T) {
	t.Setenv("SDL_VIDEODRIVER", "x11")
	t.Setenv("DISPLAY", "")
	if _, err := start(t).OpenWindow("test", nil); !errors.Is(err, ErrNoDisplay) {
		t.Errorf("got %v, want ErrNoDisplay", err)
	}
}

func TestCallsAfterCloseFail(t *testing.T) {
	s := start(t)
	s.Close()
	if _, err := s.OpenControllers(); !errors.Is(err, ErrClosed) {
		t.Errorf("got %v, want ErrClosed", err)
	}
}
