package shadercore

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

const storeResult = `
	v_lshlrev_b32 v9, 2, v0
	buffer_store_dword v1, v9, s[0:3], 0 offen
	s_endpgm
`

// computeRequest returns a program with a buffer of 64 results in s[0:3], and more after it in memory.
func computeRequest(t testing.TB, source string, more []byte, userData ...uint32) *Request {
	t.Helper()
	return request(abi.Compute, assemble(t, source), append(make([]byte, 256), more...), append([]uint32{0, dataAddress >> 32, 256, rawBuffer}, userData...)...)
}

// run returns each lane's result.
func run(req *Request) (results [64]uint32, err error) {
	err = Run(req, &Dispatch{Groups: [3]uint32{1, 1, 1}, Memory: req.Memory.(abi.Regions), MaxSteps: 1 << 20})
	req.Memory.Read(dataAddress, results[:])
	return results, err
}

func TestLaneLocalAnalysis(t *testing.T) {
	const branch = "v_mov_b32 v1, 0\n s_mov_b32 s8, 0\n v_cmp_gt_u32 vcc_lo, 5, v0\n s_and_saveexec_b32 s4, vcc_lo\n s_cbranch_execz end\n"
	const loop = branch + "s_mov_b32 s5, 0\n top: s_add_i32 s8, s8, 1\n v_mov_b32 v1, s8\n v_cmp_gt_u32 vcc_lo, s8, v0\n" +
		"s_or_b32 s5, s5, vcc_lo\n s_andn2_b32 exec_lo, exec_lo, s5\n s_cbranch_execnz top\n"
	// Lane n breaks in turn n. The counter goes up in code that such a lane skips.
	const breaking = branch + "s_mov_b32 s5, 0\n top: v_mov_b32 v1, s8\n v_cmp_lt_u32 vcc_lo, s8, v0\n s_mov_b32 s6, %d\n" +
		"s_and_saveexec_b32 s7, vcc_lo\n s_cbranch_execz flow\n s_add_i32 s8, s8, 1\n s_not_b32 s6, exec_lo\n flow: s_or_b32 exec_lo, exec_lo, s7\n %s\n" +
		"s_and_b32 s6, exec_lo, s6\n s_or_b32 s5, s6, s5\n s_andn2_b32 exec_lo, exec_lo, s5\n s_cbranch_execnz top\n"
	const end = "\nend: s_or_b32 exec_lo, exec_lo, s4\n"
	for name, c := range map[string]struct {
		source string
		local  bool
		lane2  uint32
	}{
		"a divergent branch":      {branch + "v_mov_b32 v1, 7" + end, true, 7},
		"a divergent loop":        {loop + end, true, 3},
		"a counter past a break":  {fmt.Sprintf(breaking, -1, "") + end, true, 2},
		"a counter that is read":  {fmt.Sprintf(breaking, -1, "v_mov_b32 v1, s8") + end, false, 3},
		"a counter past an if":    {fmt.Sprintf(breaking, 0, "v_cmp_eq_u32 s6, 3, v1") + end, false, 3},
		"a scalar from a branch":  {branch + "s_mov_b32 s8, 7" + end + "v_mov_b32 v1, s8", false, 7},
		"a mask from a branch":    {branch + "s_mov_b32 s8, -1" + end + "v_cndmask_b32 v1, 0, 7, s8", false, 7},
		"a scalar from a loop":    {loop + end + "v_mov_b32 v1, s8", false, 5},
		"EXEC as a number":        {branch + "v_mov_b32 v1, exec_lo" + end, false, 31},
		"a vote":                  {"v_mov_b32 v1, 1\n v_cmp_eq_u32 vcc_lo, 9, v0\n s_cbranch_vccz no\n v_mov_b32 v1, 2\n no:", false, 2},
		"a spilled scalar":        {"v_writelane_b32 v2, s2, 20\n v_readlane_b32 s8, v2, 20\n v_mov_b32 v1, s8", true, 256},
		"LDS without a barrier":   {"v_lshlrev_b32 v2, 2, v0\n ds_write_b32 v2, v0\n ds_read_b32 v1, v2 offset:4", false, 3},
		"LDS on each side of one": {"v_lshlrev_b32 v2, 2, v0\n ds_write_b32 v2, v0\n s_barrier\n ds_read_b32 v1, v2 offset:4", true, 3},
	} {
		t.Run(name, func(t *testing.T) {
			req := computeRequest(t, c.source+storeResult, nil)
			req.Rsrc2 |= 1 << 15
			valid(t, req)
			s, err := checked(req, abi.Target{})
			if err != nil {
				t.Fatal(err)
			}
			if results, err := run(req); s.LaneLocal != c.local || err != nil || results[2] != c.lane2 {
				t.Errorf("lane-local: %v; results %v, %v", s.LaneLocal, results, err)
			}
			if text := disassemble(t, s); c.local && strings.Contains(text, "OpGroup") {
				t.Error(text)
			}
		})
	}
}

// callTable is a program that calls the entry of the table in s[4:7] that its group id and s8 choose.
const callTable = `
	s_add_i32 s8, s8, s16
	s_lshl_b32 s8, s8, 4
	s_buffer_load_dwordx2 s[10:11], s[4:7], s8
	s_cmp_eq_u32 0, 0
	s_swappc_b64 s[14:15], s[10:11]` + storeResult

const calleeBytes = 8192

// tableRequest returns callTable with callees. Callee i returns i if SCC is set, unless its body changes v1.
func tableRequest(t testing.TB, records, callees int, body func(i int) string) *Request {
	t.Helper()
	source := callTable
	for i := range callees {
		source += fmt.Sprintf(".p2align 13\n s_cselect_b32 s9, %d, -1\n v_mov_b32 v1, s9\n", i) + body(i) + "s_setpc_b64 s[14:15]\n"
	}
	table := make([]byte, 16*records)
	for i := range records {
		binary.LittleEndian.PutUint64(table[16*i:], codeAddress+calleeBytes*uint64(1+i%callees))
	}
	req := computeRequest(t, source, table, 256, dataAddress>>32|16<<16, uint32(records), rawBuffer&^(2<<28), 0)
	req.Rsrc2 |= 1 << 7
	return req
}

type versioned struct {
	abi.Regions
	version uint64
	reads   int
}

func (m *versioned) Version(_, _ uint64) uint64 { return m.version }

func (m *versioned) Read(address uint64, dst []uint32) bool {
	m.reads++
	return m.Regions.Read(address, dst)
}

func TestCallThroughTable(t *testing.T) {
	req := tableRequest(t, 9, 3, func(int) string { return "" })
	req.UserData[8] = 5
	if results, err := run(req); err != nil || results[63] != 2 {
		t.Errorf("results %v, %v", results, err)
	}
	s, b := valid(t, req), new(abi.Bindings)
	memory := &versioned{Regions: req.Memory.(abi.Regions), version: 1}
	record := memory.Slice(dataAddress+256, 8)
	binary.LittleEndian.PutUint64(record, codeAddress+2*calleeBytes)
	if !s.Bind(req.UserData, memory, b) {
		t.Error("another table with the same targets does not bind")
	}
	if memory.reads = 0; !s.Bind(req.UserData, memory, b) || memory.reads != 0 {
		t.Errorf("an unchanged table took %d reads", memory.reads)
	}
	binary.LittleEndian.PutUint64(record, codeAddress+2*calleeBytes+4)
	if memory.version++; s.Bind(req.UserData, memory, b) {
		t.Error("a table with a new target binds")
	}
	req.UserData[8] = 9
	var fault *abi.Fault
	if _, err := run(req); !errors.As(err, &fault) || *fault != (abi.Fault{Kind: abi.FaultJump, PC: codeAddress + 20}) {
		t.Errorf("a call past the table gave %v", err)
	}
}

func TestCalleeInUserDataAndJumpTable(t *testing.T) {
	req := computeRequest(t, `
		s_swappc_b64 s[14:15], s[4:5]
		s_getpc_b64 s[6:7]
	here:
		s_add_i32 s8, s8, s16
		s_lshl_b32 s8, s8, 2
		s_load_dword s8, s[6:7], s8 offset:0x1f8
		s_add_u32 s6, s6, s8
		s_addc_u32 s7, s7, 0
		s_setpc_b64 s[6:7]
	double:
		v_add_nc_u32 v1, v1, v1
	once:`+storeResult+`
		.p2align 8
		v_mov_b32 v1, 21
		s_setpc_b64 s[14:15]
		.p2align 8
		.long once-here, double-here`, nil, 256, codeAddress>>32, 0, 0, 0)
	req.Rsrc2 |= 1 << 7
	s := valid(t, req)
	for choice, want := range []uint32{21, 42} {
		req.UserData[8] = uint32(choice)
		if results, err := run(req); err != nil || results[0] != want {
			t.Errorf("case %d: %d, %v", choice, results[0], err)
		}
	}
	if req.UserData[4] += 4; s.Bind(req.UserData, req.Memory, new(abi.Bindings)) {
		t.Error("another callee binds")
	}
}

func TestBindFollowsTablesWithoutAllocating(t *testing.T) {
	req := computeRequest(t, `
		s_load_dwordx4 s[8:11], s[4:5], 0
		s_buffer_load_dword s6, s[8:11], 0
		buffer_load_dword v1, v0, s[8:11], 0 idxen
		v_add_nc_u32 v1, s6, v1`+storeResult, toBytes(272, dataAddress>>32|4<<16, 1, rawBuffer&^(2<<28), 0xabcd), 256, dataAddress>>32)
	s := valid(t, req)
	b := bind(t, s, req)
	if !slices.Equal(b.Buffers, []abi.Range{{Address: dataAddress + 272, Size: 4}, {Address: dataAddress, Size: 256}}) ||
		s.Buffers[0].Written || !s.Buffers[1].Written || !slices.Contains(b.Params, 0xabcd) {
		t.Errorf("%+v\n%x\n%x", s.Info, b.Buffers, b.Params)
	}
	if n := testing.AllocsPerRun(10, func() { s.Bind(req.UserData, req.Memory, b) }); n != 0 {
		t.Errorf("Bind allocates %v times", n)
	}
	if req.UserData[5] = 0; s.Bind(req.UserData, req.Memory, b) {
		t.Error("a null table binds to a module that cannot report it")
	}
	var fault *abi.Fault
	if _, err := run(req); !errors.As(err, &fault) || *fault != (abi.Fault{Kind: abi.FaultUnmapped, PC: codeAddress, Address: 256}) {
		t.Errorf("a null table gave %v", err)
	}
}

// timingRequest returns one of the programs in testdata/timing.
func timingRequest(t testing.TB, name string) *Request {
	t.Helper()
	req := request(abi.Compute, testdata(t, "testdata/timing/"+name+".bin"), nil, 0x1000_0000, 3, 4096, rawBuffer, 0x1010_0000, 3, 16384, rawBuffer)
	req.WaveSize, req.GFX1030, req.Rsrc2 = 64, true, 8<<1|1<<7
	return req
}

func TestLargeProgramsAreLaneLocal(t *testing.T) {
	for _, name := range []string{"line-1000", "ifs-1000", "mix-3000"} {
		if !valid(t, timingRequest(t, name)).LaneLocal {
			t.Errorf("%s is not", name)
		}
	}
}

func benchmarkCompile(b *testing.B, req *Request) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Compile(req, abi.Target{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, shape := range []string{"line", "ifs", "mix"} {
		for _, size := range []int{100, 1000, 3000, 10000, 30000} {
			name := fmt.Sprint(shape, "-", size)
			b.Run(name, func(b *testing.B) {
				req := timingRequest(b, name)
				benchmarkCompile(b, req)
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(req.Memory.(abi.Regions)[0].Data)/4), "ns/dword")
			})
		}
	}
}

// BenchmarkCallTable has the sizes of a table in Ratchet & Clank: Rift Apart: 30 callees
// of 85 to 834 instructions, in about 29,000 words. Every ten have a branch and two loads.
func BenchmarkCallTable(b *testing.B) {
	const tenInstructions = `
		s_buffer_load_dwordx2 s[20:21], s[4:7], s8 offset:8
		v_fma_f32 v2, v1, s20, 1.23
		v_mad_u32_u24 v3, v0, s21, v1
		v_cmp_lt_f32_e64 s13, v2, 4.56
		s_and_saveexec_b32 s22, s13
		s_cbranch_execz 1f
		buffer_load_dword v3, v3, s[0:3], 0 offen
		v_fma_f32 v1, v3, v2, 7.89
	1:	s_or_b32 exec_lo, exec_lo, s22
		v_med3_f32 v1, v1, v2, 0.12
	`
	benchmarkCompile(b, tableRequest(b, 348_156, 30, func(i int) string {
		length := 85 + i*(834-85)/29 - 3 // less those around the body
		return strings.Repeat(tenInstructions, length/10) + strings.Repeat("v_fma_f32 v1, v1, v0, 3.45\n", length%10)
	}))
}
