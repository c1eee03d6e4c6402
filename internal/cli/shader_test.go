package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/e2e"
	"github.com/caliban-hle/caliban/internal/shadercase"
	"github.com/caliban-hle/caliban/shadercore"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

// Instructions as llvm-mc-19 encodes them.
const (
	rdnaCompare = "\x08\x19\x02\x7c" // v_cmp_lt_f32_e32 vcc, v8, v12
	rdnaLegacy  = "\x08\x19\x08\x0c" // v_mac_legacy_f32_e32 v4, v8, v12 on gfx1013
	rdnaReturn  = "\x08\x22\x80\xbe" // s_rfe_b64 s[8:9]
	rdnaEnd     = "\x00\x00\x81\xbf" // s_endpgm
	rdnaInvalid = "\xff\xff\xff\xff"
)

var shaderCaseFolder = e2e.Root("internal/shadercase/testdata/corpus/cases/call_table.gfx1013.w64.O3")

func readShaderFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestShaderDisasm(t *testing.T) {
	u := e2e.NewUser(t)
	file := u.Write("my code.bin", rdnaCompare+rdnaInvalid+rdnaLegacy)
	u.Run("shader", "disasm", file).WantStatus(0).
		WantStdout("v_cmp_lt_f32_e32 vcc, v8, v12\n.long 0xffffffff\nv_mac_legacy_f32_e32 v4, v8, v12\n")
	u.Run("shader", "disasm", file, "--wave", "32", "--target", "GFX1030").WantStatus(0).
		WantStdout("v_cmp_lt_f32_e32 vcc_lo, v8, v12\n.long 0xffffffff\nv_fmac_legacy_f32_e32 v4, v8, v12\n")
}

func TestShaderCompile(t *testing.T) {
	u := e2e.NewUser(t)
	compile := func(input string, flags ...string) string {
		out := filepath.Join(u.Home, "out.spv")
		u.Run(append([]string{"shader", "compile", input, "-o", out}, flags...)...).WantStatus(0)
		return readShaderFile(t, out)
	}
	const magic = "\x03\x02\x23\x07"
	raw := u.Write("raw.bin", rdnaCompare+rdnaEnd)
	for _, stage := range []string{"compute", "vertex", "pixel"} {
		if module := compile(raw, "--stage", stage, "--spirv", "1.5"); !strings.HasPrefix(module, magic+"\x00\x05\x01\x00") {
			t.Errorf("%s: the module starts %.8x", stage, module)
		}
	}

	c, err := shadercase.Load(shaderCaseFolder)
	if err != nil {
		t.Fatal(err)
	}
	dump, err := shadercore.MarshalRequest(c.Request(c.Memory()), abi.Target{})
	if err != nil {
		t.Fatal(err)
	}
	module := compile(shaderCaseFolder)
	if !strings.HasPrefix(module, magic+"\x00\x03\x01\x00") || module != compile(u.Write("dump.json", string(dump))) {
		t.Error("a case and its dumped request should give the same SPIR-V 1.3 module")
	}
}

func TestShaderRun(t *testing.T) {
	want := readShaderFile(t, filepath.Join(shaderCaseFolder, "../../data/call_table/o.expect.bin"))
	for _, backend := range []string{"cpu", "vulkan"} {
		t.Run(backend, func(t *testing.T) {
			if backend == "vulkan" {
				vulkantest.Open(t)
			}
			out := filepath.Join(t.TempDir(), "new folder")
			e2e.Run(t, "shader", "run", shaderCaseFolder, "--out", out, "--backend", backend).WantStatus(0)
			if readShaderFile(t, filepath.Join(out, "o.bin")) != want {
				t.Error("o.bin is not what the case expects")
			}
		})
	}
}

func TestShaderCoverage(t *testing.T) {
	e2e.Run(t, "shader", "coverage").WantStatus(0).WantStdout("SOP2", "s_rfe_b64")
	var rows []struct{ Translated bool }
	if err := json.Unmarshal([]byte(e2e.Run(t, "shader", "coverage", "--json").Stdout), &rows); err != nil {
		t.Fatal(err)
	}
	missing := 0
	for _, row := range rows {
		if !row.Translated {
			missing++
		}
	}
	if missing == 0 || missing > len(rows)/20 {
		t.Errorf("%d of %d opcodes are not translated, want some and at most 5%%", missing, len(rows))
	}
}

func TestShaderBadInputGivesOneLine(t *testing.T) {
	u := e2e.NewUser(t)
	good, out := u.Write("good.bin", rdnaEnd), filepath.Join(u.Home, "out")
	for message, args := range map[string][]string{
		"no such file":            {"disasm", filepath.Join(u.Home, "gone")},
		"whole number of dwords":  {"disasm", u.Write("odd.bin", "abc")},
		"use 32|64":               {"disasm", good, "--wave", "16"},
		"takes one file":          {"disasm"},
		"is empty":                {"compile", u.Write("empty.bin", ""), "-o", out},
		"needs -o":                {"compile", good},
		"use 4|8|16|32|64":        {"compile", good, "-o", out, "--subgroup", "12"},
		"pc 0x4: s_rfe_b64 s[8:9": {"compile", u.Write("rfe.bin", rdnaCompare+rdnaReturn+rdnaEnd), "-o", out},
		"pc 0x4":                  {"compile", u.Write("endless.bin", rdnaCompare), "-o", out},
		"has no case.json":        {"run", u.Home, "--out", out},
		"needs --out":             {"run", shaderCaseFolder},
		"--backend cpu":           {"run", shaderCaseFolder, "--out", out, "--gpu", "Voodoo"},
		"unknown command":         {"assemble"},
	} {
		result := u.Run(append([]string{"shader"}, args...)...).WantStatus(125).WantStderr(message)
		if _, err := os.Stat(out); strings.Count(result.Stderr, "\n") != 1 || err == nil {
			t.Errorf("%v should print one line and write nothing: %v", args, result)
		}
	}
}
