package abi

import "encoding/binary"

// Region is a piece of guest memory.
type Region struct {
	Address uint64
	Data    []byte
}

// Regions is a Memory made of byte slices, for tools and tests.
type Regions []Region

// Slice returns the size bytes at address, or nil unless one region holds them all.
func (rs Regions) Slice(address uint64, size int) []byte {
	for _, r := range rs {
		if at := address - r.Address; at < uint64(len(r.Data)) && size <= len(r.Data)-int(at) {
			return r.Data[at:][:size]
		}
	}
	return nil
}

// Read implements Memory.
func (rs Regions) Read(address uint64, dst []uint32) bool {
	data := rs.Slice(address, 4*len(dst))
	if data == nil {
		return false
	}
	for i := range dst {
		dst[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return true
}
