package servicetest

import (
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	_ "github.com/caliban-hle/caliban/modules/dialog"
)

// person is the user at the dialogs.
type person struct {
	label, offered string
	answers        chan fw.PromptAnswer
	withdrawn      bool
}

func (p *person) Prompt(label, text string, _ int) (<-chan fw.PromptAnswer, func()) {
	*p = person{label: label, offered: text, answers: make(chan fw.PromptAnswer, 1)}
	return p.answers, func() { p.withdrawn = true }
}

const (
	headless = "headless"
	escape   = "escape"
)

// answer opens a dialog, checks what the user sees, and has them reply.
func (p *person) answer(c caller, param []byte, label, reply string) {
	c.t.Helper()
	c.ok("Open", param)
	c.is(2, "UpdateStatus")
	equal(c.t, "the question", p.label, label)
	if reply == headless {
		reply = p.offered
	}
	p.answers <- fw.PromptAnswer{Text: reply, Accepted: reply != escape}
	c.is(3, "UpdateStatus")
}

func openDialog(t *testing.T, library string) (caller, *person) {
	p := new(person)
	c := open(t, library, mt.With[fw.Prompter](p))
	c.ok("Initialize")
	return c, p
}

func message(c caller, buttons int32) []byte {
	labels := in(c, c.text("Left"), c.text("Right"))
	return pack(56, int64(1), c.Copy(pack(int64(buttons), c.text("Go\non?"), labels, 24)), 64)
}

func TestDialogLifeCycles(t *testing.T) {
	for library, test := range map[string]struct {
		param               func(caller) []byte
		again, unused, busy uint32
		common              uint32
	}{
		"libSceMsgDialog":        {func(c caller) []byte { return message(c, 0) }, 0x80b80004, 0x80b80003, 0x80b80006, 1},
		"libSceSaveDataDialog":   {func(c caller) []byte { return saveParam(4, 1, 0, 3, in[uint32](c, 1).Addr()) }, 0x80b80004, 0x80b80003, 0x80b80006, 1},
		"libSceErrorDialog":      {func(caller) []byte { return pack(int32(16), 12) }, 0x80ed0002, 0x80ed0001, 0x80ed0005, 0},
		"libSceLoginDialog":      {func(caller) []byte { return pack(int32(64), 60) }, 0x81340002, 0x81340001, 0x81340005, 0},
		"libSceSigninDialog":     {func(caller) []byte { return pack(int32(16), 12) }, 0x81350002, 0x81350001, 0x81350005, 0},
		"libSceWebBrowserDialog": {nil, 0x80b80004, 0x80b80003, 0, 1},
	} {
		t.Run(library, func(t *testing.T) {
			c, p := openDialog(t, library)
			common := c.in("libSceCommonDialog")
			common.ok("Initialize")
			common.is(0x80b80002, "Initialize")
			common.is(test.common, "IsUsed")
			c.is(test.again, "Initialize")
			c.is(1, "UpdateStatus")
			if c.call("Close").Int32() >= 0 {
				t.Error("a dialog that was not open closed")
			}
			if test.param != nil {
				c.ok("Open", test.param(c))
				c.is(2, "GetStatus")
				c.is(test.busy, "Open", test.param(c))
				c.ok("Close")
				c.is(3, "GetStatus")
				equal(t, "withdrawn", p.withdrawn, true)
			}
			c.ok("Terminate")
			c.is(0, "GetStatus")
			c.is(test.unused, "Terminate")
			common.is(0, "IsUsed")
		})
	}
}

func TestMessageDialog(t *testing.T) {
	c, p := openDialog(t, "libSceMsgDialog")
	c.is(0x80b80005, "GetResult", c.Alloc(44))
	c.is(0x80b8000d, "Open", nil)
	c.is(0x80b8000a, "Open", message(c, 4))
	for _, test := range []struct {
		buttons         int32
		label, reply    string
		verdict, button int32
	}{
		{0, "1: OK", escape, 0, 1}, {1, "1: Yes, 2: No", headless, 0, 1}, {1, "1: Yes, 2: No", "2", 0, 2}, {1, "1: Yes, 2: No", "3", 0, 2},
		{7, "1: No, 2: Yes", headless, 0, 2}, {3, "1: OK, 2: Cancel", escape, 1, 0}, {9, "1: Left, 2: Right", "2", 0, 2},
	} {
		p.answer(c, message(c, test.buttons), "Go on? ["+test.label+"]", test.reply)
		gives(c, [11]int32{1, test.verdict, test.button}, "GetResult")
	}

	c.ok("Open", message(c, 5))
	c.is(0x80b8000f, "ProgressBarInc", 0, 1)
	c.ok("Close")
	c.ok("Open", pack(56, int64(2), 8, c.Copy(pack(8, c.text("Copying"), 64)), 56))
	c.ok("ProgressBarSetValue", 0, 40)
	c.ok("ProgressBarInc", 0, 2)
	c.ok("ProgressBarSetMsg", 0, "Checking")
	c.is(0x80b8000a, "ProgressBarInc", 1, 2)
	c.logged(`42%: \"Checking\"`)
	c.is(2, "UpdateStatus")
	c.ok("Close")
	gives(c, [11]int32{2}, "GetResult")
}

// saveParam points the nth of the dialog's parameter blocks, counting from its items, at block.
func saveParam(mode, purpose int32, items fw.Addr, n int, block fw.Addr) []byte {
	blocks := [5]fw.Addr{items}
	if n > 0 {
		blocks[n] = block
	}
	return pack(52, mode, purpose, 12, blocks, uint64(0xda7a), 32)
}

func TestSaveDataDialog(t *testing.T) {
	c, p := openDialog(t, "libSceSaveDataDialog")
	c.is(1, "IsReadyToDisplay")
	items := c.Copy(pack(16, c.Copy(pack(field("A", 32), field("B", 32))), int64(2), c.Alloc(56), 56))
	confirm := c.Copy(pack(int32(2), 44))
	for _, test := range []struct {
		mode, purpose, block int32
		with                 fw.Addr
		label, reply         string
		verdict, button      int32
		name                 string
	}{
		{1, 1, 0, 0, "Save which? [1: New, 2: A, 3: B, 4: Cancel]", headless, 0, 0, ""},
		{1, 2, 0, 0, "Load which? [1: A, 2: B, 3: Cancel]", "2", 0, 0, "B"},
		{1, 3, 0, 0, "Delete which? [1: Cancel, 2: A, 3: B]", headless, 1, 0, ""},
		{2, 3, 1, c.Copy(pack(int64(1), c.text("Sure?"), 32)), "Sure? [1: No, 2: Yes]", headless, 0, 2, "A"},
		{3, 2, 2, confirm, "Load? [1: Yes, 2: No]", headless, 0, 1, "A"},
		{3, 3, 2, confirm, "Delete? [1: No, 2: Yes]", headless, 0, 2, "A"},
	} {
		p.answer(c, saveParam(test.mode, test.purpose, items, int(test.block), test.with), test.label, test.reply)
		name, parameters := c.Alloc(32), c.Alloc(1328)
		result := c.Copy(pack(poison(16), name, parameters, poison(40)))
		c.ok("GetResult", result)
		c.holds(result, test.mode, test.verdict, test.button, poison(4), name, parameters, uint64(0xda7a), poison(32))
		c.holds(name, field(test.name, 32))
		c.holds(parameters, 1328)
	}
	c.ok("Open", saveParam(5, 1, 0, 4, c.Copy(make([]byte, 48))))
	c.ok("ProgressBarSetValue", 0, 99)
	c.ok("ProgressBarInc", 0, 5)
	c.logged("100%")
}

func TestErrorAndAccountDialogs(t *testing.T) {
	c, p := openDialog(t, "libSceErrorDialog")
	c.is(0x80ed0003, "Open", make([]byte, 16))
	p.answer(c, pack(int32(16), uint32(0x80550006), 8), "Error 0x80550006 [1: OK]", headless)

	c = c.in("libSceLoginDialog")
	c.ok("Initialize")
	param := c.Alloc(64)
	c.call("ParamInitialize", param)
	c.holds(param, []int32{64, 0, -1, -1, -1, -1, -1, -1, -1, -1, -1}, 20)
	p.answer(c, c.Bytes(param, 64), "Go on as player 1? [1: OK, 2: Cancel]", headless)
	gives(c, [4]int32{0, user}, "GetResult")

	c = c.in("libSceSigninDialog")
	c.ok("Initialize")
	p.answer(c, pack(int32(16), 12), "The title wants to sign in, but the console is offline. [1: Cancel]", headless)
	gives(c, [4]int32{1}, "GetResult")
}
