package stream

import (
	"github.com/caliban-hle/caliban/host/vulkan"
)

// chunkBytes is the size of a staging buffer. A larger request gets a buffer of its own.
const chunkBytes = 2 << 20

// Span is a piece of a buffer.
type Span struct {
	Buffer       *vulkan.Buffer
	Offset, Size uint64
}

// Address returns the span's device address.
func (s Span) Address() uint64 { return uint64(s.Buffer.Address) + s.Offset }

// Bytes returns the content of a span whose buffer is mapped.
func (s Span) Bytes() []byte { return s.Buffer.Bytes[s.Offset:][:s.Size] }

// staging is a batch's upload memory, which its next use starts again.
type staging struct {
	chunks []*vulkan.Buffer
	chunk  int
	used   uint64
}

// reset frees what a burst of uploads has left, and the last batch did not need.
func (m *staging) reset() {
	const spare = 4
	keep := min(len(m.chunks), m.chunk+spare)
	for _, chunk := range m.chunks[keep:] {
		chunk.Destroy()
	}
	m.chunks, m.chunk, m.used = m.chunks[:keep], 0, 0
}

func (m *staging) destroy() {
	for _, chunk := range m.chunks {
		chunk.Destroy()
	}
}

// Stage returns memory for the CPU to write and the current batch to read, aligned to a power of
// two. It never submits.
func (s *Stream) Stage(size, align uint64) (Span, error) {
	if size > chunkBytes {
		buffer, err := s.device.NewBuffer(size, vulkan.UploadMemory)
		if err == nil {
			s.Discard(buffer)
		}
		return Span{buffer, 0, size}, err
	}
	m := &s.current.staging
	at := (m.used + align - 1) &^ (align - 1)
	if at+size > chunkBytes {
		m.chunk, m.used, at = m.chunk+1, 0, 0
	}
	if m.chunk == len(m.chunks) {
		chunk, err := s.device.NewBuffer(chunkBytes, vulkan.UploadMemory)
		if err != nil {
			return Span{}, err
		}
		m.chunks = append(m.chunks, chunk)
	}
	m.used = at + size
	return Span{m.chunks[m.chunk], at, size}, nil
}

// gathered holds small pieces back until they can be written together. Upload memory may be across
// the bus, where a write holds up the next atomic instruction for longer than a draw takes.
type gathered struct {
	room  Span
	used  uint64
	bytes [MaxPut]byte
}

// MaxPut is the most that Put takes at once.
const MaxPut, maxAlign = 32 << 10, 256

func (g *gathered) flush() {
	if g.room.Buffer != nil {
		copy(g.room.Bytes(), g.bytes[:g.used])
	}
	g.room, g.used = Span{}, 0
}

// Put is Stage for a little data that the caller has ready, aligned to at most 256 bytes. The span is
// zero, or what Put last gave in this batch: then it may stay as it is, if it has the same data.
func (s *Stream) Put(span *Span, data []byte, align uint64) error {
	g, size := &s.gathered, uint64(len(data))
	if at := span.Offset - g.room.Offset; span.Buffer == g.room.Buffer && at < g.used && string(g.bytes[at:at+span.Size]) == string(data) {
		return nil
	}
	at := (g.used + align - 1) &^ (align - 1)
	if at+size > g.room.Size {
		return s.putInNewRoom(span, data)
	}
	span.Buffer, span.Offset, span.Size, g.used = g.room.Buffer, g.room.Offset+at, size, at+size
	copy(g.bytes[at:], data)
	return nil
}

func (s *Stream) putInNewRoom(span *Span, data []byte) (err error) {
	g := &s.gathered
	g.flush()
	if g.room, err = s.Stage(MaxPut, maxAlign); err != nil {
		return err
	}
	g.used = uint64(copy(g.bytes[:], data))
	*span = Span{g.room.Buffer, g.room.Offset, g.used}
	return nil
}
