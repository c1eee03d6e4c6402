// Package pad is libScePad: up to four controllers, the first of which the keyboard also drives.
// It needs only the services that plugins get.
package pad

import fw "github.com/caliban-hle/caliban/framework"

const library = "libScePad"

func init() {
	fw.Register(library, newPads,
		fw.Func0("scePadInit", (*pads).initialize, fw.Full),
		fw.Func4("scePadOpen", (*pads).open, fw.Full),
		fw.Func4("scePadOpenExt", (*pads).open, fw.Partial("no special controller is ever connected")),
		fw.Func3("scePadGetHandle", (*pads).getHandle, fw.Full),
		fw.Func1("scePadClose", (*pads).close, fw.Full),

		fw.Func2("scePadReadState", (*pads).readState, fw.Full),
		fw.Func3("scePadRead", (*pads).read, fw.Partial("it returns the latest sample alone")),
		fw.Func2("scePadGetControllerInformation", (*pads).getInformation, fw.Full),
		fw.Func2("scePadGetExtControllerInformation", (*pads).getExtendedInformation, fw.Partial("every controller is a standard one")),
		fw.Func2("scePadDeviceClassGetExtendedInformation", (*pads).getClassInformation, fw.Partial("every controller is a standard one")),
		fw.Func3("scePadDeviceClassParseData", (*pads).parseClassData, fw.Partial("every controller is a standard one")),

		fw.Func2("scePadSetMotionSensorState", (*pads).setMotionSensor, fw.Full),
		fw.Func2("scePadSetTiltCorrectionState", (*pads).setTiltCorrection, fw.Full),
		fw.Func2("scePadSetAngularVelocityDeadbandState", (*pads).setDeadband, fw.Full),
		fw.Func1("scePadResetOrientation", (*pads).resetOrientation, fw.Full),

		fw.Func2("scePadSetVibration", (*pads).setVibration, fw.Full),
		fw.Func2("scePadSetVibrationMode", (*pads).setVibrationMode, fw.Partial("both modes drive the motors as the compatible one does")),
		fw.Func2("scePadSetLightBar", (*pads).setLightBar, fw.Full),
		fw.Func1("scePadResetLightBar", (*pads).resetLightBar, fw.Full),
		fw.Func2("scePadSetTriggerEffect", (*pads).setTriggerEffect, fw.Partial("values beyond their range are clamped, not refused")),
		fw.Func2("scePadGetTriggerEffectState", (*pads).getTriggerEffectState, fw.Partial("the state follows from the trigger's travel, and is not read from the controller")),
		fw.Stub[*pads]("scePadSetVibrationTriggerEffectWeakWhileEmbeddedMicInUse", 0, "there is no microphone"),
	)
}
