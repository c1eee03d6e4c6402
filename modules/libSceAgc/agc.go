// Package agc provides libSceAgc, with which titles build the GPU's command buffers and prepare their shaders.
//
// Titles patch the packets and add their own, so each is written word for word as a console writes
// it. The builders of which there is no recording follow KytyPS5 and AnyPS5, and AMD's packet formats.
package agc

import (
	"sync"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/pm4"
)

// status is the library's error code.
type status uint32

const (
	ok                  status = 0
	errBadShaderProgram status = 0x8a6c0005
	errBadShaderHalves  status = 0x8a6c0008
	errBadSlot          status = 0x8a6c000b
	errBadPacket        status = 0x8a6c000c
	errNoStaticTable    status = 0x8a6c002f
)

type (
	thread = *framework.Thread
	addr   = framework.Addr
	// packet is where a builder wrote, or 0 if it could not.
	packet = framework.Ptr[uint32]
	buffer = framework.Ptr[commandBuffer]
)

// commandBuffer is the title's own record of a buffer that is being filled.
type commandBuffer struct {
	Bottom, Top packet
	Up, Down    packet // packets grow up; the title's data may grow down
	Refill      addr
	UserData    uint64
	Reserved    uint32 // words that the refill callback needs for its jump to the next buffer
}

type agc struct {
	host   framework.Host
	driver gpu.Driver

	mu          sync.Mutex
	tables      map[tableKey]addr
	contextList registerList // every context register's default, for packets that restore them
}

func newAgc(h framework.Host) (*agc, error) {
	driver, err := framework.Need[gpu.Driver](h)
	if err != nil {
		return nil, err
	}
	a := &agc{host: h, driver: driver, tables: map[tableKey]addr{}}
	a.fillStaticTable()
	return a, nil
}

// init serves both forms of the call, (version) and (state, version). A console writes nothing to the state.
func (a *agc) init(thread) status {
	a.driver.Start()
	return ok
}

func (*agc) isTrinityMode(t thread, out framework.Ptr[bool]) status {
	out.Store(t, false) // some titles pass nothing, and read the result
	return ok
}

func (c *commandBuffer) room() uint64 {
	limit := c.Down
	if limit == 0 {
		limit = c.Top
	}
	words := uint64(limit-min(c.Up, limit)) / 4
	return words - min(words, uint64(c.Reserved))
}

// ensure makes room for some words, through the title's callback if need be.
func ensure(t thread, b buffer, words uint64) *commandBuffer {
	if b == 0 {
		return nil
	}
	c := b.At(t)
	if c == nil {
		t.BadAccess("write", b.Addr())
	}
	if c.room() < words && (c.Refill == 0 || uint8(t.Call(c.Refill, uint64(b), words+uint64(c.Reserved), c.UserData)) == 0) || c.room() < words {
		return nil
	}
	return c
}

// reserve takes words from a buffer. It returns none if the buffer stays full.
func reserve(t thread, b buffer, count uint64) (packet, []uint32) {
	c := ensure(t, b, count)
	if c == nil || count == 0 {
		return 0, nil
	}
	at := c.Up
	words := writable(t, at, count)
	c.Up = at.Index(int(count))
	return at, words
}

func writable[T any](t thread, p framework.Ptr[T], count uint64) []T {
	values, mapped := p.Writable(t, count)
	if !mapped {
		t.BadAccess("write", p.Addr())
	}
	return values
}

func readable[T any](t thread, p framework.Ptr[T], count uint64) []T {
	values, mapped := p.Readable(t, count)
	if !mapped {
		t.BadAccess("read", p.Addr())
	}
	return values
}

// emit adds whole packets, which stay together.
func emit(t thread, b buffer, words []uint32) packet {
	at, to := reserve(t, b, uint64(len(words)))
	copy(to, words)
	return at
}

// put adds one packet.
func put(t thread, b buffer, op pm4.Opcode, body ...uint32) packet {
	at, to := reserve(t, b, uint64(1+len(body)))
	if at != 0 {
		to[0] = uint32(pm4.NewHeader(op, len(body)))
		copy(to[1:], body)
	}
	return at
}

// maxBody is the most words that a header can count.
const maxBody = 0x4000

// putData adds a packet that ends in the title's data. With no data, the title fills that part in later.
func putData(t thread, b buffer, op pm4.Opcode, data framework.Ptr[uint32], count uint32, fields ...uint32) packet {
	body := uint64(len(fields)) + uint64(count)
	if body > maxBody {
		return 0
	}
	at, to := reserve(t, b, 1+body)
	if at != 0 {
		to[0] = uint32(pm4.NewHeader(op, int(body)))
		if copy(to[1:], fields); data != 0 {
			copy(to[1+len(fields):], readable(t, data, uint64(count)))
		}
	}
	return at
}

// field places the low width bits of a value at a bit position. Builders drop the other bits, as a console does.
func field[T ~uint8 | ~uint16 | ~uint32 | ~uint64](value T, position, width int) uint32 {
	return uint32(value) & (1<<width - 1) << position
}

func low[T ~uint64](v T) uint32  { return pm4.Low(v) }
func high[T ~uint64](v T) uint32 { return pm4.High(v) }

// ring is the kind of queue that a builder is for. Its value is the header flag of its markers.
type ring pm4.Header

const (
	graphics = ring(pm4.ResetFilterCAM)
	compute  = ring(0)
)

// marker appends a tag for the console's profiler, and any data that goes with it.
func (r ring) marker(words []uint32, tag uint32, data ...uint32) []uint32 {
	header := pm4.NewHeader(pm4.SetUconfigReg, 2+len(data)) | pm4.Header(r)
	return append(append(words, uint32(header), pm4.MarkerRegister, tag), data...)
}

// sequence is room on the stack for the longest run of packets that a builder writes.
type sequence [16]uint32
