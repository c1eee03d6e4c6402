package frontend

import (
	"slices"
	"sync"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/host"
)

// input implements framework.Input as the sum of the script and the host's devices.
type input struct {
	frontend    *Frontend
	controllers func() *host.Controllers // opened on first use; nil when there are none to follow

	mu       sync.Mutex
	pending  []change
	scripted scripted
	keyboard framework.KeyboardState
	taps     []tap
}

// A tap keeps a key down for one whole frame, so that a slow title does not miss it.
type tap struct {
	key   framework.Key
	flip  uint64    // the flip that ends it
	until time.Time // in case there is none
}

const longestTap = 250 * time.Millisecond

func (in *input) start(script []change) {
	in.controllers = sync.OnceValue(in.openControllers)
	for player := range in.scripted.pads {
		in.scripted.pads[player] = framework.RestingPad()
		in.scripted.pads[player].Connected = false
	}
	in.pending = script
	in.advance(0)
}

func (in *input) openControllers() *host.Controllers {
	system := in.frontend.devices()
	if system == nil {
		return nil
	}
	controllers, err := system.OpenControllers()
	if err != nil {
		in.frontend.options.Log.Warn().Err(err).Msg("going on without controllers")
	}
	return controllers
}

// advance applies the script up to a flip count.
func (in *input) advance(flips uint64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for len(in.pending) > 0 && in.pending[0].flip <= flips {
		in.pending[0].apply(&in.scripted)
		in.pending = in.pending[1:]
	}
}

func (in *input) setKey(key framework.Key, event host.KeyEvent) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.keyboard.Set(key, event.Down)
	in.keyboard.NumLock, in.keyboard.CapsLock = event.NumLock, event.CapsLock
	if in.endTaps(); event.Down {
		in.taps = append(in.taps, tap{key, in.frontend.Flips() + 2, time.Now().Add(longestTap)})
	}
}

func (in *input) endTaps() {
	in.taps = slices.DeleteFunc(in.taps, func(t tap) bool { return in.frontend.Flips() >= t.flip || time.Now().After(t.until) })
}

func (in *input) Keyboard() framework.KeyboardState {
	in.mu.Lock()
	defer in.mu.Unlock()
	state := in.keyboard
	in.endTaps()
	for _, t := range in.taps {
		state.Set(t.key, true)
	}
	for i, keys := range in.scripted.keyboard.Keys {
		state.Keys[i] |= keys
	}
	return state
}

func (in *input) Pad(player framework.Player) framework.PadState {
	if player >= framework.MaxPlayers {
		return framework.PadState{}
	}
	rest := framework.RestingPad()
	state := rest
	state.Connected = player == 0
	if controllers := in.controllers(); controllers != nil {
		if controller := controllers.State(int(player)); controller.Connected {
			state = padState(controller)
		}
	}

	in.mu.Lock()
	script := in.scripted.pads[player]
	in.mu.Unlock()
	state.Connected = state.Connected || script.Connected
	state.Buttons |= script.Buttons
	for axis, value := range script.Axes {
		if value != rest.Axes[axis] {
			state.Axes[axis] = value
		}
	}
	if !state.Connected {
		return framework.PadState{}
	}
	return state
}

func (in *input) SetFeedback(player framework.Player, f framework.PadFeedback) {
	if controllers := in.controllers(); controllers != nil && player < framework.MaxPlayers {
		controllers.SetFeedback(int(player), host.Feedback{
			LowMotor: uint16(f.LargeMotor) * 0x101, HighMotor: uint16(f.SmallMotor) * 0x101, Light: f.Light,
			Triggers: [2]host.TriggerEffect{host.TriggerEffect(f.Triggers[0]), host.TriggerEffect(f.Triggers[1])},
		})
	}
}

// padButtons maps the host's buttons. Titles never see Create, so its place stands in for the
// touch pad that other controllers lack.
var padButtons = [...]framework.Buttons{
	host.ButtonSouth: framework.ButtonCross, host.ButtonEast: framework.ButtonCircle,
	host.ButtonWest: framework.ButtonSquare, host.ButtonNorth: framework.ButtonTriangle,
	host.ButtonUp: framework.ButtonUp, host.ButtonDown: framework.ButtonDown,
	host.ButtonLeft: framework.ButtonLeft, host.ButtonRight: framework.ButtonRight,
	host.ButtonLeftShoulder: framework.ButtonL1, host.ButtonRightShoulder: framework.ButtonR1,
	host.ButtonLeftStick: framework.ButtonL3, host.ButtonRightStick: framework.ButtonR3,
	host.ButtonStart: framework.ButtonOptions,
	host.ButtonBack:  framework.ButtonTouchPad, host.ButtonTouchPad: framework.ButtonTouchPad,
}

const standardGravity = 9.80665 // m/s²

func padState(c host.ControllerState) framework.PadState {
	state := framework.PadState{Connected: true, HasMotion: c.HasMotion, AngularVelocity: c.Gyro}
	for button, pressed := range c.Pressed {
		if pressed {
			state.Buttons |= padButtons[button]
		}
	}
	for i, value := range c.Sticks {
		state.Axes[framework.LeftX+framework.Axis(i)] = uint8(int(value)>>8 + 128)
	}
	for i, value := range c.Triggers {
		state.Axes[framework.LeftTrigger+framework.Axis(i)] = uint8(value >> 7)
	}
	for i, finger := range c.Fingers {
		state.Touches[i] = framework.Touch{X: finger.X, Y: finger.Y, Down: finger.Down}
	}
	for i, value := range c.Accel {
		state.Acceleration[i] = value / standardGravity
	}
	return state
}
