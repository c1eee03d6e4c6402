package agcdriver

import (
	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu"
)

// Resources are registered for the debugger of a development console. A retail one refuses every such call.
const errNoDebugger = 0x8a6c9018

func init() {
	refuse := func(name string) fw.Export[*driver] {
		return fw.Func0(name, func(*driver, thread) status { return errNoDebugger }, fw.Full)
	}
	mostPackets := fw.Partial("it stops at occlusion queries, stream output and the other limits in docs/agc.md and docs/graphics.md")
	everyQueue := fw.Partial("an event fires for the interrupts of every queue, whatever its id")
	anyRing := fw.Partial("the error codes for bad values are not known")
	fw.Register(library, newDriver,
		fw.Provides(func(d *driver) gpu.Driver { return d }),

		fw.Func1("sceAgcDriverSubmitDcb", (*driver).submitDcb, mostPackets),
		fw.Func3("sceAgcDriverSubmitMultiDcbs", (*driver).submitMultiDcbs, mostPackets),
		fw.Func2("sceAgcDriverSubmitAcb", (*driver).submitAcb, mostPackets),
		fw.Func4("sceAgcDriverSubmitMultiAcbs", (*driver).submitMultiAcbs, mostPackets),
		fw.Func0("sceAgcDriverGetWaitRenderingPacketSizeInDwords", func(*driver, thread) uint32 { return gpu.RenderWaitWords }, fw.Full),
		fw.Func5("sceAgcDriverWaitUntilSafeForRendering", (*driver).writeRenderWait, fw.Full),
		fw.Func2("sceAgcDriverGetReservedDmemForAgc", (*driver).reservedForAgc, fw.Full),

		fw.Func3("sceAgcDriverAddEqEvent", (*driver).addEvent, everyQueue),
		fw.Func2("sceAgcDriverDeleteEqEvent", (*driver).deleteEvent, fw.Full),
		fw.Func1("sceAgcDriverGetEqEventType", (*driver).eventType, fw.Full),
		fw.Func1("sceAgcDriverGetEqContextId", (*driver).eventContext, fw.Full),

		fw.Func2("sceAgcDriverSetTFRing", (*driver).setFactorRing, anyRing),
		fw.Func2("sceAgcDriverGetTFRing", (*driver).factorRing, fw.Full),
		fw.Func2("sceAgcDriverSetHsOffchipParam", (*driver).setOffchip, anyRing),
		fw.Func2("sceAgcDriverGetHsOffchipParam", (*driver).offchip, fw.Full),

		fw.Func0("sceAgcDriverIsCaptureInProgress", func(*driver, thread) bool { return false }, fw.Full),
		fw.Func1("sceAgcDriverQueryResourceRegistrationUserMemoryRequirements", (*driver).registrationMemory, fw.Full),
		refuse("sceAgcDriverInitResourceRegistration"),
		refuse("sceAgcDriverGetResourceRegistrationMaxNameLength"),
		refuse("sceAgcDriverGetDefaultOwner"),
		refuse("sceAgcDriverRegisterDefaultOwner"),
		refuse("sceAgcDriverRegisterOwner"),
		refuse("sceAgcDriverRegisterResource"),
		refuse("sceAgcDriverUnregisterResource"),
		refuse("sceAgcDriverUnregisterOwnerAndResources"),
		refuse("sceAgcDriverUnregisterAllResourcesForOwner"),
	)
}

// registrationMemory writes a size even as it refuses, because titles allocate that much without looking at the status.
func (*driver) registrationMemory(t thread, size fw.Ptr[uint64]) status {
	size.Store(t, 0)
	return errNoDebugger
}
