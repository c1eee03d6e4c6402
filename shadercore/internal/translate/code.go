package translate

import (
	"fmt"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

const (
	pageWords = 64 // code is aligned to this, so a page seldom runs off mapped memory
	pageBytes = 4 * pageWords
	// maxInstructions bounds a program, with its calls inlined.
	maxInstructions = 1 << 19
)

// page is a piece of code, with enough of the next to finish its last instruction.
type page struct {
	words  [pageWords + isa.MaxSize - 1]uint32
	mapped [pageWords + isa.MaxSize - 1]bool
	whole  bool
	size   [pageWords]uint8 // of the instruction that starts at each word, once it is found
	leader uint64           // a bit for each word that starts a block
}

// spill is a lane of a VGPR that holds a scalar.
type spill struct{ reg, lane uint8 }

// code finds a program's instructions in guest memory.
type code struct {
	memory  abi.Memory
	decoder isa.Decoder
	pages   map[uint64]*page
	last    *page
	lastAt  uint64

	count        int
	vgprs        int           // one more than the highest that is named
	spills       map[spill]int // numbered from 0
	indexesVGPRs bool          // it writes registers chosen by M0
	changesMode  bool
	usesPC       bool
	hasBarrier   bool
	writesMemory bool // or uses GDS
	rawVertices  bool // it reads attributes as the triangle's vertices have them
}

func (c *code) page(pc uint64) (p *page, word uint64) {
	if at := pc &^ (pageBytes - 1); c.last == nil || at != c.lastAt {
		if c.last, c.lastAt = c.pages[at], at; c.last == nil {
			c.last = c.read(at)
			c.pages[at] = c.last
		}
	}
	return c.last, pc % pageBytes / 4
}

func (c *code) read(address uint64) *page {
	p := new(page)
	if p.whole = c.memory.Read(address, p.words[:]); !p.whole {
		for i := range p.words {
			p.mapped[i] = c.memory.Read(address+4*uint64(i), p.words[i:i+1])
		}
	}
	return p
}

func (c *code) decode(pc uint64, in *isa.Inst) error {
	p, word := c.page(pc)
	words := p.words[word:]
	for i := 0; !p.whole && i < len(words); i++ {
		if !p.mapped[int(word)+i] {
			words = words[:i]
		}
	}
	if len(words) == 0 {
		return &Error{PC: pc, Instruction: "no code", Reason: "the address is not mapped"}
	}
	if err := c.decoder.Decode(words, in); err != nil {
		return &Error{PC: pc, Instruction: fmt.Sprintf(".long %#08x", words[0]), Reason: err.Error()}
	}
	return nil
}

func endsBlock(in *isa.Inst) bool { return in.Op.Has(isa.Jump | isa.Branch | isa.End) }

func branchTarget(pc uint64, in *isa.Inst) (uint64, bool) {
	offset, ok := in.BranchOffset()
	return pc + uint64(4*offset), ok
}

// explore finds the instructions and blocks that direct branches lead to from root.
func (c *code) explore(root uint64) error {
	var in isa.Inst
	for work := []uint64{root}; len(work) > 0; {
		pc := work[len(work)-1]
		work = work[:len(work)-1]
		for first := true; ; first = false {
			p, word := c.page(pc)
			if first || p.size[word] != 0 {
				p.leader |= 1 << word
			}
			if p.size[word] != 0 {
				break
			}
			if err := c.decode(pc, &in); err != nil {
				return err
			}
			if c.count++; c.count > maxInstructions {
				return errTooLarge
			}
			p.size[word] = in.Size
			c.note(&in)
			next := pc + 4*uint64(in.Size)
			if endsBlock(&in) {
				if target, ok := branchTarget(pc, &in); ok {
					work = append(work, target)
				}
				if in.Op.Has(isa.Branch | isa.Call) {
					work = append(work, next)
				}
				p.size[word] |= lastInBlock
				break
			}
			pc = next
		}
	}
	return nil
}

// lastInBlock is set in a size.
const lastInBlock = 0x80

// note records what the translator must know before it starts.
func (c *code) note(in *isa.Inst) {
	if in.Dst.Kind == isa.VGPR {
		c.vgprs = max(c.vgprs, int(in.Dst.Reg)+int(in.Dst.N))
	}
	if in.Op.Has(isa.Store|isa.Atomic) || in.Has(isa.GDS) {
		c.writesMemory = true
	}
	switch in.Op {
	case isa.S_BARRIER:
		c.hasBarrier = true
	case isa.V_WRITELANE_B32:
		s := spill{in.Dst.Reg, uint8(in.Src[1].Value)}
		if _, ok := c.spills[s]; !ok && in.Src[1].Kind == isa.Const && len(c.spills) < 256 {
			c.spills[s] = len(c.spills)
		}
	case isa.V_SWAP_B32:
		c.vgprs = max(c.vgprs, int(in.Src[0].Reg)+1)
	case isa.V_MOVRELD_B32, isa.V_MOVRELSD_B32, isa.V_MOVRELSD_2_B32, isa.V_SWAPREL_B32:
		c.indexesVGPRs = true
	case isa.S_GETPC_B64, isa.S_SETPC_B64, isa.S_SWAPPC_B64, isa.S_CALL_B64:
		c.usesPC = true
	case isa.S_DENORM_MODE:
		c.changesMode = true
	case isa.S_SETREG_B32, isa.S_SETREG_IMM32_B32:
		c.changesMode = c.changesMode || in.Src[0].Value&63 == hwRegMode
	case isa.V_INTERP_MOV_F32:
		c.rawVertices = c.rawVertices || in.Src[0].Value != paramP0
	}
}

// extent returns the end of the block that starts at pc, its last instruction's address, and its length.
func (c *code) extent(pc uint64) (end, last uint64, count int) {
	for {
		p, word := c.page(pc)
		if count > 0 && p.leader>>word&1 != 0 {
			return pc, last, count
		}
		size := p.size[word]
		last, pc, count = pc, pc+4*uint64(size&^lastInBlock), count+1
		if size&lastInBlock != 0 {
			return pc, last, count
		}
	}
}
