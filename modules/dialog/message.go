package dialog

import (
	"cmp"
	"fmt"

	fw "github.com/caliban-hle/caliban/framework"
)

func init() {
	fw.Register("libSceMsgDialog", constructor(commonCodes), rows("sceMsgDialog",
		fw.Func1("sceMsgDialogOpen", opener(readMessage, errInvalidParam), fw.Partial("a wait or a progress bar cannot be cancelled; the system's own messages show as numbers")),
		fw.Func1("sceMsgDialogGetResult", reporter(messageResultOf), fw.Full),
		fw.Func2("sceMsgDialogProgressBarSetValue", (*dialog).setProgress, loggedOnly),
		fw.Func2("sceMsgDialogProgressBarInc", (*dialog).addProgress, loggedOnly),
		fw.Func2("sceMsgDialogProgressBarSetMsg", (*dialog).setMessage, loggedOnly),
	)...)
	fw.Alias("libSceMsgDialog", "libSceMsgDialog.native")
}

// The layouts are shadPS4's, and KytyPS5 agrees on those that it has.
type messageParam struct {
	_        [56]byte
	Mode     int32
	User     fw.Ptr[userMessage]
	Progress fw.Ptr[progressBar]
	System   fw.Ptr[int32]
}

const (
	messageByTitle = 1 + iota
	messageProgress
	messageBySystem
)

type userMessage struct {
	Buttons int32
	Text    fw.CString
	Labels  fw.Ptr[[2]fw.CString]
}

type progressBar struct {
	_    int32
	Text fw.CString
}

type messageResult struct {
	Mode    int32
	Verdict verdict
	Button  button
	_       [32]byte
}

// buttonSets has the choices of each kind of message, the focused one first. The save-data dialog has the first four.
var buttonSets = map[int32]question{
	0: ask("", okay, okay),
	1: ask("", no, yes, no),
	2: {},
	3: ask("", cancel, okay, cancel),
	5: {}, // a wait
	6: {}, // a wait that can be cancelled
	7: ask("", no, no, yes),
	8: ask("", cancel, cancel, okay),
}

const labelledButtons = 9

func (m userMessage) question(t *fw.Thread) (question, bool) {
	q, valid := buttonSets[m.Buttons]
	if m.Buttons == labelledButtons {
		var labels [2]fw.CString
		labels, valid = m.Labels.Load(t)
		q = ask("", cancel, choice{label: textAt(t, labels[0]), button: firstButton}, choice{label: textAt(t, labels[1]), button: secondButton})
	}
	q.text = textAt(t, m.Text)
	return q, valid
}

func progressQuestion(t *fw.Thread, in fw.Ptr[progressBar]) (question, bool) {
	bar, readable := in.Load(t)
	return question{text: cmp.Or(textAt(t, bar.Text), "Please wait."), progress: true}, readable
}

func readMessage(t *fw.Thread, p messageParam) (q question, valid bool) {
	switch p.Mode {
	case messageByTitle:
		if message, readable := p.User.Load(t); readable {
			q, valid = message.question(t)
		}
	case messageProgress:
		q, valid = progressQuestion(t, p.Progress)
	case messageBySystem:
		number, readable := p.System.Load(t)
		q, valid = ask(fmt.Sprintf("System message %d", number), okay, okay), readable
	}
	q.mode = p.Mode
	return q, valid
}

func messageResultOf(d *dialog) messageResult {
	return messageResult{Mode: d.question.mode, Verdict: d.chosen.verdict, Button: d.chosen.button}
}

func (d *dialog) setMessage(t *fw.Thread, target int32, text fw.CString) status {
	return d.onBar(target, func() { d.question.text = textAt(t, text) })
}
