package isa

import (
	"fmt"
	"strings"
)

// immediateText prints an operand that the instruction holds in a field of its own.
func immediateText(t Type, value uint32) string {
	value &= 0xffff
	switch t {
	case Count, UImm16, SImm16:
		if t == Count && value <= 64 {
			return fmt.Sprint(value)
		}
	case EndCode:
		if value == 0 {
			return ""
		}
		return fmt.Sprint(value)
	case Label:
		return fmt.Sprint(value)
	case WaitCnt:
		return counters([]counter{
			{"vmcnt", value&15 | value>>14<<4, 63}, {"expcnt", value >> 4 & 7, 7}, {"lgkmcnt", value >> 8 & 63, 63},
		})
	case Message:
		return message(value)
	case Param:
		if value < 3 {
			return [...]string{"p10", "p20", "p0"}[value]
		}
		return fmt.Sprint("invalid_param_", value)
	case Attr:
		return fmt.Sprintf("attr%d.%c", value>>2, "xyzw"[value&3])
	}
	return fmt.Sprintf("%#x", value)
}

type counter struct {
	name          string
	value, noWait uint32
}

// counters lists those that are waited for, or all of them if none is.
func counters(list []counter) string {
	var waited, all []string
	for _, c := range list {
		text := fmt.Sprintf("%s(%d)", c.name, c.value)
		all = append(all, text)
		if c.value != c.noWait {
			waited = append(waited, text)
		}
	}
	if waited == nil {
		waited = all
	}
	return strings.Join(waited, " ")
}

func dependencyCounters(value uint32, target Target) string {
	list := []counter{
		{"depctr_hold_cnt", value >> 7 & 1, 1}, {"depctr_sa_sdst", value & 1, 1}, {"depctr_va_vdst", value >> 12, 15},
		{"depctr_va_sdst", value >> 9 & 7, 7}, {"depctr_va_ssrc", value >> 8 & 1, 1}, {"depctr_va_vcc", value >> 1 & 1, 1},
		{"depctr_vm_vsrc", value >> 2 & 7, 7},
	}
	reserved := uint32(0x60)
	if target == GFX1013 {
		list, reserved = list[1:], 0xe0
	}
	if value&reserved != 0 {
		return fmt.Sprintf("%#x", value)
	}
	return counters(list)
}

var hardwareRegisters = map[uint32]string{
	1: "MODE", 2: "STATUS", 3: "TRAPSTS", 5: "GPR_ALLOC", 6: "LDS_ALLOC", 7: "IB_STS", 15: "SH_MEM_BASES",
	16: "TBA_LO", 17: "TBA_HI", 18: "TMA_LO", 19: "TMA_HI", 20: "FLAT_SCR_LO", 21: "FLAT_SCR_HI", 22: "XNACK_MASK",
	23: "HW_ID1", 24: "HW_ID2", 25: "POPS_PACKER", 29: "SHADER_CYCLES",
}

// onlyOn lists the hardware registers that one target has and the other lacks.
var onlyOn = map[uint32]Target{22: GFX1013, 29: GFX1030}

func hardwareRegister(value uint32, target Target) string {
	id, offset, size := value&63, value>>6&31, value>>11+1
	name := fmt.Sprint(id)
	only, restricted := onlyOn[id]
	if known, ok := hardwareRegisters[id]; ok && (!restricted || only == target) {
		name = "HW_REG_" + known
	}
	if offset == 0 && size == 32 {
		return "hwreg(" + name + ")"
	}
	return fmt.Sprintf("hwreg(%s, %d, %d)", name, offset, size)
}

var (
	messages = map[uint32]string{
		1: "INTERRUPT", 2: "GS", 3: "GS_DONE", 4: "SAVEWAVE", 5: "STALL_WAVE_GEN", 6: "HALT_WAVES", 7: "ORDERED_PS_DONE",
		8: "EARLY_PRIM_DEALLOC", 9: "GS_ALLOC_REQ", 10: "GET_DOORBELL", 11: "GET_DDID", 15: "SYSMSG",
	}
	geometryOps = map[uint32]string{0: "NOP", 1: "CUT", 2: "EMIT", 3: "EMIT_CUT"}
	systemOps   = map[uint32]string{1: "ECC_ERR_INTERRUPT", 2: "REG_RD", 4: "TTRACE_PC"}
)

func message(value uint32) string {
	id, op, stream := value&15, value>>4&7, value>>8&3
	switch name := messages[id]; name {
	case "":
	case "GS", "GS_DONE":
		if op != 0 && geometryOps[op] != "" {
			return fmt.Sprintf("sendmsg(MSG_%s, GS_OP_%s, %d)", name, geometryOps[op], stream)
		}
		if name == "GS_DONE" && op == 0 && stream == 0 {
			return "sendmsg(MSG_GS_DONE, GS_OP_NOP)"
		}
	case "SYSMSG":
		if systemOps[op] != "" && stream == 0 {
			return "sendmsg(MSG_SYSMSG, SYSMSG_OP_" + systemOps[op] + ")"
		}
	default:
		if op == 0 && stream == 0 {
			return "sendmsg(MSG_" + name + ")"
		}
	}
	if value == id|op<<4|stream<<8 {
		return fmt.Sprintf("sendmsg(%d, %d, %d)", id, op, stream)
	}
	return fmt.Sprint(value)
}
