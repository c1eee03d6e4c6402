package agc

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/internal/gpu"
)

// fakeDriver knows one video handle.
type fakeDriver struct {
	started  bool
	prepared []gpu.Shader
}

func (*fakeDriver) Reserved() gpu.Address { return 0 }

const videoHandle = 0x4e100200

func (d *fakeDriver) Start()               { d.started = true }
func (d *fakeDriver) Prepare(s gpu.Shader) { d.prepared = append(d.prepared, s) }

func (*fakeDriver) Flip(handle, buffer, mode int32, arg int64) ([gpu.FlipWords]uint32, bool) {
	return [gpu.FlipWords]uint32{uint32(buffer), uint32(mode), uint32(arg)}, handle == videoHandle
}

func (*fakeDriver) RenderWait(handle, buffer int32) ([gpu.RenderWaitWords]uint32, bool) {
	return [gpu.RenderWaitWords]uint32{uint32(buffer)}, handle == videoHandle
}

type rig struct {
	*mt.Module
	t      *testing.T
	driver *fakeDriver
}

func newRig(t *testing.T) *rig {
	driver := &fakeDriver{}
	return &rig{mt.New(t, "libSceAgc", mt.With[gpu.Driver](driver)), t, driver}
}

func (r *rig) newBuffer(words int) buffer {
	bottom := packet(r.Alloc(4 * uint64(words)))
	return mt.In(r.Module, commandBuffer{Bottom: bottom, Top: bottom.Index(words), Up: bottom, Down: bottom.Index(words)})
}

// build calls a builder on a new buffer.
func (r *rig) build(name string, args ...any) (packet, buffer) {
	r.t.Helper()
	b := r.newBuffer(80)
	return packet(r.Call("sceAgc"+strings.TrimPrefix(name, "sceAgc"), append([]any{b}, args...)...).Addr()), b
}

// words spells what a buffer holds, in hex.
func (r *rig) words(b buffer) string {
	var text []string
	for c := mt.Get(r.Module, b); c.Bottom < c.Up; c.Bottom += 4 {
		text = append(text, strconv.FormatUint(uint64(mt.Get(r.Module, c.Bottom)), 16))
	}
	return strings.Join(text, " ")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// The recording calls each builder with three sets of five arguments. Further ones were whatever
// lay on the stack: 0, then 1, then addresses.
var recordedArguments = map[string][]any{
	"a": {0x11111111, 0x22222222, 0x33333333, 0x44444444, 0x55555555},
	"b": {1, 2, 3, 4, 5},
	"c": {0x1111111122222222, 0x3333333344444444, 0, 0, 0},
}

func TestBuildersMatchTheConsole(t *testing.T) {
	table, err := os.ReadFile("testdata/packets.txt")
	if err != nil {
		t.Fatal(err)
	}
	r, whole, partly := newRig(t), 0, 0
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if len(fields) == 0 || fields[0] == "#" {
			continue
		}
		for set := range strings.SplitSeq(fields[1], "") {
			at, b := r.build(fields[0], append(recordedArguments[set], 0, 1, 0, 0, 0, 0)...)
			want, got := fields[2:], strings.Fields(r.words(b))
			null := want[0] == "null"
			if null {
				want = want[1:]
			}
			for i := range min(len(want), len(got)) {
				if want[i] == "?" {
					got[i] = "?"
				}
			}
			equal(t, fields[0]+" "+set, fmt.Sprint(got, at == 0), fmt.Sprint(want, null))
			if !null && at != mt.Get(r.Module, b).Bottom {
				t.Errorf("%s does not return its first word", fields[0])
			}
			if strings.Contains(line, "?") {
				partly++
			} else {
				whole++
			}
		}
	}
	t.Logf("%d rows compared whole, and %d apart from stack leftovers", whole, partly)
}

// Bytes, as a console gives them with no argument and, where there are two figures, for 4 items.
const recordedSizes = `AcbAcquireMem=20 AcbAtomicGds=2c AcbAtomicMem=24 AcbCondExec=14 AcbCopyData=18 AcbDispatchIndirect=10 AcbDmaData=1c,1c
	AcbEventWrite=8 AcbJump=10 AcbPrimeUtcl2=14 AcbQueueEndOfShaderAction=20 AcbRewind=8 AcbWaitOnAddress=38 CbBranch=38 CbCondWrite=24,24
	CbDispatch=14 CbNop=0,10 CbQueueEndOfPipeAction=20 CbSetShRegisterRangeDirect=8,18 CbSetShRegistersDirect=0,30
	CbSetUcRegisterRangeDirect=8,18 CbSetUcRegistersDirect=0,30 DcbAcquireMem=20 DcbAtomicGds=2c DcbAtomicMem=24 DcbBeginOcclusionQuery=10
	DcbCondExec=14 DcbContextStateOp=14 DcbCopyData=18 DcbDispatchIndirect=c DcbDmaData=1c,1c DcbDrawIndexAuto=c DcbDrawIndex=18
	DcbDrawIndexIndirect=14 DcbDrawIndexIndirectMulti=40 DcbDrawIndexMultiInstanced=3c DcbDrawIndexOffset=14 DcbDrawIndirect=14
	DcbDrawIndirectMulti=40 DcbEndOcclusionQuery=10 DcbEventWrite=8 DcbGetLodStats=14 DcbJump=10 DcbPrimeUtcl2=14 DcbQueueEndOfShaderAction=20
	DcbRewind=8 DcbSetBaseDispatchIndirectArgs=10 DcbSetBaseDrawIndirectArgs=10 DcbSetBoolPredicationEnable=10 DcbSetCxRegisterDirect=c
	DcbSetCxRegistersIndirect=14,14 DcbSetIndexBuffer=c DcbSetIndexCount=8 DcbSetIndexIndirectArgs=10 DcbSetIndexSize=c DcbSetNumInstances=8
	DcbSetPredicationDisable=10 DcbSetShRegisterDirect=c DcbSetShRegistersIndirect=14,14 DcbSetUcRegisterDirect=c DcbSetUcRegistersIndirect=14,14
	DcbSetZPassPredicationEnable=10 DcbStallCommandBufferParser=8 DcbWaitOnAddress=38 DcbWriteData=10,20`

func TestSizesMatchTheConsole(t *testing.T) {
	r, rows := newRig(t), 0
	for row := range strings.FieldsSeq(recordedSizes) {
		name, sizes, _ := strings.Cut(row, "=")
		for i, want := range strings.Split(sizes, ",") {
			equal(t, name, fmt.Sprintf("%x", r.Call("sceAgc"+name+"GetSize", 4*i).Uint64()), want)
			rows++
		}
	}
	t.Logf("%d rows", rows)
}

func TestRefillCallback(t *testing.T) {
	r := newRig(t)
	b, next := r.newBuffer(6), mt.Get(r.Module, r.newBuffer(16))
	var asked string
	c := mt.Get(r.Module, b)
	c.Reserved, c.UserData = 2, 77
	c.Refill = r.Callback(func(th *framework.Thread) {
		asked = fmt.Sprint(th.Arg(0) == uint64(b), uint32(th.Arg(1)), th.Arg(2))
		b.Set(th, next)
		th.Return(0xff01) // only the low byte is the bool
	})
	mt.Set(r.Module, b, c)
	r.Call("sceAgcDcbDrawIndexAuto", b, 3, 0)
	equal(t, "asked while there was room", asked, "")
	equal(t, "packet", packet(r.Call("sceAgcDcbSetNumInstances", b, 9).Addr()), next.Bottom)
	equal(t, "the callback's arguments", asked, "true 4 77")
	equal(t, "with no room and no callback", r.Call("sceAgcCbNop", b, 15).Addr(), 0)
	equal(t, "words", r.words(b), "c0002f00 9")
}
