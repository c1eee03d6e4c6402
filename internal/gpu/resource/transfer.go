package resource

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

// unmapped is the error of a transfer whose range is not all there.
type unmapped extent

func (u unmapped) Error() string {
	return fmt.Sprintf("the %d bytes at %#x are not all mapped", u.hi-u.lo, u.lo)
}

// Read is gpu.Backend's. Shaders read their constants and descriptors through it, several times a draw.
func (c *Cache) Read(from gpu.Address, into []byte) error {
	e := extentOf(from, uint64(len(into)))
	if from >= gpu.GDS {
		share, err := c.idleShare(e)
		copy(into, share)
		return err
	}
	if err := c.Sync(from, e.size()); err != nil {
		return err
	}
	if !c.pieces(e, func(offset uint64, data []byte) { copy(into[offset:], data) }) {
		return unmapped(e)
	}
	c.noteSettled(from)
	return nil
}

// Sync returns once guest memory holds all that the work so far writes to a range.
func (c *Cache) Sync(address gpu.Address, size uint64) error {
	e := extentOf(address, size)
	if err := c.enter(); err != nil {
		return err
	}
	if err := c.expose(e, false); err != nil {
		return err
	}
	return c.settle(e)
}

// Write is gpu.Backend's.
func (c *Cache) Write(to gpu.Address, data []byte) error {
	e := extentOf(to, uint64(len(data)))
	if to >= gpu.GDS {
		share, err := c.idleShare(e)
		copy(share, data)
		return err
	}
	if !c.mapped(e) {
		return unmapped(e)
	}
	if err := c.Sync(to, e.size()); err != nil {
		return err
	}
	var last stream.Serial
	for _, b := range c.blocksOn(e) {
		if b.busy.overlaps(e) {
			last = max(last, b.used)
		}
	}
	if last > c.Stream.Finished() {
		if err := c.Stream.Wait(last); err != nil {
			return err
		}
	}
	c.pieces(e, func(offset uint64, guest []byte) { copy(guest, data[offset:]) })
	c.Memory.MarkChanged(e.addr(), e.size())
	return nil
}

// share returns a part of the global data share.
func (c *Cache) share(e extent) (stream.Span, error) {
	offset := e.lo - uint64(gpu.GDS)
	if offset > c.GDS.Size || e.size() > c.GDS.Size-offset {
		return stream.Span{}, fmt.Errorf("the %d bytes at %#x lie outside the global data share", e.size(), offset)
	}
	return stream.Span{Buffer: c.GDS.Buffer, Offset: c.GDS.Offset + offset, Size: e.size()}, nil
}

// idleShare returns the bytes of the global data share once the GPU has finished with them.
func (c *Cache) idleShare(e extent) ([]byte, error) {
	span, err := c.share(e)
	if err != nil {
		return nil, err
	}
	return span.Bytes(), c.Stream.Wait(c.Stream.Serial())
}

// operand binds one side of a transfer.
func (c *Cache) operand(address gpu.Address, size uint32, written bool) (stream.Span, error) {
	e := extentOf(address, uint64(size))
	if address >= gpu.GDS {
		return c.share(e)
	}
	if !c.mapped(e) {
		return stream.Span{}, unmapped(e)
	}
	span, err := c.findBuffer(new(settledBuffer), address, size, written, false)
	if err == nil && span.Size != e.size() {
		err = unmapped(e)
	}
	return span, err
}

// Copy is gpu.Backend's. Ranges that overlap are copied as if through a third.
func (c *Cache) Copy(to, from gpu.Address, size uint32) error {
	if size == 0 || to == from {
		return nil
	}
	defer c.Done()
	var source, target stream.Span
	var err error
	// Binding the target may submit, or merge the source's block into another.
	for serial := stream.Serial(0); serial != c.Stream.Serial(); {
		serial = c.Stream.Serial()
		if source, err = c.operand(from, size, false); err != nil {
			return err
		}
		if target, err = c.operand(to, size, true); err != nil {
			return err
		}
	}
	if extentOf(to, uint64(size)).overlaps(extentOf(from, uint64(size))) {
		between, err := c.Device.NewBuffer(source.Size, vulkan.DeviceMemory)
		if err != nil {
			return err
		}
		c.Stream.Discard(between)
		c.outside().CopyBuffer(between, 0, source.Buffer, source.Offset, source.Size)
		source = stream.Span{Buffer: between, Size: source.Size}
	}
	c.outside().CopyBuffer(target.Buffer, target.Offset, source.Buffer, source.Offset, source.Size)
	return nil
}

// Fill is gpu.Backend's.
func (c *Cache) Fill(to gpu.Address, value, size uint32) error {
	e := extentOf(to, uint64(size))
	if size == 0 {
		return nil
	}
	// A tiled surface that is filled as a whole is cleared on the device, which spares loading it again.
	p, err := retry(c, func() (*plane, error) { return c.fillPlane(e, value) })
	if err != nil {
		return err
	}
	if p == nil {
		return c.fill(to, value, size)
	}
	return cmp.Or(c.Fill(to, value, uint32(p.lo-e.lo)), c.Fill(gpu.Address(p.hi), value, uint32(e.hi-p.hi)))
}

// fillPlane fills the largest tiled plane within an extent, and returns it, or nil.
func (c *Cache) fillPlane(e extent, value uint32) (found *plane, err error) {
	c.index.each(e, func(p *plane) {
		if p.padded() && !p.surface.retired && e.contains(p.extent) && e.lo%4 == 0 &&
			(found == nil || cmp.Or(cmp.Compare(p.size(), found.size()), cmp.Compare(p.surface.used, found.surface.used)) > 0) {
			found = p
		}
	})
	if found == nil || !c.mapped(e) {
		return nil, nil
	}
	c.current(found)
	if done, err := c.mover.Fill(&found.Plane, value); !done || err != nil {
		return nil, err
	}
	found.stale, found.filled, found.fillWord, found.surface.used = extent{}, true, value, c.Stream.Serial()
	c.claim(found, found.extent)
	return found, nil
}

func (c *Cache) fill(to gpu.Address, value, size uint32) error {
	defer c.Done()
	target, err := c.operand(to, size, true)
	if err != nil {
		return err
	}
	if (target.Offset|target.Size)%4 == 0 {
		c.outside().FillBuffer(target.Buffer, target.Offset, target.Size, value)
		return nil
	}
	// Vulkan fills whole words only.
	staged, err := c.Stream.Stage(target.Size+3, 4)
	if err != nil {
		return err
	}
	for at := uint64(0); at < target.Size; at += 4 {
		binary.LittleEndian.PutUint32(staged.Bytes()[at:], value)
	}
	c.outside().CopyBuffer(target.Buffer, target.Offset, staged.Buffer, staged.Offset, target.Size)
	return nil
}
