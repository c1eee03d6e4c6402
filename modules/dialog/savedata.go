package dialog

import (
	"cmp"
	"fmt"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	fw.Register("libSceSaveDataDialog", constructor(commonCodes), rows("sceSaveDataDialog",
		fw.Func1("sceSaveDataDialogOpen", opener(readSave, errInvalidParam), fw.Partial("a list shows only names; the wizard modes stop the title")),
		fw.Func1("sceSaveDataDialogGetResult", (*dialog).saveResult, fw.Partial("the chosen save's parameters are blank")),
		fw.Func0("sceSaveDataDialogIsReadyToDisplay", func(*dialog, *fw.Thread) int32 { return 1 }, fw.Full),
		fw.Func2("sceSaveDataDialogProgressBarSetValue", (*dialog).setProgress, loggedOnly),
		fw.Func2("sceSaveDataDialogProgressBarInc", (*dialog).addProgress, loggedOnly),
	)...)
	fw.Alias("libSceSaveDataDialog", "libSceSaveDataDialog.native")
}

// The layouts are shadPS4's, and KytyPS5 and prosper agree on those that they have.
type saveParam struct {
	_        [52]byte
	Mode     int32
	Purpose  purpose
	_        fw.Addr // animations
	Items    fw.Ptr[saveItems]
	User     fw.Ptr[userMessage]
	System   fw.Ptr[systemMessage]
	Error    fw.Ptr[uint32]
	Progress fw.Ptr[progressBar]
	UserData uint64
	_        fw.Addr // options
	Wizard   fw.Addr
}

const (
	saveList = 1 + iota
	saveByTitle
	saveBySystem
	saveError
	saveProgress
)

type purpose int32

const (
	saving purpose = 1 + iota
	loading
	deleting
)

var verbs = map[purpose]string{saving: "Save", loading: "Load", deleting: "Delete"}

type (
	saveName       [32]byte
	saveParameters [1328]byte
	systemMessage  int32
)

type saveItems struct {
	_     [16]byte // the user and the title
	Names fw.Ptr[saveName]
	Count uint32
	New   fw.Addr
}

type saveResult struct {
	Mode       int32
	Verdict    verdict
	Button     button
	Name       fw.Ptr[saveName]
	Parameters fw.Ptr[saveParameters]
	UserData   uint64
}

const (
	confirm   systemMessage = 2
	overwrite systemMessage = 3
	working   systemMessage = 5
	maxSaves                = 1024
)

var notices = map[systemMessage]string{
	1: "There are no saves.", 4: "There is no room for the save.", 6: "The save is damaged.", 7: "Done.",
	8: "There is no room for a save; the title can go on without one.", 10: "The save is damaged and will be deleted.",
	11: "The save is damaged and will be made anew.", 13: "The save is damaged and will be restored.", 14: "The saves are too large.",
}

// Where a choice would delete a save, the other one comes first, so that a headless run deletes nothing.
func (p saveParam) choices(agree []choice, refuse choice) []choice {
	if p.Purpose == deleting {
		return append([]choice{refuse}, agree...)
	}
	return append(agree, refuse)
}

func (p saveParam) list(items saveItems, names []saveName) question {
	var saves []choice
	if p.Purpose == saving && items.New != 0 {
		saves = append(saves, choice{label: "New"})
	}
	for _, field := range names {
		if name := kit.Text(field[:]); name != "" {
			saves = append(saves, choice{label: name, save: name})
		}
	}
	return ask(verbs[p.Purpose]+" which?", cancel, p.choices(saves, cancel)...)
}

func (p saveParam) system(message systemMessage) question {
	switch message {
	case confirm:
		return ask(verbs[p.Purpose]+"?", no, p.choices([]choice{yes}, no)...)
	case overwrite:
		return ask("Overwrite the save?", no, yes, no)
	case working:
		return question{text: "Please wait."}
	}
	return ask(cmp.Or(notices[message], fmt.Sprintf("Save message %d", message)), okay, okay)
}

func readSave(t *fw.Thread, p saveParam) (q question, valid bool) {
	items, hasItems := p.Items.Load(t)
	names, hasNames := items.Names.Readable(t, uint64(min(items.Count, maxSaves)))
	switch p.Mode {
	case saveList:
		q, valid = p.list(items, names), hasItems && (hasNames || items.Count == 0)
	case saveByTitle:
		if message, readable := p.User.Load(t); readable && message.Buttons <= 3 {
			q, valid = message.question(t)
		}
		if len(q.choices) == 2 {
			q.choices = p.choices([]choice{q.choices[0]}, q.choices[1])
		}
	case saveBySystem:
		message, readable := p.System.Load(t)
		q, valid = p.system(message), readable
	case saveError:
		code, readable := p.Error.Load(t)
		q, valid = errorNotice(code), readable
	case saveProgress:
		q, valid = progressQuestion(t, p.Progress)
	default:
		if p.Mode > saveProgress && p.Wizard != 0 {
			t.Unsupported("the wizard, mode %d", p.Mode)
		}
	}
	if p.Mode != saveList && len(names) > 0 {
		q.subject = kit.Text(names[0][:])
	}
	q.mode, q.userData = p.Mode, p.UserData
	return q, valid
}

// saveResult keeps the result's two pointers, which are the title's own, and fills what they point to.
func (d *dialog) saveResult(t *fw.Thread, out fw.Ptr[saveResult]) status {
	return d.when(finished, d.codes.notFinished, func() status {
		r := out.At(t)
		if r == nil {
			return d.codes.null
		}
		r.Mode, r.Verdict, r.Button, r.UserData = d.question.mode, d.chosen.verdict, d.chosen.button, d.question.userData
		var name saveName
		kit.SetText(name[:], cmp.Or(d.chosen.save, d.question.subject))
		return cmp.Or(kit.StoreOptional(t, r.Name, name, errInvalidParam), kit.StoreOptional(t, r.Parameters, saveParameters{}, errInvalidParam))
	})
}
