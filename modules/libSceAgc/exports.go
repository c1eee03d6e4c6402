package agc

import (
	"slices"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu/defaults"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

var (
	notExecuted  = fw.Partial("the packet is the console's, but the driver stops at it")
	noQueries    = fw.Partial("the driver stops at the forms that use occlusion queries")
	ownText      = fw.Partial("the text goes in a NOP, since the console's packets for it are not recorded")
	resetContext = fw.Partial("of the parts that a title can name, only the context registers are reset")
	noAtomicDMA  = fw.Partial("it stops the title if the source is an atomic's returned value")
)

const noWorkloads = "workload streams cannot be registered, so it returns null as for an unknown stream"

func init() {
	fw.Register("libSceAgc", newAgc, slices.Concat(sizeExports(), cx.exports("Cx"), sh.exports("Sh"), uc.exports("Uc"), []fw.Export[*agc]{
		fw.Func0("sceAgcInit", (*agc).init, fw.Full),
		fw.Func0("sceAgcInit_0090", (*agc).init, fw.Full),
		fw.Func1("sceAgcGetIsTrinityMode", (*agc).isTrinityMode, fw.Full),
		fw.Func0("sceAgcSuspendPoint", func(*agc, thread) status { return ok }, fw.Full), // nothing ever suspends the title
		fw.Func0("sceAgcGetRegisterDefaults", currentDefaults(defaults.Public), fw.Full),
		fw.Func0("sceAgcGetRegisterDefaultsInternal", currentDefaults(defaults.Internal), fw.Partial("the layout of its keys is taken to be the public table's")),
		fw.Func1("sceAgcGetRegisterDefaults2", versionedDefaults(defaults.Public), fw.Full),
		fw.Func1("sceAgcGetRegisterDefaults2Internal", versionedDefaults(defaults.Internal), fw.Full),
		fw.Func2("sceAgcSetStaticBuffer", (*agc).setStaticBuffer, fw.Full),
		fw.Func2("sceAgcGetStaticBuffer", (*agc).getStaticBuffer, fw.Full),
		fw.Func2("", (*agc).setStaticWord, fw.Full).WithNID("86rJnbZUpr4"),
		fw.Func2("", (*agc).getStaticWord, fw.Full).WithNID("NbiQSQ-UL+M"),

		fw.Func3("sceAgcCreateShader", (*agc).createShader, fw.Full),
		fw.Func3("sceAgcGetFusedShaderSize", (*agc).fusedSize, fw.Full),
		fw.Func3("sceAgcGetFusedShaderSize_0080", (*agc).fusedSize, fw.Full),
		fw.Func4("sceAgcFuseShaderHalves", fuse(true), fw.Full),
		fw.Func4("sceAgcFuseShaderHalves_0200", fuse(false), fw.Full),
		fw.Func6("sceAgcLinkShaders", (*agc).linkShaders, fw.Full),
		fw.Func5("sceAgcCreatePrimState", (*agc).createPrimState, fw.Full),
		fw.Func3("sceAgcUpdatePrimState", (*agc).updatePrimState, fw.Full),
		fw.Func3("sceAgcCreateInterpolantMapping", interpolantMapping(false), fw.Full),
		fw.Func3("sceAgcCreateInterpolantMapping_0100", interpolantMapping(false), fw.Full),
		fw.Func3("sceAgcCreateInterpolantMapping_10000", interpolantMapping(true), fw.Full),

		fw.Func4("sceAgcCbSetShRegisterRangeDirect", sh.setRange, fw.Full),
		fw.Func4("sceAgcCbSetUcRegisterRangeDirect", uc.setRange, fw.Full),
		fw.Func3("sceAgcCbSetShRegistersDirect", sh.setList, fw.Full),
		fw.Func3("sceAgcCbSetUcRegistersDirect", uc.setList, fw.Full),
		fw.Func2("sceAgcDcbSetCfRegisterDirect", cf.setOne, fw.Full),
		fw.Func2("sceAgcDcbClearState", (*agc).clearState, fw.Full),
		fw.Func2("sceAgcDcbContextStateOp", (*agc).contextStateOp, fw.Full),
		fw.Func2("sceAgcDcbContextStateOp_0100", (*agc).contextStateOp0100, fw.Partial("a NOP stands for the packets that save the context in the driver's memory")),
		fw.Func1("sceAgcDcbContextStateOpGetSize", (*agc).contextStateOpSize, fw.Full),
		fw.Func3("sceAgcDcbResetQueue", (*agc).dcbResetQueue, resetContext),
		fw.Func3("sceAgcAcbResetQueue", (*agc).acbResetQueue, fw.Stubbed("it writes the console's markers, but resets no register")),
		fw.Stub[*agc]("sceAgcAcbInitializeDefaultHardwareState", 0, "it writes nothing and returns null, which is all that a console was seen to do"),

		fw.Func3("sceAgcDcbDrawIndexAuto", (*agc).drawIndexAuto, fw.Full),
		fw.Func4("sceAgcDcbDrawIndex", (*agc).drawIndex, fw.Full),
		fw.Func4("sceAgcDcbDrawIndexOffset", (*agc).drawIndexOffset, fw.Full),
		fw.Func3("sceAgcDcbDrawIndirect", (*agc).drawIndirect, fw.Full),
		fw.Func3("sceAgcDcbDrawIndexIndirect", (*agc).drawIndexIndirect, fw.Full),
		fw.Func7("sceAgcDcbDrawIndirectMulti", (*agc).drawIndirectMulti, fw.Full),
		fw.Func7("sceAgcDcbDrawIndexIndirectMulti", (*agc).drawIndexIndirectMulti, fw.Full),
		fw.Func6("sceAgcDcbDrawIndexMultiInstanced", (*agc).drawIndexMultiInstanced, notExecuted),
		fw.Func2("sceAgcDcbSetIndexBuffer", (*agc).setIndexBuffer, fw.Full),
		fw.Func2("sceAgcDcbSetIndexCount", (*agc).setIndexCount, fw.Full),
		fw.Func3("sceAgcDcbSetIndexSize", (*agc).setIndexSize, fw.Full),
		fw.Func4("", (*agc).setIndexSizeAndPacking, fw.Full).WithNID("-KRzWekV120"),
		fw.Func3("sceAgcDcbSetIndexIndirectArgs", (*agc).setIndexIndirectArgs, notExecuted),
		fw.Func2("sceAgcDcbSetNumInstances", (*agc).setNumInstances, fw.Full),
		fw.Func3("sceAgcDcbSetBaseIndirectArgs", (*agc).setBaseIndirectArgs, fw.Full),
		fw.Func5("sceAgcCbDispatch", (*agc).dispatch, fw.Full),
		fw.Func3("sceAgcDcbDispatchIndirect", (*agc).dcbDispatchIndirect, fw.Full),
		fw.Func3("sceAgcAcbDispatchIndirect", (*agc).acbDispatchIndirect, fw.Full),
		fw.Func8("sceAgcDcbGetLodStats", (*agc).getLodStats, notExecuted),

		fw.Func2("sceAgcCbNop", (*agc).nop, fw.Full),
		fw.Func5("sceAgcDcbJump", (*agc).dcbJump, fw.Full),
		fw.Func4("sceAgcAcbJump", (*agc).acbJump, fw.Full),
		fw.Func12("sceAgcCbBranch", (*agc).branch, fw.Full),
		fw.Func3("sceAgcDcbCondExec", (*agc).condExec, fw.Full),
		fw.Func3("sceAgcAcbCondExec", (*agc).condExec, fw.Full),
		fw.Func5("sceAgcDcbSetPredication", (*agc).setPredication, noQueries),
		fw.Func2("sceAgcDcbRewind", (*agc).rewind, fw.Full),
		fw.Func2("sceAgcAcbRewind", (*agc).rewind, fw.Full),
		fw.Func1("sceAgcDcbStallCommandBufferParser", (*agc).stallParser, fw.Full),
		fw.Func5("sceAgcDcbPrimeUtcl2", graphics.primeUtcl2, fw.Full),
		fw.Func5("sceAgcAcbPrimeUtcl2", compute.primeUtcl2, fw.Full),
		fw.Func2("sceAgcDcbPushMarker", (*agc).textMarker, ownText),
		fw.Func2("sceAgcAcbPushMarker", (*agc).textMarker, ownText),
		fw.Func2("sceAgcDcbSetMarker", (*agc).textMarker, ownText),
		fw.Func2("sceAgcAcbSetMarker", (*agc).textMarker, ownText),
		fw.Func1("sceAgcDcbPopMarker", graphics.popMarker, fw.Full),
		fw.Func1("sceAgcAcbPopMarker", compute.popMarker, fw.Full),
		fw.Func5("sceAgcDcbSetFlip", (*agc).setFlip, fw.Full),
		fw.Func5("sceAgcAcbSetFlip", (*agc).setFlip, fw.Partial("it writes the graphics queue's packets")),
		fw.Func3("sceAgcDcbWaitUntilSafeForRendering", (*agc).waitUntilSafe, fw.Full),
		fw.Func3("sceAgcAcbWaitUntilSafeForRendering", (*agc).waitUntilSafe, fw.Partial("it writes the graphics queue's packets")),
		fw.Stub[*agc]("sceAgcDcbSetWorkloadsActive", 0, noWorkloads),
		fw.Stub[*agc]("sceAgcAcbSetWorkloadsActive", 0, noWorkloads),
		fw.Stub[*agc]("sceAgcDcbSetWorkloadComplete", 0, noWorkloads),
		fw.Stub[*agc]("sceAgcAcbSetWorkloadComplete", 0, noWorkloads),
		fw.Stub[*agc]("sceAgcDcbSetWorkloadStreamInactive", 0, noWorkloads),
		fw.Stub[*agc]("sceAgcAcbSetWorkloadStreamInactive", 0, noWorkloads),

		fw.Func8("sceAgcDcbWriteData", (*agc).dcbWriteData, fw.Full),
		fw.Func8("sceAgcAcbWriteData", (*agc).acbWriteData, fw.Full),
		fw.Func9("sceAgcDcbCopyData", (*agc).dcbCopyData, fw.Full),
		fw.Func9("sceAgcAcbCopyData", (*agc).acbCopyData, fw.Full),
		fw.Func12("sceAgcDcbDmaData", (*agc).dcbDmaData, noAtomicDMA),
		fw.Func10("sceAgcAcbDmaData", (*agc).acbDmaData, noAtomicDMA),
		fw.Func9("sceAgcDcbAtomicMem", (*agc).dcbAtomicMem, fw.Full),
		fw.Func8("sceAgcAcbAtomicMem", (*agc).acbAtomicMem, fw.Full),
		fw.Unimplemented[*agc]("sceAgcDcbAtomicGds", "its recordings pass too few arguments to show the packet's fields"),
		fw.Unimplemented[*agc]("sceAgcAcbAtomicGds", "its recordings pass too few arguments to show the packet's fields"),
		fw.Func8("sceAgcCbCondWrite", (*agc).condWrite, fw.Full),

		fw.Func7("sceAgcDcbAcquireMem", (*agc).dcbAcquireMem, fw.Full),
		fw.Func5("sceAgcAcbAcquireMem", (*agc).acbAcquireMem, fw.Full),
		fw.Func12("sceAgcCbReleaseMem", (*agc).releaseMem, fw.Full),
		fw.Func3("sceAgcDcbEventWrite", graphics.eventWrite, noQueries),
		fw.Func3("sceAgcAcbEventWrite", compute.eventWrite, fw.Full),
		fw.Func1("sceAgcDcbEventWriteGetSize", (*agc).dcbEventWriteSize, fw.Full),
		fw.Func9("sceAgcDcbWaitRegMem", (*agc).dcbWaitRegMem, fw.Full),
		fw.Func8("sceAgcAcbWaitRegMem", (*agc).acbWaitRegMem, fw.Full),
		fw.Func1("sceAgcDcbWaitOnAddressGetSize", (*agc).waitSize, fw.Full),
		fw.Func1("sceAgcAcbWaitOnAddressGetSize", (*agc).waitSize, fw.Full),
		fw.Func5("sceAgcCbMemSemaphore", (*agc).cbMemSemaphore, fw.Full),
		fw.Func5("sceAgcDcbMemSemaphore", (*agc).memSemaphore, fw.Full),
		fw.Func5("sceAgcAcbMemSemaphore", (*agc).memSemaphore, fw.Full),

		fw.Func1("sceAgcGetPacketSize", (*agc).packetWords, fw.Full),
		fw.Func3("sceAgcGetDataPacketPayloadAddress_0090", (*agc).payloadAddress, fw.Full),
		fw.Func3("sceAgcGetDataPacketPayloadRange", (*agc).payloadRange, fw.Full),
		fw.Func2("sceAgcSetPacketPredication", (*agc).setPacketPredication, fw.Full),
		fw.Func3("sceAgcSetRangePredication", (*agc).setRangePredication, fw.Full),
		fw.Func3("sceAgcJumpPatchSetTarget", jumpTarget.set, fw.Full),
		fw.Func4("sceAgcJumpPatchSetTarget_0300", jumpTarget.setWithCache, fw.Full),
		fw.Func3("sceAgcBranchPatchSetThenTarget", thenTarget.set, fw.Full),
		fw.Func4("sceAgcBranchPatchSetThenTarget_0300", thenTarget.setWithCache, fw.Full),
		fw.Func3("sceAgcBranchPatchSetElseTarget", elseTarget.set, fw.Full),
		fw.Func4("sceAgcBranchPatchSetElseTarget_0300", elseTarget.setWithCache, fw.Full),
		fw.Func2("sceAgcCondExecPatchSetCommandAddress", patch(pm4.CondExec, wideAt(0, 3)), fw.Full),
		fw.Func2("sceAgcAsyncCondExecPatchSetCommandAddress", patch(pm4.CondExec, wideAt(0, 3)), fw.Full),
		fw.Func2("sceAgcCondExecPatchSetEnd", (*agc).patchCondExecEnd, fw.Full),
		fw.Func2("sceAgcAsyncCondExecPatchSetEnd", (*agc).patchCondExecEnd, fw.Full),
		fw.Func2("sceAgcRewindPatchSetRewindState", patch(pm4.Rewind, bitsAt(0, 31, 1)), fw.Full),
		fw.Func2("sceAgcDmaDataPatchSetSrcAddressOrOffsetOrImmediate", patch(pm4.DMAData, wideAt(1, 0)), fw.Full),
		fw.Func2("sceAgcDmaDataPatchSetDstAddressOrOffset", patch(pm4.DMAData, wideAt(3, 0)), fw.Full),
		fw.Func2("sceAgcWriteDataPatchSetAddressOrOffset", patch(pm4.WriteData, wideAt(1, 0)), fw.Full),
		fw.Func2("sceAgcWriteDataPatchSetCachePolicy", patch(pm4.WriteData, bitsAt(0, 25, 2)), fw.Full),
		fw.Func2("sceAgcWriteDataPatchSetDst", patch(pm4.WriteData, setWriteTarget), fw.Full),
		fw.Func2("sceAgcQueueEndOfPipeActionPatchAddress", patch(pm4.ReleaseMem, wideAt(2, 3)), fw.Full),
		fw.Func2("sceAgcQueueEndOfPipeActionPatchData", patch(pm4.ReleaseMem, wideAt(4, 0)), fw.Full),
		fw.Func2("sceAgcQueueEndOfPipeActionPatchGcrCntl", patch(pm4.ReleaseMem, setReleaseCaches), fw.Full),
		fw.Func2("sceAgcQueueEndOfPipeActionPatchType", patch(pm4.ReleaseMem, setReleaseEvent), fw.Full),
		fw.Func2("sceAgcWaitRegMemPatchAddress", patchWait(setWaitAddress), fw.Full),
		fw.Func2("sceAgcWaitRegMemPatchReference", patchWait(setWaitReference), fw.Full),
		fw.Func2("sceAgcWaitRegMemPatchMask", patchWait(setWaitMask), fw.Full),
		fw.Func2("sceAgcWaitRegMemPatchCompareFunction", patchWait(setWaitTest), fw.Full),
	})...)
}

// exports are the functions that the context, shader and user-config files each have.
func (f registerFile) exports(name string) []fw.Export[*agc] {
	return []fw.Export[*agc]{
		fw.Func2("sceAgcDcbSet"+name+"RegisterDirect", f.setOne, fw.Full),
		fw.Func3("sceAgcDcbSet"+name+"RegistersIndirect", f.setIndirect, fw.Full),
		fw.Func2("sceAgcSet"+name+"RegIndirectPatchSetAddress", patch(f.load, wideAt(0, 3)), fw.Full),
		fw.Func2("sceAgcSet"+name+"RegIndirectPatchSetNumRegisters", patch(f.load, bitsAt(3, 0, 14)), fw.Full),
		fw.Func2("sceAgcSet"+name+"RegIndirectPatchAddRegisters", patch(f.load, addRegisters), fw.Full),
	}
}
