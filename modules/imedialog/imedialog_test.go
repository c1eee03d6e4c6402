package imedialog

import (
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

type user struct {
	label, text string
	answer      chan fw.PromptAnswer
	withdrawn   bool
}

func (u *user) Prompt(label, text string, _ int) (<-chan fw.PromptAnswer, func()) {
	u.label, u.text, u.answer = label, text, make(chan fw.PromptAnswer, 1)
	return u.answer, func() { u.withdrawn = true }
}

// ask opens a dialog titled "T" on a buffer of four characters that holds "ab".
func ask(m *mt.Module) fw.Ptr[[5]uint16] {
	text := mt.In(m, [5]uint16{'a', 'b', 0, 9, 9})
	m.Returns(0, "sceImeDialogInit", mt.In(m, [12]uint64{4: 4 << 32, 5: uint64(text), 9: uint64(mt.In[uint16](m, 'T', 0))}), nil)
	return text
}

func TestDialog(t *testing.T) {
	u := new(user)
	m := mt.New(t, library, mt.With[fw.Prompter](u))
	m.Returns(0x80bc0107, "sceImeDialogTerm")
	m.Returns(0x80bc0031, "sceImeDialogInit", nil, nil)
	m.Returns(0x80bc0016, "sceImeDialogInit", make([]byte, 96), nil)
	m.Returns(0x80bc0017, "sceImeDialogInit", mt.In(m, [12]uint64{4: 4 << 32}), nil)

	untouched := [5]uint16{'a', 'b', 0, 9, 9}
	for _, c := range []struct {
		end     func()
		outcome string
		want    [5]uint16
	}{
		{func() { u.answer <- fw.PromptAnswer{Text: "é😀😀", Accepted: true} }, "", [5]uint16{0xe9, 0xd83d, 0xde00, 0, 9}},
		{func() { u.answer <- fw.PromptAnswer{Text: "no"} }, "\x01", untouched},
		{func() { m.Returns(0, "sceImeDialogAbort") }, "\x02", untouched},
	} {
		m.Returns(0, "sceImeDialogGetStatus")
		text := ask(m)
		m.Returns(1, "sceImeDialogGetStatus")
		m.Returns(0x80bc0001, "sceImeDialogInit", nil, nil)
		m.Returns(0x80bc0106, "sceImeDialogGetResult", m.Alloc(16))
		c.end()
		m.Returns(2, "sceImeDialogGetStatus")
		m.Returns(0x80bc0105, "sceImeDialogAbort")
		m.Writes(16, c.outcome, "sceImeDialogGetResult")
		m.Returns(0, "sceImeDialogTerm")
		if got := mt.Get(m, text); got != c.want || u.label != "T" || u.text != "ab" || u.withdrawn != (c.outcome == "\x02") {
			t.Errorf("got %x, want %x; the user saw %+v", got, c.want, u)
		}
	}
}

func TestAnswerFromTheProfile(t *testing.T) {
	m := mt.New(t, library, mt.With[fw.Prompter](new(user)), mt.Options(func(o *options) { o.Answer = "Ariel" }))
	text := ask(m)
	if m.Returns(2, "sceImeDialogGetStatus"); mt.Get(m, text) != [5]uint16{'A', 'r', 'i', 'e', 0} {
		t.Errorf("got %c", mt.Get(m, text))
	}
}
