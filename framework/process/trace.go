package process

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
)

// longestText is how much of a string argument a trace shows.
const longestText = 200

var rawWord = framework.Kind{Class: framework.ClassUnsigned, Bytes: 8}

// untyped stands in for the signature of a raw handler.
var untyped = &framework.Signature{Params: []framework.Kind{rawWord, rawWord, rawWord, rawWord, rawWord, rawWord}, Result: rawWord}

func (p *Process) traced(b Binding) framework.Handler {
	log, signature := p.config.Log(b.Symbol.Library), b.Signature
	if signature == nil {
		signature = untyped
	}
	return func(t *framework.Thread) {
		var args []string
		for i, word := range signature.Words(t) {
			args = append(args, p.show(signature.Params[i], word))
		}
		caller, result := p.Describe(t.Caller()), "none: it did not return"
		defer func() {
			log.Log().Str("thread", threadLabel(t)).Str("result", result).Str("caller", caller).
				Msg(b.Symbol.String() + "(" + strings.Join(args, ", ") + ")")
		}()
		b.Handler(t)
		if own := p.threads.of(t); own.Jumping() {
			result = "unknown: it went on in native code"
		} else {
			result = p.show(signature.Result, own.Result[0])
		}
	}
}

func (p *Process) show(kind framework.Kind, word uint64) string {
	unused := 64 - 8*kind.Bytes
	bits, signed := word<<unused>>unused, int64(word<<unused)>>unused
	switch kind.Class {
	case framework.ClassVoid:
		return "void"
	case framework.ClassFloat:
		if kind.Bytes == 4 {
			return fmt.Sprint(math.Float32frombits(uint32(bits)))
		}
		return fmt.Sprint(math.Float64frombits(bits))
	case framework.ClassString:
		if text, ok := p.space.CString(memory.Addr(bits), longestText); ok {
			return strconv.Quote(string(text))
		}
	case framework.ClassSigned:
		// Error codes are large negative numbers, and known by their hex.
		if signed >= math.MinInt16 {
			return strconv.FormatInt(signed, 10)
		}
	}
	if bits < 10 {
		return strconv.FormatUint(bits, 10)
	}
	return fmt.Sprintf("%#x", bits)
}

func threadLabel(t *framework.Thread) string { return fmt.Sprintf("%d %q", t.ID(), t.Name()) }
