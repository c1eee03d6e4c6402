package dialog

import (
	"fmt"

	fw "github.com/caliban-hle/caliban/framework"
)

// The layouts and codes in this file are KytyPS5's.
func init() {
	errorCodes, loginCodes, signinCodes := ownCodes(0x80ed0000), ownCodes(0x81340000), ownCodes(0x81350000)
	fw.Register("libSceErrorDialog", constructor(errorCodes), rows("sceErrorDialog",
		fw.Func1("sceErrorDialogOpen", opener(readError, errorCodes.null), fw.Partial("it shows the code, but not what it means")),
	)...)
	fw.Register("libSceLoginDialog", constructor(loginCodes), rows("sceLoginDialog",
		fw.Proc1("sceLoginDialogParamInitialize", (*dialog).defaultLogin, fw.Full),
		fw.Func1("sceLoginDialogOpen", opener(readLogin, loginCodes.null), fw.Partial("it offers only the focused user, or else the first")),
		fw.Func1("sceLoginDialogGetResult", reporter(loginResultOf), fw.Full),
	)...)
	fw.Register("libSceSigninDialog", constructor(signinCodes), rows("sceSigninDialog",
		fw.Func1("sceSigninDialogOpen", opener(readSignin, signinCodes.null), fw.Partial("there is no network to sign in to, so it can only be cancelled")),
		fw.Func1("sceSigninDialogGetResult", reporter(func(*dialog) [4]verdict { return [4]verdict{cancelled} }), fw.Full),
	)...)
	fw.Register("libSceWebBrowserDialog", constructor(commonCodes), rows("sceWebBrowserDialog",
		fw.Unimplemented[*dialog]("sceWebBrowserDialogOpen", "there is no browser"),
	)...)
}

type errorParam struct {
	Size, Code uint32
	_          [8]byte
}

func errorNotice(code uint32) question { return ask(fmt.Sprintf("Error %#08x", code), okay, okay) }

func readError(_ *fw.Thread, p errorParam) (question, bool) { return errorNotice(p.Code), p.Size == 16 }

type loginParam struct {
	Size, Mode int32
	Excluded   [2 * fw.MaxPlayers]fw.UserID
	Focus      fw.UserID
	_          [20]byte
}

type loginResult struct {
	Verdict verdict
	User    fw.UserID
	_       [8]byte
}

func (*dialog) defaultLogin(t *fw.Thread, out fw.Ptr[loginParam]) {
	p := loginParam{Size: 64, Focus: fw.NoUser}
	for i := range p.Excluded {
		p.Excluded[i] = fw.NoUser
	}
	out.Store(t, p)
}

func readLogin(_ *fw.Thread, p loginParam) (question, bool) {
	player, focused := p.Focus.Player()
	if !focused {
		player = 0
	}
	q := ask(fmt.Sprintf("Go on as player %d?", player+1), cancel, okay, cancel)
	q.user = player.User()
	return q, p.Size == 64
}

func loginResultOf(d *dialog) loginResult {
	if d.chosen != okay {
		return loginResult{Verdict: cancelled, User: fw.NoUser}
	}
	return loginResult{User: d.question.user}
}

func readSignin(_ *fw.Thread, p [4]int32) (question, bool) {
	return ask("The title wants to sign in, but the console is offline.", cancel, cancel), p[0] == 16
}
