package agc

import (
	"unsafe"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// staticAddress is where the SDK's compiler makes shaders look for the table.
const staticAddress addr = 0xf_e004_0000

type bufferDescriptor [4]uint32

// staticTable holds buffers that every shader can find. The first lists routines for shaders to call.
type staticTable struct {
	Slots    [6]bufferDescriptor
	Routines [8]struct{ Code, _ addr }
	_        [0x20]byte // code is aligned to 256 bytes
	Code     [2]uint32
}

func (a *agc) hasStaticTable() bool { return addr(a.driver.Reserved()) == staticAddress }

// fillStaticTable gives every record a routine that only returns. The one that titles are known to
// call comes before ds_ordered_count, whose wave order the renderer keeps by itself.
func (a *agc) fillStaticTable() {
	const (
		returnToCaller = 0xbe80200e // s_setpc_b64 s[14:15]
		codeEnd        = 0xbf9f0000 // s_code_end
		dwordFormat    = 0x5204
	)
	if !a.hasStaticTable() {
		return
	}
	table := staticTable{Code: [...]uint32{returnToCaller, codeEnd}}
	records, stride := staticAddress+addr(unsafe.Offsetof(table.Routines)), uint32(unsafe.Sizeof(table.Routines[0]))
	table.Slots[0] = bufferDescriptor{low(records), high(records) | stride<<16, uint32(len(table.Routines)), dwordFormat}
	for i := range table.Routines {
		table.Routines[i].Code = staticAddress + addr(unsafe.Offsetof(table.Code))
	}
	memory.Store(a.host.Memory(), staticAddress, table)
}

// withSlot and withWord pass an entry of the table to use, if there is one.
func (a *agc) withSlot(slot uint32, use func(framework.Ptr[bufferDescriptor])) status {
	switch {
	case int(slot) >= len(staticTable{}.Slots):
		return errBadSlot
	case !a.hasStaticTable():
		return errNoStaticTable
	}
	use(framework.Ptr[bufferDescriptor](staticAddress).Index(int(slot)))
	return ok
}

// The words overlay the slots from the second on. A console does not check their index.
func (a *agc) withWord(index uint32, use func(framework.Ptr[uint64])) status {
	return a.withSlot(1, func(slot framework.Ptr[bufferDescriptor]) { use(framework.Ptr[uint64](slot).Index(int(index))) })
}

func (a *agc) setStaticBuffer(t thread, slot uint32, from framework.Ptr[bufferDescriptor]) status {
	return a.withSlot(slot, func(p framework.Ptr[bufferDescriptor]) { p.Set(t, from.Get(t)) })
}

func (a *agc) getStaticBuffer(t thread, slot uint32, to framework.Ptr[bufferDescriptor]) status {
	return a.withSlot(slot, func(p framework.Ptr[bufferDescriptor]) { to.Set(t, p.Get(t)) })
}

func (a *agc) setStaticWord(t thread, index uint32, value uint64) status {
	return a.withWord(index, func(p framework.Ptr[uint64]) { p.Set(t, value) })
}

func (a *agc) getStaticWord(t thread, index uint32, to framework.Ptr[uint64]) status {
	return a.withWord(index, func(p framework.Ptr[uint64]) { to.Set(t, p.Get(t)) })
}
