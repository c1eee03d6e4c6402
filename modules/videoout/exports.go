// Package videoout is libSceVideoOut: display buffers, the flip queue and the vertical blank.
package videoout

import (
	fw "github.com/caliban-hle/caliban/framework"
)

const library = "libSceVideoOut"

type options struct {
	Resolution string `toml:"resolution" enum:"1080p,2160p" doc:"The television that titles are told of."`
	Vsync      bool   `toml:"vsync" doc:"Flips wait for the vertical blank. Turn it off to run as fast as the title can draw."`
}

var profileOptions = fw.RegisterOptions(library, func() options { return options{Resolution: "1080p", Vsync: true} })

func init() {
	fw.Register(library, newVideo,
		fw.Provides(func(v *video) fw.FlipQueue { return driverQueue{v} }),

		fw.Func4("sceVideoOutOpen", (*video).open, fw.Partial("only the main bus is shown")),
		fw.Func1("sceVideoOutClose", (*video).close, fw.Full),

		fw.Proc8("sceVideoOutSetBufferAttribute2", (*video).setBufferAttribute2, fw.Full),
		fw.Func8("sceVideoOutRegisterBuffers2", (*video).registerBuffers2, fw.Partial("compression metadata is ignored; HDR is clipped")),
		fw.Func4("sceVideoOutSubmitChangeBufferAttribute2", (*video).changeBufferAttribute2, fw.Full),
		fw.Proc7("sceVideoOutSetBufferAttribute", (*video).setBufferAttribute, fw.Full),
		fw.Func5("sceVideoOutRegisterBuffers", (*video).registerBuffers, fw.Partial("tiled buffers are taken to have the PS5's layout")),
		fw.Func2("sceVideoOutUnregisterBuffers", (*video).unregisterBuffers, fw.Full),
		fw.Func2("sceVideoOutGetBufferLabelAddress", (*video).getBufferLabelAddress, fw.Full),

		fw.Func4("sceVideoOutSubmitFlip", (*video).submitFlip, fw.Partial("the window modes wait for the vertical blank")),
		fw.Func2("sceVideoOutSetFlipRate", (*video).setFlipRate, fw.Full),
		fw.Func1("sceVideoOutIsFlipPending", (*video).isFlipPending, fw.Full),
		fw.Func2("sceVideoOutGetFlipStatus", (*video).getFlipStatus, fw.Full),
		fw.Func1("sceVideoOutWaitVblank", (*video).waitVblank, fw.Full),
		fw.Func2("sceVideoOutGetVblankStatus", (*video).getVblankStatus, fw.Full),

		fw.Func3("sceVideoOutAddFlipEvent", addEvent(flipEvent), fw.Full),
		fw.Func2("sceVideoOutDeleteFlipEvent", deleteEvent(flipEvent), fw.Full),
		fw.Func3("sceVideoOutAddVblankEvent", addEvent(vblankEvent), fw.Full),
		fw.Func2("sceVideoOutDeleteVblankEvent", deleteEvent(vblankEvent), fw.Full),
		fw.Func3("sceVideoOutAddPreVblankStartEvent", addEvent(preVblankEvent), fw.Partial("the event comes at the blank, not ahead of it")),
		fw.Func2("sceVideoOutDeletePreVblankStartEvent", deleteEvent(preVblankEvent), fw.Full),
		fw.Func3("sceVideoOutAddOutputModeEvent", addEvent(outputModeEvent), fw.Full),
		fw.Func1("sceVideoOutGetEventId", (*video).getEventID, fw.Full),
		fw.Func2("sceVideoOutGetEventData", (*video).getEventData, fw.Full),
		fw.Func1("sceVideoOutGetEventCount", (*video).getEventCount, fw.Full),

		fw.Func2("sceVideoOutGetOutputStatus", (*video).getOutputStatus, fw.Full),
		fw.Func2("sceVideoOutGetResolutionStatus", (*video).getResolutionStatus, fw.Full),
		fw.Func1("sceVideoOutInitializeOutputOptions", (*video).initializeOutputOptions, fw.Full),
		fw.Func5("sceVideoOutIsOutputSupported", (*video).isOutputSupported, fw.Full),
		fw.Func5("sceVideoOutConfigureOutput", (*video).configureOutput, fw.Partial("119.88 Hz is unavailable")),
		fw.Func2("sceVideoOutColorSettingsSetGamma_", (*video).setGamma, fw.Full),
		fw.Func1("sceVideoOutAdjustColor_", (*video).checkHandle, fw.Stubbed("the gamma is not applied")),
		fw.Func1("sceVideoOutSetWindowModeMargins", (*video).checkHandle, fw.Stubbed("flips have no window")),
		fw.Func1("sceVideoOutLatencyControlWaitBeforeInput", (*video).checkHandle, fw.Stubbed("it does not wait")),
		fw.Func1("sceVideoOutLatencyMeasureSetStartPoint", (*video).checkHandle, fw.Stubbed("latency is not measured")),
	)
}
