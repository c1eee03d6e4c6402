package host

// go-sdl2 does not wrap the light bar, the touch pad or a controller's sensors.

// #cgo pkg-config: sdl2
// #include <SDL.h>
import "C"

import (
	"fmt"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/veandco/go-sdl2/sdl"
)

// MaxControllers is how many controllers are in use at once.
const MaxControllers = 4

// A Button is named by its position, as on an Xbox controller.
type Button uint8

// The buttons, numbered as in SDL.
const (
	ButtonSouth         Button = C.SDL_CONTROLLER_BUTTON_A
	ButtonEast          Button = C.SDL_CONTROLLER_BUTTON_B
	ButtonWest          Button = C.SDL_CONTROLLER_BUTTON_X
	ButtonNorth         Button = C.SDL_CONTROLLER_BUTTON_Y
	ButtonBack          Button = C.SDL_CONTROLLER_BUTTON_BACK
	ButtonStart         Button = C.SDL_CONTROLLER_BUTTON_START
	ButtonLeftStick     Button = C.SDL_CONTROLLER_BUTTON_LEFTSTICK
	ButtonRightStick    Button = C.SDL_CONTROLLER_BUTTON_RIGHTSTICK
	ButtonLeftShoulder  Button = C.SDL_CONTROLLER_BUTTON_LEFTSHOULDER
	ButtonRightShoulder Button = C.SDL_CONTROLLER_BUTTON_RIGHTSHOULDER
	ButtonUp            Button = C.SDL_CONTROLLER_BUTTON_DPAD_UP
	ButtonDown          Button = C.SDL_CONTROLLER_BUTTON_DPAD_DOWN
	ButtonLeft          Button = C.SDL_CONTROLLER_BUTTON_DPAD_LEFT
	ButtonRight         Button = C.SDL_CONTROLLER_BUTTON_DPAD_RIGHT
	ButtonTouchPad      Button = C.SDL_CONTROLLER_BUTTON_TOUCHPAD
	buttonCount                = ButtonTouchPad + 1
)

// A Finger is a contact on the touch pad, from (0, 0) at the top left to (1, 1).
type Finger struct {
	Down bool
	X, Y float32
}

// ControllerState is the latest reading of one controller.
type ControllerState struct {
	Connected bool
	Pressed   [buttonCount]bool
	Sticks    [4]int16 // left x and y, then right x and y; right and down are positive
	Triggers  [2]int16 // left and right, from 0
	Fingers   [2]Finger
	HasMotion bool
	Accel     [3]float32 // m/s², gravity included; x is right, y up, z toward the player
	Gyro      [3]float32 // rad/s about the same axes
}

// Feedback is what a controller does in the player's hands.
type Feedback struct {
	LowMotor, HighMotor uint16
	Light               [3]uint8
	Triggers            [2]TriggerEffect // left, right
}

// SDL ends a rumble after a set time, so a lasting one is renewed. The motors thus stop even
// if Caliban hangs.
const (
	rumbleTime    = time.Second
	rumbleRenewal = rumbleTime / 2
)

// Controllers follows the attached controllers. Each takes the lowest free slot and keeps it
// until it is unplugged.
type Controllers struct {
	devices [MaxControllers]device // used only on SDL's thread

	mu       sync.Mutex
	states   [MaxControllers]ControllerState
	feedback [MaxControllers]*Feedback
}

type device struct {
	pad    *sdl.GameController
	sent   Feedback
	sentAt time.Time
}

// OpenControllers starts to follow controllers, including those that are plugged in later.
func (s *System) OpenControllers() (*Controllers, error) {
	c := new(Controllers)
	err := s.do(func() error {
		// A title without a window has no focus to gain.
		sdl.SetHint(sdl.HINT_JOYSTICK_ALLOW_BACKGROUND_EVENTS, "1")
		sdl.SetHint("SDL_GAMECONTROLLER_USE_BUTTON_LABELS", "0")
		// Over Bluetooth, these two send motion and take feedback only when asked to.
		sdl.SetHint("SDL_JOYSTICK_HIDAPI_PS4_RUMBLE", "1")
		sdl.SetHint("SDL_JOYSTICK_HIDAPI_PS5_RUMBLE", "1")
		if err := sdl.InitSubSystem(sdl.INIT_GAMECONTROLLER); err != nil {
			return fmt.Errorf("start controllers: %w", err)
		}
		s.controllers = c
		c.rescan()
		s.poll()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Joysticks returns the names of the attached devices that SDL knows as controllers, and of those that it has no mapping for.
func (s *System) Joysticks() (mapped, unmapped []string) {
	_ = s.do(func() error { // a closed system has none
		for index := range sdl.NumJoysticks() {
			if sdl.IsGameController(index) {
				mapped = append(mapped, sdl.GameControllerNameForIndex(index))
			} else {
				unmapped = append(unmapped, sdl.JoystickNameForIndex(index))
			}
		}
		return nil
	})
	return mapped, unmapped
}

// State returns the latest reading of a slot.
func (c *Controllers) State(slot int) ControllerState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.states[slot]
}

// SetFeedback sets a slot's motors and light, for its present controller and any later one.
func (c *Controllers) SetFeedback(slot int, feedback Feedback) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.feedback[slot] = &feedback
}

func (c *Controllers) rescan() {
	for i := range c.devices {
		if d := &c.devices[i]; d.pad != nil && !d.pad.Attached() {
			d.pad.Close()
			*d = device{}
		}
	}
	for index := range sdl.NumJoysticks() {
		slot := slices.IndexFunc(c.devices[:], func(d device) bool { return d.pad == nil })
		if slot < 0 {
			return
		}
		inUse := sdl.GameControllerFromInstanceID(sdl.JoystickGetDeviceInstanceID(index)) != nil
		if inUse || !sdl.IsGameController(index) {
			continue
		}
		if d := &c.devices[slot]; d.open(index) {
			C.SDL_GameControllerSetPlayerIndex(d.c(), C.int(slot))
		}
	}
}

func (c *Controllers) update() {
	for slot := range c.devices {
		d := &c.devices[slot]
		state := d.read()
		c.mu.Lock()
		c.states[slot] = state
		feedback := c.feedback[slot]
		c.mu.Unlock()
		if state.Connected && feedback != nil {
			d.send(*feedback)
		}
	}
}

func (d *device) c() *C.SDL_GameController { return (*C.SDL_GameController)(unsafe.Pointer(d.pad)) }

func (d *device) open(index int) bool {
	if d.pad = sdl.GameControllerOpen(index); d.pad == nil {
		return false
	}
	C.SDL_GameControllerSetSensorEnabled(d.c(), C.SDL_SENSOR_ACCEL, C.SDL_TRUE)
	C.SDL_GameControllerSetSensorEnabled(d.c(), C.SDL_SENSOR_GYRO, C.SDL_TRUE)
	return true
}

func (d *device) read() ControllerState {
	if d.pad == nil {
		return ControllerState{}
	}
	state := ControllerState{Connected: true}
	for button := range state.Pressed {
		state.Pressed[button] = d.pad.Button(sdl.GameControllerButton(button)) != 0
	}
	for i := range state.Sticks {
		state.Sticks[i] = d.pad.Axis(sdl.CONTROLLER_AXIS_LEFTX + sdl.GameControllerAxis(i))
	}
	for i := range state.Triggers {
		state.Triggers[i] = d.pad.Axis(sdl.CONTROLLER_AXIS_TRIGGERLEFT + sdl.GameControllerAxis(i))
	}
	for i := range min(len(state.Fingers), int(C.SDL_GameControllerGetNumTouchpadFingers(d.c(), 0))) {
		var down C.Uint8
		var x, y C.float
		C.SDL_GameControllerGetTouchpadFinger(d.c(), 0, C.int(i), &down, &x, &y, nil)
		state.Fingers[i] = Finger{Down: down != 0, X: float32(x), Y: float32(y)}
	}
	if C.SDL_GameControllerIsSensorEnabled(d.c(), C.SDL_SENSOR_ACCEL) == C.SDL_TRUE {
		state.HasMotion, state.Accel, state.Gyro = true, d.sensor(C.SDL_SENSOR_ACCEL), d.sensor(C.SDL_SENSOR_GYRO)
	}
	return state
}

func (d *device) sensor(kind C.SDL_SensorType) (reading [3]float32) {
	C.SDL_GameControllerGetSensorData(d.c(), kind, (*C.float)(&reading[0]), C.int(len(reading)))
	return reading
}

// send ignores failures: they mean that the controller has no motors or no light.
func (d *device) send(f Feedback) {
	if f == d.sent && time.Since(d.sentAt) < rumbleRenewal {
		return
	}
	_ = d.pad.Rumble(f.LowMotor, f.HighMotor, uint32(rumbleTime.Milliseconds()))
	C.SDL_GameControllerSetLED(d.c(), C.Uint8(f.Light[0]), C.Uint8(f.Light[1]), C.Uint8(f.Light[2]))
	d.sendTriggers(f.Triggers)
	d.sent, d.sentAt = f, time.Now()
}
