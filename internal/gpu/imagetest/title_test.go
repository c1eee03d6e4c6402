package imagetest

import (
	"fmt"
	"math"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/cp"
	"github.com/caliban-hle/caliban/internal/gpu/defaults"
	"github.com/caliban-hle/caliban/internal/gpu/render"
)

// Numbers in the title's half of the tests come from Mesa's sid.h and register tables, and not from
// the packages under test.
const (
	setBase           = 0x11
	indexBufferSize   = 0x13
	dispatchDirect    = 0x15
	drawIndirect      = 0x24
	drawIndexIndirect = 0x25
	indexBase         = 0x26
	drawIndex2        = 0x27
	drawIndirectMulti = 0x2c
	drawIndexAuto     = 0x2d
	numInstances      = 0x2f
	drawIndexOffset2  = 0x35
	drawIndexMulti    = 0x38
	eventWrite        = 0x46
	releaseMem        = 0x49
	dmaData           = 0x50
	acquireMem        = 0x58
	setContextReg     = 0x69
	setShReg          = 0x76
	setUconfigReg     = 0x79
)

// The programs' pointers have 32 bits, and generate.py gives them this high half.
const (
	arena      address = 3 << 32
	arenaBytes         = 256 << 20
)

type address uint64

func (a address) low() uint32  { return uint32(a) }
func (a address) high() uint32 { return uint32(a >> 32) }

// A title has guest memory and a command buffer, which it submits to the real processor and renderer.
type title struct {
	space     *memory.Space
	renderer  *render.Renderer
	backend   gpu.Backend // the renderer, unless a benchmark wraps it
	processor *cp.Processor
	retired   chan error

	free     address
	words    []uint32
	code     map[string]address
	buffers  map[*buffer]address
	surfaces map[*surface]placement
}

// newSpace returns guest memory with the arena mapped. A process has one at a time.
func newSpace(t testing.TB) *memory.Space {
	space, err := memory.New()
	must(t, err)
	t.Cleanup(func() { must(t, space.Close()) })
	region := memory.Region{Start: memory.Addr(arena), Size: arenaBytes, Kind: memory.Direct, Prot: memory.Read | memory.Write}
	_, err = space.Map(region, memory.Placement{Fixed: true})
	must(t, err)
	return space
}

func newTitle(t testing.TB, config render.Config) *title {
	config.Memory = newSpace(t)
	renderer, err := render.New(config)
	must(t, err)
	g := &title{
		space: config.Memory, renderer: renderer, backend: renderer, free: arena, retired: make(chan error, 2),
		code: map[string]address{}, buffers: map[*buffer]address{}, surfaces: map[*surface]placement{},
	}
	t.Cleanup(func() {
		if g.processor != nil {
			g.processor.Close()
		}
		must(t, renderer.Close())
	})
	return g
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bytesOf[T any](values ...T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(values[0])))
}

func (g *title) reserve(size int, align uint64) address {
	at := memory.RoundUp(g.free, align)
	g.free = at + address(size)
	return at
}

// writable and readable are the CPU's own accesses, which the renderer has to notice.
func (g *title) writable(at address, size int) []byte {
	return mapped(memory.WritableSlice[byte](&g.space.View, memory.Addr(at), uint64(size)))
}

func (g *title) readable(at address, size int) []byte {
	return mapped(memory.ReadableSlice[byte](&g.space.View, memory.Addr(at), uint64(size)))
}

func mapped(bytes []byte, ok bool) []byte {
	if !ok {
		panic("the arena is full")
	}
	return bytes
}

func (g *title) place(data []byte) address {
	at := g.reserve(len(data), 256)
	copy(g.writable(at, len(data)), data)
	return at
}

func (g *title) buffer(b *buffer) address {
	if g.buffers[b] == 0 {
		g.buffers[b] = g.place(b.Bytes)
	}
	return g.buffers[b]
}

func (g *title) packet(opcode uint32, body ...uint32) {
	g.words = append(append(g.words, 3<<30|uint32(len(body)-1)<<16|opcode<<8), body...)
}

// A register is a byte address, as in Mesa's tables.
type register uint32

const (
	shaderRegisters     register = 0xb000
	contextRegisters    register = 0x28000
	userConfigRegisters register = 0x30000
)

// set writes consecutive registers.
func (g *title) set(first register, values ...uint32) {
	opcode, base := uint32(setShReg), shaderRegisters
	if first >= userConfigRegisters {
		opcode, base = setUconfigReg, userConfigRegisters
	} else if first >= contextRegisters {
		opcode, base = setContextReg, contextRegisters
	}
	g.packet(opcode, append([]uint32{uint32(first-base) / 4}, values...)...)
}

func (g *title) setFloats(first register, values ...float32) {
	words := make([]uint32, len(values))
	for i, v := range values {
		words[i] = math.Float32bits(v)
	}
	g.set(first, words...)
}

// barrier makes what was drawn visible to later draws.
func (g *title) barrier() {
	const flushAndInvalidate, pixelPartialFlush, allCaches = 0x16, 0x10 | 4<<8, 0xc3b1
	g.packet(eventWrite, flushAndInvalidate)
	g.packet(eventWrite, pixelPartialFlush)
	g.packet(acquireMem, 0, 0xffffffff, 0xffffff, 0, 0, 10, allCaches)
}

// fence ends the command buffer with a label, and returns it ready to run.
func (g *title) fence() cp.Submission {
	const flushAtEndOfPipe, writeWord = 0x0070f514, 1<<29 | 3<<24
	label := g.place(make([]byte, 4))
	g.packet(releaseMem, flushAtEndOfPipe, writeWord, label.low(), label.high(), 1, 0, 0)
	submission := cp.Submission{Address: gpu.Address(g.place(bytesOf(g.words...))), Words: g.words}
	g.words = nil
	return submission
}

// Store is called with the fence's label, at which the title may look at the results.
func (g *title) Store(gpu.Address, uint64, int) bool {
	g.retired <- nil
	return true
}

// run submits a command buffer and waits for its label.
func (g *title) run(submission cp.Submission) error {
	if g.processor == nil {
		g.processor = cp.Start(cp.Config{Backend: g.backend, Labels: g, Defaults: defaults.State(), Fail: func(err error) { g.retired <- err }})
	}
	g.processor.Submit(cp.Graphics, submission)
	const patience = 5 * time.Minute
	timeout := timer()
	timeout.Reset(patience)
	select {
	case err := <-g.retired:
		if err != nil { // the processor has stopped, and the next scene gets a new one
			g.processor.Close()
			g.processor = nil
		}
		return err
	case <-timeout.C:
		return fmt.Errorf("no label after %v", patience)
	}
}

// timer is shared so that waiting allocates nothing.
var timer = sync.OnceValue(func() *time.Timer { return time.NewTimer(time.Hour) })
