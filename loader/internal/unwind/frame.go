package unwind

// DWARF numbers the sixteen general registers, and then the return address.
const (
	ReturnAddress = 16
	Registers     = 17
)

// Frame says where a function keeps its caller's state at one instruction.
type Frame struct {
	// The caller's stack pointer is the register Base plus Offset.
	Base, Offset int
	// Saved gives each register's place relative to that, or 0 if it was not saved.
	Saved [Registers]int
}

// Frame runs the frame program of the function at addr up to that address. It reports false if
// there is none, or if the frame is found by an expression.
func (t *Table) Frame(addr int) (Frame, bool) {
	f, ok := t.Find(addr, 0, len(t.image))
	if !ok {
		return Frame{}, false
	}
	m := machine{cie: t.common(f.common), at: f.Start, target: addr}
	ok = m.run(m.cie.program)
	m.initial = m.frame
	ok = ok && m.run(reader{table: t, at: f.program, end: f.programEnd})
	return m.frame, ok && m.frame.Base >= 0 && m.frame.Base < Registers && m.frame.Saved[ReturnAddress] != 0
}

// A machine runs the call frame instructions of DWARF 4, section 6.4.2.
type machine struct {
	cie            cie
	at, target     int
	frame, initial Frame
	remembered     []Frame
}

func (m *machine) save(register, offset int) {
	if register >= 0 && register < Registers {
		m.frame.Saved[register] = offset * m.cie.dataFactor
	}
}

func (m *machine) restore(register int) {
	if register >= 0 && register < Registers {
		m.frame.Saved[register] = m.initial.Saved[register]
	}
}

func (m *machine) run(r reader) bool {
	for r.at < r.end && m.at <= m.target && !r.bad {
		op := r.byte()
		switch operand := int(op & 0x3f); op >> 6 {
		case 1: // advance_loc
			m.at += operand * m.cie.codeFactor
		case 2: // offset
			m.save(operand, r.unsigned())
		case 3: // restore
			m.restore(operand)
		default:
			if !m.extended(op, &r) {
				return false
			}
		}
	}
	return !r.bad
}

func (m *machine) extended(op byte, r *reader) bool {
	const deepest = 64
	switch op {
	case 0x00: // nop
	case 0x02, 0x03, 0x04: // advance_loc1, 2 and 4
		m.at += int(r.fixed(1<<(op-2))) * m.cie.codeFactor
	case 0x05: // offset_extended
		m.save(r.unsigned(), r.unsigned())
	case 0x06: // restore_extended
		m.restore(r.unsigned())
	case 0x07, 0x08: // undefined, same_value
		m.save(r.unsigned(), 0)
	case 0x0a: // remember_state
		m.remembered = append(m.remembered, m.frame)
		return len(m.remembered) <= deepest
	case 0x0b: // restore_state
		last := len(m.remembered) - 1
		if last < 0 {
			return false
		}
		m.frame, m.remembered = m.remembered[last], m.remembered[:last]
	case 0x0c: // def_cfa
		m.frame.Base, m.frame.Offset = r.unsigned(), r.unsigned()
	case 0x0d: // def_cfa_register
		m.frame.Base = r.unsigned()
	case 0x0e: // def_cfa_offset
		m.frame.Offset = r.unsigned()
	case 0x11: // offset_extended_sf
		m.save(r.unsigned(), r.signed())
	case 0x12: // def_cfa_sf
		m.frame.Base, m.frame.Offset = r.unsigned(), r.signed()*m.cie.dataFactor
	case 0x13: // def_cfa_offset_sf
		m.frame.Offset = r.signed() * m.cie.dataFactor
	case 0x2e: // GNU_args_size
		r.leb()
	default:
		return false
	}
	return true
}
