// Package dialog is libSceCommonDialog and the dialogs that a title opens and then polls. The user answers each by
// typing the number of a choice; a headless run takes the one that is offered first.
package dialog

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	fw.Register("libSceCommonDialog", func(fw.Host) (*common, error) { return new(common), nil },
		fw.Func0("sceCommonDialogInitialize", (*common).initialize, fw.Full),
		fw.Func0("sceCommonDialogIsUsed", (*common).isUsed, fw.Full),
		fw.Provides(func(c *common) usage { return c }),
	)
}

type status uint32

// The common codes are shadPS4's.
const (
	errSystemInitialized status = 0x80b80002
	errInvalidParam      status = 0x80b8000a
	errNotSupported      status = 0x80b8000f
)

// codes are one library's errors.
type codes struct{ notInitialized, alreadyInitialized, cannotOpen, notRunning, notFinished, null status }

var commonCodes = codes{0x80b80003, 0x80b80004, 0x80b80006, 0x80b8000b, 0x80b80005, 0x80b8000d}

// ownCodes are those of a library that numbers its errors from a base, as KytyPS5 has them.
func ownCodes(base status) codes {
	return codes{base + 1, base + 2, base + 5, base + 5, base + 5, base + 3}
}

// usage counts the dialogs that are initialised.
type usage interface{ add(change int32) }

type common struct {
	initialized atomic.Bool
	users       atomic.Int32
}

func (c *common) add(change int32) { c.users.Add(change) }

func (c *common) initialize(*fw.Thread) status {
	return kit.Unless(!c.initialized.Swap(true), errSystemInitialized)
}

func (c *common) isUsed(*fw.Thread) bool { return c.users.Load() > 0 }

type state int32

const (
	unused state = iota
	initialized
	running
	finished
)

type (
	verdict int32
	button  int32
)

const (
	cancelled verdict = 1

	firstButton  button = 1
	secondButton button = 2
)

// A choice is one way to end a dialog. The zero value is how the title's own Close does.
type choice struct {
	label   string
	verdict verdict
	button  button
	save    string // the name that is picked from a list
}

var (
	okay   = choice{label: "OK", button: firstButton}
	yes    = choice{label: "Yes", button: firstButton}
	no     = choice{label: "No", button: secondButton}
	cancel = choice{label: "Cancel", verdict: cancelled}
)

// A question is an open dialog. With no choices it stays open until the title closes it.
type question struct {
	text    string
	choices []choice
	// escape is the choice of a user who dismisses the question, or types something else.
	escape   choice
	progress bool
	// The rest goes back to the title with the result.
	mode     int32
	subject  string // the save that the question is about
	user     fw.UserID
	userData uint64
}

func ask(text string, escape choice, choices ...choice) question {
	return question{text: text, choices: choices, escape: escape}
}

const maxLabel = 300

func (q question) label() string {
	var list []string
	for i, c := range q.choices {
		list = append(list, fmt.Sprintf("%d: %s", i+1, c.label))
	}
	return fmt.Sprintf("%.*s [%s]", maxLabel, strings.Join(strings.Fields(q.text), " "), strings.Join(list, ", "))
}

func (q question) choiceFor(answer fw.PromptAnswer) choice {
	n, _ := strconv.Atoi(strings.TrimSpace(answer.Text))
	if !answer.Accepted || n < 1 || n > len(q.choices) {
		return q.escape
	}
	return q.choices[n-1]
}

type dialog struct {
	host     fw.Host
	prompter fw.Prompter
	usage    usage // nil for a dialog that is not one of the common ones
	codes    codes

	mu       sync.Mutex
	state    state
	question question
	chosen   choice
	percent  uint32
	answer   <-chan fw.PromptAnswer
	withdraw func()
}

func constructor(c codes) func(fw.Host) (*dialog, error) {
	return func(h fw.Host) (*dialog, error) {
		prompter, err := fw.Need[fw.Prompter](h)
		d := &dialog{host: h, prompter: prompter, codes: c}
		var usageErr error
		if c == commonCodes {
			d.usage, usageErr = fw.Need[usage](h)
		}
		return d, errors.Join(err, usageErr)
	}
}

// rows makes the rows that every dialog has, followed by its own.
func rows(prefix string, own ...fw.Export[*dialog]) []fw.Export[*dialog] {
	return slices.Concat([]fw.Export[*dialog]{
		fw.Func0(prefix+"Initialize", (*dialog).initialize, fw.Partial("as in KytyPS5 and prosper, it does not wait its turn behind another kind of dialog")),
		fw.Func0(prefix+"Terminate", (*dialog).terminate, fw.Full),
		fw.Func0(prefix+"GetStatus", (*dialog).poll, fw.Full),
		fw.Func0(prefix+"UpdateStatus", (*dialog).poll, fw.Full),
		fw.Func0(prefix+"Close", (*dialog).close, fw.Full),
	}, own)
}

func (d *dialog) count(change int32) {
	if d.usage != nil {
		d.usage.add(change)
	}
}

func (d *dialog) initialize(*fw.Thread) status {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.state != unused {
		return d.codes.alreadyInitialized
	}
	d.state = initialized
	d.count(1)
	return 0
}

func (d *dialog) terminate(*fw.Thread) status {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.state == unused {
		return d.codes.notInitialized
	}
	d.finish(choice{})
	d.state = unused
	d.count(-1)
	return 0
}

// opener makes the handler that opens a dialog, given how to read its parameters.
func opener[P any](read func(*fw.Thread, P) (question, bool), invalid status) func(*dialog, *fw.Thread, fw.Ptr[P]) status {
	return func(d *dialog, t *fw.Thread, in fw.Ptr[P]) status {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.state == unused || d.state == running {
			return d.codes.cannotOpen
		}
		p, readable := in.Load(t)
		if !readable {
			return d.codes.null
		}
		q, valid := read(t, p)
		if !valid {
			return invalid
		}
		d.state, d.question, d.percent = running, q, 0
		d.host.Log().Info().Msgf("dialog: %.2000q", q.text)
		if len(q.choices) > 0 {
			d.answer, d.withdraw = d.prompter.Prompt(q.label(), "1", len(strconv.Itoa(len(q.choices)))+1)
		}
		return 0
	}
}

func (d *dialog) finish(c choice) {
	if d.withdraw != nil {
		d.withdraw()
	}
	d.state, d.chosen, d.answer, d.withdraw = finished, c, nil, nil
}

func (d *dialog) poll(*fw.Thread) state {
	d.mu.Lock()
	defer d.mu.Unlock()
	select {
	case answer := <-d.answer:
		d.withdraw = nil
		d.finish(d.question.choiceFor(answer))
		d.host.Log().Info().Msgf("dialog answered: %.100q", d.chosen.label)
	default:
	}
	return d.state
}

// when runs f under the lock if the dialog is in a state.
func (d *dialog) when(wanted state, otherwise status, f func() status) status {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.state != wanted {
		return otherwise
	}
	return f()
}

func (d *dialog) close(*fw.Thread) status {
	return d.when(running, d.codes.notRunning, func() status { d.finish(choice{}); return 0 })
}

// reporter makes the handler that stores a finished dialog's result.
func reporter[R any](result func(*dialog) R) func(*dialog, *fw.Thread, fw.Ptr[R]) status {
	return func(d *dialog, t *fw.Thread, out fw.Ptr[R]) status {
		return d.when(finished, d.codes.notFinished, func() status { return kit.Store(t, out, result(d), d.codes.null) })
	}
}

var loggedOnly = fw.Partial("the bar shows only in the log")

// onBar changes the one progress bar of a running dialog.
func (d *dialog) onBar(target int32, change func()) status {
	return d.when(running, d.codes.notRunning, func() status {
		if !d.question.progress {
			return errNotSupported
		} else if target != 0 {
			return errInvalidParam
		}
		change()
		d.host.Log().Debug().Msgf("dialog at %d%%: %.2000q", d.percent, d.question.text)
		return 0
	})
}

func (d *dialog) setProgress(_ *fw.Thread, target int32, percent uint32) status {
	return d.onBar(target, func() { d.percent = min(percent, 100) })
}

func (d *dialog) addProgress(_ *fw.Thread, target int32, percent uint32) status {
	return d.onBar(target, func() { d.percent += min(percent, 100-d.percent) })
}

// textAt is "" for a bad pointer.
func textAt(t *fw.Thread, s fw.CString) string {
	text, _ := s.Load(t)
	return text
}
