// Package resource keeps guest memory on the device, as buffers and images, and keeps the two in step.
//
// There are three layers. Guest memory is what the CPU sees. Blocks are guest memory as device
// buffers, imported or copied. Surfaces are images, which load from blocks and flush to them.
// docs/gpu-memory.md says what that guarantees.
package resource

import (
	"sync"

	"github.com/rs/zerolog"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

// Config is what a Cache works with.
type Config struct {
	Device *vulkan.Device
	Memory *memory.Space
	Stream *stream.Stream
	// Lock is held round every call of the cache and the stream. The cache takes it itself when the
	// CPU touches a surface that is still on the device. Without one, every fence writes all surfaces back.
	Lock sync.Locker
	// GDS is the global data share, which transfers reach at gpu.GDS. Its buffer is mapped.
	GDS stream.Span
	// CopyMemory copies guest memory even where the device could import it.
	CopyMemory bool
	// Budget bounds imports and cached surfaces, in bytes. 0 derives it from the device.
	Budget uint64
	Log    zerolog.Logger
}

// Stats counts the cache's traffic.
type Stats struct {
	// Held is the bytes of blocks and surfaces that the cache has now.
	Held uint64
	// Uploaded is the bytes that were copied to blocks.
	Uploaded uint64
	// Compared is the bytes of copies in which the GPU has looked for its writes.
	Compared uint64
	// Mirrors counts the imported blocks that became copies too.
	Mirrors uint64
	// Loads and Flushes count the surfaces that were read from guest memory and written to it.
	Loads, Flushes uint64
	// Recalls counts how often the CPU had to ask for held pages.
	Recalls, Evictions uint64
}

// Cache is guest memory as the device sees it. One goroutine at a time may use it.
//
// Buffer, PageTable, Image, Sampler, Color, Depth and Reuse bind something for the next draw or
// dispatch: they bring it up to date, and note that the stream's current batch uses it. They may
// record, submit and wait. If the stream's serial has changed by the time a draw has bound
// everything, the draw binds it all again. Then it is recorded, and calls Done. They allocate nothing when nothing has changed.
type Cache struct {
	Config
	Stats Stats

	generation memory.Generation
	blocks     []*block          // sorted, and apart
	reaches    map[extent]uint64 // where ranges end that are longer than their mapping
	mirrors    []*block
	table      pageTable
	settled    settled
	pending
	holds
	surfaces

	// kind is the device's, which decides on replicas, on mirrors and on where to tile. Tests pretend to have others.
	kind       vulkan.DeviceType
	publishing bool // nothing may submit
	trimmed    stream.Serial
	// capacity, if set, is where device memory runs out. Drivers for the CPU never do.
	capacity uint64
}

// New returns an empty cache.
func New(config Config) (*Cache, error) {
	c := &Cache{Config: config, generation: config.Memory.Generation(), reaches: map[extent]uint64{}}
	c.kind = c.Device.Type
	if c.Budget == 0 {
		c.Budget = c.Device.LocalBytes() / 4 * 3
	}
	if err := c.openSurfaces(); err != nil {
		c.Close()
		return nil, err
	}
	c.Stream.BeforeSubmit = c.beforeSubmit
	return c, nil
}

// Close frees everything. The stream's work has finished, and the lock is not held.
func (c *Cache) Close() {
	c.closeSurfaces()
	for _, b := range c.blocks {
		buffers := []*vulkan.Buffer{b.buffer, b.shadow, b.bulk}
		if b.mirrored() {
			buffers = append(buffers, b.guest)
		} else if b.replica != nil {
			buffers = append(buffers, b.replica.buffer)
		}
		for _, buffer := range buffers {
			if buffer != nil {
				buffer.Destroy()
			}
		}
	}
	for _, o := range c.outboxes {
		o.buffer.Destroy()
	}
	if c.table.buffer != nil {
		c.table.buffer.Destroy()
	}
	c.blocks, c.mirrors, c.pending, c.table = nil, nil, pending{}, pageTable{}
}

// Publish is called last in a batch that a fence waits for. It records what brings the results so
// far to guest memory, and leaves the CPU's part to Stream.After. It does not submit.
func (c *Cache) Publish() error {
	was := c.publishing
	c.publishing = true
	defer func() { c.publishing = was }()
	if err := c.followMappings(); err != nil {
		return err
	}
	if err := c.publishSurfaces(); err != nil {
		return err
	}
	return c.publishWrites()
}

// Flush submits the current batch. What it writes to buffers reaches guest memory, for a title that polls without a fence.
func (c *Cache) Flush() error {
	if len(c.unpublished) > 0 {
		if err := c.Retry(c.publishWrites); err != nil {
			return err
		}
	}
	return c.Stream.Submit()
}

// enter starts a call from outside, when nothing is in hand that it might drop.
func (c *Cache) enter() error {
	if c.generation == c.Memory.Generation() && c.Stats.Held <= c.Budget {
		return nil
	}
	if err := c.followMappings(); err != nil {
		return err
	}
	return c.trim()
}

// followMappings drops what has been unmapped.
func (c *Cache) followMappings() error {
	now := c.Memory.Generation()
	if now == c.generation {
		return nil
	}
	rebind, err := c.dropRemappedBlocks(now)
	if err != nil {
		return err
	}
	c.generation, c.table.valid = now, false
	c.settled.Era++
	clear(c.reaches)
	if c.dropRemappedSurfaces(); rebind {
		return c.rebind()
	}
	return nil
}

// extent is the guest addresses from lo up to hi.
type extent struct{ lo, hi uint64 }

func extentOf(address gpu.Address, size uint64) extent {
	return extent{uint64(address), uint64(address) + size}
}

func (e extent) addr() memory.Addr         { return memory.Addr(e.lo) }
func (e extent) size() uint64              { return e.hi - e.lo }
func (e extent) overlaps(o extent) bool    { return e.lo < o.hi && o.lo < e.hi }
func (e extent) contains(o extent) bool    { return e.lo <= o.lo && o.hi <= e.hi }
func (e extent) union(o extent) extent     { return extent{min(e.lo, o.lo), max(e.hi, o.hi)} }
func (e extent) intersect(o extent) extent { return extent{max(e.lo, o.lo), min(e.hi, o.hi)} }

// rounded widens the extent to multiples of a power of two.
func (e extent) rounded(to uint64) extent { return extent{e.lo &^ (to - 1), memory.RoundUp(e.hi, to)} }

// runs calls do for each longest run of the extent's pages for which test holds.
func (e extent) runs(test func(page extent) bool, do func(run extent) error) error {
	return e.split(test, func(run extent, holds bool) error {
		if !holds {
			return nil
		}
		return do(run)
	})
}

// split calls do for each longest run of the extent's pages for which test gives the same.
func (e extent) split(test func(page extent) bool, do func(run extent, result bool) error) error {
	start, last := e.lo, false
	for at := e.lo; at < e.hi; {
		page := extent{at, min(e.hi, memory.RoundUp(at+1, memory.PageSize))}
		result := test(page)
		if result != last && start < at {
			if err := do(extent{start, at}, last); err != nil {
				return err
			}
			start = at
		}
		at, last = page.hi, result
	}
	if start < e.hi {
		return do(extent{start, e.hi}, last)
	}
	return nil
}

// pieces calls do for each contiguous piece of the memory behind an extent, with its offset in the
// extent. It reports whether all of the extent is mapped.
func (c *Cache) pieces(e extent, do func(offset uint64, data []byte)) bool {
	for at := e.lo; at < e.hi; {
		data, _ := c.Memory.Backing(memory.Addr(at), e.hi-at)
		if len(data) == 0 {
			return false
		}
		do(at-e.lo, data)
		at += uint64(len(data))
	}
	return true
}

func (c *Cache) mapped(e extent) bool { return c.pieces(e, func(uint64, []byte) {}) }

// outside returns commands that run after all the work so far. What follows waits for them in turn.
func (c *Cache) outside() *vulkan.Commands {
	c.Stream.Barrier()
	commands := c.Stream.Outside()
	c.Stream.Barrier()
	return commands
}
