package resource

import (
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/host/vulkan"
)

// staleRuns calls do for the runs of whole pages that a copy lacks, or that the CPU has changed since it got them.
func (c *Cache) staleRuns(b *block, e extent, do func(run extent) error) error {
	const step = 4 << 20 // looking at so many pages at once is several times as fast
	stale := func(page extent) bool {
		p := b.page(page.lo)
		return !p.uploaded || c.Memory.Changed(page.addr(), page.size(), p.stamp)
	}
	for at := e.lo; at < e.hi && !b.released; at += step {
		piece := extent{at, min(at+step, e.hi)}
		if b.current.contains(piece) && !c.Memory.Changed(piece.addr(), piece.size(), b.checked) {
			continue
		}
		if err := piece.runs(stale, do); err != nil {
			return err
		}
	}
	return nil
}

// noteCurrent notes that whole pages of a copy were up to date at a stamp.
func (b *block) noteCurrent(e extent, now memory.Stamp) {
	if now == b.checked && e.lo <= b.current.hi && b.current.lo <= e.hi {
		e = e.union(b.current)
	}
	b.current, b.checked = e, now
}

func (c *Cache) noteUpload(b *block, e extent, stamp memory.Stamp) {
	for at := e.lo; at < e.hi; at += memory.PageSize {
		p := b.page(at)
		p.stamp, p.uploaded = stamp, true
		if b.bulk != nil {
			b.doubtBulk(at, c.Stream.Serial())
		}
	}
	c.Stats.Uploaded += e.size()
}

// refresh uploads the pages that the CPU has changed, to a copy that is not imported.
func (c *Cache) refresh(b *block, e extent) error {
	now := c.Memory.Now()
	if now == b.checked && b.current.contains(e) {
		return nil
	}
	e = e.rounded(memory.PageSize)
	complete := true
	err := c.staleRuns(b, e, func(run extent) error {
		if !c.publishing {
			if err := c.settle(run); err != nil || b.released {
				return err
			}
			return c.upload(b, run)
		}
		// An upload would undo the GPU's writes to a page, and there is no waiting for them now.
		return run.runs(func(page extent) bool {
			p := b.page(page.lo)
			if !c.writing(page) {
				return true
			}
			complete = false
			return !p.uploaded
		}, func(run extent) error { return c.upload(b, run) })
	})
	if err == nil && complete {
		b.noteCurrent(e, now)
	}
	return err
}

func (c *Cache) upload(b *block, e extent) error {
	staged, err := c.Stream.Stage(e.size(), 16)
	if err != nil {
		return err
	}
	stamp := c.Memory.Watch(e.addr(), e.size())
	if c.writing(e) {
		stamp = 0 // which has it uploaded again
	}
	c.pieces(e, func(offset uint64, data []byte) { copy(staged.Bytes()[offset:], data) })

	// The prologue leaves the render pass open. Earlier draws of the batch then see the page's new
	// content, as they might on a console.
	var commands *vulkan.Commands
	if b.merged == c.Stream.Serial() {
		commands = c.outside()
	} else if commands, err = c.Stream.Prologue(); err != nil {
		return err
	} else if b.used == c.Stream.Serial() {
		commands.Barrier()
	}
	for _, to := range []*vulkan.Buffer{b.buffer, b.shadow} {
		if to != nil {
			commands.CopyBuffer(to, e.lo-b.lo, staged.Buffer, staged.Offset, e.size())
		}
	}
	c.noteUpload(b, e, stamp)
	return nil
}
