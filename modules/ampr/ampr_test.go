package ampr_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/moduletest"
	_ "github.com/caliban-hle/caliban/modules/ampr"
	_ "github.com/caliban-hle/caliban/modules/libkernel"
)

const (
	page                           = 0x4000
	failed, eperm, enoent, esrch   = 0xffffffff, 0x80020001, 0x80020002, 0x80020003
	efault, ebusy, einval, eagain  = 0x8002000e, 0x80020010, 0x80020016, 0x80020023
	common, apr, amm, measure, sys = "sceAmprCommandBuffer", "sceAmprAprCommandBuffer", "sceAmprAmm", "sceAmprMeasureCommandSize", "sceKernelApr"
)

type rig struct {
	*moduletest.Module
	*testing.T
}

func newRig(t *testing.T) rig {
	m := moduletest.New(t, "libSceAmpr")
	if err := os.WriteFile(filepath.Join(moduletest.Need[framework.Title](m).Dir, "pack"), []byte("0123456789"), 0o666); err != nil {
		t.Fatal(err)
	}
	return rig{m, t}
}

func (r rig) call(want uint32, export string, args ...any) {
	r.Helper()
	if got := r.Call(export, args...).Uint32(); got != want {
		r.Fatalf("%s = %#x, not %#x", export, got, want)
	}
}

func holds[T comparable](r rig, a framework.Addr, want T) {
	r.Helper()
	if got := moduletest.Get(r.Module, framework.Ptr[T](a)); got != want {
		r.Errorf("memory holds %#v, not %#v", got, want)
	}
}

func (r rig) word(a framework.Addr) uint64 { return moduletest.Get(r.Module, framework.Ptr[uint64](a)) }
func (r rig) zero() framework.Addr         { return r.Copy(make([]byte, 8)) }

func (r rig) paths(names ...string) framework.Ptr[framework.Addr] {
	var list []framework.Addr
	for _, name := range names {
		list = append(list, r.Copy(append([]byte(name), 0)))
	}
	return moduletest.In(r.Module, list...)
}

func (r rig) pack() uint64 {
	id := r.zero()
	r.call(0, sys+"ResolveFilepathsToIds", r.paths("/app0/pack"), 1, id, nil)
	return r.word(id)
}

func (r rig) buffer(size uint64) framework.Addr {
	r.Helper()
	cb := r.Alloc(0x28)
	r.call(0, common+"Constructor", cb)
	r.call(0, apr+"Constructor", cb, cb+0x18, cb+0x20)
	r.call(0, common+"SetBuffer", cb, r.Alloc(size), size)
	return cb
}

// add records a command, which must take the room that its measure says, and no more than in KytyPS5.
func (r rig) add(cb framework.Addr, most uint32, measured string, measureArgs []any, export string, args ...any) {
	r.Helper()
	size, before := r.Call(measured, measureArgs...).Uint32(), r.Call(common+"GetCurrentOffset", cb).Uint32()
	r.call(0, export, append([]any{cb}, args...)...)
	r.call(before+size, common+"GetCurrentOffset", cb)
	if size > most {
		r.Errorf("%s takes %d bytes", export, size)
	}
}

func (r rig) submit(cb framework.Addr, priority int) uint64 {
	id := r.zero()
	r.call(0, sys+"SubmitCommandBufferAndGetId", cb, priority, id)
	return r.word(id)
}

func TestResolve(t *testing.T) {
	r := newRig(t)
	id, ids, sizes, index := uint32(r.pack()), r.Alloc(8), r.Alloc(16), r.Alloc(4)
	r.call(failed, sys+"ResolveFilepathsToIdsAndFileSizes", r.paths("/app0/pack", "/app0/none"), 2, ids, sizes, index)
	if r.Errno() != framework.ENOENT {
		t.Errorf("errno is %v", r.Errno())
	}
	holds(r, ids, [2]uint32{id, 0xffffffff})
	holds(r, sizes, [2]uint64{10, 0})
	holds(r, index, uint32(1))
	r.call(0, sys+"ResolveFilepathsWithPrefixToIds", "/app0/", r.paths("pack"), 1, ids+4, nil)
	r.call(0, sys+"ResolveFilepathsWithPrefixToIdsAndFileSizes", "/app0/", r.paths("PACK"), 1, ids, sizes+8, nil)
	holds(r, ids+4, id)
	holds(r, sizes+8, uint64(10))
	size, stat := r.Alloc(8), r.Alloc(120)
	r.call(0, sys+"GetFileSize", id, size)
	r.call(0, sys+"GetFileStat", id, stat)
	holds(r, size, uint64(10))
	holds(r, stat+72, uint64(10))
	r.call(failed, sys+"GetFileSize", 999, size)
}

func TestBufferObject(t *testing.T) {
	r := newRig(t)
	cb, base := r.buffer(20), r.Alloc(64)
	r.call(ebusy, common+"SetBuffer", cb, base, 64)
	r.call(einval, apr+"ReadFileScatter", cb, 0, 0, base, 1)
	r.call(einval, apr+"ReadFile", cb, 0, 0, 1, base, 0, 0)
	r.call(einval, common+"WriteAddress_04_00", cb, base+4, 1, 0)
	r.call(0, apr+"ReadFile", cb, 0, 0, 1, base, 1<<32, 0)
	r.call(ebusy, apr+"ResetGatherScatterState", cb, 0, 0)
	r.call(1, common+"GetNumCommands", cb)
	r.call(0, common+"Reset", cb)
	r.call(0, common+"GetNumCommands", cb)
	r.call(20, common+"GetSize", cb)
	r.call(r.Call(common+"GetBufferBaseAddress", cb).Uint32(), common+"ClearBuffer", cb)
	r.call(eperm, common+"Reset", cb)
	r.call(0, common+"SetBuffer", cb, base, 64)
	for _, export := range []string{amm + "CommandBufferConstructor", amm + "CommandBufferDestructor", apr + "Destructor", common + "Destructor"} {
		r.call(0, export, cb)
	}
}

func TestReads(t *testing.T) {
	r := newRig(t)
	cb, out, label, result, id := r.buffer(256), r.Copy([]byte("............")), r.zero(), r.Alloc(8), r.zero()
	r.add(cb, 0x14, measure+"ReadFile", nil, apr+"ReadFile", 0, 0, r.pack(), out, 2, 1)
	r.add(cb, 0x08, measure+"ReadFileGather", []any{1, 5}, apr+"ReadFileGather", 0, 0, 1, 5)
	r.add(cb, 0x0c, measure+"ReadFileScatter", nil, apr+"ReadFileScatter", 0, 0, out+4, 2)
	r.add(cb, 0x10, measure+"ReadFileGatherScatter", nil, apr+"ReadFileGatherScatter", 0, 0, out+8, 3, 8)
	r.add(cb, 0x0c, measure+"ReadFileGather", []any{1, 1 << 32}, apr+"ReadFileGather", 0, 0, 1, 1<<32)
	r.add(cb, 0x04, measure+"ResetGatherScatterState", nil, apr+"ResetGatherScatterState", 0, 0)
	r.call(einval, apr+"ReadFileGather", cb, 0, 0, 1, 0)
	bad := r.Call(common+"GetCurrentOffset", cb).Uint32()
	r.call(0, apr+"ReadFile", cb, 0, 0, r.pack(), moduletest.Unmapped, 1, 0)
	r.add(cb, 0x20, measure+"WriteAddressOnCompletion", nil, common+"WriteAddressOnCompletion", label, 1<<40)
	since := r.Process.Space().Watch(out, 12)
	r.call(0, sys+"SubmitCommandBufferAndGetResult", cb, 1, result, id)
	r.call(0, sys+"WaitCommandBuffer", r.word(id))
	holds(r, out, [12]byte([]byte("125.67..89..")))
	holds(r, label, uint64(1<<40))
	holds(r, result, [2]uint32{efault, bad})
	if !r.Process.Space().Changed(out, 12, since) {
		t.Error("a watcher missed the read")
	}
	r.call(failed, sys+"WaitCommandBuffer", 999)
}

func TestAWaitHoldsUpOnlyItsQueue(t *testing.T) {
	r := newRig(t)
	waiter, behind, releaser, gate, label := r.buffer(64), r.buffer(64), r.buffer(64), r.zero(), r.zero()
	r.add(waiter, 0x20, measure+"WaitOnAddress_04_00", nil, common+"WaitOnAddress_04_00", gate, 4, 1, 0) // until it is greater
	r.add(behind, 0x20, measure+"WriteAddress_04_00", nil, common+"WriteAddress_04_00", label, 1, 0)
	r.call(0, common+"WriteAddressOnCompletion", releaser, gate, 5)
	r.call(0, sys+"SubmitCommandBuffer", waiter, 1)
	waiting := r.NewThread("waiter").Start(sys+"WaitCommandBuffer", r.submit(behind, 1)).Blocked()
	holds(r, label, uint64(0))
	r.submit(releaser, 2)
	waiting.Wait()
	holds(r, label, uint64(1))

	r.call(0, common+"WaitOnAddress_04_00", waiter, gate, 6, 0, 0) // never true: the run must end all the same
	r.submit(waiter, 1)
}

func TestEachCompletionIsDelivered(t *testing.T) {
	r := newRig(t)
	cb, handle, events, count := r.buffer(64), r.zero(), r.Alloc(4*32), r.Alloc(4)
	r.call(0, "sceKernelCreateEqueue", handle, "apr")
	q := r.word(handle)
	r.call(0, "sceKernelAddAmprEvent", q, 7, 0x77)
	r.call(0, "sceKernelAddAmprSystemEvent", q, 8, 0)
	r.add(cb, 0x20, measure+"WriteKernelEventQueueOnCompletion", nil, common+"WriteKernelEventQueueOnCompletion", q, 7, 100)
	r.add(cb, 0x20, measure+"WriteKernelEventQueue_04_00", nil, common+"WriteKernelEventQueue_04_00", q, 7, 200, 0)
	r.call(0, sys+"WaitCommandBuffer", r.submit(cb, 0))
	r.call(0, "sceKernelWaitEqueue", q, events, 4, count, nil)
	holds(r, count, int32(2))
	holds(r, events, uint64(7))
	holds(r, events+8, int16(-25))
	holds(r, events+16, [2]uint64{100, 0x77})
	holds(r, events+32+16, [2]uint64{200, 0x77})
	r.call(0, "sceKernelDeleteAmprEvent", q, 7)
	r.call(0, "sceKernelDeleteAmprSystemEvent", q, 8)
	r.call(enoent, "sceKernelDeleteAmprEvent", q, 7)
}

func TestMapping(t *testing.T) {
	r := newRig(t)
	first, auto, direct, result, id := r.zero(), r.zero(), r.zero(), r.Alloc(4), r.zero()
	r.Call(amm+"GetVirtualAddressRanges", first, nil, nil, nil)
	r.call(0, amm+"GiveDirectMemory", 0, 1<<30, 2*page, 0, 1, auto)
	r.call(0, amm+"GiveDirectMemory", 0, 1<<30, page, 0, 0, direct)
	a, cb := framework.Addr(r.word(first)), r.buffer(128)
	base := r.Call(common+"GetBufferBaseAddress", cb).Addr()
	flush := func() uint32 {
		defer r.call(0, common+"Reset", cb)
		return r.Call(common+"GetCurrentOffset", cb).Uint32()
	}
	r.add(cb, 0x20, amm+"MeasureAmmCommandSizeMap", nil, amm+"CommandBufferMap", a, 2*page, 0, 3)
	r.add(cb, 0x30, amm+"MeasureAmmCommandSizeMapDirect", nil, amm+"CommandBufferMapDirect", a+2*page, r.word(direct), page, 0, 3)
	r.call(0, amm+"SubmitCommandBuffer", base, flush(), 0)
	r.call(0, amm+"CommandBufferMapDirect", cb, a+3*page, r.word(direct), page, 0, 3)
	r.call(0, amm+"CommandBufferMap", cb, a+4*page, page, 0, 3)
	r.call(0, amm+"SubmitCommandBuffer2", base, flush(), 0, result, id)
	r.call(0, amm+"WaitCommandBufferCompletion", r.word(id))
	holds(r, result, uint32(eagain))
	r.Bytes(a+page, 1)[0], r.Bytes(a+2*page, 1)[0] = 1, 2
	holds(r, a+3*page, byte(2))

	r.add(cb, 0x20, amm+"MeasureAmmCommandSizeUnmap", nil, amm+"CommandBufferUnmap", a+page, page)
	r.call(0, amm+"CommandBufferMap", cb, a+4*page, page, 0, 3)
	r.call(0, amm+"SubmitCommandBuffer3", base, flush(), 0, id)
	r.call(0, amm+"WaitCommandBufferCompletion", r.word(id))
	holds(r, a+4*page, byte(1))
	if _, mapped := r.Process.Space().Readable(a+page, 1); mapped {
		t.Error("the unmapped page is still there")
	}
	r.call(esrch, amm+"WaitCommandBufferCompletion", 999)
}
