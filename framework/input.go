package framework

// Input is the service through which modules read controllers and the keyboard. Its values are
// plain and of fixed size, so that it can be offered to plugins. No method blocks.
type Input interface {
	// Pad returns the latest state of a player's controller.
	Pad(Player) PadState
	// Keyboard returns the keys that are held.
	Keyboard() KeyboardState
	// SetFeedback sets a player's motors, light bar and triggers until the next call.
	SetFeedback(Player, PadFeedback)
}

// A Player is a seat at the console, from 0 to MaxPlayers-1. The first player is always there;
// another is there while its controller is connected.
type Player uint8

// MaxPlayers is how many users a console logs in at once.
const MaxPlayers = 4

// A UserID is how titles name a player in every library.
type UserID int32

// The ids that name no player.
const (
	NoUser     UserID = -1
	SystemUser UserID = 0xff
)

const firstUser UserID = 0x10000000

// User returns the id under which the player logs in.
func (p Player) User() UserID { return firstUser + UserID(p) }

// Player returns the player that the id names, if any.
func (u UserID) Player() (Player, bool) {
	if u < firstUser || u >= firstUser+MaxPlayers {
		return 0, false
	}
	return Player(u - firstUser), true
}

// PadState is one reading of a controller. The zero value is a controller that is not there.
type PadState struct {
	Buttons         Buttons
	Acceleration    [3]float32 // in g, gravity included; x is right, y up, z toward the player
	AngularVelocity [3]float32 // in rad/s about the same axes
	Touches         [2]Touch
	Axes            [AxisCount]uint8
	Connected       bool
	HasMotion       bool
}

// RestingPad returns a connected controller that nobody touches.
func RestingPad() PadState {
	return PadState{Connected: true, Axes: [AxisCount]uint8{LeftX: 128, LeftY: 128, RightX: 128, RightY: 128}}
}

// A Touch is a finger on the touch pad, from (0, 0) at the top left to (1, 1).
type Touch struct {
	X, Y float32
	Down bool
}

// An Axis indexes PadState.Axes. Sticks run from 0 (left, up) over 128 to 255; triggers from 0.
type Axis uint8

// The axes.
const (
	LeftX Axis = iota
	LeftY
	RightX
	RightY
	LeftTrigger
	RightTrigger
	AxisCount
)

// Buttons is a set of buttons, with the bits that a console uses.
type Buttons uint32

// The buttons.
const (
	ButtonL3 Buttons = 2 << iota
	ButtonR3
	ButtonOptions
	ButtonUp
	ButtonRight
	ButtonDown
	ButtonLeft
	ButtonL2
	ButtonR2
	ButtonL1
	ButtonR1
	ButtonTriangle
	ButtonCircle
	ButtonCross
	ButtonSquare
	ButtonTouchPad Buttons = 1 << 20
)

// ButtonNames returns the buttons by the names that profiles and input scripts use.
func ButtonNames() map[string]Buttons {
	return map[string]Buttons{
		"cross": ButtonCross, "circle": ButtonCircle, "square": ButtonSquare, "triangle": ButtonTriangle,
		"up": ButtonUp, "down": ButtonDown, "left": ButtonLeft, "right": ButtonRight,
		"l1": ButtonL1, "l2": ButtonL2, "l3": ButtonL3, "r1": ButtonR1, "r2": ButtonR2, "r3": ButtonR3,
		"options": ButtonOptions, "touchpad": ButtonTouchPad,
	}
}

// PadFeedback is what a controller does in the player's hands.
type PadFeedback struct {
	LargeMotor, SmallMotor uint8
	Light                  [3]uint8         // red, green, blue
	Triggers               [2]TriggerEffect // left, right
}

// A TriggerEffect is how an adaptive trigger feels. The zero value leaves it free.
type TriggerEffect struct {
	// Strengths has a value from 0 to 8 for each tenth of the travel.
	Strengths [10]uint8
	// Frequency, unless it is 0, makes the trigger vibrate at that many hertz and not resist.
	Frequency uint8
	// Weapon makes the trigger give way at once, at the last tenth that has a strength.
	Weapon bool
}
