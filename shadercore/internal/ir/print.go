package ir

import (
	"fmt"
	"strings"
)

func (t Type) String() string { return [...]string{"void", "bool", "b32", "b64", "tuple"}[t] }

// String lists the function's blocks. Leaves are written in place, and other
// floating values before their first use.
func (f *Func) String() string {
	p := printer{Func: f, listed: make([]bool, len(f.Insts))}
	for i := range f.Blocks {
		block := &f.Blocks[i]
		fmt.Fprintf(&p.text, "b%d:", i)
		if len(block.Preds) > 0 {
			fmt.Fprintf(&p.text, " ; from %v", block.Preds)
		}
		p.text.WriteByte('\n')
		for v := block.First; v != 0; v = f.At(v).Next {
			p.list(v)
		}
		switch {
		case block.Cond != 0:
			fmt.Fprintf(&p.text, "  if %s b%d else b%d\n", p.operand(block.Cond), block.Succs[0], block.Succs[1])
		case block.Succs[0] != NoBlock:
			fmt.Fprintf(&p.text, "  goto b%d\n", block.Succs[0])
		}
	}
	return p.text.String()
}

type printer struct {
	*Func
	text   strings.Builder
	listed []bool
}

func (p *printer) list(v Value) {
	p.listed[v] = true
	in := p.At(v)
	line := in.Op.String()
	for _, a := range p.Args(in) {
		line += " " + p.operand(a)
	}
	if in.Op == Fetch || in.Op == Extract {
		line += fmt.Sprintf(" [%d]", in.Imm)
	} else if in.Op >= GlobalPtr && in.Op <= Fault {
		line += fmt.Sprintf(" [%#x %d]", in.Imm, in.Aux)
	}
	if in.Type != Void {
		line = fmt.Sprintf("v%d:%v = %s", v, in.Type, line)
	}
	p.text.WriteString("  " + line + "\n")
}

func (p *printer) operand(v Value) string {
	in := p.At(v)
	switch in.Op {
	case Invalid:
		return "_"
	case Const:
		k, _ := p.Constant(v)
		if in.Type == Bool {
			return fmt.Sprint(k != 0)
		}
		return fmt.Sprintf("%#x", k)
	case Undef:
		return "undef"
	case UserData, Planned:
		return fmt.Sprintf("%v%d", in.Op, in.Imm)
	case Input:
		return fmt.Sprintf("input%d.%d", in.Imm, in.Aux)
	}
	if in.Flags&Floating != 0 && !p.listed[v] {
		p.list(v)
	}
	return fmt.Sprintf("v%d", v)
}
