package shadercase_test

import (
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/caliban-hle/caliban/internal/shadercase"
	"github.com/caliban-hle/caliban/internal/shadercase/reference"
	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// A probe is a few instructions that run on every row of a table of edge values. It finds:
//
//	v0        its lane          v2        the offset of the row's cell in the probe's memory
//	v3        lane * cellBytes  v[4:7]    arbitrary values, to be overwritten with results
//	v[10:37]  the row           s[40:67]  a row for the wave (see columns)
//	s8        the group         s[28:31]  a raw V# for the probe's memory; the first two are its address
//
// It may use v[8:9], v[40:63], s[12:27], VCC and M0, and leaves EXEC as it found it. These words adapt to
// the wave size: VCC, EXEC, SAVED (a spare mask), BITS (an arbitrary mask) and MASK (b32 or b64).
type probe struct {
	name    string
	code    string // instructions, separated by newlines or semicolons
	results []result
	scalar  bool     // runs with one lane, so that the scalar registers see every row
	wave    int      // the size that it needs, if any
	cell    isa.Type // if it uses memory: each cell starts with the row's first operand of this type
}

// result is a range of registers to compare.
type result struct {
	first    string // "v4" or "s12"
	t        isa.Type
	rel, abs float64
}

const (
	rows      = 1024
	rowDwords = 28
	cellBytes = 32
	slotBytes = 16 // for each result and row

	codeAt, rowsAt, resultsAt, cellsAt = 0x1_0000_0000, 0x2_0000_0000, 0x3_0000_0000, 0x4_ffff_8000
	rawBuffer                          = 0x31016fac
)

// column is three operands of one type in a row.
type column struct {
	reg   int // of the first
	t     isa.Type
	edges []uint64
}

func floatEdges(t isa.Type, more ...float64) (edges []uint64) {
	infinity, one := reference.Bits(math.Inf(1), t), reference.Bits(1, t)
	normal, sign := infinity&-infinity, reference.Bits(math.Copysign(0, -1), t)
	for _, x := range append(more, 1, -1, 0.5, -0.5, 1.5, -2.5, 0.3, -7.75, 255.5, 32768, -32800, math.NaN()) {
		edges = append(edges, reference.Bits(x, t))
	}
	return append(edges, 0, sign, 1, sign|(normal-1), normal, one-1, one+1, infinity-1, sign|(infinity-1), infinity, sign|infinity)
}

var columns = []column{
	{10, isa.U32, []uint64{0, 1, 2, 5, 8, 15, 16, 31, 32, 33, 63, 64, 0xff, 0x8000, 0xffff, 0x80004, 0x10001c, 0x200000, 0x400001, 0x7fffff, 0x800000,
		0x0c0b0d08, 0x7fffffff, 0x80000000, 0x80000001, 0xffff0000, 0xfffffffe, 0xffffffff}},
	{13, isa.U16, []uint64{0, 1, 2, 7, 15, 16, 17, 0x7f, 0x80, 0xff, 0x100, 0x801, 0x1234, 0x7fff, 0x8000, 0x8001, 0xff00, 0xffef, 0xfffe, 0xffff}},
	{16, isa.U64, []uint64{0, 1, 2, 63, 1<<31 - 1, 1 << 31, 1<<32 - 1, 1 << 32, 1<<32 + 1, 0x1234_0000_ffff, 1<<63 - 1, 1 << 63, 1<<63 + 1<<31,
		0xffff_ffff_0000_0000, 0xffff_ffff_8000_0000, 1<<64 - 2, 1<<64 - 1}},
	{22, isa.F32, floatEdges(isa.F32, 65520, 0x1p31, -0x1p31, 0x1p32, 1e-20, -3e-8)},
	{25, isa.F16, floatEdges(isa.F16, 1025, 0.25, -1e-3)},
	{28, isa.F64, floatEdges(isa.F64, 0x1p31-0.5, -0x1p31-1, 0x1p32, 1e200, -1e-200, 0x1p52-0.5)},
}

// The registers after the columns hold a small signed number, then three random dwords.
const smallReg, randomReg = 34, 35

func columnOf(t isa.Type) column {
	width := map[isa.Type]int{isa.PkF16: 16, isa.PkI16: 16, isa.PkU16: 16, isa.B128: 64}[t]
	for _, c := range columns {
		if c.t.IsFloat() == t.IsFloat() && (c.t.Bits() == width || width == 0 && c.t.Bits() == t.Bits()) {
			return c
		}
	}
	return columns[0]
}

// value gives operand i of a row. The first rows pair every edge with every other.
func (c column) value(rng *rand.Rand, row, i int) uint64 {
	n := len(c.edges)
	switch {
	case row < n*n && i < 2:
		return c.edges[[]int{row % n, row / n}[i]]
	case row < n*n || rng.IntN(8) == 0:
		return c.edges[rng.IntN(n)]
	case c.t.IsFloat():
		return reference.Bits(math.Ldexp(rng.NormFloat64(), rng.IntN(12)-6), c.t)
	}
	return rng.Uint64() >> (64 - c.t.Bits())
}

var table = sync.OnceValue(func() []byte {
	rng := rand.New(rand.NewPCG(5, 6))
	var data []byte
	for row := range rows {
		for _, c := range columns {
			for i := range 3 {
				x := c.value(rng, row, i)
				if c.t.Bits() == 16 {
					x |= c.value(rng, row*13%rows, i) << 16
				}
				data = append(data, binary.LittleEndian.AppendUint64(nil, x)[:4*c.t.Dwords()]...)
			}
		}
		limit := []int32{4, 20, 40, 300, 2200}[rng.IntN(5)]
		for _, x := range []uint32{uint32(rng.Int32N(2*limit) - limit), rng.Uint32(), rng.Uint32(), rng.Uint32()} {
			data = binary.LittleEndian.AppendUint32(data, x)
		}
	}
	return data
})

func registers(file string, first, n int) string {
	if n == 1 {
		return fmt.Sprint(file, first)
	}
	return fmt.Sprintf("%s[%d:%d]", file, first, first+n-1)
}

// vectorInput and scalarInput name operand i of the type.
func vectorInput(t isa.Type, i int) string { return input("v", 0, t, i) }
func scalarInput(t isa.Type, i int) string { return input("s", 30, t, i) }

func input(file string, shift int, t isa.Type, i int) string {
	c := columnOf(t)
	return registers(file, c.reg+shift+i*c.t.Dwords(), t.Dwords())
}

// batch is probes that share a kernel.
type batch struct {
	probes []probe
	target isa.Target
	wave   int
}

func (b *batch) lanes() int {
	if b.probes[0].scalar {
		return 1
	}
	return b.wave
}

func (b *batch) source() (text string, slots int) {
	var s strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&s, format+"\n", args...) }
	line("v_mad_u32_u24 v1, s8, %d, v0; v_mul_u32_u24 v2, %d, v1", b.lanes(), 4*rowDwords)
	line("s_mul_i32 s9, s8, 37; s_and_b32 s9, s9, %d; s_mul_i32 s9, s9, %d", rows-1, 4*rowDwords)
	for i := 0; i < rowDwords; i += 4 {
		line("global_load_dwordx4 %s, v2, s[4:5] offset:%d", registers("v", 10+i, 4), 4*i)
		line("s_load_dwordx4 %s, s[4:5], s9 offset:%d", registers("s", 40+i, 4), 4*i)
	}
	line("v_mul_u32_u24 v2, %d, v1; v_mul_u32_u24 v3, %[1]d, v0; v_mul_u32_u24 v1, %d, v1; s_waitcnt 0", cellBytes, slotBytes)
	for i, p := range b.probes {
		line("s_setprio 0; v_mov_b32 v4, v35; v_mov_b32 v5, v36; v_mov_b32 v6, v37; v_mov_b32 v7, v12")
		if p.cell != isa.NoType {
			line("s_add_u32 s28, s6, %d; s_addc_u32 s29, s7, 0; s_mov_b32 s30, %d; s_mov_b32 s31, %#x", i*rows*cellBytes, rows*cellBytes, rawBuffer)
		}
		line("%s; s_waitcnt 0", p.code)
		for _, r := range p.results {
			var file rune
			var first int
			_, _ = fmt.Sscanf(r.first, "%c%d", &file, &first)
			if file == 's' {
				for j := range r.t.Dwords() {
					line("v_mov_b32 v%d, s%d", 60+j, first+j)
				}
				first = 60
			}
			width := []string{"", "x2", "x3", "x4"}[r.t.Dwords()-1]
			line("s_mov_b32 s9, %d; buffer_store_dword%s %s, v1, s[0:3], s9 offen", slots*rows*slotBytes, width, registers("v", first, r.t.Dwords()))
			slots++
		}
	}
	line("s_endpgm")
	words := []string{";", "\n", "MASK", "b64", "VCC", "vcc", "EXEC", "exec", "SAVED", "s[26:27]", "BITS", "s[46:47]"}
	if b.wave == 32 {
		words = []string{";", "\n", "MASK", "b32", "VCC", "vcc_lo", "EXEC", "exec_lo", "SAVED", "s26", "BITS", "s46"}
	}
	return strings.NewReplacer(words...).Replace(s.String()), slots
}

// need skips the test if a tool is missing, or fails it if CI=true.
func need(t *testing.T, tools ...string) {
	t.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}

func command(t *testing.T, stdin, name string, args ...string) {
	t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Stdin = strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
}

func assemble(t *testing.T, source string, target isa.Target, wave int) []byte {
	t.Helper()
	dir, machine := *objectDir, []string{"-mcpu=" + target.String(), fmt.Sprint("-mattr=+wavefrontsize", wave)}
	if dir == "" {
		dir = t.TempDir()
	}
	object := filepath.Join(dir, fmt.Sprintf("%x.o", sha256.Sum256(fmt.Append(nil, machine, source))))
	if _, err := os.Stat(object); err != nil {
		need(t, "llvm-mc-19")
		command(t, source, "llvm-mc-19", append(machine, "-triple=amdgcn", "-filetype=obj", "-o", object)...)
	}
	file, err := elf.Open(object)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	code, err := file.Section(".text").Data()
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func (b *batch) cells() []byte {
	var cells []byte
	for i, p := range b.probes {
		if p.cell == isa.NoType {
			continue
		}
		cells = append(cells, make([]byte, i*rows*cellBytes-len(cells))...)
		for row := range rows {
			values := table()[4*rowDwords*row:][:4*rowDwords]
			cell := append([]byte{}, values[len(values)-cellBytes:]...)
			copy(cell, values[4*(columnOf(p.cell).reg-10):][:4*p.cell.Dwords()])
			cells = append(cells, cell...)
		}
	}
	return cells
}

func (b *batch) build(t *testing.T) *shadercase.Case {
	const (
		floatMode = 0xc0<<12 | 1<<21 // f32 denormals flushed, DX10_CLAMP
		registers = 8<<1 | 1<<7      // user SGPRs, group id
		lds8KiB   = 16 << 15
	)
	source, slots := b.source()
	region := func(name string, address uint64, data []byte) shadercase.Region {
		return shadercase.Region{Name: name, Address: address, Size: uint64(len(data)), Data: data}
	}
	resultBytes := slots * rows * slotBytes
	return &shadercase.Case{
		Target: b.target.String(), WaveSize: b.wave, Rsrc1: floatMode | 15, Rsrc2: registers | lds8KiB, ScratchBytes: 64, CodeAddress: codeAt,
		GroupSize: [3]uint32{uint32(b.lanes()), 1, 1}, Groups: [3]uint32{uint32(rows / b.lanes()), 1, 1},
		UserSGPRs: []uint32{0, resultsAt >> 32, uint32(resultBytes), rawBuffer, 0, rowsAt >> 32, cellsAt & math.MaxUint32, cellsAt >> 32},
		Regions: []shadercase.Region{
			region("code", codeAt, assemble(t, source, b.target, b.wave)), region("rows", rowsAt, table()),
			region("results", resultsAt, make([]byte, resultBytes)), region("cells", cellsAt, b.cells()),
		},
	}
}

// matches compares floats by value: any NaN stands for another, and approximations have a tolerance.
func (r result) matches(got, want []byte) bool {
	if !r.t.IsFloat() {
		return string(got) == string(want)
	}
	t := columnOf(r.t).t
	for at, size := 0, t.Bits()/8; at < len(want); at += size {
		var g, w [8]byte
		copy(g[:], got[at:at+size])
		copy(w[:], want[at:at+size])
		x, y := reference.Float(binary.LittleEndian.Uint64(g[:]), t), reference.Float(binary.LittleEndian.Uint64(w[:]), t)
		near := r.rel+r.abs > 0 && !math.IsInf(y, 0) && math.Abs(x-y) <= r.abs+r.rel*math.Abs(y)
		if g != w && !near && (!math.IsNaN(x) || !math.IsNaN(y)) {
			return false
		}
	}
	return true
}

// verdict compares a back end's memory with the reference's.
type verdict struct {
	got, want abi.Regions
	doubts    map[uint64]reference.Doubt
	trusted   reference.Doubt // the highest that is still compared
}

func (v *verdict) check(t *testing.T, b *batch) {
	t.Helper()
	slot := uint64(resultsAt)
	for i, p := range b.probes {
		for _, r := range p.results {
			v.compare(t, &p, r, slot, slotBytes, 4*r.t.Dwords())
			slot += rows * slotBytes
		}
		if p.cell != isa.NoType {
			v.compare(t, &p, result{first: "memory"}, cellsAt+uint64(i)*rows*cellBytes, cellBytes, cellBytes)
		}
	}
}

func (v *verdict) compare(t *testing.T, p *probe, r result, address uint64, stride, size int) {
	t.Helper()
	var wrong []string
	compared := 0
	for row := range rows {
		at, doubt := address+uint64(row*stride), reference.Certain
		for i := 0; i < size; i += 4 {
			doubt = max(doubt, v.doubts[at+uint64(i)])
		}
		if doubt > v.trusted {
			continue
		}
		compared++
		if got, want := v.got.Slice(at, size), v.want.Slice(at, size); !r.matches(got, want) {
			wrong = append(wrong, fmt.Sprintf("row %d%s: got %x, want %x", row, p.inputs(row), dwords(got), dwords(want)))
		}
	}
	if compared < rows/8 {
		t.Errorf("%s: the reference is sure of only %d rows", p.name, compared)
	}
	if n := len(wrong); n > 0 {
		t.Errorf("%s: %s is wrong in %d rows\n%s\n%s\ncode: %s", p.name, r.first, n, wrong[0], wrong[n/2], p.code)
	}
}

func dwords(data []byte) []uint32 {
	words := make([]uint32, len(data)/4)
	_, _ = binary.Decode(data, binary.LittleEndian, words)
	return words
}

// inputs lists the values of the input registers that the probe names.
func (p *probe) inputs(row int) (text string) {
	file, shift := "v", 10
	if p.scalar {
		file, shift, row = "s", 40, row*37%rows
	}
	for i, x := range dwords(table()[4*rowDwords*row:][:4*rowDwords]) {
		for _, form := range []string{"%s%d", "%s[%d:", "%.0s:%d]"} {
			if strings.Contains(p.code, fmt.Sprintf(form, file, shift+i)) {
				text += fmt.Sprintf(" %s%d=%x", file, shift+i, x)
				break
			}
		}
	}
	return text
}
