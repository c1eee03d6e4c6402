package isa

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

// FuzzDecode checks that an instruction lies within the code, needs nothing beyond its own words, and can be printed.
func FuzzDecode(f *testing.F) {
	random := rand.NewChaCha8([32]byte{})
	for top := range 64 { // the top six bits choose the encoding
		code := make([]byte, 4*MaxSize)
		_, _ = random.Read(code)
		code[3] = byte(top<<2) | code[3]&3
		f.Add(code, top&1 == 0, top&2 == 0)
	}
	f.Fuzz(func(t *testing.T, raw []byte, wave64, second bool) {
		code := make([]uint32, len(raw)/4)
		for i := range code {
			code[i] = binary.LittleEndian.Uint32(raw[4*i:])
		}
		d := Decoder{Wave64: wave64}
		if second {
			d.Target++
		}
		for at, text := range d.Disassemble(code) {
			if text == "" {
				t.Fatalf("%08x: no text at %d", code, at)
			}
		}
		var in, alone Inst
		if d.Decode(code, &in) != nil {
			return
		}
		if in.Size == 0 || int(in.Size) > len(code) || d.Decode(code[:in.Size], &alone) != nil || alone.String() != in.String() {
			t.Fatalf("%08x: %v of size %d, but alone %v", code, &in, in.Size, &alone)
		}
	})
}
