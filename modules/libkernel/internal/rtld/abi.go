package rtld

import "github.com/caliban-hle/caliban/framework"

// The layouts are shadPS4's. KytyPS5 agrees on the sizes of moduleInfoEx and unwindInfo, on the
// place of the handle, and on every field of unwindInfo.

type moduleName [256]byte

type segmentInfo struct {
	Start framework.Addr
	Size  uint32
	Prot  uint32
}

type moduleInfo struct {
	Size        uint64
	Name        moduleName
	Segments    [4]segmentInfo
	Count       uint32
	Fingerprint [20]byte
}

type moduleInfoEx struct {
	Size                        uint64
	Name                        moduleName
	Handle                      framework.ImageHandle
	TLSModule                   uint32
	TLSInit                     framework.Addr
	TLSInitSize, TLSSize        uint32
	TLSOffset, TLSAlign         uint32
	Init, Fini                  framework.Addr
	_                           [2]uint64
	EHFrameHdr, EHFrame         framework.Addr
	EHFrameHdrSize, EHFrameSize uint32
	Segments                    [4]segmentInfo
	Count                       uint32
	_                           uint32
}

type unwindInfo struct {
	Size       uint64
	Name       moduleName
	EHFrameHdr framework.Addr
	EHFrame    framework.Span
	Code       framework.Span
}

// tlsIndex is the argument of __tls_get_addr.
type tlsIndex struct{ Module, Offset uint64 }

// A sanitizer's replacement tables are a size, then function pointers.
const (
	mallocTableSize = 0x70
	newTableSize    = 0x68
)

// From FreeBSD's dlfcn.h.
const (
	rtldNext    = ^uint64(0)
	rtldDefault = ^uint64(1)
	rtldSelf    = ^uint64(2)
)
