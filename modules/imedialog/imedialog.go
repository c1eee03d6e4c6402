// Package imedialog is libSceImeDialog, the on-screen keyboard. The user types on the real one instead.
package imedialog

import (
	"errors"
	"sync"
	"unicode/utf16"

	fw "github.com/caliban-hle/caliban/framework"
)

const library = "libSceImeDialog"

type options struct {
	Answer string `toml:"answer" doc:"Text with which every dialog is answered at once. If it is empty, the user is asked."`
}

var profileOptions = fw.RegisterOptions(library, func() options { return options{} })

func init() {
	fw.Register(library, newDialog,
		fw.Func2("sceImeDialogInit", (*dialog).initialize, fw.Partial("the text's type and the title's filter are not applied")),
		fw.Func0("sceImeDialogGetStatus", (*dialog).getStatus, fw.Full),
		fw.Func1("sceImeDialogGetResult", (*dialog).getResult, fw.Full),
		fw.Func0("sceImeDialogAbort", (*dialog).abort, fw.Full),
		fw.Func0("sceImeDialogTerm", (*dialog).terminate, fw.Full),
	)
}

// The layouts are those of SDL's PS5 back end, and the codes KytyPS5's.
type status uint32

const (
	ok                status = 0
	errBusy           status = 0x80bc0001
	errInvalidLength  status = 0x80bc0016
	errInvalidBuffer  status = 0x80bc0017
	errInvalidAddress status = 0x80bc0031
	errNotRunning     status = 0x80bc0105
	errNotFinished    status = 0x80bc0106
	errNotInUse       status = 0x80bc0107
)

type state int32

const (
	unused state = iota
	running
	finished
)

type outcome int32

const (
	accepted outcome = iota
	cancelled
	aborted
)

const (
	maxTextLength  = 2048
	maxTitleLength = 128
)

type param struct {
	_         [36]byte // user, type, languages, labels, filter and options
	MaxLength uint32
	Text      fw.Ptr[uint16]
	_         [24]byte // position and placeholder
	Title     fw.Ptr[uint16]
	_         [16]byte
}

type result struct {
	Outcome outcome
	_       [12]byte
}

type dialog struct {
	prompter fw.Prompter
	options  options

	mu      sync.Mutex
	state   state
	outcome outcome
	param   param
	answer  <-chan fw.PromptAnswer
	cancel  func()
}

func newDialog(h fw.Host) (*dialog, error) {
	prompter, prompterErr := fw.Need[fw.Prompter](h)
	options, optionsErr := profileOptions.Get(h)
	return &dialog{prompter: prompter, options: options}, errors.Join(prompterErr, optionsErr)
}

// loadText reads UTF-16 up to a NUL, the limit or the end of readable memory.
func loadText(t *fw.Thread, at fw.Ptr[uint16], limit int) string {
	var units []uint16
	for i := range limit {
		unit, _ := at.Index(i).Load(t)
		if unit == 0 {
			break
		}
		units = append(units, unit)
	}
	return string(utf16.Decode(units))
}

func (d *dialog) initialize(t *fw.Thread, in fw.Ptr[param], _ fw.Addr) status {
	d.mu.Lock()
	defer d.mu.Unlock()
	p, readable := in.Load(t)
	switch {
	case d.state != unused:
		return errBusy
	case !readable:
		return errInvalidAddress
	case p.MaxLength == 0 || p.MaxLength > maxTextLength:
		return errInvalidLength
	case p.Text.At(t) == nil:
		return errInvalidBuffer
	}
	d.state, d.param = running, p
	if d.options.Answer != "" {
		d.finish(t, fw.PromptAnswer{Text: d.options.Answer, Accepted: true})
		return ok
	}
	d.answer, d.cancel = d.prompter.Prompt(loadText(t, p.Title, maxTitleLength), loadText(t, p.Text, int(p.MaxLength)), int(p.MaxLength))
	return ok
}

func (d *dialog) finish(t *fw.Thread, answer fw.PromptAnswer) {
	d.state, d.outcome = finished, cancelled
	if !answer.Accepted {
		return
	}
	d.outcome = accepted
	var units []uint16
	for _, r := range answer.Text {
		if len(units)+utf16.RuneLen(r) > int(d.param.MaxLength) {
			break
		}
		units = utf16.AppendRune(units, r)
	}
	for i, unit := range append(units, 0) {
		d.param.Text.Index(i).Set(t, unit)
	}
}

// poll takes the user's answer, if it has come. The caller holds the lock.
func (d *dialog) poll(t *fw.Thread) state {
	if d.state == running {
		select {
		case answer := <-d.answer:
			d.finish(t, answer)
		default:
		}
	}
	return d.state
}

// when runs f under the lock if the dialog is in a state, and otherwise gives an error code.
func (d *dialog) when(t *fw.Thread, wanted state, otherwise status, f func() status) status {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch d.poll(t) {
	case unused:
		return errNotInUse
	case wanted:
		return f()
	}
	return otherwise
}

func (d *dialog) getStatus(t *fw.Thread) state {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.poll(t)
}

func (d *dialog) getResult(t *fw.Thread, out fw.Ptr[result]) status {
	return d.when(t, finished, errNotFinished, func() status {
		if !out.Store(t, result{Outcome: d.outcome}) {
			return errInvalidAddress
		}
		return ok
	})
}

func (d *dialog) abort(t *fw.Thread) status {
	return d.when(t, running, errNotRunning, func() status {
		d.cancel()
		d.state, d.outcome = finished, aborted
		return ok
	})
}

func (d *dialog) terminate(t *fw.Thread) status {
	return d.when(t, finished, errNotFinished, func() status { d.state = unused; return ok })
}
