package shadercase_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/internal/shadercase"
	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

const smallCase = `{"target": "gfx1013", "wave_size": 32, "workgroup_size": [8, 1, 1], "group_count": [1, 1, 1],
"pgm_rsrc2": 2, "user_sgprs": [7], "code_address": 4096, "regions": [
{"name": "code", "address": 4096, "size": 4, "init": "end.bin", "expect": "end.bin", "compare": "exact"},
{"name": "out", "address": 8190, "size": 4, "init": "", "expect": "one.bin", "compare": "f32", "abs_tol": 0.1}]}`

func writeCase(t *testing.T, text string) string {
	t.Helper()
	dir := t.TempDir()
	for name, data := range map[string]string{"case.json": text, "end.bin": "\x00\x00\x81\xbf", "one.bin": "\x00\x00\x80\x3f"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(data), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	for _, change := range [][3]string{
		{`"wave_size": 32`, `"wave_size": 16`, "wave_size is 16"},
		{`"wave_size": 32`, `"wave_size": "32"`, "wave_size"},
		{`gfx1013`, `gfx900`, `unknown target "gfx900"`},
		{`[8, 1, 1]`, `[4294967295, 4294967295, 1]`, "workgroup_size"},
		{`[1, 1, 1]`, `[1]`, "group_count"},
		{`[7]`, `[]`, "user SGPRs"},
		{`"name": "out"`, `"name": "../out"`, "file name"},
		{`"name": "out"`, `"name": "code"`, "two regions"},
		{`8190`, `4098`, "overlap"},
		{`8190`, `18446744073709551615`, "below 2^40"},
		{`8190, "size": 4`, `8190, "size": 99999999999`, "at most 1024 MiB"},
		{`4096, "size": 4`, `4096, "size": 8`, "not a file of 8 bytes"},
		{`"init": "end.bin"`, `"init": "gone.bin"`, "gone.bin"},
		{`"code_address": 4096`, `"code_address": 0`, "entry point"},
		{`]}`, ``, "unexpected end"},
	} {
		_, err := shadercase.Load(writeCase(t, strings.Replace(smallCase, change[0], change[1], 1)))
		if err == nil || !strings.Contains(err.Error(), change[2]) || !strings.Contains(err.Error(), "case.json") {
			t.Errorf("with %s: %v, want %q", change[1], err, change[2])
		}
	}
}

func TestCheck(t *testing.T) {
	c, err := shadercase.Load(writeCase(t, "\uFEFF"+strings.ReplaceAll(smallCase, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	for float, passes := range map[string]bool{"\x00\x00\x81\x3f": true, "\x00\x00\xc0\x3f": false, "\x00\x00\xc0\x7f": false} {
		memory := c.Memory()
		copy(c.Regions[1].In(memory), float)
		if err := c.Check(memory); (err == nil) != passes {
			t.Errorf("%x against 1.0: %v", float, err)
		}
	}
}

// TestFaults checks that a fault names its instruction and address, and that the rest of the kernel still runs.
func TestFaults(t *testing.T) {
	const start = "v_mov_b32 v1, 9; v_mov_b32 v2, 0; global_store_dword v2, v1, s[0:1]; v_mov_b32 v3, 0x77; " // 24 bytes
	run := func(t *testing.T, backend shadercase.Backend) {
		for code, want := range map[string]abi.Fault{
			"global_load_dword v1, v[2:3], off offset:8; global_store_dword v2, v1, s[0:1] offset:4": {Kind: abi.FaultUnmapped, Address: 0x77_0000_0008},
			"global_store_dword v[2:3], v1, off":                                                     {Kind: abi.FaultUnmapped, Address: 0x77_0000_0000},
			"s_code_end":                                                                             {Kind: abi.FaultTrap},
			"s_trap 2":                                                                               {Kind: abi.FaultTrap, Address: 2},
		} {
			want.PC = codeAt + 24
			program := assemble(t, strings.ReplaceAll(start+code+"; s_endpgm", ";", "\n"), isa.GFX1013, 32)
			c := &shadercase.Case{
				Target: "gfx1013", WaveSize: 32, GroupSize: [3]uint32{32, 1, 1}, Groups: [3]uint32{1, 1, 1},
				Rsrc2: 2 << 1, UserSGPRs: []uint32{0, resultsAt >> 32}, CodeAddress: codeAt,
				Regions: []shadercase.Region{{Address: codeAt, Size: uint64(len(program)), Data: program}, {Address: resultsAt, Size: 8}},
			}
			memory, err := backend.Run(c)
			if fault, ok := errors.AsType[*abi.Fault](err); !ok || *fault != want {
				t.Errorf("%s: %v, want %v", code, err, &want)
			} else if got := dwords(c.Regions[1].In(memory)); got[0] != 9 || got[1] != 0 {
				t.Errorf("%s left %v, want [9 0]", code, got)
			}
		}
	}
	t.Run("cpu", func(t *testing.T) { run(t, cpu) })
	t.Run("vulkan", func(t *testing.T) { run(t, openVulkan(t)) })
}
