package videoout

import (
	"fmt"
	"image"
	"runtime/debug"
	"slices"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

const (
	maxWidth, maxHeight = 7680, 4320
	linearRowAlignment  = 256 // bytes
	labelBytes          = 8
)

// A bufferSet is the description that several buffers share.
type bufferSet struct {
	layout
	formatCode uint64
}

// A buffer is registered if it has a set.
type buffer struct {
	set     *bufferSet
	address framework.Addr
}

// describe checks an attribute. A pitch of 0 is the least that the hardware allows.
func describe(format uint64, tiling, width, height, pitch uint32) (bufferSet, status) {
	f, known := pixelFormats[format]
	switch {
	case !known:
		return bufferSet{}, errInvalidPixelFormat
	case tiling != tiledMode && tiling != linearMode:
		return bufferSet{}, errInvalidTilingMode
	case width == 0 || width > maxWidth || height == 0 || height > maxHeight:
		return bufferSet{}, errInvalidResolution
	case pitch == 0:
		pitch = uint32(memory.RoundUp(uint64(width), uint64(linearRowAlignment/f.bytes)))
	case pitch < width || pitch > 2*maxWidth:
		return bufferSet{}, errInvalidPitch
	}
	return bufferSet{layout{f, image.Pt(int(width), int(height)), int(pitch), tiling == tiledMode}, format}, ok
}

func describe2(t *framework.Thread, attribute framework.Ptr[bufferAttribute2], option framework.Addr) (bufferSet, status) {
	a, readable := attribute.Load(t)
	if !readable || option != 0 {
		return bufferSet{}, errInvalidOption
	}
	return describe(a.Format, a.Tiling, a.Width, a.Height, a.Pitch)
}

func (*video) setBufferAttribute2(t *framework.Thread, out framework.Ptr[bufferAttribute2],
	format uint64, tiling, width, height uint32, option uint64, dccControl uint32, clearColor uint64,
) {
	out.Set(t, bufferAttribute2{
		Format: format, Tiling: tiling, Width: width, Height: height, Option: option, DCCControl: dccControl, ClearColor: clearColor,
	})
}

func (*video) setBufferAttribute(t *framework.Thread, out framework.Ptr[bufferAttribute], format, tiling, aspectRatio, width, height, pitch uint32) {
	out.Set(t, bufferAttribute{Format: format, Tiling: tiling, AspectRatio: aspectRatio, Width: width, Height: height, Pitch: pitch})
}

func validRange(first, count int32) bool {
	return first >= 0 && count >= 1 && count <= maxBuffers-first
}

func (v *video) registerBuffers2(t *framework.Thread, h handle, index uint32, first int32, list framework.Ptr[bufferAddresses], count int32,
	attribute framework.Ptr[bufferAttribute2], category uint32, option framework.Addr,
) status {
	return v.withPort(h, func(p *port) status {
		if index >= maxSets || !validRange(first, count) {
			return errInvalidValue
		}
		entries, readable := list.Readable(t, uint64(count))
		if !readable {
			return errInvalidAddress
		}
		set, s := describe2(t, attribute, option)
		switch {
		case s != ok:
			return s
		case category > compressedCategory:
			return errInvalidCategory
		case p.sets[index] != nil:
			return errInvalidIndex
		}
		addresses := make([]framework.Addr, count)
		for i, entry := range entries {
			addresses[i] = entry.Data
		}
		return v.register(p, int(index), &set, int(first), addresses)
	})
}

// registerBuffers is the older call, which picks the set and returns its index.
func (v *video) registerBuffers(t *framework.Thread, h handle, first int32, list framework.Ptr[framework.Addr], count int32,
	attribute framework.Ptr[bufferAttribute],
) status {
	return v.withPort(h, func(p *port) status {
		if !validRange(first, count) {
			return errInvalidValue
		}
		addresses, listReadable := list.Readable(t, uint64(count))
		a, attributeReadable := attribute.Load(t)
		if !listReadable || !attributeReadable {
			return errInvalidAddress
		}
		set, s := describe(uint64(a.Format), a.Tiling, a.Width, a.Height, a.Pitch)
		if s != ok {
			return s
		}
		index := slices.Index(p.sets[:], nil)
		if index < 0 {
			return errNoEmptySlot
		}
		if s := v.register(p, index, &set, int(first), addresses); s != ok {
			return s
		}
		return status(index)
	})
}

func (v *video) register(p *port, index int, set *bufferSet, first int, addresses []framework.Addr) status {
	for i, address := range addresses {
		if p.buffers[first+i].set != nil {
			return errSlotOccupied
		}
		if v.pixels(address, set.bytes()) == nil {
			return errInvalidMemory
		}
	}
	p.sets[index] = set
	for i, address := range addresses {
		p.buffers[first+i] = buffer{set, address}
		v.setLabel(p, int32(first+i), 0)
	}
	return ok
}

// changeBufferAttribute2 applies to the flips that are submitted after it.
func (v *video) changeBufferAttribute2(t *framework.Thread, h handle, index uint32, attribute framework.Ptr[bufferAttribute2], option framework.Addr) status {
	return v.withPort(h, func(p *port) status {
		if index >= maxSets || p.sets[index] == nil {
			return errInvalidIndex
		}
		set, s := describe2(t, attribute, option)
		if s == ok {
			*p.sets[index] = set
		}
		return s
	})
}

func (v *video) unregisterBuffers(_ *framework.Thread, h handle, index uint32) status {
	v.screen.Lock()
	defer v.screen.Unlock()
	s := v.withPort(h, func(p *port) status {
		if index >= maxSets || p.sets[index] == nil {
			return errInvalidIndex
		}
		for i := range p.buffers {
			if p.buffers[i].set == p.sets[index] {
				p.buffers[i] = buffer{}
			}
		}
		p.sets[index] = nil
		return ok
	})
	if s == ok {
		v.flush(int(h - 1))
	}
	return s
}

func (v *video) label(p *port, index int32) framework.Addr {
	return v.labels.Add(uint64(p.bus*maxBuffers+int(index)) * labelBytes)
}

func (v *video) setLabel(p *port, index int32, value uint64) {
	if index >= 0 {
		memory.Store(v.host.Memory(), v.label(p, index), value)
	}
}

// getBufferLabelAddress returns how many labels there are.
func (v *video) getBufferLabelAddress(t *framework.Thread, h handle, out framework.Ptr[framework.Addr]) status {
	return v.withPort(h, func(p *port) status {
		if s := store(t, out, v.label(p, 0)); s != ok {
			return s
		}
		return maxBuffers
	})
}

// pixels returns a buffer's memory, or nil if it is not mapped. It prefers the backing, which
// stays readable when the title unmaps the buffer or maps it for the GPU alone.
func (v *video) pixels(address framework.Addr, size uint64) []byte {
	if data, _ := v.space.Backing(address, size); uint64(len(data)) == size {
		return data
	}
	data, _ := v.space.Readable(address, size)
	return data
}

// picture implements framework.Picture for a buffer in guest memory.
type picture struct {
	bufferSet
	address framework.Addr
	data    []byte
}

func (p *picture) Size() image.Point { return p.size }

func (p *picture) Read(to *image.RGBA) (err error) {
	// The title may unmap the buffer at any time.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		cause := recover()
		if _, fault := cause.(interface{ Addr() uintptr }); fault || p.data == nil {
			err = fmt.Errorf("the title unmapped its display buffer at %v", p.address)
		} else if cause != nil {
			panic(cause)
		}
	}()
	if p.data != nil {
		p.read(to, p.data)
	}
	return nil
}

func (p *picture) scanBuffer() *framework.ScanBuffer {
	return &framework.ScanBuffer{
		Address: p.address, Bytes: p.bytes(), Format: p.formatCode, Encoding: p.format.kind, BlueFirst: p.format.swap,
		Width: p.size.X, Height: p.size.Y, Pitch: p.pitch, Tiled: p.tiled, Memory: p,
	}
}

// Describe fills in the Bytes and Memory of a buffer that no title has registered, such as a capture's.
func Describe(space *memory.Space, b *framework.ScanBuffer) error {
	tiling := uint32(linearMode)
	if b.Tiled {
		tiling = tiledMode
	}
	set, s := describe(b.Format, tiling, uint32(b.Width), uint32(b.Height), uint32(b.Pitch))
	if s != ok {
		return fmt.Errorf("libSceVideoOut refuses the display buffer at %v, with error %#x", b.Address, uint32(s))
	}
	*b = *(&picture{set, b.Address, (&video{space: space}).pixels(b.Address, set.bytes())}).scanBuffer()
	return nil
}
