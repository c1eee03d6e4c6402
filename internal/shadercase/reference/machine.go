// Package reference is a plain interpreter of RDNA compute code, which tests use as an oracle.
//
// It was written from AMD's descriptions of the instructions, without sight of the translator,
// and shares only the decoder with it. The corpus checks it in turn.
package reference

import (
	"errors"
	"fmt"
	"iter"
	"math/bits"

	"github.com/caliban-hle/caliban/internal/shadercase"
	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// Doubt says how far a result can be relied on.
type Doubt uint8

// The degrees of doubt.
const (
	Certain Doubt = iota
	// HostDependent results are those that Vulkan leaves to the driver, such as denormals.
	HostDependent
	// Unspecified results are those that AMD's manuals leave open or contradict.
	Unspecified
)

// Machine is a shadercase.Backend that also records what it executed and what it was unsure of.
type Machine struct {
	// Executed has the opcodes that ran.
	Executed [isa.NumOps]bool
	// Doubts has the dword addresses that a lane wrote while in doubt.
	// A doubt lasts until the wave's next s_setprio.
	Doubts map[uint64]Doubt

	memory abi.Regions
	gds    []byte
}

// failure is what the interpreter panics with, and Run recovers.
type failure struct{ error }

func fail(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// Run implements shadercase.Backend. Groups run in order, and their waves in turn from barrier to barrier.
func (m *Machine) Run(c *shadercase.Case) (abi.Regions, error) {
	m.memory, m.gds, m.Doubts = c.Memory(), make([]byte, abi.GDSBytes), map[uint64]Doubt{}
	for n := range c.Groups[0] * c.Groups[1] * c.Groups[2] {
		waves := m.launch(c, n)
		for running := true; running; {
			running = false
			for _, w := range waves {
				if err := w.runToBarrier(); err != nil {
					return nil, err
				}
				running = running || !w.ended
			}
		}
	}
	return m.memory, nil
}

// wave is the state of one wave.
type wave struct {
	*Machine
	decoder isa.Decoder
	size    int
	index   uint32 // in its group
	pc      uint64 // of the next instruction
	in      isa.Inst
	ended   bool
	scc     bool
	mode    uint32
	s       [128]uint32
	v       [256][64]uint32
	lds     []byte
	scratch [64][]byte
	doubt   [64]Doubt
	lane    int // the one being evaluated
}

func coordinates(n uint32, size [3]uint32) [3]uint32 {
	return [3]uint32{n % size[0], n / size[0] % size[1], n / size[0] / size[1]}
}

func (m *Machine) launch(c *shadercase.Case, group uint32) (waves []*wave) {
	target, _ := isa.ParseTarget(c.Target)
	lanes, size := c.GroupSize[0]*c.GroupSize[1]*c.GroupSize[2], uint32(c.WaveSize)
	count := (lanes + size - 1) / size
	lds := make([]byte, c.Rsrc2>>15&511*512)
	for index := range count {
		w := &wave{Machine: m, size: c.WaveSize, index: index, pc: c.CodeAddress + c.EntryOffset, lds: lds}
		w.decoder = isa.Decoder{Target: target, Wave64: size == 64}
		w.mode = c.Rsrc1>>12&0xff | c.Rsrc1>>21&1<<8 | c.Rsrc1>>23&1<<9
		sgprs := append(w.s[:0], c.UserSGPRs[:c.Rsrc2>>1&31]...)
		for axis, id := range coordinates(group, c.Groups) {
			if c.Rsrc2>>(7+axis)&1 != 0 {
				sgprs = append(sgprs, id)
			}
		}
		if c.Rsrc2&1 != 0 {
			w.s[len(sgprs)] = (group*count + index) * ((c.ScratchBytes*size + 1023) &^ 1023)
		}
		live := min(size, lanes-index*size)
		for lane := range live {
			for axis, id := range coordinates(index*size+lane, c.GroupSize) {
				w.v[axis][lane] = id
			}
			w.scratch[lane] = make([]byte, c.ScratchBytes)
		}
		w.setExec(ones(int(live)))
		waves = append(waves, w)
	}
	return waves
}

func (w *wave) runToBarrier() (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = fmt.Errorf("before pc %#x: %v: %w", w.pc, &w.in, r.error)
		default:
			panic(r)
		}
	}()
	for !w.ended {
		w.fetch()
		switch enc := w.in.Enc; {
		case w.in.Op == isa.S_BARRIER:
			return nil
		case enc == isa.SMEM:
			w.scalarMemory()
		case enc.IsScalar():
			w.scalar()
		case enc.IsVectorALU():
			w.vector()
		case enc == isa.DS:
			w.dataShare()
		case enc == isa.MUBUF || enc == isa.MTBUF:
			w.buffer()
		case enc == isa.FLAT || enc == isa.GLOBAL || enc == isa.SCRATCH:
			w.flat()
		default:
			unknown()
		}
	}
	return nil
}

func unknown() { panic(failure{errors.ErrUnsupported}) }

func (w *wave) fetch() {
	var code [isa.MaxSize]uint32
	n := len(code)
	for n > 0 && !w.memory.Read(w.pc, code[:n]) {
		n--
	}
	if err := w.decoder.Decode(code[:n], &w.in); err != nil {
		panic(failure{err})
	}
	w.pc += 4 * uint64(w.in.Size)
	w.Executed[w.in.Op] = true
}

func ones(n int) uint64 { return 1<<n - 1 }

func signExtend(x uint64, width int) int64 { return int64(x<<(64-width)) >> (64 - width) }

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (w *wave) mask(reg int) uint64 {
	return (uint64(w.s[reg]) | uint64(w.s[reg+1])<<32) & ones(w.size)
}

func (w *wave) exec() uint64 { return w.mask(isa.ExecLo) }

func (w *wave) setExec(mask uint64) {
	w.s[isa.ExecLo], w.s[isa.ExecHi] = uint32(mask), uint32(mask>>32)
}

func (w *wave) isActive(lane int) bool { return w.exec()>>lane&1 != 0 }

// active yields the lanes that EXEC enables, and makes each the current one.
func (w *wave) active() iter.Seq[int] {
	return func(yield func(int) bool) {
		for mask := w.exec(); mask != 0; mask &= mask - 1 {
			if w.lane = bits.TrailingZeros64(mask); !yield(w.lane) {
				return
			}
		}
	}
}

// doubtIf casts doubt on the current lane, or on all of them in a scalar instruction.
func (w *wave) doubtIf(condition bool, d Doubt) {
	switch {
	case !condition:
	case w.in.Enc.IsScalar():
		for lane := range w.doubt {
			w.doubt[lane] = max(w.doubt[lane], d)
		}
	default:
		w.doubt[w.lane] = max(w.doubt[w.lane], d)
	}
}

// The upper halves of the flat apertures, as read on a PS5 (AnyPS5's notes).
const (
	sharedAperture  = 0x80000000
	privateAperture = 0x70000000
)

// dword reads one register of an operand.
func (w *wave) dword(o isa.Operand, i, lane int) uint32 {
	switch o.Kind {
	case isa.SGPR:
		return w.s[int(o.Reg)+i]
	case isa.VGPR:
		return w.v[int(o.Reg)+i][lane]
	case isa.Const:
		return uint32(o.Value >> (32 * i))
	case isa.Special:
		return uint32(w.special(o.Reg) >> (32 * i))
	}
	return 0
}

func (w *wave) special(reg uint8) uint64 {
	switch reg {
	case isa.SCC:
		return bit(w.scc)
	case isa.VCCZ:
		return bit(w.mask(isa.VCCLo) == 0)
	case isa.EXECZ:
		return bit(w.exec() == 0)
	case isa.SharedBase, isa.SharedLimit:
		return sharedAperture<<32 | ones(32)*bit(reg == isa.SharedLimit)
	case isa.PrivateBase, isa.PrivateLimit:
		return privateAperture<<32 | ones(32)*bit(reg == isa.PrivateLimit)
	}
	unknown()
	return 0
}

func (w *wave) setDword(o isa.Operand, i, lane int, x uint32) {
	switch o.Kind {
	case isa.SGPR:
		w.s[int(o.Reg)+i] = x
	case isa.VGPR:
		w.v[int(o.Reg)+i][lane] = x
	}
}

// read returns the first one or two dwords of an operand.
func (w *wave) read(o isa.Operand, lane int) uint64 {
	x := uint64(w.dword(o, 0, lane))
	if o.N > 1 {
		x |= uint64(w.dword(o, 1, lane)) << 32
	}
	return x
}

func (w *wave) write(o isa.Operand, lane int, x uint64) {
	for i := range min(int(o.N), 2) {
		w.setDword(o, i, lane, uint32(x>>(32*i)))
	}
}

// part returns n of an operand's registers, from the given one.
func part(o isa.Operand, first, n int) isa.Operand {
	o.Reg, o.N = o.Reg+uint8(first), uint8(n)
	return o
}
