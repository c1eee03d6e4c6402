package resource

import (
	"math"
	"unsafe"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// pageTable is the abi.PageTable of the blocks.
type pageTable struct {
	buffer *vulkan.Buffer
	valid  bool
	// used and checked are the batch and the stamp at which all blocks were last bound.
	used    stream.Serial
	checked memory.Stamp
}

const (
	// smallRegion is the most memory without memory.GPU that pointers reach all the same.
	smallRegion = 16 << 20
	// tableBlock is the most that the page table asks of the device in one piece.
	tableBlock = 256 << 20
)

func reachable(r memory.Region) bool {
	switch r.Kind {
	case memory.Reserved, memory.Stack, memory.System:
		return false
	default:
		return r.Kind == memory.Direct || r.Prot&memory.GPU != 0 || r.Size <= smallRegion
	}
}

// PageTable binds all the memory that a raw pointer may reach, and returns the address of its abi.PageTable.
func (c *Cache) PageTable(written bool) (uint64, error) {
	return retry(c, func() (uint64, error) {
		if err := c.exposeToPointers(written); err != nil {
			return 0, err
		}
		t := &c.table
		if !t.valid {
			if err := c.buildPageTable(); err != nil {
				return 0, err
			}
		}
		if serial, now := c.Stream.Serial(), c.Memory.Now(); written || t.used != serial || t.checked != now {
			for i := 0; i < len(c.blocks); i++ {
				if err := c.use(c.blocks[i], c.blocks[i].extent, written); err != nil {
					return 0, err
				}
			}
			t.used, t.checked = serial, now
		}
		return uint64(t.buffer.Address), nil
	})
}

// Window returns what the block at an address has from there on. It comes after PageTable, which has bound it.
func (c *Cache) Window(at gpu.Address) stream.Span {
	i := c.blockAfter(uint64(at))
	if i == len(c.blocks) || c.blocks[i].lo > uint64(at) || !c.table.valid {
		return stream.Span{}
	}
	return c.blocks[i].span(extent{uint64(at), min(c.blocks[i].hi, uint64(at)+math.MaxUint32)})
}

// cover gives every page of an extent a block, and merges none.
func (c *Cache) cover(e extent) error {
	for at := e.lo; at < e.hi; {
		gap := extent{at, min(e.hi, at+tableBlock)}
		if i := c.blockAfter(at); i < len(c.blocks) {
			if c.blocks[i].lo <= at {
				at = c.blocks[i].hi
				continue
			}
			gap.hi = min(gap.hi, c.blocks[i].lo)
		}
		if _, err := c.blockFor(gap); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cache) buildPageTable() error {
	for _, r := range c.Memory.Regions(0, memory.Limit) {
		if !reachable(r) {
			continue
		}
		if err := c.cover(extent{uint64(r.Start), uint64(r.End())}); err != nil {
			return err
		}
	}
	const leafShift = abi.LeafBits + abi.PageBits
	leaves := map[uint64]bool{}
	for _, b := range c.blocks {
		for leaf := b.lo >> leafShift; leaf<<leafShift < b.hi; leaf++ {
			leaves[leaf] = true
		}
	}
	words := make([]uint64, abi.PageTableWords(len(leaves)))
	table := abi.NewPageTable(words)
	for _, b := range c.blocks {
		if err := table.Map(b.lo, b.size(), uint64(b.buffer.Address)); err != nil {
			return err
		}
	}
	content := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), 8*len(words))
	buffer, err := c.Device.NewBuffer(uint64(len(content)), vulkan.UploadMemory)
	if err != nil {
		return err
	}
	copy(buffer.Bytes, content)
	if c.table.buffer != nil {
		c.Stream.Discard(c.table.buffer)
	}
	c.table = pageTable{buffer: buffer, valid: true}
	return nil
}
