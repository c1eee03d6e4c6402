package resource

import (
	"slices"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/resource/internal/texels"
)

// A mirror is an imported block that has become a copy too, because shaders write it and their stores
// would cross the bus one by one. Everything then binds the copy. The GPU itself moves pages between
// the two, so the CPU never has to wait before a page that it has changed is loaded again.

func (b *block) mirrored() bool { return b.guest != nil && b.pages != nil }

// Favor says that a shader is about to write some so many bytes through a pointer to an address. It comes after PageTable, and may submit.
func (c *Cache) Favor(at gpu.Address, size uint64) error {
	if c.kind != vulkan.DiscreteGPU || c.Window(at).Buffer == nil {
		return nil
	}
	return c.favor(extentOf(at, 1), size)
}

// favor mirrors the block of a mapped extent, if writing so many bytes is worth that.
func (c *Cache) favor(e extent, size uint64) error {
	const always, worth, share = 4 * granule, 256, 4
	for {
		b, err := c.blockFor(e)
		if err != nil || b.guest == nil || b.size() > always+worth*size {
			return err
		}
		serial := c.Stream.Serial()
		if b.favored = serial; b.mirrored() || serial < b.refused {
			return nil
		}
		wanted := 2 * b.size()
		for _, m := range c.mirrors {
			wanted += 2 * m.size()
		}
		if wanted > c.Budget/share || c.checkRoom(2*b.size()) != nil || !c.watchable(b.extent) {
			b.refused = serial + patience/10
			return nil
		}
		// Mirrors load ahead of the batch, so none of it may have used guest memory itself.
		if b.used != serial && c.lastWrite(b.extent) != serial {
			c.mirror(b)
			return nil
		}
		if err := c.rebind(); err != nil {
			return err
		}
	}
}

// watchable reports whether all writes to an extent would be noticed. The GPU's through an alias would not, and the host needs to write stacks and Caliban's heaps.
func (c *Cache) watchable(e extent) bool {
	unfit := func(r memory.Region) bool { return r.Kind == memory.Stack || r.Kind == memory.System }
	return !c.Memory.Aliased(e.addr(), e.size()) && !slices.ContainsFunc(c.Memory.Regions(e.addr(), memory.Addr(e.hi)), unfit)
}

// mirror does without if there is no memory.
func (c *Cache) mirror(b *block) {
	buffer, err := c.Device.NewBuffer(b.size(), vulkan.DeviceMemory)
	if err == nil {
		if err = c.addShadow(b); err != nil {
			buffer.Destroy()
		}
	}
	if err != nil {
		b.refused = c.Stream.Serial() + patience
		return
	}
	c.dropReplica(b)
	b.buffer, b.pages, b.current = buffer, make([]copiedPage, b.size()/memory.PageSize), extent{}
	c.mirrors = append(c.mirrors, b)
	c.Stats.Held += b.size()
	c.Stats.Mirrors++
	c.settled.Era++
	c.table.valid = false
}

// evacuate has the current batch leave nothing in a block that guest memory lacks. A mirror is a plain import again.
func (c *Cache) evacuate(b *block) error {
	if err := c.loadMirror(b); err != nil {
		return err
	}
	if err := c.writeBack(b.extent); err != nil || !b.mirrored() {
		return err
	}
	c.dropShadow(b)
	c.Stream.Discard(b.buffer)
	b.buffer, b.pages = b.guest, nil
	c.mirrors = slices.DeleteFunc(c.mirrors, func(m *block) bool { return m == b })
	c.Stats.Held -= b.size()
	c.settled.Era++
	c.table.valid = false
	return nil
}

// beforeSubmit comes last in every batch.
func (c *Cache) beforeSubmit() error {
	c.dropIdleOutboxes()
	for i := len(c.mirrors) - 1; i >= 0; i-- {
		b, step := c.mirrors[i], c.loadMirror
		if serial := c.Stream.Serial(); b.favored+patience < serial || serial < b.refused {
			step = c.evacuate
		}
		if err := step(b); err != nil {
			return err
		}
	}
	return nil
}

// loadMirror has the prologue bring the pages that the batch uses up to date. That reads guest memory only
// when it runs, so once a batch is enough however often the CPU writes.
func (c *Cache) loadMirror(b *block) error {
	for _, w := range b.wanted {
		now := c.Memory.Now()
		err := c.staleRuns(b, w.extent, func(run extent) error {
			commands, err := c.Stream.Prologue()
			if err != nil {
				return err
			}
			stamp := c.Memory.Watch(run.addr(), run.size())
			return run.split(func(page extent) bool { return b.page(page.lo).uploaded }, func(e extent, again bool) error {
				way := texels.Load
				if again {
					way = texels.Reload
				}
				c.noteUpload(b, e, stamp)
				return c.movePages(commands, b, e, way)
			})
		})
		if err != nil {
			return err
		}
		b.noteCurrent(w.extent, now)
	}
	b.wanted = b.wanted[:0]
	return nil
}
