package audioout2

import (
	"cmp"
	"slices"

	fw "github.com/caliban-hle/caliban/framework"
)

// mixerBlock is how many frames the mixer takes at a time.
const mixerBlock = 256

// A context keeps the grains that it has mixed until they are pushed to its stream.
type context struct {
	param  contextParam
	stream fw.SoundStream
	ports  []*port
	mixed  [][2]float32
}

func (c *context) grain() int { return int(c.param.Grain) }
func (c *context) depth() int { return int(c.param.QueueDepth) }

// pushLimit is the most frames that may be waiting when a grain is pushed. The mixer needs a
// whole block, so a queue of short grains has to run that far ahead.
func (c *context) pushLimit() int {
	limit := (c.depth() - 1) * c.grain()
	if c.grain()%mixerBlock != 0 {
		return max(limit, mixerBlock)
	}
	return limit
}

// room returns how many grains could be pushed without a wait.
func (c *context) room() int {
	return min(c.depth(), max(0, c.pushLimit()+c.grain()-c.stream.Queued())/c.grain())
}

func (*audio) resetParam(t *fw.Thread, out fw.Ptr[contextParam]) status {
	return store(t, out, defaultContext)
}

func loadContextParam(t *fw.Thread, in fw.Ptr[contextParam]) (contextParam, bool) {
	p, readable := in.Load(t)
	p.Grain, p.QueueDepth = cmp.Or(p.Grain, defaultContext.Grain), cmp.Or(p.QueueDepth, defaultContext.QueueDepth)
	return p, readable && p.Grain >= minGrain && p.Grain <= maxGrain && p.QueueDepth <= maxQueueDepth
}

// queryMemory asks for a token amount, since contexts are kept outside the title's memory.
func (*audio) queryMemory(t *fw.Thread, in fw.Ptr[contextParam], size fw.Ptr[uint64]) status {
	if _, valid := loadContextParam(t, in); !valid {
		return errInvalidParam
	}
	return store(t, size, 64<<10)
}

func (a *audio) createContext(t *fw.Thread, in fw.Ptr[contextParam], _ fw.Addr, _ uint64, out fw.Ptr[handle]) status {
	param, valid := loadContextParam(t, in)
	if !valid {
		return errInvalidParam
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	c := &context{param: param}
	s := add(a, t, a.contexts, out, c)
	if s == ok {
		c.stream = a.sound.OpenStream()
	}
	return s
}

func (a *audio) destroyContext(_ *fw.Thread, h handle) status {
	return with(a, a.contexts, h, func(c *context) status {
		for _, p := range c.ports {
			delete(a.ports, p.handle)
		}
		c.stream.Close()
		delete(a.contexts, h)
		return ok
	})
}

// advance mixes the next grain, after which the title may refill its buffers.
func (a *audio) advance(t *fw.Thread, h handle) status {
	return with(a, a.contexts, h, func(c *context) status {
		if len(c.mixed) >= c.depth()*c.grain() {
			return errNotReady
		}
		c.mixGrain(t)
		return ok
	})
}

func (c *context) mixGrain(t *fw.Thread) {
	start := len(c.mixed)
	c.mixed = append(c.mixed, make([][2]float32, c.grain())...)
	for _, p := range c.ports {
		p.addTo(t, c.mixed[start:])
	}
}

// push hands over the oldest mixed grain, or a new one if there is none.
func (a *audio) push(t *fw.Thread, h handle, blocking uint32) status {
	for {
		var full *context
		s := with(a, a.contexts, h, func(c *context) status {
			if c.room() == 0 {
				full = c
				return errNotReady
			}
			if len(c.mixed) == 0 {
				c.mixGrain(t)
			}
			c.stream.Write(c.mixed[:c.grain()])
			c.mixed = slices.Delete(c.mixed, 0, c.grain())
			return ok
		})
		if full == nil || blocking == 0 {
			return s
		}
		full.stream.Wait(t, full.pushLimit())
	}
}

func (a *audio) getQueueLevel(t *fw.Thread, h handle, level, available fw.Ptr[uint32]) status {
	return with(a, a.contexts, h, func(c *context) status {
		room := uint32(c.room())
		if level != 0 && !level.Store(t, c.param.QueueDepth-room) || available != 0 && !available.Store(t, room) {
			return errInvalidParam
		}
		return ok
	})
}
