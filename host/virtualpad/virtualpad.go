// Package virtualpad plugs software controllers into SDL, for tests.
package virtualpad

/*
#cgo pkg-config: sdl2
#include <SDL.h>

typedef struct { Uint16 low, high; Uint8 light[3], effect[47]; } received;

static int rumble(void *to, Uint16 low, Uint16 high) {
	((received *)to)->low = low, ((received *)to)->high = high;
	return 0;
}

static int light(void *to, Uint8 red, Uint8 green, Uint8 blue) {
	SDL_memcpy(((received *)to)->light, (Uint8[]){red, green, blue}, 3);
	return 0;
}

static int effect(void *to, const void *data, int size) {
	SDL_memcpy(((received *)to)->effect, data, SDL_min(size, 47));
	return 0;
}

static int attach(received *to) {
	return SDL_JoystickAttachVirtualEx(&(SDL_VirtualJoystickDesc){
		.version = SDL_VIRTUAL_JOYSTICK_DESC_VERSION, .type = SDL_JOYSTICK_TYPE_GAMECONTROLLER,
		.naxes = SDL_CONTROLLER_AXIS_MAX, .nbuttons = SDL_CONTROLLER_BUTTON_MAX,
		.axis_mask = (1 << SDL_CONTROLLER_AXIS_MAX) - 1, .button_mask = (1 << SDL_CONTROLLER_BUTTON_MAX) - 1,
		.userdata = to, .Rumble = rumble, .SetLED = light,
		.vendor_id = 0x054c, .product_id = 0x0ce6, .SendEffect = effect});
}
*/
import "C"

// Pad is a plugged-in software controller.
type Pad struct {
	joystick *C.SDL_Joystick
	received *C.received
}

// Plug attaches a new controller.
func Plug() *Pad {
	received := (*C.received)(C.calloc(1, C.sizeof_received))
	return &Pad{joystick: C.SDL_JoystickOpen(C.attach(received)), received: received}
}

// Unplug detaches the controller.
func (p *Pad) Unplug() {
	for index := range C.SDL_NumJoysticks() {
		if C.SDL_JoystickGetDeviceInstanceID(index) == C.SDL_JoystickInstanceID(p.joystick) {
			C.SDL_JoystickDetachVirtual(index)
			return
		}
	}
}

// Press holds a button down.
func (p *Pad) Press(button int) { C.SDL_JoystickSetVirtualButton(p.joystick, C.int(button), 1) }

// Move sets an axis.
func (p *Pad) Move(axis int, value int16) {
	C.SDL_JoystickSetVirtualAxis(p.joystick, C.int(axis), C.Sint16(value))
}

// Effect returns the last raw report that the controller, which claims to be a DualSense, was sent.
func (p *Pad) Effect() (report [47]byte) {
	for i, b := range p.received.effect {
		report[i] = byte(b)
	}
	return report
}

// Received returns the last motor strengths and light colour that the controller was sent.
func (p *Pad) Received() (low, high uint16, light [3]uint8) {
	r := p.received
	return uint16(r.low), uint16(r.high), [3]uint8{uint8(r.light[0]), uint8(r.light[1]), uint8(r.light[2])}
}
