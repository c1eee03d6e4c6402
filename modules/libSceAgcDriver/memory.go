package agcdriver

import (
	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/gpu"
)

// The driver's own memory, and the part of it that it leaves to libSceAgc.
const (
	ownStart, ownSize            = 0xf_e000_0000, 2 << 20
	reservedOffset, reservedSize = 0x4_0000, 0x1b_0000
)

func (d *driver) mapOwnMemory() {
	if start := d.mapFixed(ownStart, ownSize); start != 0 {
		d.reserved = start + reservedOffset
	}
}

// mapFixed returns 0 if a title has taken the memory's place: few titles need it.
func (d *driver) mapFixed(start framework.Addr, size uint64) framework.Addr {
	region := memory.Region{Start: start, Size: size, Kind: memory.System, Prot: memory.Read | memory.Write | memory.GPU, Name: "SceAgcDriver"}
	start, err := d.space.Map(region, memory.Placement{Fixed: true, Keep: true})
	if err != nil {
		d.host.Log().Warn().Err(err).Stringer("address", region.Start).Msg("the driver's memory cannot be mapped")
		return 0
	}
	return start
}

func (d *driver) Reserved() gpu.Address { return gpu.Address(d.reserved) }

func (d *driver) reservedForAgc(t thread, start framework.Ptr[framework.Addr], size framework.Ptr[uint32]) status {
	start.Set(t, d.reserved)
	if size.Set(t, 0); d.reserved != 0 {
		size.Set(t, reservedSize)
	}
	return 0
}
