package plan

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
)

// Every result goes to working memory, so that Go can run any step. The code is entered with the user data in RBX
// and the Bindings in R8, and leaves its outcome in R9.
type register byte

const (
	rax, rcx, rdx               register = 0, 1, 2
	userDataAt, pagesAt, workAt register = 3, 6, 7 // RBX, RSI and RDI
)

// These take a register and a place in memory.
const (
	load32, store32                  = "\x8b", "\x89"
	load64, store64, storeConstant64 = "\x48\x8b", "\x48\x89", "\x48\xc7"
	compareConstant64                = "\x48\x81" // given a register of 7
	add64, subtract64, compare64     = "\x48\x03", "\x48\x2b", "\x48\x3b"
	loadFromR8, load32FromR8         = "\x49\x8b", "\x41\x8b" // given a base of 0
	storeVector                      = "\x0f\x11"
)

// These take a distance.
const ifNotEqual, ifAbove = "\x0f\x85", "\x0f\x87"

const ret, copyToRCX = "\xc3", "\x48\x89\xc1"

// arithmetic has the code that leaves in RAX an operation's result, given its arguments in RAX, RCX and RDX.
var arithmetic = map[ir.Op]string{
	ir.Add:    "\x48\x01\xc8",                             // add rax, rcx
	ir.Sub:    "\x48\x29\xc8",                             // sub rax, rcx
	ir.Mul:    "\x48\x0f\xaf\xc1",                         // imul rax, rcx
	ir.MulHiU: "\x48\x0f\xaf\xc1\x48\xc1\xe8\x20",         // imul rax, rcx; shr rax, 32
	ir.And:    "\x48\x21\xc8",                             // and rax, rcx
	ir.Or:     "\x48\x09\xc8",                             // or rax, rcx
	ir.Xor:    "\x48\x31\xc8",                             // xor rax, rcx
	ir.Shl:    "\x48\xd3\xe0",                             // shl rax, cl
	ir.Shr:    "\x48\xd3\xe8",                             // shr rax, cl
	ir.MinU:   "\x48\x39\xc1\x48\x0f\x42\xc1",             // cmp rcx, rax; cmovb rax, rcx
	ir.MaxU:   "\x48\x39\xc8\x48\x0f\x42\xc1",             // cmp rax, rcx; cmovb rax, rcx
	ir.Eq:     "\x48\x39\xc8\x0f\x94\xc0\x0f\xb6\xc0",     // cmp rax, rcx; sete al; movzx eax, al
	ir.LtU:    "\x48\x39\xc8\x0f\x92\xc0\x0f\xb6\xc0",     // cmp rax, rcx; setb al; movzx eax, al
	ir.Select: "\x48\x85\xc0\x48\x0f\x44\xca\x48\x89\xc8", // test rax, rax; cmovz rcx, rdx; mov rax, rcx
	ir.Pack:   "\x48\xc1\xe1\x20\x48\x09\xc8",             // shl rcx, 32; or rax, rcx
	ir.Hi:     "\x48\xc1\xe8\x20",                         // shr rax, 32
	ir.Lo:     "",
}

// truncations cut RAX to a type.
var truncations = map[ir.Type]string{ir.Bool: "\x83\xe0\x01", ir.B32: "\x89\xc0"} // and eax, 1; mov eax, eax

// inRange has the operations whose result needs no truncation.
var inRange = []ir.Op{ir.And, ir.Or, ir.Xor, ir.Shr, ir.MinU, ir.MaxU, ir.Eq, ir.LtU, ir.Select, ir.MulHiU, ir.Hi}

type assembler struct {
	*Plan
	out *native
	// last is the slot whose value is in RAX, or 0.
	last Slot
}

func (a *assembler) emit(code string, immediates ...uint32) {
	a.out.code = append(a.out.code, code...)
	for _, k := range immediates {
		a.out.code = binary.LittleEndian.AppendUint32(a.out.code, k)
	}
}

// access emits an instruction on a register and the memory at base+offset.
func (a *assembler) access(opcode string, r, base register, offset uintptr, immediates ...uint32) {
	const byteOffset, dwordOffset = 0x40, 0x80
	if operands := byte(r<<3 | base); offset <= math.MaxInt8 {
		a.out.code = append(append(a.out.code, opcode...), byteOffset|operands, byte(offset))
	} else {
		a.out.code = binary.LittleEndian.AppendUint32(append(append(a.out.code, opcode...), dwordOffset|operands), uint32(offset))
	}
	a.emit("", immediates...)
}

func (a *assembler) slot(opcode string, r register, s Slot, immediates ...uint32) {
	a.access(opcode, r, workAt, 8*uintptr(s), immediates...)
}

// immediate may be given the address of what the plan keeps alive, since the heap does not move.
func (a *assembler) immediate(r register, k uint64) {
	const move = 0xb8
	if k <= math.MaxUint32 {
		a.out.code = binary.LittleEndian.AppendUint32(append(a.out.code, move+byte(r)), uint32(k))
	} else {
		a.out.code = binary.LittleEndian.AppendUint64(append(a.out.code, 0x48, move+byte(r)), k)
	}
}

func (a *assembler) result(o outcome) { a.emit("\x41\xb9", uint32(o)) } // mov r9d

// leave returns if a condition holds, by way of the code's first instruction.
func (a *assembler) leave(condition string) {
	a.emit(condition, uint32(-len(a.out.code)-len(condition)-4))
}

// value puts a slot's value in a register.
func (a *assembler) value(r register, s Slot) {
	switch {
	case a.constant[s]:
		a.immediate(r, a.initial[s])
	case s == a.last && r == rcx:
		a.emit(copyToRCX)
	case s != a.last || r != rax:
		a.slot(load64, r, s)
	}
}

// enter makes an entry, which the code before jumps over.
func (a *assembler) enter(step int) {
	var b abi.Bindings
	a.emit("\xeb\x00") // jmp
	start := len(a.out.code)
	a.access(loadFromR8, workAt, 0, unsafe.Offsetof(b.Work))
	a.access(loadFromR8, pagesAt, 0, unsafe.Offsetof(b.Pages))
	a.out.entries[step], a.out.code[start-1], a.last = int32(start), byte(len(a.out.code)-start), 0
}

func assemble(p *Plan) *native {
	a := assembler{Plan: p, out: &native{entries: make([]int32, len(p.steps)+1), strides: make([]uintptr, len(p.steps))}}
	a.emit(ret)
	a.enter(0)
	for i := 0; i < len(p.steps); {
		s, first := &p.steps[i], i
		if i++; a.compute(s) {
			continue
		}
		if a.result(outcome(first)); a.fetchable(s) {
			for i < len(p.steps) && a.goesWith(&p.steps[i], s) {
				i++
			}
			a.fetch(p.steps[first:i], &a.out.strides[first])
		} else {
			a.emit(ret)
		}
		a.enter(i)
	}
	a.result(refused)
	for _, g := range p.guards {
		a.guard(g)
	}
	a.fill()
	a.result(bound)
	a.emit(ret)
	return a.out
}

// compute emits a step that never needs Go, and reports whether it is one.
func (a *assembler) compute(s *step) bool {
	code, known := arithmetic[s.op]
	switch {
	case s.op == ir.UserData:
		a.access(load32, rax, userDataAt, 4*uintptr(s.count))
	case !known:
		return false
	default:
		if a.value(rcx, s.args[1]); s.op == ir.Select {
			a.value(rdx, s.args[2])
		} else if mask := s.from.Bits() - 1; (s.op == ir.Shl || s.op == ir.Shr) && (!a.constant[s.args[1]] || a.initial[s.args[1]] > uint64(mask)) {
			a.emit("\x81\xe1", uint32(mask)) // and ecx
		}
		a.value(rax, s.args[0])
		if a.emit(code); !slices.Contains(inRange, s.op) {
			a.emit(truncations[s.typ])
		}
	}
	a.slot(store64, rax, s.out)
	a.last = s.out
	return true
}

// fetchable reports whether a step is a Fetch that may be all in range.
func (a *assembler) fetchable(s *step) bool {
	return s.op == ir.Fetch && s.offset%4 == 0 && (!a.constant[s.args[1]] || s.inRange(a.initial[s.args[1]]) == uint64(s.count))
}

// goesWith reports whether a Fetch is from so near another that they can share the search for their page.
func (a *assembler) goesWith(s, first *step) bool {
	const near = 256
	return a.fetchable(s) && s.args[0] == first.args[0] && max(s.offset, first.offset)-min(s.offset, first.offset) <= near &&
		(a.constant[s.args[1]] || s.args[1] < first.out)
}

// fetch leaves unless all the dwords of a group are in range, and in one page of the table.
func (a *assembler) fetch(group []step, stride *uintptr) {
	var pages abi.Pages
	const entries = unsafe.Offsetof(pages.Entries)
	from, to := uint64(math.MaxUint64), uint64(0)
	for _, s := range group {
		limit, end := uint64(s.count), uint64(s.offset)+4*uint64(s.count)
		if from, to = min(from, uint64(s.offset)), max(to, end); s.sized {
			limit = end
		}
		if !a.constant[s.args[1]] {
			a.immediate(rcx, limit)
			a.slot(compare64, rcx, s.args[1])
			a.leave(ifAbove)
		}
	}
	if a.value(rax, group[0].args[0]); from != 0 {
		a.immediate(rcx, from)
		a.emit(arithmetic[ir.Add])
	}

	a.emit(copyToRCX+"\x48\x81\xc9", abi.GuestPageSize-1)                    // or rcx
	a.emit("\x89\xc2\xc1\xea" + string(rune(bits.Len(abi.GuestPageSize-1)))) // mov edx, eax; shr edx
	a.emit("\x81\xe2", uint32(len(pages.Entries)-1))                         // and edx
	a.emit("\x69\xd2", uint32(unsafe.Sizeof(abi.Page{})))                    // imul edx, edx
	a.emit("\x48\x01\xf2")                                                   // add rdx, rsi
	a.access(compare64, rcx, rdx, entries+unsafe.Offsetof(abi.Page{}.Last))
	a.leave(ifNotEqual)
	a.access(load64, rcx, pagesAt, unsafe.Offsetof(pages.Era))
	a.access(compare64, rcx, rdx, entries+unsafe.Offsetof(abi.Page{}.Era))
	a.leave(ifNotEqual)
	a.emit("\x25", abi.GuestPageSize-4)               // and eax
	a.emit("\x3d", abi.GuestPageSize-uint32(to-from)) // cmp eax
	a.leave(ifAbove)
	a.access(add64, rax, rdx, entries+unsafe.Offsetof(abi.Page{}.Bytes))

	// Titles write each draw's data after the last one's, on another core, so the next but one is asked for now.
	a.immediate(rdx, uint64(uintptr(unsafe.Pointer(stride))))
	a.emit(copyToRCX)
	a.access(subtract64, rcx, rdx, 0)
	a.access(store64, rax, rdx, 0)
	a.emit("\x0f\x18\x0c\x48") // prefetcht0 [rax+2*rcx]

	for _, s := range group {
		for i := range Slot(s.count) {
			a.access(load32, rcx, rax, uintptr(uint64(s.offset)-from)+4*uintptr(i))
			a.slot(store64, rcx, s.out+i)
		}
		a.slot(storeConstant64, 0, s.out+Slot(s.count), 0)
	}
}

func (a *assembler) guard(g guard) {
	if g.classes == nil && g.want <= math.MaxInt32 && !a.constant[g.slot] {
		a.slot(compareConstant64, 7, g.slot, uint32(g.want))
		a.leave(ifNotEqual)
		return
	}
	a.last = 0
	if a.value(rax, g.slot); g.classes != nil {
		a.emit("\x25", uint32(len(g.classes)-1)) // and eax
		a.immediate(rcx, uint64(uintptr(unsafe.Pointer(g.classes))))
		a.emit("\x0f\xb6\x04\x01") // movzx eax, byte [rcx+rax]
	}
	a.immediate(rcx, g.want)
	a.emit("\x48\x39\xc8") // cmp rax, rcx
	a.leave(ifNotEqual)
}

// fill writes the Bindings, whose slices have their lengths.
func (a *assembler) fill() {
	var b abi.Bindings
	p := a.Plan
	a.last = 0
	open := func(slice uintptr) { a.access(loadFromR8, rdx, 0, slice) }
	put := func(offset uintptr, slots ...Slot) {
		for i, s := range slots {
			a.value(rax, s)
			a.access(store32, rax, rdx, offset+4*uintptr(i))
		}
	}
	open(unsafe.Offsetof(b.Params))
	a.emit("\x0f\x57\xc0") // xorps xmm0, xmm0
	for word := 0; word < p.words; word += 4 {
		if word < p.words-len(p.params) || word+4 == p.words {
			a.access(storeVector, 0, rdx, 4*uintptr(word))
		}
	}
	for i := range uintptr(len(b.Threads)) {
		a.access(load32FromR8, rax, 0, unsafe.Offsetof(b.Threads)+4*i)
		a.access(store32, rax, rdx, 4*(abi.ParamThreads+i))
	}
	for _, param := range p.params {
		put(4*uintptr(param.word), param.slot)
	}
	open(unsafe.Offsetof(b.Buffers))
	for i, buffer := range p.buffers {
		at := uintptr(i) * unsafe.Sizeof(abi.Range{})
		a.value(rax, buffer.address)
		a.access(store64, rax, rdx, at+unsafe.Offsetof(abi.Range{}.Address))
		put(at+unsafe.Offsetof(abi.Range{}.Size), buffer.size)
	}
	open(unsafe.Offsetof(b.Images))
	for i, image := range p.images {
		put(uintptr(i)*unsafe.Sizeof(b.Images[0]), image[:]...)
	}
	open(unsafe.Offsetof(b.Samplers))
	for i, sampler := range p.samplers {
		put(uintptr(i)*unsafe.Sizeof(b.Samplers[0]), sampler[:]...)
	}
}
