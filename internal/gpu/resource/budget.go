package resource

import (
	"cmp"
	"errors"
	"slices"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/gpu/stream"
)

// patience is for how many batches the cache keeps what it may need again, and what it has learnt about a page.
const patience = 1000

// victim is something that could be evicted.
type victim struct {
	used stream.Serial
	// dirty is set if evicting it takes device memory first.
	dirty bool
	evict func() error
}

// victims lists all blocks and surfaces, the longest unused first.
func (c *Cache) victims() []victim {
	var list []victim
	for _, b := range c.blocks {
		used := b.used
		list = append(list, victim{used: used, evict: func() error {
			// Evicting a surface may have used the block since, or merged it.
			i := slices.Index(c.blocks, b)
			if i < 0 || b.used != used {
				return nil
			}
			if err := c.evacuate(b); err != nil || c.writing(b.extent) {
				return err
			}
			c.blocks = slices.Delete(c.blocks, i, i+1)
			c.release(b)
			c.Stats.Evictions++
			return nil
		}})
	}
	list = c.surfaceVictims(list)
	slices.SortStableFunc(list, func(a, b victim) int { return cmp.Compare(a.used, b.used) })
	return list
}

// trim evicts down to the budget, once a batch. It spares this batch's and the last one's, so
// that a draw that needs more than the budget still gets it.
func (c *Cache) trim() error {
	serial := c.Stream.Serial()
	if c.Stats.Held <= c.Budget || c.trimmed == serial {
		return nil
	}
	c.trimmed = serial
	for _, v := range c.victims() {
		if c.Stats.Held <= c.Budget || v.used+1 >= serial {
			break
		}
		if err := v.evict(); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cache) checkRoom(size uint64) error {
	if c.capacity != 0 && c.Stats.Held+size > c.capacity {
		return vulkan.ErrOutOfDeviceMemory
	}
	return nil
}

func outOfMemory(err error) bool {
	return errors.Is(err, vulkan.ErrOutOfDeviceMemory) || errors.Is(err, vulkan.ErrOutOfHostMemory)
}

// Retry runs a call from outside. If memory runs out, it empties the cache and runs it once more.
func (c *Cache) Retry(call func() error) error {
	err := c.enter()
	if err == nil {
		err = call()
	}
	if err == nil || !outOfMemory(err) {
		return err
	}
	if err := c.reclaim(); err != nil {
		return err
	}
	return call()
}

// retry is Retry for a call with a result.
func retry[T any](c *Cache, call func() (T, error)) (result T, err error) {
	err = c.Retry(func() (err error) {
		result, err = call()
		return err
	})
	return result, err
}

// reclaim evicts everything, and lowers the budget to what the device has turned out to hold.
func (c *Cache) reclaim() error {
	c.Log.Warn().Uint64("bytes", c.Stats.Held).Msg("the GPU is out of memory: emptying its cache")
	c.Budget = min(c.Budget, max(c.Stats.Held/8*7, c.Budget/2))
	// Writing a surface back takes a block. That is imported, or falls back to the host's memory.
	defer func(capacity uint64) { c.capacity = capacity }(c.capacity)
	c.capacity = 0
	for {
		// What is clean goes first, which makes room for writing back the next dirty surface.
		if err := c.writeBack(everything); err != nil {
			return err
		}
		if err := c.Stream.Wait(c.Stream.Serial()); err != nil {
			return err
		}
		var next func() error
		for _, v := range c.victims() {
			if v.dirty {
				next = v.evict
			} else if err := v.evict(); err != nil {
				return err
			}
		}
		if err := c.Stream.Wait(c.Stream.Serial()); err != nil || next == nil {
			return err
		}
		if err := next(); err != nil {
			return err
		}
	}
}
