package pad

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

// rig has the first player's port open, and a clock that moves 10 ms with each read.
type rig struct {
	*mt.Module
	in     *mt.Input
	handle uint32
	uptime time.Duration
}

func (r *rig) Now() time.Time        { return time.Time{} }
func (r *rig) Uptime() time.Duration { r.uptime += 10 * time.Millisecond; return r.uptime }

func newRig(t *testing.T, options ...mt.Option) *rig {
	in, withInput := mt.NewInput()
	r := &rig{in: in}
	r.Module = mt.New(t, library, append(options, withInput, mt.With[framework.Clock](r))...)
	r.Returns(0x80920005, "scePadOpen", framework.Player(0).User(), 0, 0, nil)
	r.Returns(0, "scePadInit")
	r.handle = r.open(0, 0)
	return r
}

func (r *rig) open(player framework.Player, kind int) uint32 {
	return r.Call("scePadOpen", player.User(), kind, 0, nil).Uint32()
}

func (r *rig) sample() sample {
	out := mt.Out[sample](r.Module)
	r.Returns(0, "scePadReadState", r.handle, out)
	return mt.Get(r.Module, out)
}

// at places pieces at byte offsets.
func at(pieces map[int]string) string {
	bytes := make([]byte, 120)
	for offset, piece := range pieces {
		copy(bytes[offset:], piece)
	}
	return string(bytes)
}

// The offsets are those of PS5_PadData in SDL's back end.
func TestSampleLayout(t *testing.T) {
	r := newRig(t)
	pad := &r.in.Pads[0]
	pad.Buttons, pad.Axes = framework.ButtonCross|framework.ButtonTouchPad|framework.ButtonL2, [...]uint8{1, 2, 3, 4, 0, 200}
	pad.Touches[1] = framework.Touch{X: 1, Y: 1, Down: true}
	const one = "\x00\x00\x80\x3f"
	r.Writes(120, at(map[int]string{
		0: "\x00\x43\x10\x00\x01\x02\x03\x04\xff\xc8", 24: one, 32: one,
		52: "\x01", 60: "\x7f\x07\xae\x03", 76: "\x01", 80: "\x10\x27", 104: "\x01",
	}), "scePadReadState", r.handle)

	pad.Touches[0].Down = true
	if s := r.sample(); s.TouchCount != 2 || s.Touches[0].ID != 1 || s.Touches[1].ID != 0 {
		t.Errorf("touches %+v", s.Touches)
	}
	samples := r.Alloc(120)
	r.Returns(1, "scePadRead", r.handle, samples, 1)
	r.Returns(0x80920001, "scePadRead", r.handle, samples, 65)
	r.Returns(0x80920001, "scePadReadState", r.handle, nil)
	r.Writes(24, "\x00\x00\x00\x00\x01", "scePadDeviceClassParseData", r.handle, samples)
	r.Writes(20, "", "scePadDeviceClassGetExtendedInformation", r.handle)
}

func TestHandles(t *testing.T) {
	r := newRig(t)
	first, second := framework.Player(0).User(), framework.Player(1).User()
	r.Returns(0x80920004, "scePadOpen", first, 0, 0, nil)
	r.Returns(0x80920001, "scePadOpen", first, 5, 0, nil)
	r.Returns(0x809b0001, "scePadOpen", -1, 0, 0, nil)
	r.Returns(r.handle, "scePadGetHandle", first, 0, 0)
	r.Returns(0x80920008, "scePadGetHandle", second, 0, 0)

	const device = "\xa4\x70\x33\x42\x80\x07\xaf\x03\x1e\x1e\x00"
	wheel := r.Call("scePadOpenExt", first, 2, 0, nil).Uint32()
	r.Writes(44, device, "scePadGetExtControllerInformation", wheel)
	other := r.open(1, 0)
	for _, want := range []string{"\x01\x01", "\x01\x00", "\x02\x01"} {
		r.in.Pads[1].Connected = !r.in.Pads[1].Connected
		r.Writes(28, device+want, "scePadGetControllerInformation", other)
	}

	r.Returns(0, "scePadClose", r.handle)
	r.Returns(0x80920003, "scePadReadState", r.handle, r.Alloc(120))
	r.Returns(0x80920008, "scePadGetHandle", first, 0, 0)
}

func TestKeyboard(t *testing.T) {
	const a, c, d, s, space = 0x04, 0x06, 0x07, 0x16, 0x2c // USB HID usages
	for name, test := range map[string]struct {
		change  func(*options)
		buttons framework.Buttons
		leftY   uint8
	}{
		"defaults": {func(*options) {}, 0x6000, 255},
		"remapped": {func(o *options) { o.Keys.Cross, o.Keys.Options = nil, keys{"space"} }, 0x2008, 255},
		"off":      {func(o *options) { o.Keyboard = false }, 0, 128},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, mt.Options(test.change))
			for _, key := range []framework.Key{a, c, d, s, space} {
				r.in.Keys.Set(key, true)
			}
			if got := r.sample(); got.Buttons != test.buttons || got.Axes != [...]uint8{128, test.leftY, 128, 128, 0, 0} {
				t.Errorf("buttons %#x, axes %v", got.Buttons, got.Axes)
			}
		})
	}
}

func TestKeyNames(t *testing.T) {
	var key keyName
	if err := key.UnmarshalText([]byte("Left_Shift")); err != nil || key != "left_shift" {
		t.Errorf("got %q, %v", key, err)
	}
	if err := key.UnmarshalText([]byte("spcae")); err == nil || !strings.Contains(err.Error(), `"space"`) {
		t.Errorf("got %v", err)
	}
}

func TestFeedback(t *testing.T) {
	r := newRig(t)
	h, resting := r.open(2, 0), framework.PadFeedback{Light: playerColours[2]}
	want := func(f framework.PadFeedback) {
		t.Helper()
		if got := r.in.Feedback[2]; got != f {
			t.Errorf("got %+v, want %+v", got, f)
		}
	}
	want(resting)
	r.Returns(0, "scePadSetVibrationMode", h, 2)
	r.Returns(0x80920001, "scePadSetVibrationMode", h, 3)
	r.Returns(0, "scePadSetVibrationTriggerEffectWeakWhileEmbeddedMicInUse", true)
	r.Returns(0, "scePadSetVibration", h, []byte{200, 100})
	r.Returns(0, "scePadSetLightBar", h, []byte{1, 2, 3, 0})
	r.Returns(0x80920001, "scePadSetLightBar", h, nil)
	want(framework.PadFeedback{LargeMotor: 200, SmallMotor: 100, Light: [3]uint8{1, 2, 3}})
	r.Returns(0, "scePadResetLightBar", h)
	want(framework.PadFeedback{LargeMotor: 200, SmallMotor: 100, Light: resting.Light})
	r.Returns(0, "scePadClose", h)
	want(resting)
}

func TestTriggerEffects(t *testing.T) {
	r := newRig(t)
	// Feedback from position 5 on the left, and a weapon from 2 to 6 on the right.
	r.Returns(0, "scePadSetTriggerEffect", r.handle, []byte(at(map[int]string{0: "\x03", 8: "\x01", 16: "\x05\x08", 64: "\x02", 72: "\x02\x06\x08"})))
	for travel, want := range map[uint8]string{0: "\x01\x00\x00\x00\x03", 100: "\x01\x00\x00\x00\x04", 255: "\x02\x00\x00\x00\x05"} {
		r.in.Pads[0].Axes[framework.LeftTrigger], r.in.Pads[0].Axes[framework.RightTrigger] = travel, travel
		r.Writes(8, want, "scePadGetTriggerEffectState", r.handle)
	}
	r.in.Pads[0] = framework.RestingPad()
	r.Returns(0, "scePadSetTriggerEffect", r.handle, []byte(at(map[int]string{0: "\x02", 64: "\x03", 72: "\x00\x04\x28"})))
	r.Writes(8, "\x01\x00\x00\x00\x06", "scePadGetTriggerEffectState", r.handle)
}

func TestTriggerEffectsReachTheController(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		mode, data string
		want       framework.TriggerEffect
	}{
		{"\x01", "\x07\xff", framework.TriggerEffect{Strengths: [10]uint8{7: 8, 8, 8}}},
		{"\x02", "\x02\x04\x03", framework.TriggerEffect{Strengths: [10]uint8{2: 3, 3, 3}, Weapon: true}},
		{"\x03", "\x08\x02\x28", framework.TriggerEffect{Strengths: [10]uint8{8: 2, 2}, Frequency: 40}},
		{"\x03", "\x08\x02\x00", framework.TriggerEffect{}},
		{"\x04", "\x01\x00\x03", framework.TriggerEffect{Strengths: [10]uint8{1, 0, 3}}},
		{"\x05", "\x04\x07\x08\x02", framework.TriggerEffect{Strengths: [10]uint8{4: 8, 6, 4, 2, 2, 2}}},
		{"\x06", "\x0a\x00\x05", framework.TriggerEffect{Strengths: [10]uint8{1: 5}, Frequency: 10}},
		{"\x00", "\x01\x01\x01", framework.TriggerEffect{}},
	} {
		r.Returns(0, "scePadSetTriggerEffect", r.handle, []byte(at(map[int]string{0: "\x02", 8: "\x01", 17: "\x08", 64: c.mode, 72: c.data})))
		if got := r.in.Feedback[0].Triggers; got != [2]framework.TriggerEffect{1: c.want} {
			t.Errorf("mode %q with %q: %+v, want %+v on the right", c.mode, c.data, got, c.want)
		}
	}
	r.Returns(0x80920001, "scePadSetTriggerEffect", r.handle, []byte(at(map[int]string{0: "\x01", 8: "\x07"})))
}

func TestMotion(t *testing.T) {
	r := newRig(t)
	pad := &r.in.Pads[0]
	after := func(reads int, want quaternion) {
		t.Helper()
		for range reads - 1 {
			r.sample()
		}
		if got := r.sample().Orientation; got.V.dot(want.V)+got.W*want.W < 0.9999 {
			t.Errorf("orientation %v, want %v", got, want)
		}
	}
	const half = math.Sqrt2 / 2
	pad.HasMotion, pad.AngularVelocity = true, vector{0, math.Pi, 0}
	after(50, quaternion{vector{0, half, 0}, half})
	pad.AngularVelocity = vector{math.Pi, 0, 0}
	after(50, quaternion{vector{0.5, 0.5, -0.5}, 0.5})
	r.Returns(0, "scePadResetOrientation", r.handle)
	r.Returns(0, "scePadSetMotionSensorState", r.handle, false)
	after(20, identity)

	r.Returns(0, "scePadSetMotionSensorState", r.handle, true)
	r.Returns(0, "scePadSetAngularVelocityDeadbandState", r.handle, true)
	pad.AngularVelocity = vector{0.01, 0, 0}
	if got := r.sample().AngularVelocity; got != (vector{}) {
		t.Errorf("%v got through the deadband", got)
	}
	// Held with its right side up, it has turned a quarter about z.
	pad.Acceleration = vector{1, 0, 0}
	after(10, identity)
	r.Returns(0, "scePadSetTiltCorrectionState", r.handle, true)
	after(400, quaternion{vector{0, 0, half}, half})
}
