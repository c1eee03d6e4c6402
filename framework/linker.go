package framework

import "github.com/caliban-hle/caliban/framework/nid"

// ImageHandle identifies a loaded executable or PRX. The executable's is 0.
type ImageHandle int32

// Span is a range of guest addresses. Both fields are 0 if there is no such range.
type Span struct {
	Start Addr
	Size  uint64
}

// Holds reports whether an address lies in the span.
func (s Span) Holds(a Addr) bool { return uint64(a-s.Start) < s.Size }

// Segment is a part of an image, with the protection that its file asks for.
type Segment struct {
	Span
	Prot uint32
}

// Image describes a loaded executable or PRX. For a library that Caliban provides, only Handle and File are set.
type Image struct {
	Span
	Handle     ImageHandle
	File       string // without its folder
	Segments   []Segment
	Init, Fini Addr
	// Param is the process parameters of the executable, or the module parameters of a PRX.
	Param               Addr
	SDKVersion          uint32
	EHFrameHdr, EHFrame Span
	TLS                 ImageTLS
}

// ImageTLS describes an image's thread-locals.
type ImageTLS struct {
	Module      uint64 // the number that __tls_get_addr takes
	Init        Span
	Size, Align uint64
	Offset      uint64 // below the TCB, or 0 if each thread allocates its block on first use
}

// Each thread's TCB points, at TLSVectorOffset, to TLSModules words. The word for a module is 0 or
// the address of the thread's block.
const (
	TLSVectorOffset = 8
	TLSModules      = 1024
)

// Linker is the service that knows the loaded images, and loads more. Plugins are not offered it.
type Linker interface {
	// Images returns the loaded images, the executable first. Callers must not change them.
	Images() []*Image
	// Load loads the PRX in a host file and those that it needs, and starts them. It returns what the
	// start routine did, or 0 if the file was loaded already.
	Load(t *Thread, hostPath string, argSize uint64, args Addr) (ImageHandle, int32, error)
	// LoadNamed is Load for a file's bare name: one of the title's own PRX files, or else a library that
	// Caliban provides. The error is fs.ErrNotExist if it is neither.
	LoadNamed(t *Thread, file string, argSize uint64, args Addr) (ImageHandle, int32, error)
	// Unload undoes one Load. The last one stops and unmaps the PRX, unless another image is linked to
	// it, and returns what the stop routine did. It reports false for an unknown handle.
	Unload(t *Thread, h ImageHandle, argSize uint64, args Addr) (int32, bool)
	// Symbol returns the address of one of an image's exports.
	Symbol(t *Thread, h ImageHandle, id nid.NID) (Addr, bool)
	// ThreadLocals returns the thread's block for a TLS module, which it creates if need be.
	ThreadLocals(t *Thread, module uint64) (Addr, error)
}
