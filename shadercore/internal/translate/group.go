package translate

import (
	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/flow"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// The registers that merged programs start with are those of Mesa's radv_shader_args.c and
// LLPC's ShaderMerger.h.

// mergedUserData is the first user SGPR of a program that runs as a merged stage.
const mergedUserData = 8

// launch is a group's entry in the launch table.
type launch struct {
	*translator
	table, header        value
	vertices, primitives value // how many
	vertex, primitive    value // the addresses of this lane's
	instance             value
}

func (t *translator) launch(vertexWords uint32) launch {
	param := func(word int) value { return t.Input(ir.Launch, word) }
	l := launch{translator: t, table: t.Pack(param(abi.LaunchTable), param(abi.LaunchTable+1))}
	group := t.Add(t.Input(ir.GroupID, 0), param(abi.LaunchFirst))
	round := t.Bin(ir.DivU, group, param(abi.LaunchGroups))
	l.instance = t.Add(round, param(abi.LaunchInstance))
	l.header = l.entry(t.U(0), t.Sub(group, t.Mul(round, param(abi.LaunchGroups))), abi.GroupWords)
	data, counts := l.word(l.header, abi.GroupData), l.word(l.header, abi.GroupCounts)
	l.vertices, l.primitives = t.Keep(counts, 0xffff), t.Shr(counts, 16)
	own := func(count value) value { return t.Bin(ir.MinU, t.Input(ir.LocalIndex, 0), t.Sub(count, t.U(1))) }
	l.vertex = l.entry(data, own(l.vertices), vertexWords)
	l.primitive = l.entry(t.Add(data, t.Mul(l.vertices, t.U(vertexWords))), own(l.primitives), abi.PrimitiveWords)
	return l
}

// entry returns the address of an element of the array that starts at a word of the table.
func (l *launch) entry(start, index value, words uint32) value {
	return l.Add(l.table, l.Widen(l.Shl(l.Add(start, l.Mul(index, l.U(words))), 2)))
}

func (l *launch) word(base value, i int) value {
	return l.Emit(ir.Inst{Op: ir.Load, Type: ir.B32, Args: [3]value{base}, Imm: ir.Access{Space: ir.Device, Size: 4}.Imm(), Aux: uint32(4 * i)})
}

// primitiveBytes returns the places of the lane's primitive's vertices, and then its invocation.
func (l *launch) primitiveBytes() (bytes [abi.PrimitiveInvocation + 1]value) {
	words := [...]value{l.word(l.primitive, 0), l.word(l.primitive, 1)}
	for i := range bytes {
		bytes[i] = l.Field(words[i/4], i%4*8, 8)
	}
	return bytes
}

// enterMerged sets the SGPRs that Primitive and Hull have in common.
func (l *launch) enterMerged() {
	size := l.I(l.state.WaveSize)
	before := l.Mul(l.waveID(), size)
	share := func(count value) value { return l.Bin(ir.MinU, l.Sub(l.Bin(ir.MaxU, count, before), before), size) }
	counts := l.Or(share(l.vertices), l.Shl(share(l.primitives), 8))
	l.setSGPR(3, l.Or(counts, l.Or(l.Shl(l.waveID(), 24), l.U(l.wavesInGroup()<<28))))
	l.setSGPR(5, l.U(0))
	for i := range 2 {
		l.setSGPR(i, l.UserData(abi.UserDataTable+i))
		l.setSGPR(6+i, l.UserData(abi.UserDataBackHalf+i))
	}
}

func (t *translator) enterPrimitive() {
	group, vertexWords := &t.state.Group, uint32(abi.VertexWords)
	if group.Domain {
		vertexWords = abi.DomainVertexWords
	}
	l := t.launch(vertexWords)
	l.enterMerged()
	vertices, primitives := l.vertices, l.primitives // the group's counts are of what may come out
	if group.VerticesOut != 0 {
		vertices, primitives = t.Mul(l.primitives, t.U(group.VerticesOut)), t.Mul(l.primitives, t.U(group.PrimitivesOut))
	}
	t.setSGPR(2, t.Or(t.Shl(vertices, 12), t.Shl(primitives, 22)))
	t.setSGPR(4, l.word(l.header, abi.GroupOffchip))

	bytes := l.primitiveBytes()
	for i, r := range [...]int{0, 1, 4} {
		t.setVGPR(r, t.halves(t.Mul(bytes[2*i], t.U(group.ItemSize)), t.Mul(bytes[2*i+1], t.U(group.ItemSize))))
	}
	if group.Passthrough {
		t.setVGPR(0, t.Or(bytes[0], t.Or(t.Shl(bytes[1], ir.CornerBits), t.Shl(bytes[2], 2*ir.CornerBits))))
	}
	t.setVGPR(2, l.word(l.primitive, abi.PrimitiveID))
	t.setVGPR(3, bytes[abi.PrimitiveInvocation])

	if !group.Domain {
		t.setVGPR(5, l.word(l.vertex, 0))
		t.setVGPR(8, t.Add(l.word(l.vertex, 1), l.instance))
		return
	}
	for i := range abi.DomainVertexWords {
		t.setVGPR(5+i, l.word(l.vertex, i))
	}
}

func (t *translator) enterHull() {
	l := t.launch(abi.VertexWords)
	l.enterMerged()
	t.setSGPR(2, l.word(l.header, abi.GroupOffchip))
	t.setSGPR(4, l.word(l.header, abi.GroupFactors))

	bytes := l.primitiveBytes()
	t.setVGPR(0, l.word(l.primitive, abi.PrimitiveID))
	t.setVGPR(1, t.Or(bytes[0], t.Shl(bytes[abi.PrimitiveInvocation], 8)))
	t.setVGPR(2, l.word(l.vertex, 0))
	t.setVGPR(3, t.Input(ir.LocalIndex, 0))
	t.setVGPR(5, t.Add(l.word(l.vertex, 1), l.instance))
}

// sendMessage carries out GS_ALLOC_REQ. The other messages are for the legacy geometry stage, or for debuggers.
func (t *translator) sendMessage() {
	const allocate = 9
	if t.state.Stage == abi.Primitive && t.in.Src[0].Value&15 == allocate {
		t.active = t.Truth(true)
		t.output(ir.Allocation, 0, t.Field(t.m0(), 0, 11))
		t.output(ir.Allocation, 1, t.Field(t.m0(), 12, 11))
	}
}

func touchesMemory(in *isa.Inst) bool {
	return in.Op.Has(isa.Load | isa.Store | isa.Atomic | isa.GDSOnly)
}

// barrierOrdersMemory reports whether an s_barrier comes after some memory access, in a program
// that writes memory or uses GDS. Any other barrier only orders GS_ALLOC_REQ.
func (t *translator) barrierOrdersMemory(g *graph) (orders bool) {
	if !t.code.hasBarrier || !t.code.writesMemory {
		return false
	}
	accessed := make([]bool, len(g.nodes)) // on some way to the node
	work := make([]int32, len(g.nodes))
	for i := range work {
		work[i] = int32(len(work) - 1 - i)
	}
	for len(work) > 0 && !orders {
		n := work[len(work)-1]
		work = work[:len(work)-1]
		after := accessed[n]
		if g.nodes[n].kind == codeNode {
			t.instructions(&g.nodes[n], func() {
				orders = orders || after && t.in.Op == isa.S_BARRIER
				after = after || touchesMemory(&t.in)
			})
		}
		for _, to := range g.succs[n] {
			if after && to != flow.None && !accessed[to] {
				accessed[to], work = true, append(work, to)
			}
		}
	}
	return orders
}
