// Package share stands in for the libraries that capture, broadcast and manage media. Caliban does none of that, so a
// title may set them up, and is told that nothing is going on.
package share

import (
	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

type status uint32

// The codes and layouts are KytyPS5's.
const (
	errInvalidParam status = 0x81960002
	errNotSupported status = 0x81960007
)

type module struct{}

func construct(fw.Host) (module, error) { return module{}, nil }

// accepted makes rows for functions that have no outputs and change nothing here.
func accepted(why string, names ...string) (rows []fw.Export[module]) {
	for _, name := range names {
		rows = append(rows, fw.Stub[module](name, 0, why))
	}
	return rows
}

func init() {
	const noCapture = "nothing is ever captured"
	idle, refused := fw.Partial(noCapture), fw.Stubbed("it fails as unsupported")
	fw.Register("libSceShare", construct, append(accepted(noCapture,
		"sceShareInitialize", "sceShareTerminate", "sceShareFeaturePermit", "sceShareFeatureProhibit", "sceShareSetCaptureSource",
		"sceShareSetContentParam", "sceShareSetContentParamForApplicationTitle", "sceShareSetScreenshotOverlayImage",
		"sceShareRegisterContentEventCallback", "sceShareUnregisterContentEventCallback"),
		fw.Func1("sceShareGetRunningStatus", module.running, idle),
		fw.Func2("sceShareGetCurrentStatus", module.current, idle),
		fw.Func2("sceShareCaptureScreenshot", module.capture, refused),
		fw.Func2("sceShareCaptureScreenshotExtended", module.capture, refused),
		fw.Func2("sceShareCaptureVideoClip", module.capture, refused),
		fw.Func2("sceShareCaptureVideoClipExtended", module.capture, refused),
	)...)
	for library, rows := range map[string][]fw.Export[module]{
		"libSceGameLiveStreaming": accepted("nothing is ever broadcast", "sceGameLiveStreamingInitialize", "sceGameLiveStreamingTerminate"),
		"libSceSharePlay":         accepted("nobody ever joins", "sceSharePlayInitialize", "sceSharePlayTerminate"),
		"libSceContentSearch":     accepted("there is no media library", "sceContentSearchInit"),
		"libSceContentExport":     accepted("there is no media library", "sceContentExportInit2"),
		"libSceContentDelete":     accepted("there is no media library", "sceContentDeleteInitialize"),
		"libSceCoredump":          accepted("the handler is never called; a crash gives Caliban's own report", "sceCoredumpRegisterCoredumpHandler"),
	} {
		fw.Register(library, construct, rows...)
	}
}

func (module) running(t *fw.Thread, features fw.Ptr[uint32]) status {
	return kit.Store(t, features, 0, errInvalidParam)
}

func (module) current(t *fw.Thread, feature uint32, out fw.Ptr[[16]byte]) status {
	if feature == 0 {
		return errInvalidParam
	}
	return kit.Store(t, out, [16]byte{}, errInvalidParam)
}

func (module) capture(t *fw.Thread, _ fw.Addr, request fw.Ptr[int32]) status {
	request.Store(t, -1)
	return errNotSupported
}
