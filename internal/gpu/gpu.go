// Package gpu is the contract between the command processor, which interprets a title's packets,
// and a back end that carries its draws, dispatches and transfers out.
package gpu

// Address is a guest address, or GDS plus an offset in the global data share.
type Address uint64

// GDS is where the global data share appears to transfers. It is above every guest address.
const GDS Address = 1 << 48

// Registers is one queue's register state. Each file is indexed by the offset that packets use.
type Registers struct {
	Context    [0x400]uint32
	Shader     [0x400]uint32
	UserConfig [0x4000]uint32

	// ContextVersion and ShaderVersion change whenever a value in that file does, other than user
	// data. No two queues share a version, so a back end may keep what it derives from them.
	ContextVersion, ShaderVersion uint64
}

// The user-config registers that packets of their own also set.
const (
	IndexType    = 0x243 // VGT_INDEX_TYPE
	NumInstances = 0x24d // VGT_NUM_INSTANCES
)

// Draw is one draw. The arguments of an indirect one have been read, and its base vertex and
// instance written to user data, as the hardware does.
type Draw struct {
	Count, Instances uint32
	// IndexBytes is 1, 2 or 4 for an indexed draw, and otherwise 0.
	IndexBytes uint32
	// Indices is the first index. Those from MaxIndices on read as 0.
	Indices    Address
	MaxIndices uint32
	Initiator  uint32 // VGT_DRAW_INITIATOR
}

// Dispatch is one compute dispatch.
type Dispatch struct {
	// Size counts groups, or threads if the initiator says so.
	Size      [3]uint32
	Initiator uint32 // COMPUTE_DISPATCH_INITIATOR
}

// Backend does the GPU's work in the order of the calls, which all come from one goroutine.
// It must not keep the pointers or slices that it is given.
type Backend interface {
	Draw(*Registers, *Draw) error
	Dispatch(*Registers, *Dispatch) error
	// Barrier makes later work see what earlier work wrote.
	Barrier()

	// Read returns memory as the GPU would see it now. It waits if recorded work writes there.
	Read(from Address, into []byte) error
	// Write stores to guest memory at once. It first waits if recorded work uses that memory.
	Write(to Address, data []byte) error
	// Copy and Fill are recorded like draws, with a barrier on each side.
	Copy(to, from Address, size uint32) error
	Fill(to Address, value, size uint32) error

	// Retire calls done, on any goroutine and in the order given, once the work so far has finished
	// and its results are in guest memory. An error is that work's: a shader's fault, or a lost device.
	Retire(done func(error))
	// Label says that the done of the next Retire will store to an address.
	Label(at Address) error
	// Flush starts the recorded work. The processor calls it before it waits for anything.
	Flush() error
}
