package shadercore

import (
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/passes"
)

const (
	codeAddress = 0x5_0000_0000
	dataAddress = 0x3_0000_0000
	endProgram  = 0xbf810000
	rawBuffer   = 0x31016fac // the last word of a V#
)

// tool runs an outside program, and returns what it prints.
func tool(t testing.TB, input, name string, args ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	var complaints strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", name, err, out, &complaints)
	}
	return out
}

func toBytes(words ...uint32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, words)
	return data
}

// assemble returns the machine code of a wave32 program.
func assemble(t testing.TB, source string) []byte {
	t.Helper()
	object := tool(t, source, "llvm-mc-19", "-triple=amdgcn", "-mcpu=gfx1013", "-mattr=+wavefrontsize32", "-filetype=obj")
	return tool(t, string(object), "llvm-objcopy-19", "-O", "binary", "--only-section=.text", "-", "-")
}

// request returns a wave32 program with 16 user SGPRs, whose memory also has data at dataAddress.
func request(stage abi.Stage, code, data []byte, userData ...uint32) *Request {
	return &Request{
		State: abi.State{
			Stage: stage, Address: codeAddress, WaveSize: 32, Rsrc2: 16 << 1,
			Compute: abi.ComputeState{GroupSize: [3]uint32{64, 1, 1}},
			Pixel:   abi.PixelState{InputEna: 2, InputAddr: 2, ColorFormat: 4, InputControl: [32]uint32{0, 1, 2, 3}},
		},
		Memory:   abi.Regions{{Address: codeAddress, Data: code}, {Address: dataAddress, Data: data}},
		UserData: userData,
	}
}

// checked compiles with the IR's checker on.
func checked(req *Request, target abi.Target) (*Shader, error) {
	return compile(req, target, func(_ string, p *passes.Program) error { return p.Check() })
}

// The oldest SPIR-V with no optional feature that can be done without, and the newest with them all.
var targets = map[string]abi.Target{
	"vulkan1.1": {Version: abi.SPIRV13, SubgroupSize: 8, CPU: true, Barycentrics: true},
	"vulkan1.3": {
		Version: abi.SPIRV16, SubgroupSize: 64, Barycentrics: true, NarrowStores: true, WideAccesses: true, OrderWaves: true, PreserveSpecials: true, FlushDenormals32: true,
		Mesh: abi.MeshLimits{Invocations: 128, Vertices: 256, Primitives: 256, SharedBytes: 28 << 10, OutputBytes: 32 << 10, Components: 128},
	},
}

// valid compiles a program for both targets, has spirv-val check the modules, and returns one of them.
func valid(t testing.TB, req *Request) (s *Shader) {
	t.Helper()
	for environment, target := range targets {
		var err error
		if s, err = checked(req, target); err != nil {
			t.Fatal(err)
		}
		validate(t, s, environment)
	}
	return s
}

func validate(t testing.TB, s *Shader, environment string) {
	t.Helper()
	for _, module := range [][]uint32{s.SPIRV, s.Feed} {
		if module != nil {
			tool(t, string(toBytes(module...)), "spirv-val", "--target-env", environment, "-")
		}
	}
}

func disassemble(t testing.TB, s *Shader) string {
	t.Helper()
	return string(tool(t, string(toBytes(s.SPIRV...)), "spirv-dis", "-"))
}

func testdata(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.FromSlash(path))
	if err != nil {
		t.Fatal(err)
	}
	return data
}
