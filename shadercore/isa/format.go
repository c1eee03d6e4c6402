package isa

// String returns the instruction in LLVM's syntax.
func (in *Inst) String() string { return in.Op.String() }
