package userservice

import (
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

// These are the 26 results that the prosper project recorded on a console, in their order
// (tests/data/console_oracle/userservice.golden.tsv).
func TestConsoleRecording(t *testing.T) {
	_, withInput := mt.NewInput()
	m := mt.New(t, library, withInput)
	m.Returns(0, "sceUserServiceInitialize", nil)
	m.Returns(0x80960003, "sceUserServiceInitialize", nil)
	foreground := mt.Out[int32](m)
	m.Returns(0, "sceUserServiceGetForegroundUser", foreground)
	m.Returns(0x80960005, "sceUserServiceGetForegroundUser", nil)
	m.Returns(0, "sceUserServiceGetLoginUserIdList", m.Alloc(16))
	m.Returns(0x80960005, "sceUserServiceGetLoginUserIdList", nil)

	user, name := mt.Get(m, foreground), m.Alloc(17)
	m.Returns(0, "sceUserServiceGetUserName", user, name, 17)
	for _, size := range []int{1, 16, 0} {
		m.Returns(0x8096000a, "sceUserServiceGetUserName", user, name, size)
	}
	m.Returns(0x80960005, "sceUserServiceGetUserName", user, nil, 17)
	m.Returns(0x80960105, "sceUserServiceGetUserName", -1, name, 17)
	m.Returns(0x80960105, "sceUserServiceGetUserName", 0, name, 17)

	for priority, want := range map[int32]uint32{700: 0x80960003, 0: 0x80960005, 255: 0x80960005, 256: 0x80960003, 767: 0x80960003, 768: 0x80960005} {
		m.Returns(want, "sceUserServiceInitialize", mt.In(m, priority))
		m.Returns(want, "sceUserServiceInitialize2", priority)
	}
	m.Returns(0x80960005, "sceUserServiceInitialize2", -1)
}

func TestUsersComeAndGoWithTheirControllers(t *testing.T) {
	in, withInput := mt.NewInput()
	m := mt.New(t, library, withInput, mt.Options(func(o *options) { o.Name = "Miranda" }))
	const first, third, none = "\x00\x00\x00\x10", "\x02\x00\x00\x10", "\xff\xff\xff\xff"
	m.Returns(0x80960002, "sceUserServiceGetInitialUser", m.Alloc(4))
	m.Returns(0, "sceUserServiceInitialize2", 700)
	m.Writes(4, first, "sceUserServiceGetInitialUser")
	m.Writes(8, "\x00\x00\x00\x00"+first, "sceUserServiceGetEvent")
	m.Returns(0x80960007, "sceUserServiceGetEvent", m.Alloc(8))

	in.Pads[2].Connected = true
	m.Returns(0x80960005, "sceUserServiceGetEvent", nil)
	m.Writes(8, "\x00\x00\x00\x00"+third, "sceUserServiceGetEvent")
	m.Writes(16, first+third+none+none, "sceUserServiceGetLoginUserIdList")
	m.Writes(4, "\x03", "sceUserServiceGetUserNumber", fw.Player(2).User())
	for player, want := range map[fw.Player]string{0: "Miranda", 2: "Player 3"} {
		name := m.Alloc(17)
		if m.Returns(0, "sceUserServiceGetUserName", player.User(), name, 255); m.Text(name) != want {
			t.Errorf("got %q, want %q", m.Text(name), want)
		}
	}

	in.Pads[2].Connected = false
	m.Writes(8, "\x01\x00\x00\x00"+third, "sceUserServiceGetEvent")
	m.Returns(0x80960009, "sceUserServiceGetUserNumber", fw.Player(2).User(), m.Alloc(4))
	m.Returns(0, "sceUserServiceTerminate")
	m.Returns(0x80960002, "sceUserServiceTerminate")
}

func TestSettings(t *testing.T) {
	_, withInput := mt.NewInput()
	m, user := mt.New(t, library, withInput), fw.Player(0).User()
	m.Returns(0, "sceUserServiceInitialize", nil)
	for name, want := range map[string]string{
		"AgeLevel": "\x12", "AccessibilityVibration": "\x01", "AccessibilityTriggerEffect": "\x01", "AccessibilityPressAndHoldDelay": "",
		"AccessibilityChatTranscription": "", "AccessibilityZoomEnabled": "", "AccessibilityZoomFollowFocus": "",
	} {
		m.Writes(4, want, "sceUserServiceGet"+name, user)
	}
	m.Writes(4, "", "D-CzAxQL0XI", user)
	for size, want := range map[uint64][5]uint64{40: {40}, 24: {24, 0, 0, 9, 9}} {
		presets := mt.In(m, [5]uint64{size, 9, 9, 9, 9})
		if m.Returns(0, "sceUserServiceGetGamePresets", user, presets); mt.Get(m, presets) != want {
			t.Errorf("got %v, want %v", mt.Get(m, presets), want)
		}
	}
	if new(userName).UnmarshalText([]byte("seventeen letters")) == nil {
		t.Error("a name of 17 bytes was accepted")
	}
}
