package translate

import (
	"strings"

	"github.com/caliban-hle/caliban/shadercore/isa"
)

// meaning is how an opcode is translated, or why it is not.
type meaning struct {
	translate func(*translator)
	missing   string
}

var meanings [isa.NumOps]meaning

// Missing returns why an opcode cannot be translated, or "" if it can.
func Missing(op isa.Op) string { return meanings[op].missing }

// opcodes returns those in a list of mnemonics, where "a{b,c}" stands for "ab ac".
func opcodes(names string) (ops []isa.Op) {
	for work := strings.Fields(names); len(work) > 0; work = work[1:] {
		before, rest, braced := strings.Cut(work[0], "{")
		if braced {
			choices, after, _ := strings.Cut(rest, "}")
			for choice := range strings.SplitSeq(choices, ",") {
				work = append(work, before+choice+after)
			}
			continue
		}
		op := isa.Lookup(before)
		if op == isa.Invalid {
			panic("no opcode " + before)
		}
		ops = append(ops, op)
	}
	return ops
}

func define(names string, translate func(*translator)) {
	for _, op := range opcodes(names) {
		if meanings[op].translate != nil {
			panic("two meanings for " + op.Info().Name)
		}
		meanings[op].translate = translate
	}
}

func refuse(names, reason string) {
	for _, op := range opcodes(names) {
		meanings[op].missing = reason
	}
}

func init() {
	refuse("s_rfe_b64 s_sethalt s_sendmsghalt s_setkill s_endpgm_saved", "it belongs to trap handlers and debuggers")
	refuse("s_memtime s_memrealtime", "the GPU's clocks are not modelled")
	refuse("s_subvector_loop_{begin,end}", "subvector loops are not supported")
	refuse("s_scratch_{load,store}_dword{,x2,x4}", "scalar access to scratch is not supported")
	refuse("ds_gws_{init,barrier,sema_v,sema_br,sema_p,sema_release_all}", "the host cannot make workgroups wait for each other")
	refuse("ds_condxchg32_rtn_b64 image_gather4h", "AMD does not document it fully")
	refuse("v_trig_preop_f64", "the table of 2/pi is not built in")
	refuse("image_{load,load_mip,store,store_mip}_pck image_load{,_mip}_pck_sgn", "unconverted texels need a second view of the image")

	define(`s_nop s_endpgm s_endpgm_ordered_ps_done s_branch s_wakeup s_sleep s_setprio s_icache_inv s_{inc,dec}perflevel
		s_ttracedata{,_imm} s_inst_prefetch s_clause s_wait_idle s_version s_waitcnt{,_depctr,_vmcnt,_expcnt,_lgkmcnt}
		s_denorm_mode s_dcache_{wb,discard,discard_x2} s_atc_probe{,_buffer} v_nop v_pipeflush v_clrexcp ds_nop`,
		func(*translator) {})
	defineControl()
	defineScalar()
	defineInteger()
	defineFloat()
	defineConversions()
	defineLanes()
	defineMemory()
	defineGraphics()
	define("image_bvh{,64}_intersect_ray", (*translator).intersectRay)

	for op := range isa.Ops() { // the rest follow from the opcode table
		m := &meanings[op]
		if m.translate == nil && m.missing == "" {
			m.translate = byEncoding(op)
		}
		if m.translate == nil && m.missing == "" {
			m.missing = "it is not implemented"
		}
	}
}

func byEncoding(op isa.Op) func(*translator) {
	info := op.Info()
	switch {
	case info.Enc == isa.VOPC:
		return vectorComparison(info.Name)
	case info.Enc == isa.MIMG:
		update := atomicNamed(info.Name)
		return func(t *translator) { t.image(update) }
	case op.Has(isa.Load | isa.Store | isa.Atomic):
		return memoryAccess(info)
	}
	return nil
}
