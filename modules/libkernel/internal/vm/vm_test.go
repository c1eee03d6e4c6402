package vm_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/moduletest"
	_ "github.com/caliban-hle/caliban/modules/libkernel/internal/files"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/vm"
)

const (
	page, block, mib                                     = 0x4000, 0x10000, 1 << 20
	shared, private, fixed, keep                         = 0x1, 0x2, 0x10, 0x80
	anonymous, noCoalesce                                = 0x1000, 0x400000
	enoent, ebadf, enomem, eacces, efault                = 0x80020002, 0x80020009, 0x8002000c, 0x8002000d, 0x8002000e
	ebusy, einval, eagain, etoolong                      = 0x80020010, 0x80020016, 0x80020023, 0x8002003f
	flexibleBits, directBits, pooledBits                 = 0x11, 0x12, 0x18
	somewhere                             framework.Addr = 0x30_0000_0000
)

type fixture struct {
	*moduletest.Module
	t *testing.T
}

// start gives a title 16 MiB of direct memory and 1 MiB of flexible.
func start(t *testing.T) fixture {
	return fixture{moduletest.New(t, "libkernel", moduletest.Options(func(o *vm.Options) { o.DirectMiB, o.FlexibleMiB = 16, 1 })), t}
}

func is[T comparable](f fixture, what string, got, want T) {
	f.t.Helper()
	if got != want {
		f.t.Errorf("%s is %x, want %x", what, any(got), any(want))
	}
}

func (f fixture) want(want uint32, export string, args ...any) {
	f.t.Helper()
	is(f, fmt.Sprintf("%s%x", export, args), f.Call(export, args...).Uint32(), want)
}

// result makes a call whose last argument is an output.
func (f fixture) result(export string, args ...any) uint64 {
	f.t.Helper()
	out := moduletest.Out[uint64](f.Module)
	f.want(0, export, append(args, out)...)
	return moduletest.Get(f.Module, out)
}

func (f fixture) at(a framework.Addr) framework.Ptr[framework.Addr] {
	return moduletest.In(f.Module, a)
}

// mapped makes a call whose first argument is the address, in and out.
func (f fixture) mapped(export string, hint framework.Addr, args ...any) framework.Addr {
	f.t.Helper()
	at := f.at(hint)
	f.want(0, export, append([]any{at}, args...)...)
	return moduletest.Get(f.Module, at)
}

func (f fixture) allocate(size uint64, kind int) uint64 {
	f.t.Helper()
	return f.result("sceKernelAllocateMainDirectMemory", size, 0, kind)
}

type region struct {
	start, end framework.Addr
	offset     uint64
	prot, kind uint32
	flags      byte
	name       string
}

// query reads SceKernelVirtualQueryInfo at SharpProspero's offsets.
func (f fixture) query(a framework.Addr, flags int) region {
	f.t.Helper()
	out, le := f.Alloc(72), binary.LittleEndian
	f.want(0, "sceKernelVirtualQuery", a, flags, out, 72)
	b := f.Bytes(out, 72)
	return region{framework.Addr(le.Uint64(b)), framework.Addr(le.Uint64(b[8:])), le.Uint64(b[16:]), le.Uint32(b[24:]), le.Uint32(b[28:]), b[32], f.Text(out + 33)}
}

// The expected values are from prosper's recordings of a PS5 (kernelx and posix).
func TestProsperRecordings(t *testing.T) {
	f := start(t)
	a := f.mapped("sceKernelMapNamedFlexibleMemory", 0, 0x4000, 3, 0, "oracle")
	f.want(0, "sceKernelMunmap", a, 0x4000)
	f.want(0, "sceKernelMunmap", a, 0x4000)
	f.want(0x80020016, "sceKernelMapNamedFlexibleMemory", f.at(0), 0, 3, 0, "oracle")
	f.want(0x80020016, "sceKernelMapNamedFlexibleMemory", f.at(0), 0x1234, 3, 0, "oracle")
	f.want(0, "sceKernelMapNamedFlexibleMemory", f.at(0), 0x4000, 0x100, 0, "oracle")
	f.want(0x8002000c, "sceKernelMapNamedFlexibleMemory", f.at(0), 0x7fffffffffffc000, 3, 0, "oracle")
	f.want(0, "sceKernelMunmap", 0x10000, 0x4000)
	f.want(0x80020016, "sceKernelMunmap", 0x10000, 0)
	f.want(0x4000, "getpagesize")
}

// The expected values are from obSCEne's log of a packaged title on a PS5.
func TestObsceneRecordings(t *testing.T) {
	f := start(t)
	is(f, "the first allocation", f.allocate(page, 0), 0x10000)
	is(f, "the second", f.allocate(page, 0), 0x14000)
	a := f.mapped("sceKernelMapDirectMemory", 0, page, 3, 0, 0x10000, 0)
	is(f, "the first mapping's top bits", a>>24, 0x200374000>>24)
	f.want(0, "sceKernelMunmap", a, page)
	is(f, "the address after an unmap", f.mapped("sceKernelMapFlexibleMemory", 0, page, 3, 0), a)
	f.want(0x80020016, "sceKernelMunmap", nil, page)
	for flags, want := range map[int]uint32{0: 0, 1: 0, 2: 0x80020016, 4: 0x80020016} {
		info := moduletest.In[[4]uint64](f.Module, [4]uint64{7, 7, 7, 7})
		f.want(want, "sceKernelDirectMemoryQuery", 0, flags, info, 32)
		is(f, "the query", moduletest.Get(f.Module, info), map[bool][4]uint64{true: {0, 0x10000, 3, 7}, false: {7, 7, 7, 7}}[want == 0])
	}
	for size := uint64(1); size <= 256; size++ {
		f.want(0, "sceKernelDirectMemoryQuery", 0, 0, f.Alloc(size), size)
	}
	f.want(0x8002000d, "sceKernelDirectMemoryQuery", 0x18000, 1, f.Alloc(24), 24)
}

func TestDirectMemoryIsPhysical(t *testing.T) {
	f := start(t)
	f.want(0, "sceKernelEnableDmemAliasing")
	offset := f.allocate(2*page, 12)
	a := f.mapped("sceKernelMapNamedDirectMemory", 0, 2*page, 0x33, 0, offset, 2*mib, "first")
	b := f.mapped("sceKernelMapDirectMemory", somewhere, page, 3, fixed, offset+page, 0)
	is(f, "alignment", a%(2*mib), 0)
	is(f, "the query", f.query(a+1, 0), region{a, a + 2*page, offset, 0x33, 12, directBits, "first"})
	f.Bytes(a+page, 1)[0] = 42
	is(f, "the alias", f.Bytes(b, 1)[0], 42)
	f.want(0, "munmap", a, 2*page)
	is(f, "the alias after an unmap", f.Bytes(b, 1)[0], 42)
	f.want(enoent, "sceKernelCheckedReleaseDirectMemory", offset, 3*page)
	f.want(0, "sceKernelCheckedReleaseDirectMemory", offset, 2*page)
	f.want(0, "sceKernelReleaseDirectMemory", offset, 2*page)
	f.want(eacces, "sceKernelVirtualQuery", b, 0, f.Alloc(72), 72)
	f.want(enomem, "sceKernelMapDirectMemory", f.at(0), page, 3, 0, offset, 0)
	is(f, "the next allocation", f.allocate(2*page, 0), offset)
	a = f.mapped("sceKernelMapDirectMemory2", 0, 2*page, 11, 3, 0, offset, 0)
	is(f, "reused memory", f.Bytes(a+page, 1)[0], 0)
	f.want(0, "sceKernelMtypeprotect", a, page, 12, 1)
	kind, end := moduletest.Out[int32](f.Module), moduletest.Out[uint64](f.Module)
	f.want(0, "sceKernelGetDirectMemoryType", offset+page, kind, f.Alloc(8), end)
	is(f, "type and end", [2]uint64{uint64(moduletest.Get(f.Module, kind)), moduletest.Get(f.Module, end)}, [2]uint64{11, offset + 2*page})
	is(f, "the retyped page", f.query(a, 0), region{a, a + page, offset, 1, 12, directBits, ""})
	f.want(enoent, "sceKernelGetDirectMemoryType", mib, kind, end, end)
}

func TestDirectMemoryRunsOut(t *testing.T) {
	f := start(t)
	f.want(16*mib, "sceKernelGetDirectMemorySize")
	out := f.Alloc(8)
	is(f, "the largest gap", f.result("sceKernelAvailableDirectMemorySize", 0, 1<<40, mib, out), 15*mib)
	for i := range uint64(15) {
		is(f, "an aligned allocation", f.result("sceKernelAllocateDirectMemory", 0, 16*mib, mib, mib, 0), (i+1)*mib)
	}
	f.want(eagain, "sceKernelAllocateMainDirectMemory", mib, 0, 0, out)
	f.want(eagain, "sceKernelAllocateMainDirectMemory", uint64(1<<64-page), 1<<62, 0, out)
	f.want(enomem, "sceKernelAvailableDirectMemorySize", mib, 16*mib, 0, out, out)
	f.want(einval, "sceKernelAllocateMainDirectMemory", 100, 0, 0, out)
	f.want(einval, "sceKernelAllocateMainDirectMemory", page, 3*page, 0, out)
	f.want(efault, "sceKernelAllocateMainDirectMemory", page, 0, 0, moduletest.Unmapped)
	is(f, "what is left", f.result("sceKernelAvailableDirectMemorySize", 0, 16*mib, 0, out), mib-block)
}

// The allocator is checked against a plain array of pages, by the query loop that titles use.
func TestAllocationsMatchAModel(t *testing.T) {
	f, random := start(t), rand.New(rand.NewPCG(1, 2))
	const pages, free = 64, 0xff
	model := bytes.Repeat([]byte{free}, pages)
	copy(model, []byte{3, 3, 3, 3})
	out, info := moduletest.Out[uint64](f.Module), moduletest.Out[[3]uint64](f.Module)
	for range 300 {
		first, count, kind := random.IntN(pages), 1+random.IntN(6), byte(random.IntN(2))
		gap := bytes.Repeat([]byte{free}, count)
		if fit := bytes.Index(model[first:], gap); random.IntN(2) == 0 {
			f.want(0, "sceKernelReleaseDirectMemory", first*page, count*page)
			copy(model[first:], gap)
		} else if fit < 0 {
			f.want(eagain, "sceKernelAllocateDirectMemory", first*page, pages*page, count*page, 0, kind, out)
		} else {
			f.want(0, "sceKernelAllocateDirectMemory", first*page, pages*page, count*page, 0, kind, out)
			copy(model[first+fit:], bytes.Repeat([]byte{kind}, count))
		}
		seen := bytes.Repeat([]byte{free}, pages)
		for at := uint64(0); f.Call("sceKernelDirectMemoryQuery", at, 1, info, 24).Uint32() != eacces; {
			e := moduletest.Get(f.Module, info)
			copy(seen[e[0]/page:e[1]/page], bytes.Repeat([]byte{byte(e[2])}, pages))
			at = e[1]
		}
		is(f, "the pages", string(seen), string(model))
	}
}

func TestFlexibleBudget(t *testing.T) {
	f := start(t)
	left := func(want uint64) {
		t.Helper()
		is(f, "flexible memory left", f.result("sceKernelAvailableFlexibleMemorySize"), want)
	}
	is(f, "configured", f.result("sceKernelConfiguredFlexibleMemorySize"), mib)
	a := f.mapped("sceKernelMapNamedFlexibleMemoryInternal", 0, mib, 3, 0, "all")
	left(0)
	f.want(enomem, "sceKernelMapFlexibleMemory", f.at(0), page, 3, 0)
	f.Bytes(a, 1)[0] = 1
	f.mapped("sceKernelMapFlexibleMemory", a, page, 3, fixed)
	is(f, "replaced memory", f.Bytes(a, 1)[0], 0)
	f.want(0, "sceKernelReleaseFlexibleMemory", a+page, 1)
	left(page)
	f.mapped("sceKernelReserveVirtualRange", a, mib, fixed, 0)
	left(mib)
	b := f.Call("mmap", nil, 1, 3, anonymous|private|20<<24, -1, 0).Addr()
	is(f, "an aligned anonymous mapping", f.query(b, 0), region{b &^ (mib - 1), b + page, 0, 3, 0, flexibleBits, ""})
	left(mib - page)
	f.want(etoolong, "sceKernelMapNamedFlexibleMemory", f.at(0), page, 3, 0, "a name that is of thirty-two bytes")
	f.want(efault, "sceKernelMapNamedFlexibleMemory", f.at(0), page, 3, 0, nil)
	f.want(efault, "sceKernelMapFlexibleMemory", moduletest.Unmapped, page, 3, 0)
}

func TestReserveProtectAndQuery(t *testing.T) {
	f := start(t)
	a := f.mapped("sceKernelReserveVirtualRange", somewhere, mib, 0, 0)
	is(f, "the next region", f.query(a-page, 1), region{start: somewhere, end: somewhere + mib})
	f.want(eacces, "sceKernelVirtualQuery", a-page, 0, f.Alloc(72), 72)
	f.mapped("sceKernelMapFlexibleMemory", a, 2*page, 3, fixed|keep)
	f.want(enomem, "sceKernelMapFlexibleMemory", f.at(a), page, 3, fixed|keep)
	f.want(einval, "sceKernelMapFlexibleMemory", f.at(a+1), page, 3, fixed)
	f.mapped("sceKernelMapFlexibleMemory", a+2*page, page, 3, fixed)
	f.mapped("sceKernelMapFlexibleMemory", a+3*page, page, 3, fixed|noCoalesce)
	is(f, "joined mappings", f.query(a+2*page, 0), region{a, a + 3*page, 0, 3, 0, flexibleBits, ""})
	f.want(0, "mprotect", a+page+1, 1, 1)
	_, writable := f.Process.Space().Writable(a+page, 1)
	is(f, "writable", writable, false)
	end, prot := f.at(0), moduletest.Out[uint32](f.Module)
	f.want(0, "sceKernelQueryMemoryProtection", a+page, nil, end, prot)
	is(f, "end and protection", [2]uint64{uint64(moduletest.Get(f.Module, end)), uint64(moduletest.Get(f.Module, prot))}, [2]uint64{uint64(a + 2*page), 1})
	f.want(0, "sceKernelMprotect", a, 3*page, 3)
	f.want(0, "sceKernelSetVirtualRangeName", a, 3*page, "named")
	is(f, "rejoined", f.query(a, 0), region{a, a + 3*page, 0, 3, 0, flexibleBits, "named"})
	f.want(0, "madvise", a, page, 4)
	f.want(0xffffffff, "madvise", a, page, 99)
	f.want(0, "mlock", a, page)
	f.want(0, "munlock", a, page)
	f.want(enomem, "sceKernelMlock", a-page, page)
	f.want(0, "sceKernelSetPrtAperture", 2, a, mib)
	f.want(einval, "sceKernelSetPrtAperture", 3, a, mib)
	is(f, "the aperture", f.result("sceKernelGetPrtAperture", 2, end), mib)
}

func TestCalibansMemoryIsKept(t *testing.T) {
	f := start(t)
	stack, _ := f.Process.Threads().Stack(f.Guest)
	for _, own := range []framework.Addr{f.Map(memory.Read, []byte("ours")), f.Address("munmap") &^ (page - 1), stack} {
		f.want(einval, "sceKernelMunmap", own, page)
		f.want(enomem, "sceKernelMapFlexibleMemory", f.at(own), page, 3, fixed)
		f.want(enomem, "sceKernelReserveVirtualRange", f.at(own), page, fixed, 0)
		f.Bytes(own, page)
	}
	f.want(einval, "sceKernelMunmap", page, 1<<40-page)
	f.want(eacces, "sceKernelMprotect", f.Address("munmap"), 1, 0)
}

func TestBatchMap(t *testing.T) {
	f := start(t)
	offset, a, done := f.allocate(2*page, 0), uint64(somewhere), moduletest.Out[int32](f.Module)
	entry := func(operation, start, offset, prot, kind uint64) [4]uint64 {
		return [4]uint64{start, offset, page, prot | kind<<8 | operation<<32}
	}
	f.want(einval, "sceKernelBatchMap", moduletest.In(f.Module,
		entry(0, a, offset, 3, 0), entry(0, a+page, offset+page, 3, 0), entry(3, a+2*page, 0, 3, 0),
		entry(1, a, 0, 0, 0), entry(4, a+page, 0, 0x33, 12), entry(2, a+2*page, 0, 1, 0), entry(9, a, 0, 0, 0),
	), 7, done)
	is(f, "entries done", moduletest.Get(f.Module, done), 6)
	is(f, "the direct page", f.query(somewhere, 1), region{somewhere + page, somewhere + 2*page, offset + page, 0x33, 12, directBits, ""})
	is(f, "the flexible page's protection", f.query(somewhere+2*page, 0).prot, 1)
	anywhere := moduletest.In(f.Module, entry(0, 0, offset, 3, 0))
	f.want(0, "sceKernelBatchMap2", anywhere, 1, nil, 0)
	is(f, "the chosen address's offset", f.query(framework.Addr(moduletest.Get(f.Module, anywhere)[0]), 0).offset, offset)
}

func TestMemoryPool(t *testing.T) {
	f := start(t)
	offset := f.result("sceKernelMemoryPoolExpand", 0, 16*mib, 3*block, 0)
	a := framework.Addr(f.result("sceKernelMemoryPoolReserve", nil, 2*mib, 0, 0))
	f.want(enomem, "sceKernelMapDirectMemory", f.at(0), page, 3, 0, offset, 0)
	f.want(einval, "sceKernelMemoryPoolCommit", somewhere, block, 0, 3, 0)
	f.want(0, "sceKernelMemoryPoolCommit", a, 2*block, 12, 3, 0)
	f.want(enomem, "sceKernelMemoryPoolCommit", a+2*block, 2*block, 0, 3, 0)
	f.want(ebusy, "sceKernelReleaseDirectMemory", offset, 3*block)
	is(f, "committed", f.query(a, 0), region{a, a + 2*block, 0, 3, 12, pooledBits, ""})
	stats := moduletest.Out[[4]int32](f.Module)
	f.want(0, "sceKernelMemoryPoolGetBlockStats", stats, 16)
	is(f, "the blocks", moduletest.Get(f.Module, stats), [4]int32{1, 0, 2, 0})
	f.Bytes(a, 1)[0] = 1
	f.want(0, "sceKernelMemoryPoolBatch", moduletest.In(f.Module,
		[4]uint64{2, uint64(a), block, 0}, [4]uint64{1, uint64(a), block, 3}, [4]uint64{3, uint64(a), block, 1},
	), 3, nil, 0)
	is(f, "recommitted memory and its protection", [2]uint32{uint32(f.Bytes(a, 1)[0]), f.query(a, 0).prot}, [2]uint32{0, 1})
	f.want(0, "sceKernelMemoryPoolDecommit", a, 2*mib, 0)
	is(f, "decommitted", f.query(a, 0), region{start: a, end: a + 2*mib, flags: 0x08})
	f.want(0, "sceKernelCheckedReleaseDirectMemory", offset, 3*block)
}

func TestMappedFiles(t *testing.T) {
	f := start(t)
	const size, readWriteCreate = 2*page + 4, 0x202
	fd := f.Call("open", "/data/map", readWriteCreate, 0o666).Int32()
	f.want(size, "write", fd, bytes.Repeat([]byte("."), size), size)
	onDisk := func(want string) {
		t.Helper()
		data, err := os.ReadFile(filepath.Join(moduletest.Need[framework.Title](f.Module).DataDir, "files/data/map"))
		if err != nil || len(data) != size {
			t.Fatal(len(data), err)
		}
		is(f, "each page's first byte", string([]byte{data[0], data[page], data[2*page]}), want)
	}
	copied := f.Call("mmap", nil, 6, 3, private, fd, 2*page+2).Addr()
	is(f, "the end of the file", string(f.Bytes(copied, 4)), "..\x00\x00")
	f.Bytes(copied-2, 1)[0] = 'p'
	f.want(0, "munmap", copied, 6)
	a := framework.Addr(f.result("sceKernelMmap", nil, 2*mib, 3, shared, fd, 0))
	is(f, "flexible memory left", f.result("sceKernelAvailableFlexibleMemorySize"), mib)
	f.want(1, "pwrite", fd, "w", 1, page)
	f.want(0, "close", fd)
	f.Bytes(a, 1)[0] = 's'
	f.want(0, "msync", a, size, 0)
	onDisk("sw.")
	f.Bytes(a, 1)[0] = 'u'
	f.want(0, "munmap", a, page)
	onDisk("uw.")
	f.want(enomem, "sceKernelMsync", a, page, 0)

	fd = f.Call("open", "/data/map", 0, 0).Int32()
	f.want(eacces, "sceKernelMmap", nil, page, 3, shared, fd, 0, f.at(0))
	f.want(eacces, "sceKernelMprotect", f.Call("mmap", nil, page, 1, shared, fd, 0).Addr(), page, 3)
	f.want(ebadf, "sceKernelMmap", nil, page, 1, private, 99, 0, f.at(0))
	is(f, "MAP_FAILED", f.Call("mmap", nil, 0, 3, anonymous, -1, 0).Int64(), -1)
	f.Bytes(a+2*page, 1)[0] = 'x'
	f.End()
	onDisk("uwx")
}
