package translate

import (
	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// Hardware registers, for s_getreg_b32 and s_setreg_b32.
const (
	hwRegMode          = 1
	hwRegMemBases      = 15
	hwRegFlatScratchLo = 20
	hwRegFlatScratchHi = 21
	hwRegPOPSPacker    = 25
	roundModeBits      = 0xf // in MODE
)

func defineControl() {
	for names, flag := range map[[2]string]uint8{
		{"s_cbranch_scc1", "s_cbranch_scc0"}: isa.SCC, {"s_cbranch_vccz", "s_cbranch_vccnz"}: isa.VCCZ,
		{"s_cbranch_execz", "s_cbranch_execnz"}: isa.EXECZ,
	} {
		define(names[0], func(t *translator) { t.cond = t.flag(flag) })
		define(names[1], func(t *translator) { t.cond = t.Not(t.flag(flag)) })
	}
	define("s_cbranch_cdbg{sys,user,sys_or_user,sys_and_user}", func(t *translator) { t.cond = t.Truth(false) })
	define("s_getpc_b64", func(t *translator) { t.write(t.in.Dst, t.nextPC()) })
	define("s_setpc_b64 s_swappc_b64 s_call_b64", func(t *translator) {
		j := t.jumps[t.at]
		if target, direct := branchTarget(t.at.pc, &t.in); direct {
			j.address = t.Const(ir.B64, target)
		} else {
			j.address = t.read(t.in.Src[0])
		}
		t.write(t.in.Dst, t.nextPC())
	})
	define("s_trap s_code_end", func(t *translator) {
		t.fault(abi.FaultTrap, t.Const(ir.B64, t.in.Src[0].Value), t.Truth(true))
	})
	define("s_barrier", func(t *translator) {
		switch {
		case t.threads() == 0: // see barrierOrdersMemory
		case t.wavesInGroup() == 1:
			t.Emit(ir.Inst{Op: ir.WaveSync})
		default:
			t.Emit(ir.Inst{Op: ir.Barrier})
		}
	})
	define("buffer_gl0_inv", func(t *translator) { // all that a compiler leaves of a lone wave's barrier
		if t.wavesInGroup() == 1 {
			t.Emit(ir.Inst{Op: ir.WaveSync})
		}
	})
	define("s_sendmsg", (*translator).sendMessage)
	define("buffer_gl1_inv", func(t *translator) { t.Emit(ir.Inst{Op: ir.Fence}) })
	define("s_waitcnt_vscnt", func(t *translator) { t.releasing = true })
	define("s_dcache_inv s_gl1_inv", func(t *translator) { t.scalarsStale = true })
	define("s_get_waveid_in_workgroup", func(t *translator) { t.write(t.in.Dst, t.waveID()) })
	define("s_round_mode", func(t *translator) { t.setRounding(t.U(uint32(t.in.Src[0].Value))) })
	define("s_getreg_b32", (*translator).getRegister)
	define("s_setreg_b32 s_setreg_imm32_b32", (*translator).setRegister)
}

func (t *translator) nextPC() value { return t.Const(ir.B64, t.at.pc+4*uint64(t.in.Size)) }

func (t *translator) hardwareRegister() (id uint64, start, width int) {
	code := t.in.Src[0].Value
	return code & 63, int(code >> 6 & 31), int(code>>11&31) + 1
}

// getRegister reads the registers that the driver sets. The others, which tell where a wave runs, read as zero.
func (t *translator) getRegister() {
	id, start, width := t.hardwareRegister()
	var x uint32
	switch rsrc1 := t.state.Rsrc1; id {
	case hwRegMode:
		x = rsrc1>>12&0xff | rsrc1>>21&1<<8 | rsrc1>>23&1<<9
	case hwRegMemBases:
		x = sharedAperture | privateAperture>>16
	}
	t.write(t.in.Dst, t.Field(t.U(x), start, width))
}

func (t *translator) setRegister() {
	switch id, start, width := t.hardwareRegister(); id {
	case hwRegMode:
		t.setRounding(t.Insert(t.U(0), t.read(t.in.Src[1]), start, width))
	case hwRegFlatScratchLo, hwRegFlatScratchHi, hwRegPOPSPacker: // scratch is a private array, and the host orders pixels
	default:
		t.fail("hardware register %d cannot be written", id)
	}
}

func (t *translator) setRounding(mode value) {
	if t.Keep(mode, roundModeBits) != t.U(0) {
		t.fail("only rounding to nearest is supported")
	}
}
