package reference

import (
	"regexp"

	"github.com/caliban-hle/caliban/shadercore/isa"
)

// stems has each opcode's mnemonic without its unit, types and variant, which is what the
// tables of operations are keyed by: v_pk_add_f16, ds_add_rtn_u32 and s_add_i32 are all "add".
var stems = func() (all [isa.NumOps]string) {
	unit := regexp.MustCompile(`^(s_buffer|[a-z]+)_(pk_|atomic_)?`)
	variant := regexp.MustCompile(`_(rtn|src2|x2|nc)(_|$)`)
	types := regexp.MustCompile(`(_[biuf](4|8|16|24|32|64))+$`)
	for op := range isa.Ops() {
		all[op] = types.ReplaceAllString(variant.ReplaceAllString(unit.ReplaceAllString(op.String(), ""), "$2"), "")
	}
	return all
}()

func isSigned(t isa.Type) bool {
	return t == isa.I8 || t == isa.I16 || t == isa.I32 || t == isa.I64 || t == isa.PkI16
}

// extend widens a value of the type to 64 bits.
func extend(x uint64, t isa.Type, width int) uint64 {
	return choose(isSigned(t), uint64(signExtend(x, width)), x&ones(width))
}

// Relations are sets of the outcomes of a comparison.
const (
	less = 1 << iota
	equal
	greater
	unordered
	anyOutcome = less | equal | greater | unordered
)

var relations = map[string]int{
	"f": 0, "lt": less, "eq": equal, "le": less | equal, "gt": greater, "lg": less | greater, "ne": less | greater,
	"ge": greater | equal, "o": anyOutcome &^ unordered, "u": unordered, "nge": less | unordered, "nlg": equal | unordered,
	"ngt": anyOutcome &^ greater, "nle": greater | unordered, "neq": anyOutcome &^ equal, "nlt": anyOutcome &^ less,
	"t": anyOutcome, "tru": anyOutcome,
}

func outcome[T int64 | uint64 | float64](a, b T) int {
	switch {
	case a < b:
		return less
	case a == b:
		return equal
	case a > b:
		return greater
	}
	return unordered
}

// integerOutcome compares two values that have been extended by their type.
func integerOutcome(a, b uint64, t isa.Type) int {
	return choose(isSigned(t), outcome(int64(a), int64(b)), outcome(a, b))
}
