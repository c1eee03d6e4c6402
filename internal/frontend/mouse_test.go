package frontend

import (
	"testing"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/host"
)

func TestMouseKeepsClicksAndJoinsMotion(t *testing.T) {
	f := headless(t, Options{})
	for _, event := range []host.MouseEvent{{X: 9}, {Pressed: 1}, {X: 1, Y: 2}, {X: 3, Wheel: -1}, {Released: 1}} {
		windowEvents{f}.Mouse(event)
	}
	for i, want := range []framework.MouseChange{{X: 4, Y: 2, Wheel: -1, Buttons: 1}, {}, {}} {
		want.Connected = true
		if got, fresh := f.Mouse().Next(); got != want || fresh != (i < 2) {
			t.Errorf("change %d: %+v, %v", i, got, fresh)
		}
	}
}
