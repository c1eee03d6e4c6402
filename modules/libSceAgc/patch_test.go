package agc

import (
	"strings"
	"testing"

	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

type args = []any

// A patched packet must be the one that its builder, which the recordings check, writes for the new values.
func TestPatchesGiveTheBuildersPackets(t *testing.T) {
	const old, next = 0x11_2233_4400, 0x55_6677_8800
	type change struct {
		export string
		args   args
	}
	cases := []struct {
		builder       string
		before, after args
		changes       []change
	}{
		{"DcbJump", args{1, 2, old, 5}, args{1, 2, next, 9}, []change{{"JumpPatchSetTarget", args{next, 9}}}},
		{"DcbJump", args{0, 2, old, 5}, args{0, 1, next, 9}, []change{{"JumpPatchSetTarget_0300", args{1, next, 9}}}},
		{"CbBranch", args{2, 3, old, 4, 5, 1, old, 6, 2, old, 7}, args{2, 3, old, 4, 5, 1, next, 8, 2, next + 4, 9},
			[]change{{"BranchPatchSetThenTarget", args{next, 8}}, {"BranchPatchSetElseTarget", args{next + 4, 9}}}},
		{"CbBranch", args{2, 3, old, 4, 5, 1, old, 6, 2, old, 7}, args{2, 3, old, 4, 5, 2, next, 8, 0, next + 4, 9},
			[]change{{"BranchPatchSetThenTarget_0300", args{2, next, 8}}, {"BranchPatchSetElseTarget_0300", args{0, next + 4, 9}}}},
		{"DcbCondExec", args{old, 3}, args{next, 3}, []change{{"CondExecPatchSetCommandAddress", args{next}}}},
		{"AcbCondExec", args{old, 3}, args{next, 3}, []change{{"AsyncCondExecPatchSetCommandAddress", args{next}}}},
		{"DcbRewind", args{0}, args{1}, []change{{"RewindPatchSetRewindState", args{1}}}},
		{"DcbDmaData", args{0, 3, 0, old, 3, 0, old, 64, 0, 1, 0}, args{0, 3, 0, next, 3, 0, next + 64, 64, 0, 1, 0},
			[]change{{"DmaDataPatchSetDstAddressOrOffset", args{next}}, {"DmaDataPatchSetSrcAddressOrOffsetOrImmediate", args{next + 64}}}},
		{"DcbWriteData", args{4, 0, old, 0, 0, 0, 1}, args{11, 2, next, 0, 0, 0, 1},
			[]change{{"WriteDataPatchSetAddressOrOffset", args{next}}, {"WriteDataPatchSetCachePolicy", args{2}}, {"WriteDataPatchSetDst", args{11}}}},
		{"CbReleaseMem", args{0x14, 0x70f, 0, 1, old, 2, 1, 0, 0, 2, 3}, args{0x2f, 0x100, 0, 1, next, 2, old, 0, 0, 2, 3}, []change{
			{"QueueEndOfPipeActionPatchAddress", args{next}}, {"QueueEndOfPipeActionPatchData", args{old}},
			{"QueueEndOfPipeActionPatchGcrCntl", args{0x100}}, {"QueueEndOfPipeActionPatchType", args{0x2f}}}},
	}
	for wide := range 2 {
		cases = append(cases, cases[0])
		c := &cases[len(cases)-1]
		c.builder, c.before, c.after = "DcbWaitRegMem", args{wide, 3, 0, 0, old, 1, 2, 160}, args{wide, 5, 0, 0, next, 7, 8, 160}
		c.changes = []change{{"WaitRegMemPatchAddress", args{next}}, {"WaitRegMemPatchReference", args{7}},
			{"WaitRegMemPatchMask", args{8}}, {"WaitRegMemPatchCompareFunction", args{5}}}
	}
	for _, file := range []string{"Cx", "Sh", "Uc"} {
		cases = append(cases, cases[0])
		c, patch := &cases[len(cases)-1], "Set"+file+"RegIndirectPatch"
		c.builder, c.before, c.after = "DcbSet"+file+"RegistersIndirect", args{old, 1}, args{next, 7}
		c.changes = []change{{patch + "SetAddress", args{next}}, {patch + "SetNumRegisters", args{3}}, {patch + "AddRegisters", args{4}}}
	}
	r := newRig(t)
	nop, _ := r.build("CbNop", 16)
	for _, c := range cases {
		at, patched := r.build(c.builder, c.before...)
		for _, change := range c.changes {
			r.returns(0, "sceAgc"+change.export, append(args{at}, change.args...)...)
			r.returns(0x8a6c000c, "sceAgc"+change.export, append(args{nop}, change.args...)...)
		}
		_, built := r.build(c.builder, c.after...)
		equal(t, c.changes[0].export, r.words(patched), r.words(built))
	}
}

func TestLookingInsidePackets(t *testing.T) {
	r := newRig(t)
	first, b := r.build("DcbCondExec", 0x1000, 0)
	data := packet(r.Call("sceAgcCbSetShRegisterRangeDirect", b, 0xc, mt.In[uint32](r.Module, 7, 8), 2).Addr())
	last := packet(r.Call("sceAgcDcbSetNumInstances", b, 9).Addr())
	end := mt.Get(r.Module, b).Up

	r.returns(4, "sceAgcGetPacketSize", data)
	start, whole := mt.Out[packet](r.Module), mt.Out[[2]uint64](r.Module)
	r.returns(0, "sceAgcGetDataPacketPayloadAddress_0090", start, data, 1)
	r.returns(0, "sceAgcGetDataPacketPayloadRange", whole, data, 0)
	equal(t, "values", mt.Get(r.Module, start), data.Index(2))
	equal(t, "body", mt.Get(r.Module, whole), [2]uint64{uint64(data.Index(1)), 12})

	r.returns(0, "sceAgcAsyncCondExecPatchSetEnd", first, last)
	equal(t, "skipped words", mt.Get(r.Module, first.Index(4)), 4)
	r.returns(0, "sceAgcCondExecPatchSetEnd", first, end)
	r.returns(0, "sceAgcSetRangePredication", first, end, 1)
	r.returns(0, "sceAgcSetPacketPredication", first, 0)
	equal(t, "words", r.words(b), "c0032200 1000 0 0 6 c0027601 c 7 8 c0002f01 9")
}

func TestBuildersWithNoRecording(t *testing.T) {
	r := newRig(t)
	list, name := mt.In[uint32](r.Module, 4, 1, 5, 2, 9, 3), r.Copy([]byte("sky\x00"))
	for _, c := range []struct {
		builders string
		args     args
		want     string
	}{
		{"CbSetShRegistersDirect", args{list, 3}, "c0027600 4 1 2 c0017600 9 3"},
		{"CbSetUcRegistersDirect", args{list, 3}, "c0027900 4 1 2 c0017900 9 3"},
		{"DcbPushMarker AcbPushMarker DcbSetMarker AcbSetMarker", args{name}, "c0001000 796b73"},
		{"AcbWriteData", args{2, 0, 0x3_0000_1000, list, 2, 0, 1}, "c0043700 100200 1000 3 4 1"},
		{"DcbSetFlip AcbSetFlip", args{videoHandle, 2, 1, 9}, "2 1 9" + strings.Repeat(" 0", 61)},
		{"DcbWaitUntilSafeForRendering AcbWaitUntilSafeForRendering", args{videoHandle, 2}, "2" + strings.Repeat(" 0", 31)},
		{"DcbSetFlip DcbWaitUntilSafeForRendering", args{1, 2, 1, 9}, ""},
	} {
		for builder := range strings.FieldsSeq(c.builders) {
			_, b := r.build(builder, c.args...)
			equal(t, builder, r.words(b), c.want)
		}
	}
	for op := range 4 {
		_, b := r.build("DcbContextStateOp_0100", op)
		equal(t, "bytes of a context operation", 4*len(strings.Fields(r.words(b))), int(r.Call("sceAgcDcbContextStateOpGetSize", op).Int32()))
	}
	b := r.newBuffer(8)
	r.Call("-KRzWekV120", b, 1, 0, 1)
	equal(t, "index size without packing", r.words(b), "c0017a00 20000243 4401")
}
