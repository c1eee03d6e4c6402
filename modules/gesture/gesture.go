// Package gesture stands in for libSceSystemGesture. No other emulator knows the layout of a gesture, so a title may
// set its recognisers up, and none of them ever sees one.
package gesture

import (
	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

type (
	module struct{}
	status uint32
)

const errInvalidArgument status = 0x80890001 // KytyPS5's

func init() {
	const prefix, why = "sceSystemGesture", "no gesture is ever recognised"
	rows := []fw.Export[module]{
		fw.Stub[module](prefix+"Open", 1, why),
		fw.Func5(prefix+"GetTouchEvents", func(_ module, t *fw.Thread, _ int32, _, _ fw.Addr, _ uint32, count fw.Ptr[uint32]) status {
			return kit.Store(t, count, 0, errInvalidArgument)
		}, fw.Stubbed(why)),
		fw.Func4(prefix+"GetPrimitiveTouchEvents", func(_ module, t *fw.Thread, _ int32, _ fw.Addr, _ uint32, count fw.Ptr[uint32]) status {
			return kit.Store(t, count, 0, errInvalidArgument)
		}, fw.Stubbed(why)),
	}
	for _, name := range []string{
		"Close", "InitializePrimitiveTouchRecognizer", "FinalizePrimitiveTouchRecognizer", "ResetPrimitiveTouchRecognizer",
		"UpdatePrimitiveTouchRecognizer", "GetPrimitiveTouchEventsCount", "CreateTouchRecognizer", "AppendTouchRecognizer",
		"RemoveTouchRecognizer", "ResetTouchRecognizer", "UpdateTouchRecognizer", "UpdateAllTouchRecognizer", "GetTouchEventsCount",
	} {
		rows = append(rows, fw.Stub[module](prefix+name, 0, why))
	}
	fw.Register("libSceSystemGesture", func(fw.Host) (module, error) { return module{}, nil }, rows...)
}
