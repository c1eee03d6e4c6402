package host

import "github.com/veandco/go-sdl2/sdl"

// A MouseEvent is a motion over the window, or a button going down or up.
type MouseEvent struct {
	X, Y, Wheel, Tilt int32
	Pressed, Released uint32 // from bit 0: left, right, middle, back and forward
}

var mouseButtons = map[uint8]uint32{sdl.BUTTON_LEFT: 1, sdl.BUTTON_RIGHT: 2, sdl.BUTTON_MIDDLE: 4, sdl.BUTTON_X1: 8, sdl.BUTTON_X2: 16}

func (w *Window) handleMouse(event sdl.Event) {
	switch event := event.(type) {
	case *sdl.MouseMotionEvent:
		w.handler.Mouse(MouseEvent{X: event.XRel, Y: event.YRel})
	case *sdl.MouseWheelEvent:
		w.handler.Mouse(MouseEvent{Wheel: event.Y, Tilt: event.X})
	case *sdl.MouseButtonEvent:
		if button := mouseButtons[event.Button]; event.State == sdl.PRESSED {
			w.handler.Mouse(MouseEvent{Pressed: button})
		} else {
			w.handler.Mouse(MouseEvent{Released: button})
		}
	}
}
