package reference

import (
	"encoding/binary"
	"math"
	"math/bits"
	"strings"

	"github.com/caliban-hle/caliban/shadercore/isa"
)

// locator returns size bytes at an offset from an access's start, or nil if they are out of range.
type locator func(offset, size int) []byte

func load(b []byte) uint64 {
	var padded [8]byte
	copy(padded[:], b)
	return binary.LittleEndian.Uint64(padded[:])
}

func store(b []byte, x uint64) { copy(b, binary.LittleEndian.AppendUint64(nil, x)) }

// global returns guest memory, and notes the lane's doubt if the instruction writes it.
func (w *wave) global(address uint64, size int) []byte {
	b := w.memory.Slice(address, size)
	if b == nil {
		fail("%#x is not mapped", address)
	}
	if d := w.doubt[w.lane]; d != Certain && w.in.Op.Has(isa.Store|isa.Atomic) {
		for at := address &^ 3; at < address+uint64(size); at += 4 {
			w.Doubts[at] = d
		}
	}
	return b
}

func within(memory []byte, start uint32) locator {
	return func(offset, size int) []byte {
		if at := int(start) + offset; at+size <= len(memory) {
			return memory[at : at+size]
		}
		return nil
	}
}

// access runs a load, a store or an atomic for the current lane.
func (w *wave) access(at locator, dst, data isa.Operand) {
	op := w.in.Op
	switch {
	case op.Has(isa.Atomic):
		w.atomic(at, dst, data)
	case op.Has(isa.Store):
		for i := range int(data.N) {
			store(at(4*i, min(data.Type.Bits()/8, 4)), uint64(w.dword(data, i, w.lane)>>choose(op.Has(isa.High), 16, 0)))
		}
	default:
		for i := range int(dst.N) {
			x := uint32(extend(load(at(4*i, min(dst.Type.Bits()/8, 4))), dst.Type, min(dst.Type.Bits(), 32)))
			if op.Has(isa.D16) {
				w.setHalf(dst, int(bit(op.Has(isa.High))), x)
			} else {
				w.setDword(dst, i, w.lane, x)
			}
		}
	}
}

func (w *wave) setHalf(dst isa.Operand, half int, x uint32) {
	shift := half % 2 * 16
	w.setDword(dst, half/2, w.lane, w.dword(dst, half/2, w.lane)&^(0xffff<<shift)|x&0xffff<<shift)
}

func (w *wave) atomic(at locator, dst, data isa.Operand) {
	t, second := data.Type, w.in.Data1()
	if w.in.Enc != isa.DS {
		t = w.in.Op.Info().Dst
		data, second = part(data, 0, t.Dwords()), choose(int(data.N) > t.Dwords(), part(data, t.Dwords(), t.Dwords()), isa.Operand{})
	}
	a, b := w.read(data, w.lane), w.read(second, w.lane)
	old := load(at(0, t.Bits()/8))
	result := w.update(old, a, b, t)
	store(at(0, t.Bits()/8), result)
	w.write(dst, w.lane, old)
}

// update returns what an atomic leaves in memory.
func (w *wave) update(old, a, b uint64, t isa.Type) uint64 {
	stem := stems[w.in.Op]
	if f, ok := logic[stem]; ok {
		return f(old, a)
	}
	order := integerOutcome(extend(a, t, t.Bits()), extend(old, t, t.Bits()), t)
	if stem == "smin" || stem == "smax" {
		order = outcome(signExtend(a, t.Bits()), signExtend(old, t.Bits()))
	}
	same := func(x uint64) bool { return x == old }
	var x, y float64
	if t.IsFloat() {
		x, y = w.float(a, t), w.float(old, t)
		w.doubtIf(formatOf(t).isDenormal(Float(b, t)), Unspecified)
		order = outcome(x, y)
		same = func(bits uint64) bool { return w.float(bits, t) == y }
		w.doubtIf(order == unordered || x == 0 && y == 0 || math.IsNaN(x+y) || w.doubt[w.lane] != Certain, Unspecified)
	}
	switch stem {
	case "swap", "write", "wrxchg", "wrxchg2", "wrxchg2st64":
		return a
	case "cmpswap", "fcmpswap":
		return choose(same(b), a, old)
	case "cmpst":
		return choose(same(a), b, old)
	case "add":
		if t.IsFloat() {
			return w.floatResult(x+y, t)
		}
		return old + a
	case "sub":
		return old - a
	case "rsub":
		return a - old
	case "csub":
		return old - min(a, old)
	case "min", "smin", "umin", "fmin":
		return choose(order == less, a, old)
	case "max", "smax", "umax", "fmax":
		return choose(order == greater, a, old)
	case "inc":
		return choose(old >= a, 0, old+1)
	case "dec":
		return choose(old == 0 || old > a, a, old-1)
	case "mskor":
		return old&^a | b
	case "wrap":
		return choose(old >= a, old-a, old+b)
	case "condxchg32":
		chosen := a >> 31 & (1 | 1<<32) * ones(32)
		return old&^chosen | a&chosen&0x7fffffff7fffffff
	}
	unknown()
	return 0
}

func (w *wave) scalarMemory() {
	in := &w.in
	if !in.Op.Has(isa.Load | isa.Store | isa.Atomic) {
		w.write(in.Dst, 0, uint64(w.index)) // s_get_waveid_in_workgroup; the rest are clocks, or only touch caches
		w.doubtIf(in.Dst.N == 2, Unspecified)
		return
	}
	base, limit := w.read(in.Base(), 0), math.MaxInt
	if in.Base().N == 4 {
		d := w.descriptor()
		base, limit = d.base, int(d.records*max(d.stride, 1))
	}
	start := int(in.Offset) + int(w.read(in.SOffset(), 0))*choose(strings.Contains(in.Op.String(), "scratch"), 64, 1)
	w.lane = 0
	w.access(func(offset, size int) []byte {
		if start+offset+size > limit {
			return nil
		}
		return w.global((base+uint64(start+offset))&^3, size)
	}, in.Dst, in.Data())
}

func (w *wave) flat() {
	in := &w.in
	for lane := range w.active() {
		address := w.read(in.Base(), 0) + w.read(in.Addr(), lane) + uint64(in.Offset)
		if strings.HasSuffix(in.Op.String(), "addtid") {
			address += 4 * uint64(lane)
		}
		at := func(offset, size int) []byte { return w.global(address+uint64(offset), size) }
		switch {
		case in.Enc == isa.SCRATCH, in.Enc == isa.FLAT && address>>32 == privateAperture:
			at = within(w.scratch[lane], uint32(address))
		case in.Enc == isa.FLAT && address>>32 == sharedAperture:
			at = within(w.lds, uint32(address))
		}
		w.access(at, in.Dst, in.Data())
	}
}

func (w *wave) dataShare() {
	in, memory, m0 := &w.in, w.lds, w.s[isa.M0]
	if in.Has(isa.GDS) {
		memory = w.gds[m0>>16:][:m0&0xffff]
	}
	switch stems[in.Op] {
	case "nop":
	case "swizzle", "permute", "bpermute":
		w.shuffle()
	case "ordered_count": // the first active lane adds to the counter at offset0, or swaps it
		counter := within(w.gds, in.Offset0())(0, 4)
		old, x := load(counter), w.read(in.Addr(), bits.TrailingZeros64(w.exec())%64)
		store(counter, choose(in.Offset1()&16 != 0, x, old+x))
		for lane := range w.active() {
			w.write(in.Dst, lane, old)
		}
	case "append", "consume":
		counter := within(memory, uint32(in.Offset))(0, 4)
		old, count := load(counter), uint64(bits.OnesCount64(w.exec()))
		store(counter, old+choose(in.Op == isa.DS_APPEND, count, -count))
		for lane := range w.active() {
			w.write(in.Dst, lane, old)
		}
	default:
		for lane := range w.active() {
			w.shareAccess(memory, uint32(w.read(in.Addr(), lane)))
		}
	}
}

func (w *wave) shareAccess(memory []byte, address uint32) {
	in, name := &w.in, w.in.Op.String()
	switch {
	case in.Op.Has(isa.Pair):
		n := int(max(in.Dst.N/2, in.Data().N))
		stride := uint32(4 * n * choose(in.Op.Has(isa.Stride64), 64, 1))
		w.access(within(memory, address+in.Offset0()*stride), part(in.Dst, 0, n), in.Data())
		w.access(within(memory, address+in.Offset1()*stride), part(in.Dst, n, n), in.Data1())
	case strings.Contains(name, "src2"):
		t := typeNamed(name[len(name)-3:])
		distance := choose(in.Offset>>15 != 0, uint32(int32(address)>>17), uint32(signExtend(uint64(in.Offset), 15)))
		address &= 1<<17 - 1
		target, source := within(memory, address)(0, t.Bits()/8), within(memory, address+4*distance)(0, t.Bits()/8)
		store(target, w.update(load(target), load(source), 0, t))
	case strings.Contains(name, "addtid"):
		w.access(within(memory, w.s[isa.M0]&0xffff+uint32(in.Offset)+4*uint32(w.lane)), in.Dst, in.Data())
	default:
		w.access(within(memory, address+uint32(in.Offset)), in.Dst, in.Data())
	}
}

func typeNamed(name string) (t isa.Type) {
	for t.String() != name {
		t++
	}
	return t
}

// shuffle moves values within each 32 lanes. What no active lane supplies is zero.
func (w *wave) shuffle() {
	in := &w.in
	var result [64]uint64
	for lane := range w.active() {
		source, other := in.Data(), lane&32|int(w.read(in.Addr(), lane)+uint64(in.Offset))/4&31
		if in.Op == isa.DS_SWIZZLE_B32 {
			source, other = in.Addr(), lane&32|swizzled(int(in.Offset), lane&31)
		}
		if in.Op == isa.DS_PERMUTE_B32 {
			result[other] = w.read(source, lane)
		} else if w.isActive(other) {
			result[lane] = w.read(source, other)
		}
	}
	for lane := range w.active() {
		w.write(in.Dst, lane, result[lane])
	}
}

func swizzled(pattern, lane int) int {
	mask, amount := pattern&31, pattern>>5&31
	switch {
	case pattern >= 0xe000: // for FFTs
		return int(bits.Reverse8(uint8(lane))>>3)>>bits.OnesCount(uint(mask)) | lane&mask
	case pattern >= 0xc000:
		return lane&mask | (lane+choose(pattern&1024 != 0, -amount, amount))&^mask&31
	case pattern >= 0x8000:
		return lane&^3 | pattern>>(lane%4*2)&3
	}
	return (lane&mask | amount) ^ pattern>>10&31
}
