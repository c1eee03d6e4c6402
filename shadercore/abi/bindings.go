package abi

// Memory is guest memory as the compiler and the bind-time plan read it.
type Memory interface {
	// Read fills dst from a 4-byte-aligned address, and reports whether all of
	// it is mapped. It must return what the GPU would see: a driver that holds
	// newer data for the range has to bring it back first.
	Read(address uint64, dst []uint32) bool
}

// GuestPageSize is the size of a page in Pages.
const GuestPageSize = 16 << 10

// Pages holds pages of a Memory whose content is what Read would give. Read may change it, and should add
// the page that it was asked for. The zero value is empty.
type Pages struct {
	// Era outdates all the entries when it changes.
	Era     uint64
	Entries [256]Page
}

// Page is an entry of Pages, at the index of its number modulo their count.
type Page struct {
	// Last is the address of the page's last byte.
	Last, Era uint64
	Bytes     *[GuestPageSize]byte
}

// Add enters the page that an address is in.
func (p *Pages) Add(address uint64, bytes *[GuestPageSize]byte) {
	*p.entry(address) = Page{address | (GuestPageSize - 1), p.Era, bytes}
}

// From returns the rest of the page from an address on, or nothing if the table lacks it.
func (p *Pages) From(address uint64) []byte {
	if e := p.entry(address); e.Last == address|(GuestPageSize-1) && e.Era == p.Era {
		return e.Bytes[address%GuestPageSize:]
	}
	return nil
}

func (p *Pages) entry(address uint64) *Page {
	return &p.Entries[address/GuestPageSize%uint64(len(p.Entries))]
}

// VersionedMemory is a Memory that can tell when a range has changed, which
// spares Bind from reading a table of call targets again.
type VersionedMemory interface {
	Memory
	// Version returns a number that changes whenever the range does, or 0 if it
	// cannot tell. The range may run past what is mapped.
	Version(address, size uint64) uint64
}

// ParamsBinding is the binding of a module's one uniform buffer, which holds
// Bindings.Params. It may be dynamic. There are no storage buffer descriptors
// and no push constants: buffers are reached by device address.
const ParamsBinding = 0

// The words at the start of Bindings.Params. Addresses take two, low half first.
const (
	ParamSystem    = 0  // device address of the system buffer
	ParamPageTable = 2  // device address of the page table
	ParamShaderID  = 4  // copied to the fault record
	ParamThreads   = 5  // three words: Bindings.Threads
	ParamLaunch    = 8  // a Launch
	ParamBuffers   = 16 // per buffer: device address, mapped size, reach
	// ParamBufferWords is the stride of the entries at ParamBuffers.
	ParamBufferWords = 4
	// BufferWordReach is the place in an entry of the offset below which WindowSlack bytes are sure to
	// be mapped. It is 0 unless the device address is a multiple of 16.
	BufferWordReach = 3
	WindowSlack     = 256
)

// Info says what a compiled module needs. It is the same for every draw.
type Info struct {
	// ParamWords is the length of Bindings.Params, a multiple of 4 and at most 4,096.
	ParamWords int
	Buffers    []Buffer
	Images     []Image
	Samplers   []Sampler
	// PageTable is set if the module follows raw pointers, or buffer
	// descriptors that are only known when it runs. PageTableWrites is set if
	// it also writes that way.
	PageTable, PageTableWrites bool
	// GDS is set if the module uses the system buffer's GDS.
	GDS bool
	// Ordered is set if waves wait for their turn; see Target.OrderWaves.
	Ordered bool
	// LaneLocal is set if each invocation runs one lane on its own, with real branches.
	LaneLocal bool
	// Subgroups is set if the module relies on Target.SubgroupSize.
	Subgroups bool
	// Params has a bit for each parameter location that a vertex module writes
	// or a pixel module reads.
	Params uint32
	// ColorTargets has a bit for each colour target that a pixel module writes.
	ColorTargets uint8
	// Mesh is set if a Primitive program became a mesh module. If not, each group writes OutputBytes.
	Mesh        bool
	OutputBytes uint32
}

// Buffer is a buffer whose descriptor is known at bind time.
type Buffer struct {
	Written bool
	// Window marks a raw pointer, whose Range has no size. Accesses within the size that
	// SetBuffer gives skip the page table, so it must be memory that the table maps alike, or 0.
	Window bool
}

// Dim is the view type that an image binding needs.
type Dim uint8

// The view types.
const (
	Dim1D Dim = iota
	Dim2D
	Dim3D
	DimCube
	Dim1DArray
	Dim2DArray
	Dim2DMS
	Dim2DMSArray
	DimCubeArray
)

// Image is a SAMPLED_IMAGE or STORAGE_IMAGE binding. The view must start at
// the descriptor's base level and base layer. A sampled view applies the
// descriptor's channel selects; for a storage view the module does. An image
// whose descriptor is null or invalid gets no binding and reads as zeros.
type Image struct {
	Binding uint32
	// Elements is the size of the binding's array, if it is one. Info.Images lists each element in turn.
	Elements uint32
	// Dim follows the descriptor's type, whatever the instruction's. A cube
	// that is loaded from or stored to is a Dim2DArray.
	Dim  Dim
	Type NumberType
	// Storage is set for stores and atomics. Loads use a sampled binding.
	Storage bool
	// Atomic storage images need an R32_UINT view.
	Atomic bool
	// Compare is set if the image is sampled with a depth comparison.
	Compare bool
}

// Sampler is a SAMPLER binding. Always create it with normalised coordinates:
// the module scales the others.
type Sampler struct {
	Binding uint32
	// Compare says whether to enable the descriptor's depth comparison.
	Compare bool
}

// Range is a range of guest memory.
type Range struct {
	Address uint64
	Size    uint32
}

// Bindings is what one draw or dispatch binds, in the order of Info's lists.
// Shader.Bind fills it, reusing its memory; the driver then calls SetSystem,
// and SetBuffer for each buffer, and uploads Params.
type Bindings struct {
	// Params is the content of the uniform buffer.
	Params []uint32
	// Buffers holds the guest range of each buffer. A descriptor on a path that
	// is never taken may be garbage, so a range that is not mapped is no error.
	Buffers []Range
	// Images and Samplers hold the descriptors (T# and S#).
	Images   [][8]uint32
	Samplers [][4]uint32
	// Threads is the size of a dispatch in lanes, for ComputeState.ThreadLimit and
	// for numbering the waves of a dispatch with more than one row. Set it before Bind.
	Threads [3]uint32
	// Pages, if set, is what Bind may read of its Memory in place. A shader that is bound often then does
	// that in native code, which is several times faster.
	Pages *Pages
	// Work is Bind's working memory.
	Work []uint64
}

// SetSystem gives the device addresses of the system buffer and of the page
// table (0 unless Info.PageTable), and the id to report faults under.
func (b *Bindings) SetSystem(system, pageTable uint64, shaderID uint32) {
	p := (*[ParamBuffers]uint32)(b.Params)
	p[ParamSystem], p[ParamSystem+1] = uint32(system), uint32(system>>32)
	p[ParamPageTable], p[ParamPageTable+1] = uint32(pageTable), uint32(pageTable>>32)
	p[ParamShaderID] = shaderID
}

// SetBuffer gives the device address of Buffers[i].Address, and how many bytes
// from there are mapped. The two addresses must be equal modulo 8, and the
// dwords that hold the first and last byte must be accessible. An access inside
// the descriptor's range but past size is reported as a fault.
func (b *Bindings) SetBuffer(i int, device uint64, size uint32) {
	at := ParamBuffers + i*ParamBufferWords
	p := b.Params[at : at+ParamBufferWords : at+ParamBufferWords]
	p[0], p[1], p[2], p[BufferWordReach] = uint32(device), uint32(device>>32), size, 0
	if device%16 == 0 && size > WindowSlack {
		p[BufferWordReach] = size - WindowSlack
	}
}

func (b *Bindings) setAddress(at int, address uint64) {
	b.Params[at], b.Params[at+1] = uint32(address), uint32(address>>32)
}
