// Package systemservice is libSceSystemService: the console's settings, as seen by a title that
// is always in the foreground.
package systemservice

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

const library = "libSceSystemService"

type options struct {
	// The languages are in the order of the console's codes.
	Language    string `toml:"language" doc:"The console's language." enum:"ja,en-US,fr,es,de,it,nl,pt-PT,ru,ko,zh-Hant,zh-Hans,fi,sv,da,no,pl,pt-BR,en-GB,tr,es-419,ar,fr-CA,cs,hu,el,ro,th,vi,id"`
	EnterButton string `toml:"enter_button" doc:"The button that confirms." enum:"circle,cross"`
}

var profileOptions = fw.RegisterOptions(library, func() options { return options{Language: "en-US", EnterButton: "cross"} })

// code returns the place of an option's value in its enum, which is the console's code for it.
func code(field, value string) int32 {
	f, _ := reflect.TypeFor[options]().FieldByName(field)
	return int32(slices.Index(strings.Split(f.Tag.Get("enum"), ","), value))
}

func init() {
	fw.Register(library, newSystem,
		fw.Func2("sceSystemServiceParamGetInt", (*system).getInt, fw.Partial("settings below 1000 that Caliban does not know read as 0")),
		fw.Func3("sceSystemServiceParamGetString", (*system).getString, fw.Full),
		fw.Func1("sceSystemServiceGetStatus", (*system).getStatus, fw.Full),
		fw.Func1("sceSystemServiceReceiveEvent", (*system).receiveEvent, fw.Partial("no event ever arrives")),
		fw.Func1("sceSystemServiceGetDisplaySafeAreaInfo", (*system).getSafeArea, fw.Full),
		fw.Func1("sceSystemServiceGetHdrToneMapLuminance", (*system).getLuminance, fw.Partial("the figures are fixed")),
		fw.Func1("sceSystemServiceGetNoticeScreenSkipFlag", (*system).getSkipFlag, fw.Full),
		fw.Func0("sceSystemServiceSetNoticeScreenSkipFlag", (*system).setSkipFlag, fw.Partial("the flag lasts for one run")),
		fw.Func0("sceSystemServiceDisableNoticeScreenSkipFlagAutoSet", (*system).alreadySo, fw.Full),
		fw.Func0("sceSystemServiceHideSplashScreen", (*system).alreadySo, fw.Full),
		fw.Func0("sceSystemServicePowerTick", (*system).alreadySo, fw.Full),
		fw.Proc0("sceSystemServiceReportAbnormalTermination", (*system).reportAbnormalTermination, fw.Full),
		fw.Proc1("sceSystemServiceInitializePlayerDialogParam", (*system).defaultPlayerDialog, fw.Full),
		fw.Func1("sceSystemServiceLaunchWebBrowser", (*system).launchWebBrowser, fw.Stubbed("the address is logged, and no browser opens")),
	)
}

// The codes and layouts are KytyPS5's.
type status uint32

const (
	ok             status = 0
	errUnavailable status = 0x80a10002
	errParameter   status = 0x80a10003
	errNoEvent     status = 0x80a10004
)

type paramID int32

const (
	paramLanguage    paramID = 1
	paramDateFormat  paramID = 2
	paramTimeFormat  paramID = 3
	paramTimeZone    paramID = 4
	paramSummerTime  paramID = 5
	paramSystemName  paramID = 6
	paramEnterButton paramID = 1000

	yearMonthDay   = 0
	twentyFourHour = 1
)

// systemStatus holds the number of waiting events, and flags for being covered or in the background.
type systemStatus [34]uint32

type safeArea struct {
	Ratio float32
	_     [128]byte
}

type luminance struct{ MaxFullFrame, Max, Min float32 }

type system struct {
	host        fw.Host
	params      map[paramID]int32
	skipNotices atomic.Bool
}

func newSystem(h fw.Host) (*system, error) {
	options, optionsErr := profileOptions.Get(h)
	clock, clockErr := fw.Need[fw.Clock](h)
	if err := errors.Join(optionsErr, clockErr); err != nil {
		return nil, err
	}
	now := clock.Now()
	_, secondsEast := now.Zone()
	var summer int32
	if now.IsDST() {
		summer = 1
	}
	return &system{host: h, params: map[paramID]int32{
		paramLanguage:    code("Language", options.Language),
		paramEnterButton: code("EnterButton", options.EnterButton),
		paramDateFormat:  yearMonthDay,
		paramTimeFormat:  twentyFourHour,
		paramTimeZone:    int32(secondsEast/60) - 60*summer,
		paramSummerTime:  summer,
	}}, nil
}

func store[T any](t *fw.Thread, out fw.Ptr[T], value T) status {
	return kit.Store(t, out, value, errParameter)
}

func (s *system) getInt(t *fw.Thread, id paramID, out fw.Ptr[int32]) status {
	if id > paramEnterButton {
		return errParameter
	}
	return store(t, out, s.params[id])
}

func (*system) getString(t *fw.Thread, id paramID, out fw.Ptr[byte], size uint64) status {
	const name = "Caliban\x00"
	buffer, writable := out.Writable(t, uint64(len(name)))
	if id != paramSystemName || size < uint64(len(name)) || !writable {
		return errParameter
	}
	copy(buffer, name)
	return ok
}

func (*system) getStatus(t *fw.Thread, out fw.Ptr[systemStatus]) status {
	return store(t, out, systemStatus{})
}

func (*system) receiveEvent(_ *fw.Thread, out fw.Addr) status {
	if out == 0 {
		return errParameter
	}
	return errNoEvent
}

func (*system) getSafeArea(t *fw.Thread, out fw.Ptr[safeArea]) status {
	return store(t, out, safeArea{Ratio: 1})
}

func (*system) getLuminance(t *fw.Thread, out fw.Ptr[luminance]) status {
	return store(t, out, luminance{MaxFullFrame: 80, Max: 1000})
}

func (s *system) getSkipFlag(t *fw.Thread, out fw.Ptr[bool]) status {
	return store(t, out, s.skipNotices.Load())
}

func (s *system) setSkipFlag(*fw.Thread) status {
	s.skipNotices.Store(true)
	return ok
}

// alreadySo serves requests for what always holds here: no splash screen, no flag that sets itself, no sleep.
func (*system) alreadySo(*fw.Thread) status { return ok }

func (*system) reportAbnormalTermination(t *fw.Thread) {
	t.Crash("the title reported that it cannot go on")
}

func (s *system) launchWebBrowser(t *fw.Thread, address fw.CString) status {
	text, readable := address.Load(t)
	if !readable {
		return errParameter
	}
	s.host.Log().Info().Msgf("the title asks for a browser at %.2000q", text)
	return errUnavailable
}

// defaultPlayerDialog writes what a console was recorded to: the size, and no user.
func (*system) defaultPlayerDialog(t *fw.Thread, out fw.Ptr[[16]int32]) {
	out.Set(t, [16]int32{0: 64, 3: int32(fw.NoUser)})
}
