package agc

import fw "github.com/caliban-hle/caliban/framework"

// packetSize is how many words a builder writes: a fixed number, and more for each item that it is given.
type packetSize struct{ words, perItem uint32 }

// packetSizes are as recorded on a console. Titles reserve room by them. Each is exported as sceAgc<name>GetSize.
var packetSizes = map[string]packetSize{
	"AcbAcquireMem": {words: 8}, "AcbAtomicGds": {words: 11}, "AcbAtomicMem": {words: 9}, "AcbCondExec": {words: 5},
	"AcbCopyData": {words: 6}, "AcbDispatchIndirect": {words: 4}, "AcbDmaData": {words: 7}, "AcbEventWrite": {words: 2},
	"AcbJump": {words: 4}, "AcbPrimeUtcl2": {words: 5}, "AcbQueueEndOfShaderAction": {words: 8}, "AcbRewind": {words: 2},

	"CbBranch": {words: 14}, "CbCondWrite": {words: 9}, "CbDispatch": {words: 5}, "CbNop": {0, 1}, "CbQueueEndOfPipeAction": {words: 8},
	"CbSetShRegisterRangeDirect": {2, 1}, "CbSetShRegistersDirect": {0, 3}, "CbSetUcRegisterRangeDirect": {2, 1}, "CbSetUcRegistersDirect": {0, 3},

	"DcbAcquireMem": {words: 8}, "DcbAtomicGds": {words: 11}, "DcbAtomicMem": {words: 9}, "DcbCondExec": {words: 5}, "DcbCopyData": {words: 6},
	"DcbBeginOcclusionQuery": {words: 4}, "DcbEndOcclusionQuery": {words: 4}, "DcbDispatchIndirect": {words: 3}, "DcbDmaData": {words: 7},
	"DcbDrawIndex": {words: 6}, "DcbDrawIndexAuto": {words: 3}, "DcbDrawIndexIndirect": {words: 5}, "DcbDrawIndexIndirectMulti": {words: 16},
	"DcbDrawIndexMultiInstanced": {words: 15}, "DcbDrawIndexOffset": {words: 5}, "DcbDrawIndirect": {words: 5}, "DcbDrawIndirectMulti": {words: 16},
	"DcbGetLodStats": {words: 5}, "DcbJump": {words: 4}, "DcbPrimeUtcl2": {words: 5}, "DcbQueueEndOfShaderAction": {words: 8}, "DcbRewind": {words: 2},
	"DcbSetBaseDispatchIndirectArgs": {words: 4}, "DcbSetBaseDrawIndirectArgs": {words: 4},
	"DcbSetBoolPredicationEnable": {words: 4}, "DcbSetPredicationDisable": {words: 4}, "DcbSetZPassPredicationEnable": {words: 4},
	"DcbSetCxRegisterDirect": {words: 3}, "DcbSetShRegisterDirect": {words: 3}, "DcbSetUcRegisterDirect": {words: 3},
	"DcbSetCxRegistersIndirect": {words: 5}, "DcbSetShRegistersIndirect": {words: 5}, "DcbSetUcRegistersIndirect": {words: 5},
	"DcbSetIndexBuffer": {words: 3}, "DcbSetIndexCount": {words: 2}, "DcbSetIndexIndirectArgs": {words: 4}, "DcbSetIndexSize": {words: 3},
	"DcbSetNumInstances": {words: 2}, "DcbStallCommandBufferParser": {words: 2}, "DcbWriteData": {4, 1},
}

func sizeExports() (rows []fw.Export[*agc]) {
	for name, size := range packetSizes {
		rows = append(rows, fw.Func1("sceAgc"+name+"GetSize", size.bytes, fw.Full))
	}
	return rows
}

func (s packetSize) bytes(_ *agc, _ thread, items uint32) uint32 {
	return 4 * (s.words + s.perItem*items)
}
